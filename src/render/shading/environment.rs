//! The sun and the sky, as `shaders/shading/environment.wgsl` reads them.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};
use half::f16;
use wgpu::{TextureFormat, TextureUsages};

use crate::geometry::map_noise::Place;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::GpuTexture;
use crate::render::gpu::shared_struct::shared;
use crate::render::settings::Settings;
use crate::surface::atmosphere::{Atmosphere, Daylight, SKY_HEIGHT, SKY_WIDTH, extinction};
use crate::surface::clouds::{cloud_layer, place_in_pattern};
use crate::surface::placement::Placement;
use crate::water::lakes::MAX_LAKES;

pub const MAX_CASCADES: u32 = 5;
/// Ripples and clouds jump back after this long, so that an `f32` keeps their motion smooth.
const CLOCK_SECONDS: f64 = 36_000.0;

shared! {
    struct Cascade {
        to_atlas: Vec4,
        edges: Vec4,
        texels: Vec4,
        reach: f32,
        unit: f32,
        _pad: [u32; 2],
    }
}

shared! {
    struct PackedLake {
        bounds: Vec4,
        level: f32,
        _pad: [u32; 3],
    }
}

shared! {
    struct LightUniform {
        to_sun: Vec3,
        seconds: f32,
        sunlight: Vec3,
        water_level: f32,
        sky_above: Vec3,
        altitude: f32,
        sky_towards: Vec3,
        above_datum: f32,
        sky_away: Vec3,
        altitude_unit: f32,
        rayleigh: Vec3,
        mie: f32,
        block: IVec2,
        metres: Vec2,
        to_analysis: Vec4,
        cascades: [Cascade; MAX_CASCADES as usize],
        texel_pixels: f32,
        clouds: f32,
        height: f32,
        reflection_steps: u32,
        cloud_place: Vec2,
        cloud_base: f32,
        cloud_depth: f32,
        node_spacing: Vec2,
        river_rise: f32,
        flat_clouds: f32,
        real_sea: f32,
        sea_ends: f32,
        _pad: [u32; 2],
        lakes: [PackedLake; MAX_LAKES as usize],
    }
}

/// The Y of the water that is drawn as a plane: that of the lake which the eye is in, or else the sea's.
pub fn plane_level(placement: &Placement, settings: &Settings, eye: DVec3) -> Option<f64> {
    let lake = placement.analysis.water.lake_level(eye.xz()).filter(|&level| eye.y < level);
    let is_beside = eye.xz().clamp(DVec2::ZERO, placement.layout.extent().into()) != eye.xz();
    let is_under_block = placement.look.real_sea().is_some_and(|sea| !sea.is_open && is_beside && eye.y < sea.level);
    lake.into_iter()
        .chain(placement.water_level.filter(|_| !is_under_block))
        .reduce(f64::max)
        .filter(|_| settings.layers.water)
}

/// The sky for one haze and one elevation of the sun.
#[derive(Clone)]
pub struct Sky {
    haze: f64,
    elevation: f64,
    atmosphere: Arc<Atmosphere>,
    daylight: Arc<Daylight>,
}

impl Sky {
    /// The sky of the settings. It takes from `known` all that need not be computed again.
    fn new(settings: &Settings, known: [Option<&Self>; 2]) -> Self {
        let (haze, elevation) = (settings.haze, settings.sun.elevation);
        let mut same_haze = known.into_iter().flatten().filter(|sky| sky.haze == haze);
        same_haze.clone().find(|sky| sky.elevation == elevation).cloned().unwrap_or_else(|| {
            let atmosphere =
                same_haze.next().map_or_else(|| Atmosphere::new(haze as f32).into(), |sky| sky.atmosphere.clone());
            Self { haze, elevation, daylight: atmosphere.daylight(elevation.to_radians() as f32).into(), atmosphere }
        })
    }

