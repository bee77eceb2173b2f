//! The software occlusion rasteriser: a small buffer of linear depth. Occluder boxes fill it, and bounding boxes are
//! tested against it.
//!
//! An occluder is written at its farthest depth, one span per row, and only into pixels that it covers completely.
//! A candidate is tested at its nearest depth against every pixel that it touches.

use fearless_simd::{f32x8, f32x16, i32x8, i32x16, mask32x8, prelude::*};
use glam::{UVec2, Vec2, Vec3, Vec4};

use super::lanes::{Boxes, bits};
use super::silhouette::Silhouette;
use crate::geometry::aabb::Aabb;
use crate::geometry::curvature::Curvature;
use crate::geometry::projection::{Projection, SNAP_PIXELS};

/// Pixels in a vector. Rows are padded by one, so that a span never needs a scalar tail.
const RUN: usize = 8;
const RUN_OFFSETS: [i32; RUN] = [0, 1, 2, 3, 4, 5, 6, 7];

#[derive(Debug, Default)]
pub(crate) struct DepthBuffer {
    size: UVec2,
    /// Metres along the line of sight, top row first. Whatever is farther is hidden.
    depths: Vec<f32>,
    /// Planes that give a point's column × w, row × w, w, and depth.
    planes: [Vec4; 4],
    /// How far snapping can move an outline, in this buffer's pixels.
    margin: Vec2,
    picture_rows: f32,
    /// How far from a row's centre a vertex can be and still reach a sample, in the picture's pixels.
    reach: f32,
    /// No point at this depth or nearer can be projected safely.
    near: f32,
    depth_slack: Vec3,
    /// The direction to the viewer, if it is the same everywhere.
    orthographic: Option<Vec3>,
    curvature: Curvature,
}

/// Pixels from `first` up to `end`.
#[derive(Clone, Copy)]
struct PixelRect {
    first: [usize; 2],
    end: [usize; 2],
}

/// A box's eight corners on screen.
struct Corners<S: Simd> {
    x: f32x8<S>,
    y: f32x8<S>,
    depth: f32x8<S>,
}

impl DepthBuffer {
    pub const DEFAULT_SIZE: UVec2 = UVec2::new(256, 128);

    /// Clears the buffer and sets its size and projection.
    pub fn reset(&mut self, size: UVec2, projection: &Projection) {
        self.size = size;
        self.depths.clear();
        self.depths.resize(self.stride() * size.y as usize, f32::INFINITY);
        let viewport = &projection.viewport;
        let [x, y, w] = [0, 1, 3].map(|row| projection.clip_from_relative.row(row));
        let half = size.as_vec2() / 2.0;
        self.planes = [(w + x) * half.x, (w - y) * half.y, w, viewport.forward.as_vec3().extend(0.0)];
        self.margin = SNAP_PIXELS * size.as_vec2() / viewport.size.as_vec2() + 1e-3;
        self.picture_rows = viewport.size.y as f32;
        self.reach = SNAP_PIXELS + viewport.sample_spread();
        self.near = projection.near as f32;
        self.depth_slack = projection.depth_slack();
        self.orthographic = viewport.orthographic.then(|| -viewport.forward.as_vec3());
        self.curvature = viewport.curvature;
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The number of values from one row to the next.
    pub fn stride(&self) -> usize {
        self.size.x as usize + RUN
    }

    pub fn depths(&self) -> &[f32] {
        &self.depths
    }

    /// Projects a box's corners. Returns `None` if the box reaches the near plane.
    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, aabb: &Aabb) -> Option<Corners<S>> {
        let x =
            mask32x8::from_bitmask(simd, 0xaa).select(f32x8::splat(simd, aabb.max.x), f32x8::splat(simd, aabb.min.x));
        let y =
            mask32x8::from_bitmask(simd, 0xcc).select(f32x8::splat(simd, aabb.max.y), f32x8::splat(simd, aabb.min.y));
        let z =
            mask32x8::from_bitmask(simd, 0xf0).select(f32x8::splat(simd, aabb.max.z), f32x8::splat(simd, aabb.min.z));
        let [across, down, w, depth] = self.planes;
        let depth = apply(depth, [x, y, z]);
        if depth.simd_le(self.near).any_true() {
            return None;
        }
        let scale = apply(w, [x, y, z]).recip();
        Some(Corners { x: apply(across, [x, y, z]) * scale, y: apply(down, [x, y, z]) * scale, depth })
    }

