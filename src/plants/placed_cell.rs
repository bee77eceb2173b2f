//! A cell, placed on the ground as one view draws it. Its boxes are exact for that ground.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec3, UVec2, Vec3};

use super::cell::{LANES, PlantCell, STEPS_PER_METRE};
use super::ground::DrawnGround;
use crate::geometry::aabb::Aabb;
use crate::terrain::layout::Layout;

/// A cell with its plants' ground heights and bounding boxes. All lengths are metres from `origin`.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct PlacedCell {
    /// The cell's origin in the world. It lies on the grid that plants stand on.
    pub origin: DVec3,
    /// The bounds of all the plants' boxes.
    pub bounds: Aabb,
    pub cell: Arc<PlantCell>,
    /// A copy of the cell's ranges, stored beside the bounds that they are tested with.
    pub ranges: [f32; 2],
    /// The lanes of each block that have ground under them.
    pub present: [u16; LANES],
    /// The boxes of the blocks, as X, Y and Z.
    pub min: [[f32; LANES]; 3],
    pub max: [[f32; LANES]; 3],
    /// The lowest top of a plant's box in each block.
    pub lowest_top: [f32; LANES],
    /// The ground height of each plant, by block.
    pub heights: Box<[[f32; LANES]]>,
    /// The first and last sample under the cell.
    pub samples: [UVec2; 2],
}

/// A point in the world on the plants' grid. It wraps round, which differences of nearby points do not notice.
pub(crate) fn on_grid(point: DVec3) -> IVec3 {
    (point * STEPS_PER_METRE).round().as_i64vec3().as_ivec3()
}

impl PlacedCell {
    pub fn new(cell: Arc<PlantCell>, ground: &DrawnGround, layout: &Layout) -> Self {
        let per_metre = DVec2::from(layout.spacing).recip();
        let slope_of_rise = (layout.height_step * per_metre).as_vec2();
        let (mut base, mut samples) = (None, [UVec2::MAX, UVec2::ZERO]);
        let (mut present, mut heights) = ([0; LANES], vec![[0.0; LANES]; cell.blocks.len()]);
        let (mut boxes, mut lowest_top) = ([[Vec3::MAX, Vec3::MIN]; LANES], [f32::MAX; LANES]);
        for index in 0..cell.count as usize {
            let (block, lane, place) = (index / LANES, index % LANES, cell.place(index));
            let sample = (cell.corner + place.as_dvec2()) * per_metre;
            samples = [samples[0].min(sample.as_uvec2()), samples[1].max(sample.as_uvec2())];
            let Some((steps, rise)) = ground.height(sample) else { continue };
            let [radius, high] = cell.size(index);
            let sunk = cell.sinking(index, (rise * slope_of_rise).length());
            let metres = layout.height_offset + layout.height_step * steps - f64::from(sunk);
            let foot = DVec3::new(sample.x, steps - f64::from(sunk - cell.low) / layout.height_step, sample.y);
            if ground.volumes.crowd(foot, f64::from(radius) * per_metre) {
                continue;
            }
            let y =
                (((metres - *base.get_or_insert(metres.round())) * STEPS_PER_METRE).floor() / STEPS_PER_METRE) as f32;
            (heights[block][lane], present[block]) = (y, present[block] | 1 << lane);
            let [min, max] = &mut boxes[block];
            *min = min.min(Vec3::new(place.x - radius, y + cell.low, place.y - radius));
            *max = max.max(Vec3::new(place.x + radius, y + high, place.y + radius));
            lowest_top[block] = lowest_top[block].min(y + high);
        }
        let [min, max] = boxes.iter().fold([Vec3::MAX, Vec3::MIN], |[min, max], it| [min.min(it[0]), max.max(it[1])]);
        let bounds = if base.is_some() { Aabb { min, max } } else { Aabb { min: Vec3::ZERO, max: Vec3::ZERO } };
        // An empty block gets a box too, so that no lane of a vector holds an extreme.
        for block in (0..LANES).filter(|&block| present[block] == 0) {
            (boxes[block], lowest_top[block]) = ([bounds.min, bounds.max], bounds.max.y);
        }
        let [min, max] = [0, 1].map(|end| [0, 1, 2].map(|axis| boxes.map(|ends| ends[end][axis])));
        let origin = DVec3::new(cell.corner.x, base.unwrap_or(0.0), cell.corner.y);
        Self {
            origin,
            bounds,
            ranges: cell.ranges,
            cell,
            present,
            min,
            max,
            lowest_top,
            heights: heights.into(),
            samples,
        }
    }

    /// The origin, relative to an eye.
    #[inline(always)]
    pub fn offset(&self, eye: DVec3) -> Vec3 {
        (self.origin - eye).as_vec3()
    }

    #[inline(always)]
    pub fn aabb(&self, offset: Vec3) -> Aabb {
        Aabb { min: self.bounds.min + offset, max: self.bounds.max + offset }
    }

    /// Where a plant stands.
    pub fn foot(&self, index: usize) -> Vec3 {
        let place = self.cell.place(index);
        Vec3::new(place.x, self.heights[index / LANES][index % LANES], place.y)
    }

    pub fn plant_aabb(&self, index: usize, offset: Vec3) -> Aabb {
        let (foot, [radius, high]) = (self.foot(index) + offset, self.cell.size(index));
        Aabb { min: foot + Vec3::new(-radius, self.cell.low, -radius), max: foot + Vec3::new(radius, high, radius) }
    }

    pub fn is_present(&self, index: usize) -> bool {
        self.present[index / LANES] >> (index % LANES) & 1 == 1
    }
}
