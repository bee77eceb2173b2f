//! Finds four typical camera positions on any terrain, from its overview.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::overview::Overview;
use super::stream::Terrain;
use crate::error::Result;
use crate::geometry::camera::Camera;

/// A kind of place to look from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Viewpoint {
    /// On the floor of the deepest valley, looking along it.
    Valley,
    /// Halfway up a mountainside, looking out.
    Slope,
    /// On the highest point, looking over the map.
    Summit,
    /// High over the south-west, looking at the middle.
    Aerial,
}

/// Candidates along each side of the overview.
const CANDIDATES: u32 = 96;
/// A camera is turned if ground fills less of its picture than this.
const LEAST_GROUND: f64 = 0.15;

/// The search for a viewpoint. Its positions are in the map's coordinates.
struct ViewpointSearch<'a> {
    overview: &'a Overview,
    middle: DVec2,
    extent: DVec2,
    lowest: f64,
    water: f64,
}

impl ViewpointSearch<'_> {
    fn height(&self, at: DVec2) -> Option<f64> {
        self.overview.height_on_map(at)
    }

    /// Heights on a circle, where there is ground.
    fn ring(&self, centre: DVec2, radius: f64) -> impl Iterator<Item = f64> {
        (0..12).filter_map(move |step| self.height(centre + DVec2::from_angle(f64::from(step) * TAU / 12.0) * radius))
    }

    /// How far the ground on a circle is from `height`, on average. Off the map counts as level.
    fn mean_rise(&self, centre: DVec2, height: f64, radius: f64, measure: fn(f64) -> f64) -> f64 {
        self.ring(centre, radius).map(|other| measure(other - height)).sum::<f64>() / 12.0
    }

    /// The dry place with the best score within a square, given as a share of the overview.
    fn best(&self, centre: DVec2, share: f64, score: impl Fn(DVec2, f64) -> f64) -> Option<DVec2> {
        let places = (0..CANDIDATES * CANDIDATES).map(|index| {
            let cell = DVec2::new(f64::from(index % CANDIDATES), f64::from(index / CANDIDATES));
            centre + (cell / f64::from(CANDIDATES) - 0.5) * share * self.extent
        });
        // Ties, as on flat ground, go to the middle.
        let scored = places.filter_map(|at| {
            let height = self.height(at).filter(|&height| height > self.water)?;
            Some((score(at, height) - 1e-9 * at.distance(centre), at))
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, at)| at)
    }

    /// The best place away from the overview's edge if there is ground there, refined between the candidates.
    fn find(&self, share: f64, score: impl Fn(DVec2, f64) -> f64 + Copy) -> DVec2 {
        let middle = self.middle;
        let rough = self.best(middle, share, score).or_else(|| self.best(middle, 1.0, score)).unwrap_or(middle);
        self.best(rough, 2.0 / f64::from(CANDIDATES), score).unwrap_or(rough)
    }

    /// The yaw in which the most far and high ground shows, by a fan of rays.
    fn widest_view(&self, from: DVec2, eye: f64) -> f64 {
        let seen = |yaw: f64| {
            let direction = DVec2::from_angle((yaw - 90.0).to_radians());
            let mut horizon = f64::NEG_INFINITY;
            let steps = (1..=128).map(|step| f64::from(step) / 128.0 * self.extent.max_element());
            let rises = steps.filter_map(|distance| {
                let height = self.height(from + direction * distance)?;
                let elevation = (height - eye) / distance;
                let rise = (elevation - horizon).clamp(0.0, 0.02);
                horizon = horizon.max(elevation);
                Some(rise * distance * (height - self.lowest + 1e-6))
            });
            rises.sum::<f64>()
        };
        let rays: Vec<f64> = (0..72).map(|ray| seen(f64::from(ray) * 5.0)).collect();
        let fan = |ray: usize| (0..=12).map(|offset| rays[(ray + offset + 66) % 72]).sum::<f64>();
        (0..72).max_by(|&a, &b| fan(a).total_cmp(&fan(b))).map_or(0.0, |ray| ray as f64 * 5.0)
    }
}

