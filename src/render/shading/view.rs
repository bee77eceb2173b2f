//! What one view keeps for shading, and how it gets ready for a frame.

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::environment::{LightUniform, SkyTable, plane_level};
use super::groups::{BLEND_GROUP, ENVIRONMENT_GROUP, LightingGroups, MATERIALS_GROUP, PAGES_GROUP};
use super::landscape::{LandscapeShading, TerrainShading};
use super::terrain_shadows::ShadowEye;
use super::virtual_texture::page_cache::{BakeSources, PageCache};
use super::virtual_texture::page_table::PageTable;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, Binding};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::plan::WaterInView;
use crate::render::settings::{GroundSource, Settings};
use crate::render::stats::FrameStats;
use crate::surface::pages::mip_for;
use crate::terrain::grid_camera::{GridCamera, ViewStamp};
use crate::terrain::stream::Terrain;

/// The cache holds the pages of a picture of this many pixels. A larger one gets texels larger than its pixels.
pub const SHARP_PIXELS: f64 = 2.1e6;

/// What shading is given to prepare a frame.
#[derive(Clone, Copy)]
pub struct ShadingInput<'a> {
    pub gpu: &'a Gpu,
    pub camera: &'a GridCamera,
    pub settings: &'a Settings,
    /// The view only looks for the pages that another will want, so its feedback may take longer and miss less.
    pub is_prefetch: bool,
    pub has_cloud_volume: bool,
}

pub struct ViewShading {
    light: GpuBuffer,
    sky: SkyTable,
    last_sun: Vec3,
    /// The atlas of the terrain's shadows that the light's cascades lie in.
    shadow_atlas: Option<GpuTexture>,
    /// `None` in a frame without the virtual texture.
    pub page_table: Option<PageTable>,
    groups: [CachedBindGroup; 4],
    pub mirror_group: CachedBindGroup,
    /// The pages that its frame bakes.
    pub page_bakes: GrowableBuffer,
}

