//! The atmosphere's scattering and absorption, and ray marching through it. Lengths are in kilometres, which suit an
//! `f32` here.
//!
//! Light is carried at four wavelengths, 630, 560, 490 and 430 nm, as a share of the sun's above the air. Four cost no
//! more than three, and long paths keep their hue, where red, green and blue alone turn the horizon yellow.

use glam::{Vec3, Vec4, vec3, vec4};

const GROUND_KM: f32 = 6360.0;
pub(super) const TOP_KM: f32 = 80.0;

/// Scattering per kilometre at sea level.
pub(super) const RAYLEIGH: Vec4 = vec4(6.6e-3, 10.7e-3, 18.4e-3, 31.6e-3);
const RAYLEIGH_HEIGHT_KM: f32 = 8.0;
/// Extinction per kilometre at sea level on a clear day, when one sees about 130 km.
pub(super) const MIE: f32 = 18e-3;
const MIE_HEIGHT_KM: f32 = 1.2;
const MIE_ALBEDO: f32 = 0.95;
/// Absorption per kilometre at the peak of the layer. It is what keeps the zenith blue at dusk.
const OZONE: Vec4 = vec4(2.8e-3, 3.1e-3, 0.7e-3, 0.05e-3);

/// Converts the four wavelengths to linear sRGB: the cubic through the four values, in sunlight, weighed by the CIE's
/// curves. Sunlight is white.
pub(super) fn rgb(light: Vec4) -> Vec3 {
    const WEIGHTS: [Vec3; 4] =
        [vec3(0.874, -0.055, 0.007), vec3(0.428, 0.802, -0.223), vec3(-0.402, 0.347, 0.601), vec3(0.1, -0.094, 0.615)];
    let color: Vec3 = WEIGHTS.into_iter().zip(light.to_array()).map(|(weight, value)| weight * value).sum();
    // The setting sun is out of gamut. With no blue at all it would stay yellow however bright it was drawn.
    color.max(Vec3::splat(0.04 * color.max_element()))
}

/// A place and a direction: the height over the sea, and the sine of the elevation.
#[derive(Clone, Copy)]
pub(super) struct SkyRay {
    pub height: f32,
    pub sine: f32,
}

/// One step of a march along a ray.
pub(super) struct RayStep {
    pub height: f32,
    /// The local up vector, in the horizontal and vertical of the ray's start.
    pub up: [f32; 2],
    /// The share of the light here that molecules, and aerosols, scatter and that reaches the ray's start.
    pub rayleigh: Vec4,
    pub mie: Vec4,
}

/// The sine of the horizon's elevation: zero or less.
pub(super) fn horizon(height: f32) -> f32 {
    -(height * (2.0 * GROUND_KM + height)).sqrt() / (GROUND_KM + height)
}

/// Scattering by molecules, scattering by aerosols, and all extinction.
fn medium(height: f32, haze: f32) -> (Vec4, f32, Vec4) {
    let rayleigh = RAYLEIGH * (-height / RAYLEIGH_HEIGHT_KM).exp();
    let mie = MIE * haze * (-height / MIE_HEIGHT_KM).exp();
    let ozone = OZONE * (1.0 - (height - 25.0).abs() / 15.0).max(0.0);
    (rayleigh, mie * MIE_ALBEDO, rayleigh + mie + ozone)
}

impl SkyRay {
    pub fn hits_ground(self) -> bool {
        self.sine < horizon(self.height)
    }

    fn length(self) -> f32 {
        let (end, side) = if self.hits_ground() { (0.0, -1.0) } else { (TOP_KM, 1.0) };
        let along = (GROUND_KM + self.height) * self.sine;
        let gap = (end - self.height) * (2.0 * GROUND_KM + end + self.height);
        (side * (along * along + gap).max(0.0).sqrt() - along).max(0.0)
    }

    /// The middle and the length of each step. Steps are shortest at the start, which matters most.
    fn stretches(self, count: usize) -> impl Iterator<Item = (f32, f32)> {
        let unit = self.length() / (count * count) as f32;
        (0..count).map(move |i| (unit * ((i * (i + 1)) as f32 + 0.5), unit * (2 * i + 1) as f32))
    }

    /// The height and the vertical at a distance.
    fn at(self, distance: f32) -> (f32, [f32; 2]) {
        let across = distance * (1.0 - self.sine * self.sine).sqrt();
        let up = GROUND_KM + self.height + distance * self.sine;
        let radius = (across * across + up * up).sqrt();
        ((radius - GROUND_KM).max(0.0), [across / radius, up / radius])
    }

    /// The share of light that passes from end to end.
    pub fn transmittance(self, haze: f32) -> Vec4 {
        let depths = self.stretches(32).map(|(middle, length)| medium(self.at(middle).0, haze).2 * length);
        (-depths.sum::<Vec4>()).exp()
    }

    /// Marches the ray, and returns its steps and its total transmittance.
    pub fn march(self, count: usize, haze: f32) -> (Vec<RayStep>, Vec4) {
        let mut passed = Vec4::ONE;
        let step = |(middle, length): (f32, f32)| {
            let (height, up) = self.at(middle);
            let (rayleigh, mie, extinction) = medium(height, haze);
            // Integrated exactly over the step, so that a long one does not gain energy.
            let depth = extinction * length;
            let stopped = passed * depth.map(|depth| -(-depth).exp_m1());
            passed -= stopped;
            RayStep { height, up, rayleigh: rayleigh * stopped / extinction, mie: mie * stopped / extinction }
        };
        (self.stretches(count).map(step).collect(), passed)
    }
}
