//! The terrain's shadows, as the height below which the sun is hidden.
//!
//! One sweep away from the sun finds that height for every vertex of a patch: along each sun ray it is the higher of
//! the ground and the last such height, less the ray's descent. It depends on no camera, so a caster behind the eye
//! counts like any other, and it serves whatever stands on the ground too. A fine patch takes what falls into it from
//! the coarser one round it.

use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};

use crate::geometry::bilinear::bilinear;
use crate::terrain::patch::Patch;

/// The height of a penumbra for each metre from its caster: the sun's width, and as much again for the glow round it.
const PENUMBRA: f32 = 0.018;
/// The height of a penumbra at its caster, in vertex spacings. It hides the grid.
const LEAST_PENUMBRA: f32 = 0.3;

#[derive(Debug)]
pub(crate) struct Shadows {
    pub ground: Patch,
    /// For each vertex: the shadow's top in the patch's metres, and the metres to its caster.
    tops: Vec<Vec2>,
}

impl Shadows {
    pub fn new(ground: Patch, to_sun: Vec3, around: Option<&Self>) -> Self {
        // Rays go from row to row of whichever axis they cross faster, so they drift by at most one column a row.
        let away = -to_sun.xz().try_normalize().unwrap_or(Vec2::X) / ground.spacing;
        let is_turned = away.x.abs() > away.y.abs();
        let turn = |pair: Vec2| if is_turned { pair.yx() } else { pair };
        let (away, size) = (turn(away), turn(ground.size.as_vec2()).as_uvec2());
        let (drift, step) = (away.x / away.y.abs(), away.y.abs().recip());
        let descent = step * to_sun.y / to_sun.xz().length().max(1e-3);
        let [column_stride, row_stride] = turn(UVec2::new(1, ground.size.x).as_vec2()).as_uvec2().to_array();

        let mut tops = vec![Vec2::ZERO; ground.metres.len()];
        let mut rays = vec![None; (size.x + size.y + 2) as usize];
        let spare = if drift > 0.0 { size.y as f32 } else { 0.0 };
        for count in 0..size.y {
            let row = if away.y > 0.0 { count } else { size.y - 1 - count };
            let index = |column: u32| (row * row_stride + column.min(size.x - 1) * column_stride) as usize;
            // Ray `first + n` crosses this row at column `n − share`.
            let shift = spare - drift * count as f32;
            let (first, share) = (shift as usize, shift.fract());
            let mut before = Vec2::ZERO;
            for (column, ray) in (0u32..=size.x).zip(&mut rays[first..]) {
                let [left, right] = [column.saturating_sub(1), column].map(|column| ground.metres[index(column)]);
                let height = right + (left - right) * share;
                let top: Vec2 = ray.unwrap_or_else(|| {
                    let place = turn(Vec2::new(column as f32 - share, row as f32));
                    around.map_or(Vec2::new(height - descent, step), |around| around.entering(&ground, place))
                });
                if column > 0 {
                    tops[index(column - 1)] = before.lerp(top, share);
                }
                before = top;
                *ray = Some(if height >= top.x { Vec2::new(height, 0.0) } else { top } + Vec2::new(-descent, step));
            }
        }
        Self { ground, tops }
    }

    /// The shadow at a vertex of a finer patch: a little lower, as the coarse ground may stand above the fine.
    fn entering(&self, finer: &Patch, vertex: Vec2) -> Vec2 {
        let [own, other] = [&self.ground, finer].map(|patch| patch.window);
        let samples = (other.first_sample().as_ivec2() - own.first_sample().as_ivec2()).as_vec2();
        let at = (samples + vertex * (1 << other.level) as f32) / (1 << own.level) as f32;
        bilinear(self.ground.size, at, |index| self.tops[index]) - Vec2::X * 0.25 * self.ground.spacing.max_element()
    }

    /// For each vertex, in metres: how deep it is in shadow, the height of the penumbra there, and its own height.
    pub fn depths(&self) -> impl Iterator<Item = Vec3> {
        let least = LEAST_PENUMBRA * self.ground.spacing.max_element();
        let vertices = self.tops.iter().zip(&self.ground.metres);
        vertices.map(move |(top, &height)| Vec3::new(top.x - height, least + PENUMBRA * top.y, height))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::surface::sun::Sun;
    use crate::terrain::patch::TileWindow;

    #[test]
    fn a_tower_casts_its_shadow_away_from_the_sun_and_as_far_as_it_should() {
        let (size, spacing, middle) = (UVec2::new(201, 121), Vec2::new(1.0, 2.0), Vec2::new(100.0, 120.0));
        let metres_of = |index: u32| UVec2::new(index % size.x, index / size.x).as_vec2() * spacing - middle;
        for azimuth in (0..360).step_by(23) {
            let metres = (0..size.element_product()).map(|at| 30.0 * f32::from(metres_of(at).length() < 8.0)).collect();
            let window = TileWindow { level: 0, first: UVec2::ZERO, count: UVec2::ONE };
            let to_sun = Sun::new(azimuth.into(), 25.0).direction().as_vec3();
            let shadows = Shadows::new(Patch { window, size, spacing, metres }, to_sun, None);
            let (away, length) = (-to_sun.xz().normalize(), 30.0 / 25f32.to_radians().tan());
            for (at, depth) in (0..).map(metres_of).zip(shadows.depths()) {
                let (along, across) = (at.dot(away), at.perp_dot(away).abs());
                if (12.0..length).contains(&along) && across < 4.0 {
                    assert!(depth.x > 0.0, "{at} is lit from {azimuth}°");
                } else if across > 12.0 || !(-12.0..length + 12.0).contains(&along) {
                    assert!(depth.x < 0.0, "{at} is dark from {azimuth}°");
                }
            }
        }
    }
}