    /// Draws a box that lies wholly inside the solid.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, aabb: &Aabb) {
        let Some(aabb) = &self.curvature.within(aabb) else { return };
        let Some(Corners { x, y, depth }) = self.project(simd, aabb) else { return };
        let (size, margin) = (self.size.as_vec2(), self.margin);
        let (left, right) = ((x.reduce_min() + margin.x).max(0.0), (x.reduce_max() - margin.x).min(size.x));
        let top = (y.reduce_min() + margin.y).ceil().max(0.0) as usize;
        let bottom = (y.reduce_max() - margin.y).min(size.y) as usize;
        if top >= bottom || left.ceil() + 1.0 > right {
            return;
        }
        let (below, above) = match self.orthographic {
            Some(to_viewer) => (to_viewer.cmplt(Vec3::ZERO), to_viewer.cmpgt(Vec3::ZERO)),
            None => (aabb.min.cmpgt(Vec3::ZERO), aabb.max.cmplt(Vec3::ZERO)),
        };
        let spread = |axes: u32| (axes & 1) | (axes & 2) << 1 | (axes & 4) << 2;
        let outline = Silhouette::edges(spread(below.bitmask()) | spread(above.bitmask()) << 1);
        let farthest = f32x8::splat(simd, depth.reduce_max());
        let offsets = i32x8::load_array(simd, RUN_OFFSETS);
        let stride = self.stride();

