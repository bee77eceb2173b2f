//! Bark: a strip that repeats along the trunk, of plates parted by cracks.

use glam::{Vec2, Vec3};

use super::canvas::FoliageCanvas;
use super::random::{noise, plates, ramp};

/// The strip's width and height in texels.
pub(super) const SIZE: [usize; 2] = [128, 512];
/// Metres of trunk that the strip's height covers.
pub(super) const LENGTH_M: f32 = 2.6;

pub(super) struct Bark {
    /// Plates across and along the strip, powers of two.
    pub plates: [i32; 2],
    /// How dark the cracks are, from 0 to 1.
    pub cracks: f32,
    /// The plates' colours lie between these.
    pub colors: [Vec3; 2],
}

impl Bark {
    pub fn paint(&self) -> FoliageCanvas {
        FoliageCanvas::filled(SIZE, |at| {
            let (grain, blotch) = (noise(at, [32, 64], 2, 1), noise(at, [4, 16], 3, 2));
            let warp = Vec2::new(blotch * 0.05 + grain * 0.03, grain * 0.012);
            let (crack, plate) = plates(at + warp, self.plates, 3);
            let relief = 1.0 - self.cracks * (1.0 - ramp(0.0, 0.3, crack + 0.12 * blotch));
            let color = self.colors[0].lerp(self.colors[1], (0.2 + 0.6 * plate + 0.6 * blotch).clamp(0.0, 1.0));
            let lichen = 0.6 * ramp(0.25, 0.45, noise(at, [4, 8], 2, 4) + 0.3 * grain);
            color.lerp(Vec3::new(0.17, 0.19, 0.14), lichen) * relief * (1.0 + 0.7 * grain)
        })
    }
}
