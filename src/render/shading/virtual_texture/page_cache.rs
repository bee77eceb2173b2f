//! The fixed cache of baked pages, and the choice of which to bake in a frame.

use std::sync::{Arc, Mutex, PoisonError};

use glam::{IVec2, UVec2, Vec3, Vec4};
use wgpu::{LoadOp, TextureFormat, TextureUsages, VertexAttribute, VertexStepMode, vertex_attr_array};

use super::drape_pages::DrapePages;
use crate::geometry::map_noise::Place;
use crate::render::gpu::binding::{IMAGE_GROUP, NO_GROUP};
use crate::render::gpu::device::{Gpu, bytes_of};
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::memory::GpuTexture;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::recorder::{PassTargets, Recorder};
use crate::render::gpu::shader::Shader;
use crate::render::shading::groups::{BLEND_GROUP, ENVIRONMENT_GROUP, LightingGroups};
use crate::render::shading::slope_atlas::SlopeAtlas;
use crate::surface::pages::{PAGE_SIDE, Page, PageGrid};
use crate::surface::placement::Placement;
use crate::surface::slots::Slots;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::Tile;

/// Pages along a side. With the materials and the indirection, that is under 256 MB.
const MAX_COLUMNS: u32 = 32;
/// A picture starts with room for so many pages, and one more for each so many pixels.
const LEAST_PAGES: usize = 110;
const PIXELS_PER_PAGE: usize = 2400;
const PAGE_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// A page to bake, as `page_vertex` takes it.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct PageBake {
    block: IVec2,
    /// Metres from the block to the page's corner, metres per texel, and 1 if the drape has detail for it.
    corner: [f32; 4],
    /// Column, row, and the number of each.
    slot: Vec3,
}

pub fn bake_pipeline() -> Pipeline {
    const ATTRIBUTES: &[VertexAttribute] = &vertex_attr_array![0 => Sint32x2, 1 => Float32x4, 2 => Float32x3];
    let attachments = Attachments { colors: [Some(PAGE_FORMAT); 2], depth: None, samples: 1 };
    let (shader, groups) =
        (Shader::new("shading/virtual_texture/bake"), [NO_GROUP, IMAGE_GROUP, ENVIRONMENT_GROUP, BLEND_GROUP]);
    Pipeline {
        vertices: Some((VertexStepMode::Instance, ATTRIBUTES)),
        topology: wgpu::PrimitiveTopology::TriangleStrip,
        ..Pipeline::new(shader, ["page_vertex", "page_fragment"], attachments, &groups)
    }
}

/// By how many levels, in sum, the tiles that a page was baked from were too coarse.
type Shortfall = u32;

pub struct PageCache {
    pub colors: GpuTexture,
    pub reliefs: GpuTexture,
    drapes: DrapePages,
    pub columns: u32,
    pub slots: Slots<Page, Shortfall>,
    /// The pages that have a slot and wait for the next draw to bake them, since this round.
    pending: Vec<(Page, PageBake)>,
    pending_round: u64,
    /// Pages that have a slot and were never baked after all, since the host dropped their encoder.
    unbaked: Arc<Mutex<Vec<Page>>>,
    /// A round, and how many pages all views have wanted in it.
    demand: (u64, usize),
}

/// What pages are baked from.
pub struct BakeSources<'a> {
    pub gpu: &'a Gpu,
    pub terrain: &'a mut Terrain,
    pub placement: &'a Placement,
    pub grid: &'a PageGrid,
    pub slopes: &'a mut SlopeAtlas,
}

