//! One file of an import, in the orientation of the terrain.

use glam::{BVec2, DVec2, UVec2};

use crate::error::Result;
use crate::sources::fault::InFile;
use crate::sources::formats::{Emit, Raster};

/// A raster, turned so that its first sample is the north-west one.
pub(super) struct OrientedRaster {
    pub raster: Raster,
    /// Whether its columns, and its rows, come in reverse.
    pub reversed: BVec2,
}

impl OrientedRaster {
    pub fn new(raster: Raster, flip_rows: bool) -> Self {
        let step = raster.place.as_ref().map_or(DVec2::new(1.0, -1.0), |place| place.step);
        Self { reversed: BVec2::new(step.x < 0.0, (step.y > 0.0) != flip_rows), raster }
    }

    pub fn stream(&self, emit: Emit) -> Result<()> {
        let size = self.raster.size;
        let turned = |start: UVec2, run: &mut [f64]| {
            if self.reversed.x {
                run.reverse();
            }
            emit(UVec2::select(self.reversed, size - start - UVec2::new(run.len() as u32, 1), start), run)
        };
        (self.raster.stream)(&turned).in_file(&self.raster.input.name)
    }
}
