//! Antialiased painting of stems, needles and leaves. Positions are in texels and colours are linear.

use glam::{Vec2, Vec3, Vec4};

use super::texture::{ModelTexture, encode};

/// Premultiplied colour and coverage.
pub(super) struct FoliageCanvas {
    size: [usize; 2],
    texels: Vec<Vec4>,
}

impl FoliageCanvas {
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, texels: vec![Vec4::ZERO; size[0] * size[1]] }
    }

    /// An opaque canvas, from a colour for each point of the unit square.
    pub fn filled(size: [usize; 2], color: impl Fn(Vec2) -> Vec3) -> Self {
        let (mut canvas, extent) = (Self::new(size), Vec2::from(size.map(|size| size as f32)));
        canvas.paint(Vec2::ZERO, extent, |at| color(at / extent).extend(1.0));
        canvas
    }

    /// Lays what `brush` gives, premultiplied, over each texel of a box.
    pub fn paint(&mut self, min: Vec2, max: Vec2, brush: impl Fn(Vec2) -> Vec4) {
        for y in min.y as usize..(max.y as usize + 1).min(self.size[1]) {
            for x in min.x as usize..(max.x as usize + 1).min(self.size[0]) {
                let (over, texel) =
                    (brush(Vec2::new(x as f32, y as f32) + 0.5), &mut self.texels[y * self.size[0] + x]);
                *texel = over + *texel * (1.0 - over.w);
            }
        }
    }

    /// The texel at a point, or nothing outside.
    pub fn at(&self, at: Vec2) -> Vec4 {
        let (x, y) = (at.x as usize, at.y as usize);
        let inside = at.min_element() >= 0.0 && x < self.size[0] && y < self.size[1];
        if inside { self.texels[y * self.size[0] + x] } else { Vec4::ZERO }
    }

    /// A line with round ends.
    pub fn stroke(&mut self, from: Vec2, to: Vec2, radius: f32, color: Vec3) {
        let step = (to - from) / from.distance_squared(to).max(1e-6);
        self.paint(from.min(to) - radius - 0.5, from.max(to) + radius + 0.5, |at| {
            let distance = at.distance(from.lerp(to, (at - from).dot(step).clamp(0.0, 1.0)));
            color.extend(1.0) * (radius + 0.5 - distance).clamp(0.0, 1.0)
        });
    }

    /// A pointed oval with a midrib and veins, one half in shade.
    pub fn leaf(&mut self, from: Vec2, to: Vec2, half_width: f32, color: Vec3) {
        let step = (to - from) / from.distance_squared(to);
        let across = step.perp().normalize();
        self.paint(from.min(to) - half_width, from.max(to) + half_width, |at| {
            let (t, side) = ((at - from).dot(step), (at - from).dot(across));
            let edge = half_width * 4.0 * t * (1.0 - t) * (1.3 - 0.6 * t.clamp(0.0, 1.0)) - side.abs();
            let vein = ((t * 5.0 - side.abs() / half_width + 2.0).fract() - 0.5).abs();
            let half = if side > 0.0 { 1.0 } else { 0.78 };
            let shade = if side.abs() < 0.5 { 1.25 } else { half * (0.78 + 0.3 * t + 0.3 * vein) };
            (color * shade).extend(1.0) * (edge + 0.5).clamp(0.0, 1.0)
        });
    }

    /// Copies another canvas into this one.
    pub fn place(&mut self, other: &Self, [x, y]: [usize; 2]) {
        for (row, texels) in other.texels.chunks(other.size[0]).enumerate() {
            self.texels[(y + row) * self.size[0] + x..][..texels.len()].copy_from_slice(texels);
        }
    }

    /// Converts a square canvas to a texture whose mips preserve alpha coverage in each `cell`.
    pub fn picture(&self, cell: [usize; 2]) -> ModelTexture {
        let texels = self.texels.iter().map(|texel| encode(texel.truncate() / texel.w.max(1e-6), texel.w));
        ModelTexture::albedo(self.size[0], texels.collect(), cell)
    }
}
