//! Sorts the visible plants into a draw list per model and LOD. A plant that cross-fades between LODs is in two.

use fearless_simd::{prelude::*, u32x16};

use super::lanes::{distances, distances_squared};
use super::visible_cell::VisibleCell;
use crate::cull::lanes::bits;
use crate::plants::LEVELS;
use crate::plants::cell::{CELL_PLANTS, LANES};
use crate::plants::instances::PlantInstances;

/// Lists of plant indices. A list's own index is model × [`LEVELS`] + level.
#[derive(Debug, Default)]
pub(crate) struct Lists(pub Vec<Vec<u32>>);

#[inline(always)]
fn emit(list: &mut Vec<u32>, first: u32, lanes: u32) {
    if lanes == (1 << LANES) - 1 {
        list.extend_from_slice(&std::array::from_fn::<_, LANES, _>(|lane| first + lane as u32));
    } else {
        list.extend(bits(lanes).map(|lane| first + lane as u32));
    }
}

impl Lists {
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, instances: &PlantInstances, reach: f32, live: &[VisibleCell]) {
        self.0.resize_with(instances.lod_models.len() * LEVELS as usize, Vec::new);
        self.0.iter_mut().for_each(Vec::clear);
        for live in live {
            let Some(placed) = &instances.cells[live.slot as usize] else { continue };
            let ([nearest, farthest], cell) = (distances(&placed.aabb(live.offset)), &placed.cell);
            for &(model, _) in &cell.models {
                let reach = reach * instances.detail.level_share_of(&instances.lod_models[usize::from(model)]);
                for level in 0..LEVELS {
                    let [start, end] = instances.lod_models[usize::from(model)].listed(level);
                    let (start, end) = (start * reach, end * reach);
                    if farthest < start || nearest > end {
                        continue;
                    }
                    let list = &mut self.0[usize::from(model) * LEVELS as usize + level as usize];
                    for block in bits(live.blocks(simd)) {
                        let mut lanes = u64::from(live.lanes[block]);
                        if cell.models.len() > 1 {
                            let packed = u32x16::load_array_ref(simd, &cell.blocks[block].packed);
                            lanes &= (packed & 63).simd_eq(u32::from(model)).to_bitmask();
                        }
                        if nearest < start || farthest > end {
                            let squared = distances_squared(simd, placed, block, live.offset);
                            lanes &= (squared.simd_ge(start * start.abs()) & squared.simd_le(end * end)).to_bitmask();
                        }
                        emit(list, live.slot * CELL_PLANTS + (block * LANES) as u32, lanes as u32);
                    }
                }
            }
        }
    }
}
