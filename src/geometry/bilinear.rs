//! Interpolation on a grid.

use glam::{UVec2, Vec2};

/// Interpolates a grid of `size` values, clamped to its edge. `value` takes an index.
#[inline(always)]
pub(crate) fn bilinear<T>(size: UVec2, at: Vec2, value: impl Fn(usize) -> T) -> T
where
    T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
{
    let at = at.clamp(Vec2::ZERO, (size - 1).as_vec2());
    let first = at.as_uvec2();
    let (last, share) = ((first + 1).min(size - 1), at - first.as_vec2());
    let row = |y: u32| {
        let of = |x: u32| value(y as usize * size.x as usize + x as usize);
        of(first.x) * (1.0 - share.x) + of(last.x) * share.x
    };
    row(first.y) * (1.0 - share.y) + row(last.y) * share.y
}
