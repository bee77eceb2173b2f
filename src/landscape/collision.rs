//! Queries about all that is in a landscape. They need no GPU and no view.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::Landscape;
use super::layers::Layers;
use crate::error::{Result, require};
use crate::plants::query::{Plant, PlantQuery};
use crate::terrain::hit::{Class, Hit, Segment};
use crate::terrain::job::pause;
use crate::terrain::query::Answer;
use crate::terrain::ray::Solids;
use crate::terrain::ray_walk::Detail;

/// A ray looks for the open sea up to so many metres from the map.
const SEA_REACH: f64 = 5e5;
/// A ray meets a river as if it came down at least this steeply, as the picture has it.
const LEAST_DESCENT: f64 = 0.02;

impl Landscape {
    /// The plants and rocks that stand in a rectangle between two corners, given as X and Z, and are at least
    /// `least_height` metres tall. They are in the order of their ids. Those on its east and south edge are left out, so
    /// rectangles that adjoin share none.
    ///
    /// Like every query it never blocks, and asks for what it lacks. It fails for a rectangle that would hold millions.
    pub fn plants_in(&self, min: [f64; 2], max: [f64; 2], least_height: f64) -> Result<Answer<Vec<Plant>>> {
        let [a, b] = [min, max].map(DVec2::from);
        require!((a + b).is_finite(), "{min:?} to {max:?} is no rectangle");
        require!(!least_height.is_nan(), "the least height of a plant is not a number");
        PlantQuery::new(&self.plants, &self.terrain)
            .between([a.min(b), a.max(b)], least_height)
            .map(|it| self.if_plants_are_current(it))
    }

    fn if_plants_are_current<T>(&self, answer: Answer<T>) -> Answer<T> {
        self.is_asked.store(true, Ordering::Relaxed);
        let is_current = self.plants().is_empty() || (!self.is_analysing() && self.plants.follows(&self.placement));
        Answer { is_exact: answer.is_exact && is_current, ..answer }
    }

    /// The first point at which a ray meets any of `layers`. Otherwise it is like [`Terrain::cast_ray`](crate::Terrain::cast_ray).
    ///
    /// Models and plants are met triangle by triangle, so a ray passes between leaves. It also passes through plants
    /// that are under a metre tall. Water is met at its surface.
    ///
    /// ```
    /// # use hiz_terrain::{Class, Demo, Landscape, Layers, Terrain, Threaded};
    /// let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    /// let down = |it: &Landscape| it.cast_ray([9200.0, 500.0, 10_300.0], [0.0, -1.0, 0.0], 1e3, Layers::default());
    /// let hit = landscape.wait_until_exact(down)?.value.expect("the lake is there");
    /// assert_eq!((hit.class, hit.position[1]), (Class::Water, 27.0));
    /// # Ok::<(), hiz_terrain::Error>(())
    /// ```
    pub fn cast_ray(
        &self,
        origin: [f64; 3],
        direction: [f64; 3],
        max_distance: f64,
        layers: Layers,
    ) -> Answer<Option<Hit>> {
        Segment::new(origin, direction, max_distance).map_or(Answer::exact(None), |ray| self.cast(ray, layers))
    }

    /// Whether none of `layers` lies between two points, as [`Landscape::cast_ray`] meets them.
    pub fn line_of_sight(&self, from: [f64; 3], to: [f64; 3], layers: Layers) -> Answer<bool> {
        self.terrain.sight(from, to, |ray| self.cast(ray, layers))
    }