        for band in (top..bottom).step_by(RUN) {
            let middles = offsets.to_float::<f32x8<S>>() + (band as f32 + 0.5);
            let (mut lefts, mut rights) = (f32x8::splat(simd, left), f32x8::splat(simd, right));
            for &[from, to] in outline {
                let (from, to) = (usize::from(from) % 8, usize::from(to) % 8);
                let descent = y[to] - y[from];
                if descent.abs() < 1e-6 {
                    // A horizontal edge is the top or the bottom of the outline.
                    continue;
                }
                let slope = (x[to] - x[from]) / descent;
                let crossing = (middles - y[from]).mul_add(slope, x[from]);
                let inset = slope.abs() * (0.5 + margin.y) + margin.x;
                if descent > 0.0 {
                    lefts = lefts.max(crossing + inset);
                } else {
                    rights = rights.min(crossing - inset);
                }
            }
            let firsts: i32x8<S> = lefts.min(size.x).ceil().to_int();
            let ends: i32x8<S> = rights.max(0.0).to_int();
            for row in 0..RUN.min(bottom - band) {
                let pixels = &mut self.depths[(band + row) * stride..][..stride];
                for first in (firsts[row]..ends[row]).step_by(RUN) {
                    let run = &mut pixels[first as usize..][..RUN];
                    let old = f32x8::from_slice(simd, run);
                    offsets.simd_lt(ends[row] - first).select(old.min(farthest), old).store_slice(run);
                }
            }
        }
    }

    #[inline(always)]
    pub fn hides<S: Simd>(&self, simd: S, aabb: &Aabb) -> bool {
        let Some(Corners { x, y, depth }) = self.project(simd, &self.curvature.around(aabb)) else { return false };
        let size = self.size.as_vec2();
        let first = (Vec2::new(x.reduce_min(), y.reduce_min()) - self.margin).clamp(Vec2::ZERO, size - 1.0);
        let end = (Vec2::new(x.reduce_max(), y.reduce_max()) + self.margin + 1.0).clamp(Vec2::ONE, size);
        let rect = PixelRect { first: [first.x as usize, first.y as usize], end: [end.x as usize, end.y as usize] };
        self.is_nearer(simd, rect, self.less_slack(depth).reduce_min())
    }

    /// The mask of the `lanes` whose boxes are hidden.
    #[inline(always)]
    pub(super) fn hidden_among<S: Simd>(&self, simd: S, boxes: &Boxes<S>, lanes: u32) -> u32 {
        let (boxes, [across, down, w, depth]) = (boxes.lowered(self.curvature), self.planes);
        let nearest = -boxes.support(-depth);
        let mut min = [f32x16::splat(simd, f32::INFINITY); 2];
        let mut max = [f32x16::splat(simd, f32::NEG_INFINITY); 2];
        for x in [boxes.min[0], boxes.max[0]] {
            for z in [boxes.min[2], boxes.max[2]] {
                for y in [boxes.min[1], boxes.max[1]] {
                    let scale = apply(w, [x, y, z]).recip();
                    let (column, row) = (apply(across, [x, y, z]) * scale, apply(down, [x, y, z]) * scale);
                    min = [min[0].min(column), min[1].min(row)];
                    max = [max[0].max(column), max[1].max(row)];
                }
            }
        }
        let (size, margin) = (self.size.as_vec2(), self.margin);
        let left: i32x16<S> = (min[0] - margin.x).max(0.0).min(size.x - 1.0).to_int();
        let top: i32x16<S> = (min[1] - margin.y).max(0.0).min(size.y - 1.0).to_int();
        let right: i32x16<S> = (max[0] + (margin.x + 1.0)).max(1.0).min(size.x).to_int();
        let bottom: i32x16<S> = (max[1] + (margin.y + 1.0)).max(1.0).min(size.y).to_int();
        let limits = self.less_slack(nearest);

        // Seen edge on, a cluster often lies between two rows of the picture.
        let rows = self.picture_rows / size.y;
        let between = (min[1] * rows - (0.5 + self.reach)).ceil().simd_gt(max[1] * rows - (0.5 - self.reach));
        let lanes = lanes & nearest.simd_gt(self.near).to_bitmask() as u32;
        let mut hidden = lanes & between.to_bitmask() as u32;
        for lane in bits(lanes & !hidden) {
            let rect = PixelRect {
                first: [left[lane] as usize, top[lane] as usize],
                end: [right[lane] as usize, bottom[lane] as usize],
            };
            hidden |= u32::from(self.is_nearer(simd, rect, limits[lane])) << lane;
        }
        hidden
    }

    /// How near an occluder must be to win the real depth test against these depths.
    #[inline(always)]
    fn less_slack<S: Simd, V: SimdFloat<S, Element = f32>>(&self, depth: V) -> V {
        let slack = self.depth_slack;
        (depth - slack.x) / (depth * slack.z + (1.0 + slack.y))
    }

    #[inline(always)]
    fn is_nearer<S: Simd>(&self, simd: S, rect: PixelRect, limit: f32) -> bool {
        let stride = self.stride();
        // The top row is the likeliest to be open.
        for row in rect.first[1]..rect.end[1] {
            for first in (rect.first[0]..rect.end[0]).step_by(RUN) {
                let run = f32x8::from_slice(simd, &self.depths[row * stride + first..][..RUN]);
                let wanted = (1 << (rect.end[0] - first).min(RUN)) - 1;
                if run.simd_lt(limit).to_bitmask() & wanted != wanted {
                    return false;
                }
            }
        }
        true
    }
}

#[inline(always)]
fn apply<S: Simd, V: SimdFloat<S, Element = f32>>(plane: Vec4, [x, y, z]: [V; 3]) -> V {
    x.mul_add(plane.x, y.mul_add(plane.y, z.mul_add(plane.z, plane.w)))
}
