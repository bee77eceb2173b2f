//! The instance table: a texel for each plant, at its number. See `shaders/layers/plants/instance.wgsl`.

use glam::UVec4;
use wgpu::{TextureFormat, TextureUsages};

use crate::error::{Error, Result};
use crate::plants::cell::CELL_PLANTS;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::on_grid;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::{LIST_WIDTH, ListTexture};

/// A dispatch has a row for each cell.
pub const MAX_CELLS: u32 = 65_535;
const ROW_CELLS: u32 = LIST_WIDTH / CELL_PLANTS;

pub struct InstanceTable {
    pub texture: ListTexture,
    /// The update of the instances that it holds.
    update: u64,
    texels: Vec<UVec4>,
}

/// Makes room in a list of plants, and returns whether that lost what it held.
pub fn reserve_plants(gpu: &Gpu, list: &mut ListTexture, length: usize) -> Result<bool> {
    list.reserve(gpu, length).map_err(|_| too_many())
}

fn too_many() -> Error {
    Error::Unsupported("more plants are in range than this adapter can hold; lower a density or a range".into())
}

impl InstanceTable {
    pub fn new(gpu: &Gpu) -> Self {
        let texture = ListTexture::new(gpu, "plants", 1, TextureFormat::Rgba32Uint, TextureUsages::empty());
        Self { texture, update: 0, texels: Vec::new() }
    }

    /// Uploads the cells that have changed.
    pub fn follow(&mut self, gpu: &Gpu, instances: &PlantInstances) -> Result<()> {
        if instances.cells.len() > MAX_CELLS as usize {
            return Err(too_many());
        }
        let is_lost = reserve_plants(gpu, &mut self.texture, instances.cells.len() * CELL_PLANTS as usize)?;
        let mut slots = if is_lost { &instances.order } else { instances.changed_since(self.update) }.to_vec();
        self.update = instances.updates;
        slots.sort_unstable();
        for (number, run) in (1u32..).zip(slots.chunk_by(|a, b| a + 1 == *b && b % ROW_CELLS != 0)) {
            self.texels.clear();
            for placed in run.iter().map(|&slot| instances.cells[slot as usize].as_ref()) {
                self.texels.extend((0..CELL_PLANTS as usize).map(|index| {
                    placed.filter(|placed| placed.is_present(index)).map_or(UVec4::ZERO, |placed| {
                        let foot = on_grid(placed.origin + placed.foot(index).as_dvec3());
                        foot.as_uvec3().extend(placed.cell.packed(index).0)
                    })
                }));
            }
            self.texture.write(gpu, run[0] * CELL_PLANTS, &self.texels);
            if number.is_multiple_of(64) {
                gpu.flush();
            }
        }
        Ok(())
    }
}
