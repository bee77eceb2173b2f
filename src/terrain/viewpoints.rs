//! Four typical places to stand, found from the roots of any terrain.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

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

/// Candidates along each side of the map.
const CANDIDATES: u32 = 96;

struct Survey<'a> {
    terrain: &'a Terrain,
    extent: DVec2,
    water: f64,
    /// The radius within which other ground counts as a place's surroundings, in metres.
    reach: f64,
}

impl Survey<'_> {
    fn height(&self, at: DVec2) -> Option<f64> {
        let origin = self.terrain.origin;
        Some(self.terrain.coarse_ground_height(at.x - origin.x, at.y - origin.z)? + origin.y)
    }

    /// Heights on a circle, where there is ground.
    fn ring(&self, centre: DVec2, radius: f64) -> impl Iterator<Item = f64> {
        (0..12).filter_map(move |step| self.height(centre + DVec2::from_angle(f64::from(step) * TAU / 12.0) * radius))
    }

    /// How far the ground on a circle is from `height`, on average. Off the map counts as level.
    fn mean_rise(&self, centre: DVec2, height: f64, radius: f64, measure: fn(f64) -> f64) -> f64 {
        self.ring(centre, radius).map(|other| measure(other - height)).sum::<f64>() / 12.0
    }

    /// The dry place with the best score within a square, given as a share of the map.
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

    /// The best place away from the map's edge if there is ground there, refined between the candidates.
    fn find(&self, share: f64, score: impl Fn(DVec2, f64) -> f64 + Copy) -> DVec2 {
        let middle = self.extent / 2.0;
        let rough = self.best(middle, share, score).or_else(|| self.best(middle, 1.0, score)).unwrap_or(middle);
        self.best(rough, 2.0 / f64::from(CANDIDATES), score).unwrap_or(rough)
    }

    /// The yaw in which the most far and high ground shows, by a fan of rays.
    fn widest_view(&self, from: DVec2, eye: f64) -> f64 {
        let layout = self.terrain.layout();
        let lowest = layout.metres(layout.height_range[0]);
        let seen = |yaw: f64| {
            let direction = DVec2::from_angle((yaw - 90.0).to_radians());
            let mut horizon = f64::NEG_INFINITY;
            let steps = (1..=128).map(|step| f64::from(step) / 128.0 * self.extent.max_element());
            let rises = steps.filter_map(|distance| {
                let height = self.height(from + direction * distance)?;
                let elevation = (height - eye) / distance;
                let rise = (elevation - horizon).clamp(0.0, 0.02);
                horizon = horizon.max(elevation);
                Some(rise * distance * (height - lowest + 1e-6))
            });
            rises.sum::<f64>()
        };
        let rays: Vec<f64> = (0..72).map(|ray| seen(f64::from(ray) * 5.0)).collect();
        let fan = |ray: usize| (0..=12).map(|offset| rays[(ray + offset + 66) % 72]).sum::<f64>();
        (0..72).max_by(|&a, &b| fan(a).total_cmp(&fan(b))).map_or(0.0, |ray| ray as f64 * 5.0)
    }
}

impl Terrain {
    /// Finds a viewpoint above the water, which is at `water_level` on the map or else at the layout's. It depends on
    /// nothing else, and blocks until the ground under it has arrived.
    pub fn viewpoint(&mut self, kind: Viewpoint, water_level: Option<f64>) -> Result<Camera> {
        self.settle(|_| ())?;
        let (layout, origin) = (self.unedited_layout(), self.origin);
        let water = water_level.or(layout.water_level).unwrap_or(f64::NEG_INFINITY);
        let placed = |camera: Camera| Camera { position: (DVec3::from(camera.position) - origin).into(), ..camera };
        let extent = DVec2::from(layout.extent());
        let [lowest, highest] = layout.height_range.map(|steps| layout.metres(steps));
        let survey = Survey { terrain: self, extent, water, reach: extent.min_element() / 8.0 };
        let reach = survey.reach;
        // Standing height, unless the samples are so far apart that one triangle would fill the view, or the
        // map so small that it would be lost below.
        let stature = layout.spacing[0].max(layout.spacing[1]).max(2.0).min(extent.max_element() / 100.0);
        let (place, lift, pitch) = match kind {
            Viewpoint::Valley => {
                let depth = |at, height| {
                    survey.mean_rise(at, height, reach, |rise| rise)
                        - 6.0 * survey.mean_rise(at, height, reach / 16.0, f64::abs)
                };
                (survey.find(0.6, depth), stature, 6.0)
            }
            Viewpoint::Slope => {
                let middle = (lowest + highest) / 2.0;
                let flank = |at, height: f64| {
                    survey.mean_rise(at, height, reach, f64::abs)
                        - survey.mean_rise(at, height, reach, |rise| rise).abs()
                        - 2.0 * survey.mean_rise(at, height, reach / 8.0, |rise| rise)
                        - (height - middle).abs()
                };
                (survey.find(0.6, flank), 10.0 * stature, -3.0)
            }
            Viewpoint::Summit => (survey.find(0.9, |_, height| height), 10.0 * stature, -12.0),
            Viewpoint::Aerial => {
                let y = highest.max(water) + (0.5 * (highest - lowest)).max(0.08 * extent.max_element());
                let camera = Camera::new([0.15 * extent.x, y, 0.9 * extent.y], 0.0, 0.0);
                return Ok(placed(camera.looking_at([extent.x / 2.0, lowest, extent.y / 2.0])));
            }
        };
        let coarse = survey.height(place).unwrap_or(highest);
        let yaw = survey.widest_view(place, coarse + lift);
        let ground = self.wait_for_ground(place.x - origin.x, place.y - origin.z)?.map_or(coarse, |y| y + origin.y);
        Ok(placed(Camera::new([place.x, ground.max(water) + lift, place.y], yaw, pitch)))
    }
}
