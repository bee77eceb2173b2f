//! A stand's plants, and the lists that name them. Both are textures, which every tier can read in a vertex shader.

use glam::{UVec2, UVec4};
use wgpu::{TextureFormat, TextureUsages};

use super::models::Models;
use crate::cull::plants::lists::Lists;
use crate::error::{Error, Result};
use crate::plants::cell::CELL_PLANTS;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::on_grid;
use crate::render::cluster_list::LIST_WIDTH;
use crate::render::gpu::{Gpu, size_of_view};
use crate::render::pipelines::Pipelines;
use crate::render::shaders::PlantStyle;

/// A dispatch has a row for each.
pub(in crate::render) const MAX_PLOTS: u32 = 65_535;
const ROW_PLOTS: u32 = LIST_WIDTH / CELL_PLANTS;

/// A texture that is replaced when its content outgrows it.
pub(super) struct Rows(pub wgpu::TextureView);

fn too_many() -> Error {
    Error::Unsupported("more plants are in range than this adapter can hold; lower a density or a range".into())
}

impl Rows {
    pub fn new(gpu: &Gpu, format: TextureFormat, written_by: TextureUsages) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | written_by;
        Self(gpu.texture("plants", UVec2::new(LIST_WIDTH, 1), format, usage))
    }

    /// Makes room for so many texels, and returns whether that lost what it held.
    pub fn fit(&mut self, gpu: &Gpu, texels: usize) -> Result<bool> {
        let (rows, most) = (texels.div_ceil(LIST_WIDTH as usize) as u32, gpu.device.limits().max_texture_dimension_2d);
        if rows <= size_of_view(&self.0).y {
            return Ok(false);
        }
        if rows > most {
            return Err(too_many());
        }
        let (size, old) = (UVec2::new(LIST_WIDTH, (rows + rows / 8 + 8).min(most)), self.0.texture());
        self.0 = gpu.texture("plants", size, old.format(), old.usage());
        Ok(true)
    }
}

/// A texel for each plant, at its number. See `shaders/plant.wgsl`.
pub(super) struct Table {
    pub rows: Rows,
    /// The stand's update that it holds.
    update: u64,
    texels: Vec<UVec4>,
}

impl Table {
    pub fn new(gpu: &Gpu) -> Self {
        Self { rows: Rows::new(gpu, TextureFormat::Rgba32Uint, TextureUsages::empty()), update: 0, texels: Vec::new() }
    }

    pub fn follow(&mut self, gpu: &Gpu, stand: &PlantInstances) -> Result<()> {
        if stand.cells.len() > MAX_PLOTS as usize {
            return Err(too_many());
        }
        let is_lost = self.rows.fit(gpu, stand.cells.len() * CELL_PLANTS as usize)?;
        let mut slots = if is_lost { &stand.order } else { stand.changed_since(self.update) }.to_vec();
        self.update = stand.updates;
        slots.sort_unstable();
        for (number, run) in (1u32..).zip(slots.chunk_by(|a, b| a + 1 == *b && b % ROW_PLOTS != 0)) {
            self.texels.clear();
            for plot in run.iter().map(|&slot| stand.cells[slot as usize].as_ref()) {
                self.texels.extend((0..CELL_PLANTS as usize).map(|index| {
                    plot.filter(|plot| plot.is_present(index)).map_or(UVec4::ZERO, |plot| {
                        let foot = on_grid(plot.origin + plot.foot(index).as_dvec3());
                        foot.as_uvec3().extend(plot.cell.packed(index).0)
                    })
                }));
            }
            let (at, width) = (UVec2::new(run[0] % ROW_PLOTS * CELL_PLANTS, run[0] / ROW_PLOTS), self.texels.len());
            gpu.write_texels(&self.rows.0, at, UVec2::new(width as u32, 1), width, &self.texels);
            if number.is_multiple_of(64) {
                gpu.flush();
            }
        }
        Ok(())
    }
}

/// Lists that the CPU has made. The first row has the start and the length of each.
pub(super) struct Uploaded {
    pub rows: Rows,
    words: Vec<u32>,
}

impl Uploaded {
    pub fn new(gpu: &Gpu) -> Self {
        Self { rows: Rows::new(gpu, TextureFormat::R32Uint, TextureUsages::empty()), words: Vec::new() }
    }

    pub fn upload(&mut self, gpu: &Gpu, lists: &Lists) -> Result<()> {
        let width = LIST_WIDTH as usize;
        self.words.clear();
        self.words.resize(width, 0);
        for (number, list) in lists.0.iter().enumerate() {
            [self.words[2 * number], self.words[2 * number + 1]] = [self.words.len() as u32, list.len() as u32];
            self.words.extend_from_slice(list);
        }
        self.words.resize(self.words.len().next_multiple_of(width), 0);
        self.rows.fit(gpu, self.words.len())?;
        let size = UVec2::new(LIST_WIDTH, (self.words.len() / width) as u32);
        gpu.write_texels(&self.rows.0, UVec2::ZERO, size, width, &self.words);
        Ok(())
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, models: &mut Models, shared: &Pipelines, style: PlantStyle) {
        let count = |number: usize| self.words[2 * number + 1];
        models.record(
            pass,
            shared,
            style,
            |number| count(number) > 0,
            |pass, number, draw| {
                pass.draw_indexed(0..draw.index_count, 0, 0..count(number).div_ceil(draw.batch));
            },
        );
    }
}