impl PageCache {
    /// The cache in `kept`, or an empty one with more room if that is too small for a view: for a picture of its size,
    /// or for its `wanted` pages beside those of the round's other views.
    pub fn fit<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, picture: UVec2, wanted: usize, round: u64) -> &'a mut Self {
        let others = kept.as_ref().filter(|old| old.demand.0 == round).map_or(0, |old| old.demand.1);
        let columns_for = |pages: usize| {
            let columns = (pages.isqrt() as u32 + 1).next_multiple_of(4);
            columns.min(MAX_COLUMNS).min(gpu.device.limits().max_texture_dimension_2d / PAGE_SIDE)
        };
        let usual = LEAST_PAGES + picture.element_product() as usize / PIXELS_PER_PAGE;
        let own = match kept.take() {
            Some(old) if old.columns >= columns_for(usual.max(others + wanted)) => old,
            old => {
                let mut new = Self::new(gpu, columns_for(usual.max(2 * (others + wanted))));
                new.slots.changes = old.map_or(0, |old| old.slots.changes + 1);
                new
            }
        };
        kept.insert(Self { demand: (round, others + wanted), ..own })
    }

    fn new(gpu: &Gpu, columns: u32) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        let [colors, reliefs] = ["page colours", "page reliefs"]
            .map(|label| gpu.texture(label, UVec2::splat(columns * PAGE_SIDE), PAGE_FORMAT, usage));
        Self {
            colors,
            reliefs,
            drapes: DrapePages::new(gpu, columns),
            columns,
            slots: Slots::new(columns * columns),
            pending: Vec::new(),
            pending_round: 0,
            unbaked: Arc::default(),
            demand: (0, 0),
        }
    }

    pub fn bytes(&self) -> u64 {
        bytes_of(&self.colors) + bytes_of(&self.reliefs) + self.drapes.bytes()
    }

    pub fn clear(&mut self) {
        self.slots.retain(|_, _| false);
        self.pending.clear();
        self.drapes.clear();
    }

    /// Has some pages baked again when they are next wanted. They are drawn as they are until then.
    pub fn outdate(&mut self, is_outdated: impl Fn(Page) -> bool) {
        self.slots
            .values_mut()
            .filter(|&(page, _)| is_outdated(page))
            .for_each(|(_, shortfall)| *shortfall = Shortfall::MAX);
    }

    /// Keeps the `wanted` pages, and gives slots to the first `budget` of those that are missing or can now be baked
    /// from finer tiles. Returns how many are still to come.
    pub fn schedule(&mut self, mut from: BakeSources, wanted: impl Iterator<Item = Page>, budget: u32) -> u32 {
        let round = from.terrain.round;
        let mut unbaked = std::mem::take(&mut *self.unbaked.lock().unwrap_or_else(PoisonError::into_inner));
        if std::mem::replace(&mut self.pending_round, round) != round {
            // Their frame was prepared and never drawn, and their tiles may have left the slope atlas.
            unbaked.extend(self.pending.drain(..).map(|(page, _)| page));
        }
        self.slots.retain(|page, _| !unbaked.contains(&page));
        // Every pixel can fall back to the top page, so it comes first and whatever the budget.
        let top = from.grid.top_page();
        let pages = std::iter::once(top).chain(wanted.filter(|&page| page != top));
        let known: Vec<_> =
            pages.take(self.slots.capacity()).map(|page| (page, self.slots.touch(page, round).copied())).collect();

        let (mut left, mut missing) = (budget, 0);
        for (page, before) in known.into_iter().filter(|&(_, before)| before != Some(0)) {
            let window = from.grid.tiles_under(page);
            let Some(tiles) = window.want(from.terrain) else {
                missing += 1;
                continue;
            };
            let shortfall = tiles.iter().map(|tile| tile.key().level - window.level).sum();
            if before.is_none_or(|before| shortfall < before) {
                let has_drape = self.drapes.want(from.placement, page, round);
                let is_baked = has_drape && (left > 0 || page == top) && self.admit(&mut from, page, &tiles, shortfall);
                left = left.saturating_sub(is_baked.into());
                missing += u32::from(!is_baked);
            }
        }
        missing
    }

    fn admit(&mut self, from: &mut BakeSources, page: Page, tiles: &[Arc<Tile>], shortfall: Shortfall) -> bool {
        let round = from.terrain.round;
        tiles.iter().all(|tile| from.slopes.admit(from.gpu, from.placement, tile, round))
            && self.slots.insert(page, shortfall, round).is_some_and(|(slot, _)| {
                let Place { block, metres } = Place::new(page.corner());
                let slot = UVec2::new(slot % self.columns, slot / self.columns);
                let has_detail = self.drapes.upload(from.gpu, page, slot);
                let corner = Vec4::from((metres, page.texel_metres() as f32, f32::from(has_detail))).into();
                self.pending.push((page, PageBake { block, corner, slot: slot.extend(self.columns).as_vec3() }));
                true
            })
    }

    /// Bakes the pages that wait, and returns how many they are. `instances` is the view's own buffer for them, since
    /// several views may bake before any is submitted.
    pub fn bake(&mut self, recorder: &mut Recorder, groups: &LightingGroups, instances: &mut GrowableBuffer) -> u32 {
        let (pages, bakes): (Vec<_>, Vec<_>) = self.pending.drain(..).unzip();
        instances.write(recorder.gpu, &bakes);
        if !bakes.is_empty() {
            let colors = [&self.colors, &self.reliefs].map(|view| Some((&**view, LoadOp::Load)));
            recorder.render_pass("bake", PassTargets { colors, ..Default::default() }, |gpu, pass| {
                gpu.set_pipeline(pass, &bake_pipeline());
                self.drapes.bind(gpu, pass);
                pass.set_bind_group(2, &groups.environment, &[]);
                pass.set_bind_group(3, &groups.blend, &[]);
                instances.draw_instances(pass, 4);
            });
            let unbaked = self.unbaked.clone();
            recorder.if_never_submitted(move || unbaked.lock().unwrap_or_else(PoisonError::into_inner).extend(pages));
        }
        instances.count
    }
}
