//! Tiles that share a cell size, and how coarser ones are brought to the terrain's grid.

use glam::{DVec2, UVec2, uvec2};
use rayon::prelude::*;

use crate::geometry::rect::Rect;
use crate::sources::fault::Outcome;
use crate::sources::progress::ProgressStage;
use crate::sources::pyramid::{Grid, GridWindow, GridWriter, WINDOW, is_void};

pub(super) struct MosaicLayer {
    pub size: UVec2,
    /// The index of each part, and the layer's samples that it holds.
    pub parts: Vec<(usize, Rect)>,
    /// Where the layer lies if its cells are coarser than the terrain's. `None` if its samples are the terrain's.
    pub coarse: Option<CoarseExtent>,
}

/// Where a layer of larger cells lies, in samples of the terrain.
#[derive(Clone, Copy)]
pub(super) struct CoarseExtent {
    /// The position of the layer's north-west sample.
    pub origin: DVec2,
    pub cell: DVec2,
}

impl CoarseExtent {
    /// The first and the last sample of the terrain that lie within some of its cells.
    pub fn span(self, samples: Rect) -> [DVec2; 2] {
        const EDGE: f64 = 1e-3;
        let [first, end] = [samples.min, samples.max].map(|edge| self.origin + (edge.as_dvec2() - 0.5) * self.cell);
        [(first + EDGE).ceil(), (end - EDGE).floor()]
    }

    pub fn covered(self, samples: Rect) -> Rect {
        let [first, last] = self.span(samples).map(|sample| sample.as_uvec2());
        Rect::new(first, last + 1 - first)
    }

    fn position(self, sample: UVec2) -> DVec2 {
        ((sample.as_dvec2() - self.origin) / self.cell).max(DVec2::ZERO)
    }

    /// Paints some of a layer's samples onto the terrain's grid, and interpolates between them.
    pub fn upsample(self, layer: &Grid, samples: Rect, terrain: &Grid, stage: &ProgressStage) -> Outcome<()> {
        let covered = self.covered(samples).intersect(terrain.bounds);
        let windows: Vec<_> = covered.cells(WINDOW).points().collect();
        windows.into_par_iter().try_for_each(|index| {
            let rect = Rect::cell(index, WINDOW).intersect(covered);
            let [first, last] = [rect.min, rect.max - 1].map(|sample| self.position(sample).as_uvec2());
            let window = layer.read(Rect::new(first, last - first + 2))?;
            let painter = GridWriter::new(terrain, rect, stage);
            for y in rect.min.y..rect.max.y {
                let row: Vec<_> =
                    (rect.min.x..rect.max.x).map(|x| bilinear(&window, self.position(uvec2(x, y)))).collect();
                painter.paint(uvec2(0, y - rect.min.y), &row, |row, steps| {
                    let heights = steps.iter_mut().zip(row).filter(|(_, height)| !height.is_nan());
                    heights.for_each(|(steps, height)| *steps = height.round() as i32);
                    Ok(())
                })?;
            }
            Ok(painter.finish()?)
        })
    }
}

/// Interpolates those of the four samples round a point that have data. NaN if the nearest has none.
fn bilinear(window: &GridWindow, point: DVec2) -> f64 {
    if is_void(window.at(point.round().as_uvec2())) {
        return f64::NAN;
    }
    let (mut sum, mut weights) = (0.0, 0.0);
    for corner in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
        let height = window.at(point.as_uvec2() + corner);
        if !is_void(height) {
            let weight = (1.0 - (point.fract() - corner.as_dvec2()).abs()).element_product();
            (sum, weights) = (sum + weight * f64::from(height), weights + weight);
        }
    }
    sum / weights
}
