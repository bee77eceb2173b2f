//! A clear sky, after Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering Technique" (2020).
//!
//! The eye stays at one height, so the rays from it and what they meet are known before the sun is. A new sun then
//! costs two table look-ups per step, along a few azimuths; only the phase functions are worked out for every texel.

mod air;
mod tables;
#[cfg(test)]
mod tests;

use std::f32::consts::PI;

use glam::{Vec3, Vec4, vec3};

use self::air::{RayStep, SkyRay};
use self::tables::SkyLut;

pub(crate) const SKY_WIDTH: usize = 64;
pub(crate) const SKY_HEIGHT: usize = 64;

const EYE_KM: f32 = 0.5;
const STEPS: usize = 28;
/// The light along a ray changes slowly with its azimuth, so it is sampled at this many azimuths, evenly spaced in
/// cosine.
const AZIMUTHS: usize = 12;
const SUN_RADIUS: f32 = 0.0047;
/// The radiance of the night at the zenith. It stands for the moon and the eye's own blue cast, and is far brighter
/// than the real one, so that the ground can still be made out.
const NIGHT: Vec3 = vec3(2.2e-5, 4.2e-5, 10e-5);
/// The model leaves the horizon beige opposite a low sun, where photographs show this hue, so it is graded towards it.
const LAVENDER: Vec3 = vec3(0.97, 0.95, 1.6);
const LUMINANCE: Vec3 = vec3(0.2126, 0.7152, 0.0722);

/// The light under one sun. Above the air, `sun` would be 1.
#[derive(Debug, Clone)]
pub(crate) struct Daylight {
    /// Linear sRGB radiance, row by row. Column c: the angle in azimuth from the sun is π × (c / 63)². Row r: the sine
    /// of the elevation is (r / 63)²; row 0 is the horizon.
    pub sky: Vec<Vec3>,
    /// Irradiance ÷ π on a surface facing the sun (albedo × this × cos is radiance), fading to 0 as the disc sets.
    pub sun: Vec3,
    /// Sky irradiance ÷ π on a surface that faces: up; horizontally towards the sun; horizontally away from it.
    /// Only the upper half of the sky counts.
    pub ambient: [Vec3; 3],
    /// Multiplies radiance so that a picture is well exposed: at noon a white surface facing the sun comes to about 3.
    /// It adapts only partly, so that dusk is dimmer and night is dark.
    pub exposure: f32,
}

/// The precomputed parts of the sky model, which do not depend on the sun.
pub(crate) struct Atmosphere {
    direct: SkyLut,
    scattered: SkyLut,
    /// The marched ray for each row of the sky texture.
    rays: Vec<Vec<RayStep>>,
}

/// Extinction per metre at sea level: by molecules (scale height 8 km) in linear sRGB, and by aerosols (1.2 km).
pub(crate) fn extinction(haze: f32) -> (Vec3, f32) {
    (air::rgb(air::RAYLEIGH) / 1000.0, air::MIE * haze / 1000.0)
}

fn row_sine(row: f32) -> f32 {
    (row / (SKY_HEIGHT - 1) as f32).clamp(0.0, 1.0).powi(2)
}

fn column_azimuth(column: f32) -> f32 {
    PI * (column / (SKY_WIDTH - 1) as f32).clamp(0.0, 1.0).powi(2)
}

fn rayleigh_phase(cosine: f32) -> f32 {
    3.0 / (16.0 * PI) * (1.0 + cosine * cosine)
}

/// The Cornette–Shanks phase function.
fn mie_phase(cosine: f32) -> f32 {
    const G: f32 = 0.72;
    let spread = 1.0 + G * G - 2.0 * G * cosine;
    3.0 / (8.0 * PI) * (1.0 - G * G) / (2.0 + G * G) * (1.0 + cosine * cosine) / (spread * spread.sqrt())
}

impl Atmosphere {
    /// `haze` multiplies the aerosols, and is zero or more; 1 is a clear day in the Alps.
    pub fn new(haze: f32) -> Self {
        let direct = SkyLut::direct(haze);
        let ray = |row: usize| SkyRay { height: EYE_KM, sine: row_sine(row as f32) }.march(STEPS, haze).0;
        Self { scattered: SkyLut::scattered(&direct, haze), direct, rays: (0..SKY_HEIGHT).map(ray).collect() }
    }

