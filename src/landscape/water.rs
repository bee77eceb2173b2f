//! The query for the water's level.

use std::sync::atomic::Ordering;

use glam::Vec3Swizzles;

use super::Landscape;
use crate::error::Result;
use crate::terrain::query::Answer;

impl Landscape {
    /// The Y of the sea, lake or river at X, Z, in the host's metres; `None` on dry ground. The sea goes on past the
    /// map's edge. It never blocks: the answer is exact once the ground there is, and lakes and rivers have been laid.
    pub fn water_level(&self, x: f64, z: f64) -> Answer<Option<f64>> {
        self.is_asked.store(true, Ordering::Relaxed);
        let (terrain, sea) = (&self.terrain, self.look.water_level.or(self.terrain.layout().water_level));
        let (Answer { value: ground, is_exact }, on_map) = (terrain.ground(x, z), terrain.map_from_host([x, 0.0, z]));
        let level = match (ground.map(|ground| ground.height + on_map.y), &self.placement) {
            (Some(ground), Some(placement)) => placement.analysis.water.level_over(on_map.xz(), ground),
            (ground, _) => sea.filter(|&level| ground.is_none_or(|ground| ground < level)),
        };
        Answer { value: level.map(|level| level - on_map.y), is_exact: is_exact && !self.is_analysing() }
    }

    /// Waits until [`Landscape::water_level`] is exact at a point.
    pub fn wait_for_water_level(&mut self, x: f64, z: f64) -> Result<Option<f64>> {
        self.wait_for_analysis()?;
        self.terrain.wait_for_ground(x, z)?;
        Ok(self.water_level(x, z).value)
    }

    /// Warnings about the look's lakes and rivers, once those have been laid: a lake that holds no water or reaches the
    /// map's edge, or a catchment that no river has.
    pub fn water_warnings(&self) -> Answer<&[String]> {
        let value = self.placement.as_ref().map_or(&[][..], |placement| &placement.analysis.water.warnings);
        Answer { value, is_exact: !self.is_analysing() }
    }
}
