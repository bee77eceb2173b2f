//! SIMD range and frustum tests on a cell's blocks or a block's plants, sixteen at a time.

use fearless_simd::{f32x16, prelude::*, u32x16};
use glam::Vec3;

use crate::cull::lanes::{Boxes, bits};
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::plants::cell::{LANES, PackedInstance};
use crate::plants::placed_cell::PlacedCell;

/// A bound on a vertex shader's rounding error: a constant in metres, plus a share of the distance.
pub(crate) const ROUNDING: [f32; 2] = [1e-3, 2e-6];

/// How far rounding can move anything in a box.
#[inline(always)]
fn rounding(aabb: &Aabb) -> f32 {
    ROUNDING[0] + ROUNDING[1] * aabb.max.max(-aabb.min).element_sum()
}

#[inline(always)]
pub(super) fn grown(aabb: Aabb) -> Aabb {
    Aabb { min: aabb.min - rounding(&aabb), max: aabb.max + rounding(&aabb) }
}

/// The distances from the eye to a box's nearest and farthest points.
#[inline(always)]
pub(crate) fn distances(aabb: &Aabb) -> [f32; 2] {
    [aabb.min.max(-aabb.max).max(Vec3::ZERO).length(), aabb.max.max(-aabb.min).length()]
}

#[inline(always)]
fn widen<S: Simd>(simd: S, steps: &[u16; LANES]) -> f32x16<S> {
    let mut wide = [0.0; LANES];
    for lane in 0..LANES {
        wide[lane] = steps[lane].into();
    }
    f32x16::load_array(simd, wide)
}

/// Where a block's plants stand, relative to the eye.
#[inline(always)]
pub(super) fn feet<S: Simd>(simd: S, placed: &PlacedCell, block: usize, offset: Vec3) -> [f32x16<S>; 3] {
    let (plants, step) = (&placed.cell.blocks[block], placed.cell.place_step);
    [
        widen(simd, &plants.x).mul_add(step, offset.x),
        f32x16::load_array_ref(simd, &placed.heights[block]) + offset.y,
        widen(simd, &plants.z).mul_add(step, offset.z),
    ]
}

#[inline(always)]
pub(super) fn distances_squared<S: Simd>(simd: S, placed: &PlacedCell, block: usize, offset: Vec3) -> f32x16<S> {
    let [x, y, z] = feet(simd, placed, block, offset);
    x.mul_add(x, y.mul_add(y, z * z))
}

/// The lanes of a block that are in range. A plant has shrunk to nothing a little short of its range, so rounding here
/// loses nothing.
#[inline(always)]
pub(super) fn in_range<S: Simd>(simd: S, placed: &PlacedCell, block: usize, offset: Vec3, reach: f32) -> u16 {
    let packed = u32x16::load_array_ref(simd, &placed.cell.blocks[block].packed);
    let share = f32x16::from_bits(u32x16::splat(simd, PackedInstance::WHOLE_RANGE) - ((packed << 14) & (63 << 20)));
    let range = share * (reach * placed.cell.range);
    distances_squared(simd, placed, block, offset).simd_lt(range * range).to_bitmask() as u16
}

#[inline(always)]
pub(super) fn block_boxes<S: Simd>(simd: S, placed: &PlacedCell, offset: Vec3) -> Boxes<S> {
    let margin = rounding(&placed.aabb(offset));
    let (low, high) = (offset - margin, offset + margin);
    let [x, y, z] = &placed.min;
    let min = [f32x16::load_array_ref(simd, x), f32x16::load_array_ref(simd, y), f32x16::load_array_ref(simd, z)];
    let [x, y, z] = &placed.max;
    let max = [f32x16::load_array_ref(simd, x), f32x16::load_array_ref(simd, y), f32x16::load_array_ref(simd, z)];
    Boxes {
        min: [min[0] + low.x, min[1] + low.y, min[2] + low.z],
        max: [max[0] + high.x, max[1] + high.y, max[2] + high.z],
    }
}

#[inline(always)]
pub(super) fn plant_boxes<S: Simd>(simd: S, placed: &PlacedCell, block: usize, offset: Vec3) -> Boxes<S> {
    let (cell, [x, y, z], margin) = (&placed.cell, feet(simd, placed, block, offset), rounding(&placed.aabb(offset)));
    let radius = widen(simd, &cell.blocks[block].radius).mul_add(cell.size_step, margin);
    let high = widen(simd, &cell.blocks[block].high).mul_add(cell.size_step, margin);
    Boxes { min: [x - radius, y + (cell.low - margin), z - radius], max: [x + radius, y + high, z + radius] }
}

/// The lanes that are wholly outside one of the frustum's `planes`.
#[inline(always)]
pub(super) fn outside<S: Simd>(boxes: &Boxes<S>, frustum: &Frustum, planes: u32) -> u32 {
    let (boxes, mut lanes) = (boxes.lowered(frustum.curvature), 0);
    for plane in bits(planes) {
        lanes |= boxes.support(frustum.planes[plane]).simd_lt(0.0).to_bitmask();
    }
    lanes as u32
}

/// The lanes that are partly outside one of the frustum's `planes`.
#[inline(always)]
pub(super) fn crossing<S: Simd>(boxes: &Boxes<S>, frustum: &Frustum, planes: u32) -> u32 {
    let (boxes, mut lanes) = (boxes.lowered(frustum.curvature), 0);
    for plane in bits(planes) {
        lanes |= boxes.support(-frustum.planes[plane]).simd_gt(0.0).to_bitmask();
    }
    lanes as u32
}
