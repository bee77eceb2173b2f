//! The sun and the sky, as `shaders/light.wgsl` reads them.

use glam::{DVec3, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};
use half::f16;
use wgpu::{TextureFormat, TextureUsages};

use crate::render::gpu::Gpu;
use crate::render::settings::Settings;
use crate::render::uniforms::shared;
use crate::surface::atmosphere::{Atmosphere, Daylight, SKY_HEIGHT, SKY_WIDTH, extinction};
use crate::surface::noise::Place;
use crate::surface::placement::Placement;

pub(in crate::render) const MAX_CASCADES: u32 = 5;
/// Ripples and clouds jump back after this long, so that an `f32` keeps their motion smooth.
const CLOCK_SECONDS: f64 = 36_000.0;

shared! {
    /// See `shaders/light.wgsl`.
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
    /// See `shaders/light.wgsl`.
    struct Light {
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
        to_survey: Vec4,
        cascades: [Cascade; MAX_CASCADES as usize],
        texel_pixels: f32,
        clouds: f32,
        height: f32,
        _pad: u32,
    }
}

/// The sky for one height of the sun and one haze.
pub(super) struct Sky {
    pub table: wgpu::TextureView,
    atmosphere: (f64, Atmosphere),
    daylight: (f64, Daylight),
}

impl Sky {
    /// The sky in `kept`, brought up to date.
    pub fn update<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, settings: &Settings) -> &'a Self {
        let (haze, elevation) = (settings.haze, settings.sun.elevation);
        let size = UVec2::new(SKY_WIDTH as u32, SKY_HEIGHT as u32);
        let (table, atmosphere) = match kept.take() {
            Some(sky) if (sky.atmosphere.0, sky.daylight.0) == (haze, elevation) => return kept.insert(sky),
            Some(sky) => (sky.table, Some(sky.atmosphere).filter(|(old, _)| *old == haze)),
            None => {
                let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
                (gpu.texture("sky", size, TextureFormat::Rgba16Float, usage), None)
            }
        };
        let atmosphere = atmosphere.unwrap_or_else(|| (haze, Atmosphere::new(haze as f32)));
        let daylight = atmosphere.1.daylight(elevation.to_radians() as f32);
        let exposed = daylight.sky.iter().flat_map(|radiance| (radiance * daylight.exposure).extend(1.0).to_array());
        gpu.write_halves(&table, UVec2::ZERO, size, &exposed.map(f16::from_f32).collect::<Vec<_>>());
        kept.insert(Self { table, atmosphere, daylight: (elevation, daylight) })
    }

    pub fn light(
        &self,
        placement: &Placement,
        settings: &Settings,
        eye: DVec3,
        cascades: [Cascade; MAX_CASCADES as usize],
        texel_pixels: f64,
    ) -> Light {
        let (daylight, survey, layout) = (&self.daylight.1, &placement.analysis, &placement.layout);
        let [sky_above, sky_towards, sky_away] = daylight.ambient.map(|light| light * daylight.exposure);
        let (rayleigh, mie) = extinction(settings.haze as f32);
        let Place { block, metres } = Place::new(eye.xz());
        let water_level = placement.water_level.filter(|_| settings.layers.water);
        // A sea floor, or another world, may lie far below 0 m: the air there is that of sea level.
        let sea = water_level.unwrap_or(layout.metres(layout.height_range[0])).min(0.0);
        Light {
            to_sun: settings.sun.direction().as_vec3(),
            seconds: settings.seconds.rem_euclid(CLOCK_SECONDS) as f32,
            sunlight: daylight.sun * daylight.exposure,
            water_level: water_level.map_or(-1e12, |level| (level - eye.y) as f32),
            sky_above,
            altitude: (eye.y - sea) as f32,
            sky_towards,
            above_datum: (eye.y - placement.datum) as f32,
            sky_away,
            altitude_unit: placement.altitude_unit(),
            rayleigh,
            mie,
            block,
            metres,
            to_survey: (1.0 / (survey.spacing * survey.size.as_vec2()), 0.5 / survey.size.as_vec2()).into(),
            cascades,
            texel_pixels: texel_pixels as f32,
            clouds: settings.clouds as f32,
            height: eye.y as f32,
            _pad: 0,
        }
    }
}
