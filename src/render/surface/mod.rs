//! Shading: what all views of a landscape share for it, and how a frame is prepared. `passes.rs` records it.

pub(super) mod feedback;
pub(super) mod images;
pub(super) mod light;
pub(super) mod look;
pub(super) mod page_cache;
pub(super) mod passes;
mod shadows;
mod shapes;
mod table;
#[cfg(test)]
mod tests;
pub(super) mod view;

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3Swizzles};
use wgpu::{TextureFormat, TextureUsages};

use self::images::Images;
use self::light::Sky;
use self::look::Look;
use self::page_cache::{Ingredients, PageCache};
use self::shadows::{Eye, ShadowAtlas};
use self::shapes::Shapes;
use self::view::SurfaceView;
use super::gpu::{Gpu, bytes_of};
use super::settings::{FrameStats, Settings};
use super::shaders::Shade;
use crate::geometry::rect::Rect;
use crate::landscape::Landscape;
use crate::surface::pages::{PageGrid, mip_for};
use crate::surface::placement::Placement;
use crate::surface::sectors::Sectors;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::patch::TileWindow;

/// The cache holds the pages of a picture of this many pixels. A larger one gets texels larger than its pixels.
const SHARP_PIXELS: f64 = 2.1e6;

/// What belongs to one terrain.
struct Ground {
    terrain: u64,
    placement: Arc<Placement>,
    grid: PageGrid,
    survey: wgpu::TextureView,
    shapes: Shapes,
    shadows: ShadowAtlas,
    /// Only the virtual texture needs it.
    pages: Option<PageCache>,
    /// The end of the terrain's log of changes, as far as the pages know it.
    changes: usize,
}

impl Ground {
    fn outdate(&mut self, samples: Option<Rect>) {
        if let (Some(pages), Some(samples)) = (&mut self.pages, samples) {
            pages.outdate(|page| self.grid.samples_under(page).intersect(samples).area() > 0);
        }
    }
}

pub(super) struct Surface {
    gpu: Gpu,
    images: Images,
    look: wgpu::Buffer,
    clamped: wgpu::Sampler,
    repeating: wgpu::Sampler,
    sky: Option<Sky>,
    ground: Option<Ground>,
}

/// One view's frame.
pub(super) struct Request<'a> {
    pub sight: &'a GridCamera,
    pub settings: &'a Settings,
    /// The view only looks for pages, so its feedback may take longer and miss less.
    pub is_scout: bool,
}

fn survey_texture(gpu: &Gpu, placement: &Placement) -> wgpu::TextureView {
    let (survey, usage) = (&placement.analysis, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST);
    let texture = gpu.texture("survey", survey.size, TextureFormat::Rg8Unorm, usage);
    gpu.write_texels(&texture, UVec2::ZERO, survey.size, survey.size.x as usize, &survey.texels);
    texture
}

impl Surface {
    pub fn new(gpu: &Gpu) -> Self {
        let [clamped, repeating] =
            [wgpu::AddressMode::ClampToEdge, wgpu::AddressMode::Repeat].map(|mode| gpu.sampler(mode));
        let look = gpu.uniform::<Look>("look");
        Self { gpu: gpu.clone(), images: Images::new(gpu), look, clamped, repeating, sky: None, ground: None }
    }

    pub fn start(&mut self, landscape: &Landscape) {
        self.images.update(&self.gpu, landscape.look());
    }

    /// Follows the landscape's placement, once the images for it are there. Returns whether it has caught up.
    fn follow(&mut self, landscape: &mut Landscape, has_pages: bool) -> bool {
        let (gpu, placement, terrain) = (&self.gpu, landscape.placement(), landscape.terrain.id);
        let has_images = self.images.update(gpu, landscape.look());
        self.ground.take_if(|ground| ground.terrain != terrain);
        let Some(placement) = placement.filter(|_| has_images) else { return false };
        let (grid, columns) = (PageGrid::new(&placement.layout), Shapes::columns_for(gpu, has_pages));
        let is_current =
            |ground: &Ground| ground.placement.revision == placement.revision && ground.shapes.columns >= columns;
        if !self.ground.as_ref().is_some_and(is_current) {
            let survey = survey_texture(gpu, &placement);
            let old = self.ground.take().map(|old| (Some(old.shapes), old.shadows, old.pages));
            let (shapes, shadows, mut pages) = old.unwrap_or_else(|| (None, ShadowAtlas::new(gpu), None));
            let shapes = shapes.filter(|shapes| shapes.columns >= columns);
            let mut shapes = shapes.unwrap_or_else(|| Shapes::new(gpu, &placement.layout, columns));
            shapes.clear();
            pages.iter_mut().for_each(PageCache::clear);
            gpu.write(&self.look, &[Look::new(&placement, &grid, &self.images, shapes.columns)]);
            self.ground = Some(Ground { terrain, placement, grid, survey, shapes, shadows, pages, changes: 0 });
        } else if let Some(ground) = self.ground.as_mut().filter(|old| !Arc::ptr_eq(&old.placement, &placement)) {
            let changed = placement.analysis.changed_since(&ground.placement.analysis, &landscape.terrain);
            ground.outdate(changed.map(|[samples, _]| samples));
            (ground.survey, ground.placement) = (survey_texture(gpu, &placement), placement);
        }
        if let Some(ground) = &mut self.ground {
            let log = &landscape.terrain.log;
            let seen = std::mem::replace(&mut ground.changes, log.end());
            ground.outdate(log.within(seen..log.end()));
        }
        !landscape.is_analysing()
    }