/// The camera, turned as little as will bring enough ground into view; or else to where it sees the most.
fn facing_ground(overview: &Overview, camera: Camera) -> Camera {
    let (mut best, mut most) = (camera, 0.0);
    for turn in [0.0, 45.0, -45.0, 90.0, -90.0, 135.0, -135.0, 180.0] {
        for dip in [0.0, 15.0, 30.0, 45.0, 60.0] {
            let turned = Camera { yaw: (camera.yaw + turn).rem_euclid(360.0), pitch: camera.pitch - dip, ..camera };
            let share = overview.share_of_view(&turned);
            if share >= LEAST_GROUND {
                return turned;
            } else if share > most {
                (best, most) = (turned, share);
            }
        }
    }
    best
}

impl Terrain {
    /// Finds a viewpoint of the [`Overview`] above the water, which is at `water_level` on the map or else at the
    /// layout's. It depends on nothing else, and blocks until the ground under it has arrived.
    pub fn viewpoint(&mut self, kind: Viewpoint, water_level: Option<f64>) -> Result<Camera> {
        let (overview, layout, origin) = (self.wait_for_overview()?, self.unedited_layout(), self.origin);
        let water = water_level.or(layout.water_level).unwrap_or(f64::NEG_INFINITY);
        let placed = |camera: Camera| Camera { position: (DVec3::from(camera.position) - origin).into(), ..camera };
        let [min, max] = overview.bounds_on_map();
        let (extent, lowest, highest) = ((max - min).xz(), min.y, max.y);
        let search = ViewpointSearch { overview: &overview, middle: min.xz() + extent / 2.0, extent, lowest, water };
        // Ground within this radius counts as a place's surroundings.
        let reach = extent.min_element() / 8.0;
        // Standing height, unless the samples are so far apart that one triangle would fill the view, or the
        // map so small that it would be lost below.
        let stature = layout.spacing[0].max(layout.spacing[1]).max(2.0).min(extent.max_element() / 100.0);
        let (place, lift, pitch) = match kind {
            Viewpoint::Valley => {
                let depth = |at, height| {
                    search.mean_rise(at, height, reach, |rise| rise)
                        - 6.0 * search.mean_rise(at, height, reach / 16.0, f64::abs)
                };
                (search.find(0.6, depth), stature, 6.0)
            }
            Viewpoint::Slope => {
                let middle = (lowest + highest) / 2.0;
                let flank = |at, height: f64| {
                    search.mean_rise(at, height, reach, f64::abs)
                        - search.mean_rise(at, height, reach, |rise| rise).abs()
                        - 2.0 * search.mean_rise(at, height, reach / 8.0, |rise| rise)
                        - (height - middle).abs()
                };
                (search.find(0.6, flank), 10.0 * stature, -3.0)
            }
            Viewpoint::Summit => (search.find(0.9, |_, height| height), 10.0 * stature, -12.0),
            Viewpoint::Aerial => {
                let side = extent.max_element();
                let y = highest.max(water) + (0.5 * (highest - lowest)).clamp(0.08 * side, 0.25 * side);
                let camera = Camera::new([min.x + 0.15 * extent.x, y, min.z + 0.9 * extent.y], 0.0, 0.0);
                return Ok(placed(camera.looking_at([search.middle.x, lowest, search.middle.y])));
            }
        };
        let coarse = search.height(place).unwrap_or(highest);
        let yaw = search.widest_view(place, coarse + lift);
        let ground = self.wait_until_exact(|it| it.heightfield(place.x - origin.x, place.y - origin.z))?.value;
        let ground = ground.map_or(coarse, |ground| ground.height + origin.y);
        let camera = placed(Camera::new([place.x, ground.max(water) + lift, place.y], yaw, pitch));
        // The view is judged from as high above the coarse ground, which may lie over the true one.
        let judged = placed(Camera::new([place.x, coarse.max(water) + lift, place.y], yaw, pitch));
        let turned = facing_ground(&overview, judged);
        // No ground shows from the top of a thin spike, so view it from beside the map, as high up as ground shows.
        let beside = (0..=16).map(|step| {
            let y = coarse + (lowest.max(water) - coarse) * f64::from(step) / 17.0;
            let camera = Camera::new([min.x - 0.1 * extent.x, y, max.z + 0.1 * extent.y], 0.0, 0.0);
            placed(camera.looking_at([place.x, y, place.y]))
        });
        let shows_ground = |camera: &Camera| overview.share_of_view(camera) >= LEAST_GROUND;
        let is_needle = highest - lowest > extent.max_element() && !shows_ground(&turned);
        let beside = beside.take_while(|_| is_needle).find(shows_ground);
        Ok(beside.unwrap_or(Camera { position: camera.position, ..turned }))
    }
}
