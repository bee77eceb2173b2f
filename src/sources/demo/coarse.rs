//! The eroded grid that ships with the library, and the landform at each of its nodes.

use super::constants::{SPACING_M, STEPS_PER_M};
use crate::error::{Error, Result};
use crate::sources::codec::{self, Effort};

/// The roots hold exactly the coarse grid's nodes.
pub(super) const LEVELS: u32 = STRIDE.ilog2() + 1;

/// Nodes along one side.
pub(super) const SIDE: usize = 1025;
/// Samples from one node to the next.
pub(super) const STRIDE: u32 = 32;
/// The file's unit is 4 cm.
pub(super) const STEPS_PER_UNIT: i32 = 4;
const NODE_SPACING_M: f32 = STRIDE as f32 * SPACING_M as f32;

/// The height and slope at a point, which decide what detail it gets.
#[derive(Clone, Copy)]
pub(super) struct Landform {
    pub(super) height_m: f32,
    /// Rise over run, to the east and to the south.
    pub(super) gradient: [f32; 2],
    /// The slope of the ground round about. Unlike the gradient it stays high on a crest.
    pub(super) steepness: f32,
}

/// Every 32nd sample of the world.
pub(super) struct CoarseGrid {
    units: Vec<u16>,
}

impl CoarseGrid {
    pub(super) fn load() -> Result<Self> {
        let units = codec::decode(&mut &include_bytes!("../../../data/demo_grid.bin")[..], SIDE, SIDE);
        let units = units.ok_or_else(|| Error::Source("the demo's grid is damaged".into()))?;
        Ok(Self { units: units.into_iter().map(|unit| unit as u16).collect() })
    }

    /// Encodes the grid for [`Self::load`]. The result is under three quarters of a PNG's size, which matters for the
    /// web page's download.
    pub(super) fn pack(units: &[u16]) -> Vec<u8> {
        let mut bytes = Vec::new();
        codec::encode(&units.iter().map(|&unit| unit.into()).collect::<Vec<_>>(), SIDE, Effort::Normal, &mut bytes);
        bytes
    }

    /// A node's height in steps. Past the map's edge the index is clamped.
    #[inline(always)]
    pub(super) fn steps(&self, x: i32, z: i32) -> i32 {
        let [x, z] = [x, z].map(|index| index.clamp(0, SIDE as i32 - 1) as usize);
        i32::from(self.units[z * SIDE + x]) * STEPS_PER_UNIT
    }

    /// The lowest and highest node, in steps.
    pub(super) fn range(&self) -> [i32; 2] {
        let (low, high) = self.units.iter().fold((u16::MAX, 0), |(low, high), &unit| (low.min(unit), high.max(unit)));
        [low, high].map(|unit| i32::from(unit) * STEPS_PER_UNIT)
    }

    pub(super) fn site(&self, x: i32, z: i32) -> Landform {
        let height_m = |dx, dz| self.steps(x + dx, z + dz) as f32 / STEPS_PER_M;
        let [nw, n, ne] = [-1, 0, 1].map(|dx| height_m(dx, -1));
        let [w, here, e] = [-1, 0, 1].map(|dx| height_m(dx, 0));
        let [sw, s, se] = [-1, 0, 1].map(|dx| height_m(dx, 1));
        let gradient = [(ne - nw) + 2.0 * (e - w) + (se - sw), (sw - nw) + 2.0 * (s - n) + (se - ne)];
        // On a plane, the squared rises to the eight neighbours add up to six times the squared rise per node.
        let squares: f32 = [nw, n, ne, w, e, sw, s, se].iter().map(|beside| (beside - here) * (beside - here)).sum();
        // Hollows collect scree and soil, and spurs shed them.
        let prominence_m = (here - 0.25 * (n + w + e + s)).clamp(-4.0, 4.0);
        Landform {
            height_m: here,
            gradient: gradient.map(|rise| rise / (8.0 * NODE_SPACING_M)),
            steepness: (squares / 6.0).sqrt() / NODE_SPACING_M * (1.0 + 0.06 * prominence_m),
        }
    }
}