    /// Streams and uploads what shading needs. Returns false while it cannot shade at all, in the first moments.
    pub fn prepare(
        &mut self,
        landscape: &mut Landscape,
        view: &mut Option<SurfaceView>,
        Request { sight, settings, is_scout }: Request,
        stats: &mut FrameStats,
    ) -> bool {
        let has_pages = settings.shade() != Some(Shade::Direct);
        stats.is_settled = self.follow(landscape, has_pages);
        let (gpu, terrain, viewport) = (&self.gpu, &mut landscape.terrain, &sight.projection.viewport);
        let Some(Ground { placement, grid, shapes, shadows, pages, .. }) = &mut self.ground else { return false };
        let position = sight.eye_in_grid * terrain.layout().scale() + DVec3::Y * terrain.layout().height_offset;
        let eye = Eye { at: position.xz(), clearance: sight.clearance };
        stats.is_settled &= shadows.update(gpu, terrain, placement, eye, settings.sun.direction().as_vec3());
        let Some(cascades) = shadows.cascades(&placement.layout, eye) else { return false };

        let view = SurfaceView::fit(view, gpu, viewport.size, grid, is_scout);
        let texel_pixels = (viewport.size.as_dvec2().element_product() / SHARP_PIXELS).sqrt().max(1.0);
        let light =
            Sky::update(&mut self.sky, gpu, settings).light(placement, settings, position, cascades, texel_pixels);
        gpu.write(&view.light, &[light]);
        view.has_water = settings.layers.water && placement.water_level.is_some();

        // The finest texel that a pixel can want at a distance.
        let texel_at = |metres: f64| {
            let depth = if viewport.orthographic { 1.0 } else { metres.max(eye.clearance) / viewport.corner_stretch() };
            texel_pixels * depth / viewport.focal
        };
        stats.texture_bytes = self.images.material_bytes();
        if has_pages {
            let pages = pages.get_or_insert_with(|| PageCache::new(gpu));
            if settings.pages_per_frame == 0 {
                // A view that bakes nothing lives on the pages that another has asked for.
                view.wanted = pages.slots.in_use(terrain.round).collect();
            }
            let sectors = view.sectors.insert(Sectors::new(grid, eye.at, texel_at, &view.wanted));
            let wanted: Vec<_> =
                view.wanted.iter().copied().filter(|&page| sectors.entries_of(page).count() > 0).collect();
            let from = Ingredients { gpu, terrain, placement, grid, shapes };
            stats.pages_missing = pages.schedule(from, &wanted, settings.pages_per_frame);
            stats.texture_bytes += pages.bytes() + bytes_of(&view.indirection.texture);
            stats.is_settled &= stats.pages_missing == 0 && (view.has_feedback || settings.pages_per_frame == 0);
        } else {
            let level_at = |metres| grid.level_for(mip_for(texel_at(metres)));
            let from = Ingredients { gpu, terrain, placement, grid, shapes };
            stats.is_settled &= admit_shapes_in_view(from, sight, level_at, settings.pages_per_frame);
        }
        shapes.flush(gpu, &placement.layout);
        true
    }
}

/// Without pages, every tile in view needs its shape, from the roots down to the level that `level_at` gives for its
/// distance. Uploads the roots' and `budget` more, and returns whether all that can come have.
fn admit_shapes_in_view(from: Ingredients, sight: &GridCamera, level_at: impl Fn(f64) -> u32, mut budget: u32) -> bool {
    let Ingredients { gpu, terrain, placement, shapes, .. } = from;
    let (roots, round, mut is_complete) = (TileWindow::of_roots(&placement.layout), terrain.round, true);
    let mut queue: std::collections::VecDeque<_> = roots.keys().collect();
    let mut room = shapes.columns.pow(2);
    while let Some(key) = queue.pop_front().filter(|_| room > 0) {
        let Some(found) = terrain.want_tile(key) else { continue };
        is_complete &= !found.is_pending;
        let (tile, is_root) = (&found.tile, key.level == roots.level);
        let aabb = sight.aabb(key.first_sample(), TILE_QUADS, key.level, tile.detail().range);
        if tile.key() != key || !(is_root || sight.frustum.touches(&aabb)) {
            continue;
        }
        room -= 1;
        if !shapes.keep(tile, round) {
            is_complete &= (is_root || budget > 0) && shapes.admit(gpu, placement, tile, round);
            budget = budget.saturating_sub((!is_root).into());
        }
        if level_at(aabb.distance().into()) < key.level && sight.frustum.touches(&aabb) {
            queue.extend((0..4).map(|quadrant| key.child(quadrant)));
        }
    }
    is_complete
}