    pub fn light(
        &self,
        placement: &Placement,
        settings: &Settings,
        eye: DVec3,
        cascades: [Cascade; MAX_CASCADES as usize],
        texel_pixels: f64,
        has_cloud_volume: bool,
    ) -> LightUniform {
        let (daylight, analysis, layout) = (&self.daylight, &placement.analysis, &placement.layout);
        let [sky_above, sky_towards, sky_away] = daylight.ambient.map(|light| light * daylight.exposure);
        let (rayleigh, mie) = extinction(settings.haze as f32);
        let Place { block, metres } = Place::new(eye.xz());
        let (water, [cloud_base, cloud_depth]) = (&analysis.water, cloud_layer(layout, has_cloud_volume));
        let mut lakes = [bytemuck::Zeroable::zeroed(); MAX_LAKES as usize];
        for (packed, lake) in lakes.iter_mut().zip(&water.lakes) {
            let [first, last] = lake.bounds.map(|corner| (corner - eye.xz()).as_vec2());
            *packed =
                PackedLake { bounds: (first, last).into(), level: (lake.level - placement.datum) as f32, _pad: [0; 3] };
        }
        let water_level = placement.water_level.filter(|_| settings.layers.water);
        let sea = placement.look.real_sea().filter(|sea| plane_level(placement, settings, eye) == Some(sea.level));
        // A sea floor, or another world, may lie far below 0 m: the air there is that of sea level.
        let air_base = water_level.unwrap_or(layout.metres(layout.height_range[0])).min(0.0);
        LightUniform {
            to_sun: settings.sun.direction().as_vec3(),
            seconds: settings.seconds.rem_euclid(CLOCK_SECONDS) as f32,
            sunlight: daylight.sun * daylight.exposure,
            water_level: plane_level(placement, settings, eye).map_or(-1e12, |level| (level - eye.y) as f32),
            sky_above,
            altitude: (eye.y - air_base) as f32,
            sky_towards,
            above_datum: (eye.y - placement.datum) as f32,
            sky_away,
            altitude_unit: placement.altitude_unit(),
            rayleigh,
            mie,
            block,
            metres,
            to_analysis: (1.0 / (analysis.spacing * analysis.size.as_vec2()), 0.5 / analysis.size.as_vec2()).into(),
            cascades,
            texel_pixels: texel_pixels as f32,
            clouds: settings.clouds as f32,
            height: eye.y as f32,
            reflection_steps: settings.quality.reflection_steps(),
            cloud_place: place_in_pattern(eye.xz(), settings.seconds).as_vec2(),
            cloud_base: (cloud_base - eye.y) as f32,
            cloud_depth: cloud_depth as f32,
            node_spacing: analysis.spacing,
            river_rise: if settings.layers.water { water.river_rise } else { 0.0 },
            flat_clouds: f32::from(!has_cloud_volume),
            real_sea: sea.is_some().into(),
            sea_ends: sea.is_some_and(|sea| !sea.is_open).into(),
            _pad: [0; 2],
            lakes,
        }
    }
}

/// One view's lookup table of the sky's radiance.
pub struct SkyTable {
    pub texture: GpuTexture,
    sky: Option<Sky>,
}

impl SkyTable {
    const SIZE: UVec2 = UVec2::new(SKY_WIDTH as u32, SKY_HEIGHT as u32);

    pub fn new(gpu: &Gpu) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        Self { texture: gpu.texture("sky", Self::SIZE, TextureFormat::Rgba16Float, usage), sky: None }
    }

    /// Brings it up to date. `latest` is the sky that any view last asked for, since most views share one.
    pub fn update(&mut self, gpu: &Gpu, settings: &Settings, latest: &mut Option<Sky>) -> &Sky {
        let sky = Sky::new(settings, [self.sky.as_ref(), latest.as_ref()]);
        if self.sky.as_ref().is_none_or(|old| !Arc::ptr_eq(&old.daylight, &sky.daylight)) {
            let Daylight { sky: radiances, exposure, .. } = &*sky.daylight;
            let exposed = radiances.iter().flat_map(|radiance| (radiance * exposure).extend(1.0).to_array());
            gpu.write_halves(&self.texture, UVec2::ZERO, Self::SIZE, &exposed.map(f16::from_f32).collect::<Vec<_>>());
        }
        *latest = Some(sky.clone());
        self.sky.insert(sky)
    }
}
