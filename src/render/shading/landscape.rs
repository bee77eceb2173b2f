//! What all views of a landscape share for shading.

use std::sync::Arc;

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::environment::Sky;
use super::materials::MaterialTextures;
use super::packed_look::PackedLook;
use super::slope_atlas::SlopeAtlas;
use super::terrain_shadows::TerrainShadows;
use super::virtual_texture::page_cache::PageCache;
use crate::geometry::rect::Rect;
use crate::landscape::Landscape;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::surface::clouds::{CLOUD_NOISE_SIDE, cloud_noise};
use crate::surface::pages::PageGrid;
use crate::surface::placement::Placement;

/// What depends on the terrain's shape.
pub struct TerrainShading {
    pub placement: Arc<Placement>,
    pub grid: PageGrid,
    /// The analysis and the water map, which cover the whole terrain.
    pub analysis: GpuTexture,
    pub water: GpuTexture,
    pub slopes: SlopeAtlas,
    pub shadows: TerrainShadows,
    /// Only the virtual texture needs it.
    pub pages: Option<PageCache>,
    /// The end of the terrain's log of changes, as far as the pages know it.
    changes: usize,
}

impl TerrainShading {
    fn outdate(&mut self, samples: Option<Rect>) {
        if let (Some(pages), Some(samples)) = (&mut self.pages, samples) {
            pages.outdate(|page| self.grid.samples_under(page).intersect(samples).area() > 0);
        }
    }
}

fn filled<T: bytemuck::Pod>(gpu: &Gpu, label: &str, size: UVec2, format: TextureFormat, texels: &[T]) -> GpuTexture {
    let texture = gpu.texture(label, size, format, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST);
    gpu.write_texels(&texture, UVec2::ZERO, size, size.x as usize, texels);
    texture
}

fn analysis_texture(gpu: &Gpu, placement: &Placement) -> GpuTexture {
    // Only the natural rules lay scree.
    let (analysis, has_scree) = (&placement.analysis, u8::from(placement.look.rules.is_none()));
    let texel = |(index, &[open, curvature, scree]): (usize, &[u8; 3])| {
        let offshore = analysis.offshore.get(index).copied().unwrap_or(0);
        [open, curvature, offshore.max(scree * has_scree), 255 * u8::from(analysis.water.is_near_river(index))]
    };
    let texels: Vec<_> = analysis.texels.iter().enumerate().map(texel).collect();
    filled(gpu, "analysis", analysis.size, TextureFormat::Rgba8Unorm, &texels)
}

pub struct LandscapeShading {
    pub materials: MaterialTextures,
    /// A [`PackedLook`].
    pub look: GpuBuffer,
    pub clamped: wgpu::Sampler,
    pub repeating: wgpu::Sampler,
    pub cloud_noise: GpuTexture,
    pub latest_sky: Option<Sky>,
    /// `None` until the materials are there and the terrain has been analysed.
    pub terrain: Option<TerrainShading>,
}

impl LandscapeShading {
    pub fn new(gpu: &Gpu) -> Self {
        let [clamped, repeating] =
            [wgpu::AddressMode::ClampToEdge, wgpu::AddressMode::Repeat].map(|mode| gpu.sampler(mode));
        let look = gpu.uniform::<PackedLook>("look");
        let cloud_noise =
            filled(gpu, "clouds", UVec2::splat(CLOUD_NOISE_SIDE), TextureFormat::Rgba8Unorm, &cloud_noise());
        Self {
            materials: MaterialTextures::new(gpu),
            look,
            clamped,
            repeating,
            cloud_noise,
            latest_sky: None,
            terrain: None,
        }
    }

    /// Follows the landscape's look and edits, once the images for them are there. Returns whether it has caught up.
    pub fn follow(&mut self, gpu: &Gpu, landscape: &mut Landscape, has_pages: bool) -> bool {
        let (placement, has_images) = (landscape.placement(), self.materials.update(gpu, landscape.look()));
        let Some(placement) = placement.filter(|_| has_images) else { return false };
        let slope_side = SlopeAtlas::side_for(gpu, has_pages);
        let own = match self.terrain.take() {
            Some(own) if own.placement.revision == placement.revision && own.slopes.side >= slope_side => own,
            old => self.start_anew(gpu, old, &placement, slope_side),
        };
        let own = self.terrain.insert(own);
        if !Arc::ptr_eq(&own.placement, &placement) {
            let changed = placement.analysis.changed_since(&own.placement.analysis, &landscape.terrain);
            own.outdate(changed.map(|[samples, _]| samples));
            (own.analysis, own.placement) = (analysis_texture(gpu, &placement), placement);
        }
        own.slopes.follow_roads(gpu, &landscape.terrain);
        let log = &landscape.terrain.log;
        let seen = std::mem::replace(&mut own.changes, log.end());
        own.outdate(log.within(seen..log.end()));
        !landscape.is_analysing()
    }

    /// Empties the caches for another look, and keeps their textures where it can.
    fn start_anew(
        &self,
        gpu: &Gpu,
        old: Option<TerrainShading>,
        placement: &Arc<Placement>,
        slope_side: u32,
    ) -> TerrainShading {
        let (slopes, shadows, mut pages) =
            old.map(|old| (Some(old.slopes), old.shadows, old.pages)).unwrap_or_default();
        let slopes = slopes.filter(|slopes| slopes.side >= slope_side);
        let mut slopes = slopes.unwrap_or_else(|| SlopeAtlas::new(gpu, &placement.layout, slope_side));
        slopes.clear();
        pages.iter_mut().for_each(PageCache::clear);
        let (grid, analysis) = (PageGrid::new(&placement.layout), analysis_texture(gpu, placement));
        gpu.write(&self.look, &[PackedLook::new(placement, &grid, &self.materials, slopes.side)]);
        let map = &placement.analysis.water;
        let water = filled(gpu, "water map", map.size, TextureFormat::Rg32Uint, &map.texels);
        TerrainShading { placement: placement.clone(), grid, analysis, water, slopes, shadows, pages, changes: 0 }
    }
}