    fn cast(&self, ray: Segment, layers: Layers) -> Answer<Option<Hit>> {
        let (terrain, [first, last]) = (&self.terrain, self.terrain.plan());
        let mut nearest =
            terrain.cast(ray, Solids { heightfield: layers.terrain, blocks: layers.caves, detail: Detail::AskFor });
        if layers.water {
            self.is_asked.store(true, Ordering::Relaxed);
            nearest = Answer {
                value: nearest.value.map(|hit| self.with_river(ray, hit)),
                is_exact: nearest.is_exact && !self.is_analysing(),
            };
        }
        // Each layer is searched only as far as the last hit.
        let mut search = |corners: [DVec2; 2], cast: &dyn Fn(Segment) -> Answer<Option<Hit>>| {
            let met = terrain.along_chords(ray.up_to(nearest.value), corners, cast);
            nearest = Answer { value: met.value.or(nearest.value), is_exact: met.is_exact && nearest.is_exact };
        };
        if layers.water {
            search([first - SEA_REACH, last + SEA_REACH], &|ray| Answer::exact(self.cast_at_still_water(ray)));
        }
        if layers.models && !self.models.batches.is_empty() {
            search(self.models.bounds().map(DVec3::xz), &|ray| Answer::exact(self.models.cast(ray, terrain.origin)));
        }
        if layers.plants && !self.plants().is_empty() {
            search([first, last], &|ray| self.if_plants_are_current(PlantQuery::new(&self.plants, terrain).cast(ray)));
        }
        nearest
    }

    /// A hit on the bed of a river moves back along the ray, to the surface.
    fn with_river(&self, ray: Segment, hit: Hit) -> Hit {
        let (bed, placement) =
            (self.terrain.map_from_host(hit.position), self.placement.as_ref().filter(|_| hit.class == Class::Ground));
        let depth = placement.and_then(|it| it.analysis.water.river_depth(bed.xz()));
        match depth.map(|depth| depth / (-ray.along.y).max(LEAST_DESCENT)).filter(|&back| back < hit.distance) {
            Some(back) => Hit {
                distance: hit.distance - back,
                ..Segment { from: hit.position.into(), ..ray }.hit(-back, DVec3::Y, Class::Water)
            },
            None => hit,
        }
    }

    fn cast_at_still_water(&self, ray: Segment) -> Option<Hit> {
        let (from, [first, last]) = (ray.from + self.terrain.origin, self.terrain.plan());
        let crossing = |level: f64, holds: &dyn Fn(DVec2) -> bool| {
            let distance = (level - from.y) / ray.along.y;
            (distance >= 0.0 && distance <= ray.length.min(f64::MAX) && holds((from + ray.along * distance).xz()))
                .then_some(distance)
        };
        let is_open = self.look.real_sea().is_none_or(|sea| sea.is_open);
        let sea = self.look.water_level.or(self.terrain.layout().water_level);
        let sea = sea.and_then(|level| crossing(level, &|at| is_open || at.clamp(first, last) == at));
        let inland = self.placement.iter().map(|placement| &placement.analysis.water).flat_map(|water| {
            water.lakes.iter().filter_map(|lake| crossing(lake.level, &|at| water.lake_level(at) == Some(lake.level)))
        });
        inland
            .chain(sea)
            .reduce(f64::min)
            .map(|distance| ray.hit(distance, DVec3::Y * -ray.along.y.signum(), Class::Water))
    }

    /// Repeats a query, and updates the landscape in between, until the tiles, plants and caves that it lacked are
    /// there. For servers, tools and loading screens, not for frames. The answer is inexact only if the source fails, or
    /// the cache is too small.
    pub fn wait_until_exact<T>(&mut self, query: impl Fn(&Self) -> Answer<T>) -> Result<Answer<T>> {
        // A request takes a few updates to reach every stage.
        const IDLE_UPDATES: u32 = 3;
        let (mut wanted, mut idle) = (HashSet::new(), 0);
        self.follow_changes();
        self.terrain.take_asked();
        loop {
            let (answer, before) = (query(self), (wanted.len(), self.terrain.cache.changes));
            if answer.is_exact || idle == IDLE_UPDATES {
                return Ok(answer);
            }
            wanted.extend(self.terrain.take_asked());
            wanted.iter().for_each(|&key| _ = self.terrain.want_tile(key));
            self.update()?;
            let is_building = self.caves.as_ref().is_some_and(|caves| caves.is_building());
            let is_analysing = *self.is_asked.get_mut() && self.is_analysing();
            let is_busy = self.terrain.is_loading() || is_building || is_analysing || self.plants.is_busy();
            let is_stuck = self.terrain.is_loading() && !self.terrain.can_be_waited_for();
            let has_moved_on = before != (wanted.len(), self.terrain.cache.changes);
            idle = if (is_busy && !is_stuck) || has_moved_on { 0 } else { idle + 1 };
            pause();
        }
    }
}