impl ViewShading {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            light: gpu.uniform::<LightUniform>("light"),
            sky: SkyTable::new(gpu),
            last_sun: Vec3::ZERO,
            shadow_atlas: None,
            page_table: None,
            groups: Default::default(),
            mirror_group: CachedBindGroup::default(),
            page_bakes: GrowableBuffer::new(gpu, "page bakes", wgpu::BufferUsages::VERTEX),
        }
    }

    /// Streams and uploads what shading needs, and clears `stats.is_settled` if any of it is missing. Returns the water
    /// to draw, or `None` while it cannot shade at all, in the first moments.
    pub fn prepare(
        &mut self,
        input: ShadingInput,
        shared: &mut LandscapeShading,
        terrain: &mut Terrain,
        stats: &mut FrameStats,
    ) -> Option<WaterInView> {
        let ShadingInput { gpu, camera, settings, is_prefetch, has_cloud_volume } = input;
        let TerrainShading { placement, grid, slopes, shadows, pages, .. } = shared.terrain.as_mut()?;
        let position = camera.eye_in_grid * terrain.layout().scale() + DVec3::Y * terrain.layout().height_offset;
        let (eye, to_sun) =
            (ShadowEye { at: position.xz(), clearance: camera.clearance }, settings.sun.direction().as_vec3());
        let atlas = shadows.for_sun(gpu, to_sun, std::mem::replace(&mut self.last_sun, to_sun), terrain.round);
        stats.is_settled &= atlas.update(gpu, terrain, placement, eye, to_sun);
        let (atlas, cascades) = shadows.cascades(&placement.layout, eye, to_sun)?;
        self.shadow_atlas = Some(atlas.clone());

        let viewport = &camera.projection.viewport;
        let texel_pixels =
            (viewport.size.as_dvec2().element_product() / SHARP_PIXELS).sqrt().max(settings.filter_pixels());
        let sky = self.sky.update(gpu, settings, &mut shared.latest_sky);
        gpu.write(&self.light, &[sky.light(placement, settings, position, cascades, texel_pixels, has_cloud_volume)]);

        // The finest texel that a pixel can want at a distance.
        let texel_at = |metres: f64| {
            let depth = if viewport.orthographic { 1.0 } else { metres.max(eye.clearance) / viewport.corner_stretch() };
            texel_pixels * depth / viewport.focal
        };
        stats.texture_bytes = shared.materials.material_bytes();
        if settings.ground_source() == Some(GroundSource::Direct) {
            self.page_table = None;
            let level_at = |metres| grid.level_for(mip_for(texel_at(metres)));
            stats.is_settled &=
                slopes.admit_all_in_view(gpu, terrain, placement, camera, level_at, settings.pages_per_frame);
        } else {
            // A prefetch looks only once, so the tiles that arrive later do not outdate its feedback.
            let stamp =
                ViewStamp { camera: *camera, tile_changes: if is_prefetch { 0 } else { terrain.cache.changes } };
            let table = PageTable::fit(&mut self.page_table, gpu, grid, stamp, if is_prefetch { 3 } else { 1 });
            let own = if settings.pages_per_frame == 0 { 0 } else { table.wanted.len() };
            let cache = PageCache::fit(
                pages,
                gpu,
                (viewport.size.as_dvec2() / texel_pixels.min(1.0)).as_uvec2(),
                own,
                terrain.round,
            );
            if settings.pages_per_frame == 0 {
                // A view that bakes nothing lives on the pages that another has asked for.
                table.wanted.clear();
                table.wanted.extend(cache.slots.in_use(terrain.round));
            }
            let wanted = table.place_sectors(eye.at, texel_at);
            let sources = BakeSources { gpu, terrain, placement, grid, slopes };
            stats.pages_missing = cache.schedule(sources, wanted, settings.pages_per_frame);
            stats.texture_bytes += cache.bytes() + table.bytes();
            stats.is_settled &=
                stats.pages_missing == 0 && (table.has_current_feedback() || settings.pages_per_frame == 0);
        }
        slopes.flush(gpu, &placement.layout);
        let (inland, is_shown) = (&placement.analysis.water, settings.layers.water);
        Some(WaterInView {
            has_plane: plane_level(placement, settings, position).is_some(),
            is_mesh: !viewport.curvature.is_flat() || placement.look.real_sea().is_some(),
            lakes: if is_shown { inland.lakes.len() as u32 } else { 0 },
            has_rivers: is_shown && inland.has_rivers,
        })
    }

    /// What group 2 holds in a frame that [`Self::prepare`] could shade.
    pub fn environment(
        &self,
        shared: &LandscapeShading,
        [uniform, map, sampler]: [Binding; 3],
    ) -> Option<[Binding; 11]> {
        let terrain = shared.terrain.as_ref()?;
        let [sky, atlas, analysis] =
            [&self.sky.texture, self.shadow_atlas.as_ref()?, &terrain.analysis].map(Bindable::binding);
        let [clamped, repeating] = [&shared.clamped, &shared.repeating].map(Bindable::binding);
        let [clouds, water] = [&shared.cloud_noise, &terrain.water].map(Bindable::binding);
        Some([self.light.binding(), clamped, sky, atlas, analysis, uniform, map, sampler, repeating, clouds, water])
    }

    /// The groups of such a frame.
    pub fn groups(&mut self, gpu: &Gpu, shared: &LandscapeShading, shadow_map: [Binding; 3]) -> Option<LightingGroups> {
        let (terrain, textures, lights) =
            (shared.terrain.as_ref()?, &shared.materials, self.environment(shared, shadow_map)?);
        let [environment, materials, blend, pages] = &mut self.groups;
        let look = [shared.look.binding(), shared.repeating.binding(), textures.images.binding()];
        let slopes = &terrain.slopes;
        let to_blend = [&slopes.table.texture.view, &slopes.atlas, &textures.splat, &textures.drape, &slopes.paint];
        let virtual_texture =
            self.page_table.as_mut().zip(terrain.pages.as_ref()).map(|(table, cache)| table.bindings(gpu, cache));
        Some(LightingGroups {
            environment: environment.get(gpu, ENVIRONMENT_GROUP, &lights).clone(),
            materials: materials.get(gpu, MATERIALS_GROUP, &look).clone(),
            blend: blend.get(gpu, BLEND_GROUP, &[&look[..], &to_blend.map(Bindable::binding)].concat()).clone(),
            pages: virtual_texture.map(|own| pages.get(gpu, PAGES_GROUP, &[&look[..], &own].concat()).clone()),
        })
    }
}
