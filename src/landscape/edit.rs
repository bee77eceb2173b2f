//! Edits at run time, in the host's metres.

use glam::{DVec2, Vec3Swizzles};

use super::Landscape;
use super::change::Change;
use crate::error::{Result, require};
use crate::surface::material::Material;
use crate::terrain::hit::PlantId;
use crate::terrain::layout::Layout;
use crate::terrain::stroke::{Action, Dab};

/// What an [`Edit`] does.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Tool {
    /// Raises the ground by this many metres.
    Raise(f64),
    /// Lowers the ground by this many metres.
    Lower(f64),
    /// Moves the ground to this Y.
    Flatten(f64),
    /// Paints a material over rules and splat maps, as finely as the terrain has samples.
    Paint(Material),
    /// Cuts out the quads whose middles are within the radius, and leaves walls down to the floor.
    Hole,
}

/// One dab of a round brush.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Edit {
    /// What the brush does.
    pub tool: Tool,
    /// X and Z of the brush's centre.
    pub centre: [f64; 2],
    /// The brush's radius, in metres.
    pub radius: f64,
    /// The share of the radius that gets the full effect, from 0 to 1. From there it fades out smoothly.
    pub hardness: f64,
    /// How much of the effect there is at most, from 0 to 1.
    pub strength: f64,
}

impl Edit {
    /// A dab at full strength, with a hardness of a half.
    pub fn new(tool: Tool, centre: [f64; 2], radius: f64) -> Self {
        Self { tool, centre, radius, hardness: 0.5, strength: 1.0 }
    }
}

impl Landscape {
    /// Changes the ground. Queries and the next frame see the new shape at every level of detail; pages, shadows and
    /// plants follow within a few frames, and caves under it are built anew.
    ///
    /// Edits are kept beside the source, so they outlast the cache and the device. Heights stay whole steps of the
    /// [`Layout`], whose height range grows as needed. An edit on the map that is too narrow to reach any sample is an error.
    ///
    /// ```
    /// # use hiz_terrain::{Edit, Heightmap, Landscape, Terrain, Threaded, Tool};
    /// let plain = Heightmap::from_metres(101, 101, [1.0; 2], &[0.0; 101 * 101])?;
    /// let mut landscape = Landscape::new(Terrain::new(Threaded::new(plain))?);
    /// landscape.edit(&Edit::new(Tool::Raise(12.0), [50.0, 50.0], 20.0))?;
    /// assert_eq!(landscape.terrain.wait_for_ground(50.0, 50.0)?, Some(12.0));
    /// landscape.undo(1)?;
    /// assert_eq!(landscape.terrain.wait_for_ground(50.0, 50.0)?, Some(0.0));
    /// # Ok::<(), hiz_terrain::Error>(())
    /// ```
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let Edit { tool, centre: [x, z], radius, hardness, strength } = *edit;
        require!(x.abs() <= 1e10 && z.abs() <= 1e10, "an edit must be within 1e10 m of the map");
        require!((1e-6..=1e10).contains(&radius), "an edit's radius is 0.000001 to 1e10 m, not {radius}");
        let is_share = |value| (0.0..=1.0).contains(value);
        require!(is_share(&hardness) && is_share(&strength), "an edit's hardness and strength are 0 to 1");
        let layout = self.terrain.layout();
        let action = match tool {
            Tool::Raise(metres) => Action::Raise(metres / layout.height_step),
            Tool::Lower(metres) => Action::Raise(-metres / layout.height_step),
            Tool::Flatten(y) => Action::Flatten(self.terrain.grid_from_host([0.0, y, 0.0]).y),
            Tool::Paint(material) => Action::Paint(material as usize),
            Tool::Hole => Action::Cut,
        };
        if let Action::Raise(steps) | Action::Flatten(steps) = action {
            let most = f64::from(Layout::MAX_STEPS);
            let metres = most * layout.height_step;
            require!(steps.abs() <= most, "{tool:?} is past the ±{metres:.0} m that this terrain's heights can hold");
        }
        let (centre, radii) = (self.terrain.grid_from_host([x, 0.0, z]).xz(), radius / DVec2::from(layout.spacing));
        let dab = Dab { action, centre, radii, fringe: (1.0 - hardness).max(1e-6), strength };
        let [across, down] = layout.spacing;
        require!(
            !dab.falls_between_samples(layout),
            "an edit with a radius of {radius} m falls between the samples, which are {across} by {down} m apart"
        );
        self.change(Change::Dab(dab))
    }

    /// Takes back the last `count` edits and roads, or all if there are fewer. Returns how many that was.
    pub fn undo(&mut self, count: usize) -> Result<usize> {
        let count = count.min(self.terrain.edits().len());
        (count > 0).then(|| self.change(Change::Undo(count as u64))).transpose()?;
        Ok(count)
    }

    /// Takes a plant or a rock away for good. Queries leave it out at once, and pictures within a few frames.
    pub fn remove_plant(&mut self, plant: PlantId) -> Result<()> {
        if self.plants.removed.contains(&plant) { Ok(()) } else { self.change(Change::RemovePlant(plant.into())) }
    }
}