    pub fn daylight(&self, sun_elevation_radians: f32) -> Daylight {
        let (sun_sine, sun_cosine) = sun_elevation_radians.sin_cos();
        let azimuth_cosines: [f32; SKY_WIDTH] = std::array::from_fn(|column| column_azimuth(column as f32).cos());
        let mut sky = Vec::with_capacity(SKY_WIDTH * SKY_HEIGHT);
        for (row, steps) in self.rays.iter().enumerate() {
            let (gathered, sine) = (self.gather(steps, sun_sine, sun_cosine), row_sine(row as f32));
            let (cosine, night) = ((1.0 - sine * sine).sqrt(), NIGHT * (1.0 + (1.0 - sine).powi(4)));
            let grading = 0.7 * (-sine / 0.1).exp() * (1.0 - (sun_sine / 0.6).clamp(0.0, 1.0));
            sky.extend(azimuth_cosines.iter().map(|azimuth_cosine| {
                let (index, along) = tables::cell((azimuth_cosine + 1.0) / 2.0 * (AZIMUTHS - 1) as f32, AZIMUTHS);
                let part = |part: usize| gathered[index][part].lerp(gathered[index + 1][part], along);
                let to_sun = cosine * sun_cosine * azimuth_cosine + sine * sun_sine;
                let light = air::rgb(part(0) * rayleigh_phase(to_sun) + part(1) * mie_phase(to_sun) + part(2)) * PI;
                let away = ((0.8 - to_sun) / 1.2).clamp(0.0, 1.0);
                light.lerp(LAVENDER * light.dot(LUMINANCE), grading * away) + night
            }));
        }

        let risen = (sun_sine / (2.0 * SUN_RADIUS) + 0.5).clamp(0.0, 1.0);
        let sun = air::rgb(self.direct.level(EYE_KM).at(sun_sine)) * risen * risen * (3.0 - 2.0 * risen);
        let ambient = ambient(&sky);
        Daylight { exposure: exposure(sun, sun_sine, ambient[0]), sky, sun, ambient }
    }

    /// For each azimuth, from that opposite the sun to its own: sunlight scattered by molecules and by aerosols, both
    /// before their phase functions, and the light of all further bounces.
    fn gather(&self, steps: &[RayStep], sun_sine: f32, sun_cosine: f32) -> [[Vec4; 3]; AZIMUTHS] {
        let mut gathered = [[Vec4::ZERO; 3]; AZIMUTHS];
        for step in steps {
            let (direct, scattered) = (self.direct.level(step.height), self.scattered.level(step.height));
            for (index, [rayleigh, mie, bounced]) in gathered.iter_mut().enumerate() {
                let azimuth_cosine = 2.0 * index as f32 / (AZIMUTHS - 1) as f32 - 1.0;
                let sine = step.up[0] * sun_cosine * azimuth_cosine + step.up[1] * sun_sine;
                let sunlight = direct.at(sine);
                *rayleigh += step.rayleigh * sunlight;
                *mie += step.mie * sunlight;
                *bounced += (step.rayleigh + step.mie) * scattered.at(sine);
            }
        }
        gathered
    }
}

/// Sums the sky, each texel by its solid angle, which is its extent in azimuth times that in the sine.
fn ambient(sky: &[Vec3]) -> [Vec3; 3] {
    let columns: [(f32, f32); SKY_WIDTH] = std::array::from_fn(|column| {
        let column = column as f32;
        (column_azimuth(column).cos(), 2.0 * (column_azimuth(column + 0.5) - column_azimuth(column - 0.5)))
    });
    let mut sums = [Vec3::ZERO; 3];
    for (row, texels) in sky.chunks(SKY_WIDTH).enumerate() {
        let (sine, height) = (row_sine(row as f32), row_sine(row as f32 + 0.5) - row_sine(row as f32 - 0.5));
        let cosine = (1.0 - sine * sine).sqrt();
        for (&radiance, (azimuth_cosine, width)) in texels.iter().zip(columns) {
            let (light, towards) = (radiance * (width * height / PI), cosine * azimuth_cosine);
            sums[0] += light * sine;
            sums[if towards > 0.0 { 1 } else { 2 }] += light * towards.abs();
        }
    }
    sums
}

/// The exposure for hilly ground, of which part is level and part faces the sun.
fn exposure(sun: Vec3, sun_sine: f32, sky: Vec3) -> f32 {
    /// The share of a fall in light, in stops, that the eye makes up for.
    const ADAPTATION: f32 = 0.6;
    const AT_UNIT_LIGHT: f32 = 3.2;
    let metered = (sun * (0.3 + 0.7 * sun_sine.max(0.0)) + sky * 3.0).dot(LUMINANCE);
    AT_UNIT_LIGHT / metered.powf(ADAPTATION)
}
