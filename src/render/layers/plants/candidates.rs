//! What the GPU's cull knows of the plants: their models, and the boxes of their cells from front to back.

use bytemuck::Zeroable;
use glam::{IVec3, UVec4, Vec4};

use super::models::PlantModels;
use crate::plants::LEVELS;
use crate::plants::instances::PlantInstances;
use crate::plants::kind::MAX_MODELS;
use crate::plants::placed_cell::{PlacedCell, on_grid};
use crate::render::gpu::list::LIST_WIDTH;
use crate::render::gpu::shared_struct::shared;

shared! {
    /// See `shaders/layers/plants/cull.wgsl`.
    struct CellEntry {
        low: IVec3,
        slot: u32,
        high: IVec3,
        range: f32,
    }
}

shared! {
    /// See `shaders/layers/plants/cull.wgsl`.
    struct ModelEntry {
        bounds: Vec4,
        starts: Vec4,
        ends: Vec4,
        parts: UVec4,
        batches: UVec4,
        indices: UVec4,
    }
}

impl CellEntry {
    fn new(slot: u32, placed: &PlacedCell) -> Self {
        // It is wider than the margin of any plant's box.
        let margin = 0.01 + 1e-5 * placed.ranges[1];
        let [low, high] =
            [placed.bounds.min - margin, placed.bounds.max + margin].map(|it| on_grid(placed.origin + it.as_dvec3()));
        Self { low, slot, high, range: placed.ranges[1] }
    }
}

/// An entry for each slot. In flight the order changes in most frames, and few of the cells do.
#[derive(Default)]
pub struct CellBoxes {
    entries: Vec<CellEntry>,
    /// The update of the instances that it holds.
    update: u64,
}

impl CellBoxes {
    pub fn follow(&mut self, instances: &PlantInstances) {
        self.entries.resize(instances.cells.len(), CellEntry::zeroed());
        for &slot in instances.changed_since(std::mem::replace(&mut self.update, instances.updates)) {
            if let Some(placed) = &instances.cells[slot as usize] {
                self.entries[slot as usize] = CellEntry::new(slot, placed);
            }
        }
    }

    /// The shader's `candidates`, and the length of a list in which each draw has room for every plant of its model.
    pub fn candidates(&self, instances: &PlantInstances, models: &PlantModels) -> (Vec<u8>, u32) {
        let (mut entries, mut end) = ([ModelEntry::zeroed(); MAX_MODELS as usize], LIST_WIDTH);
        for (model, (shape, entry)) in instances.lod_models.iter().zip(&mut entries).enumerate() {
            entry.bounds =
                Vec4::new(shape.radius, shape.low, shape.high, shape.range * instances.detail.range_share(shape));
            for level in 0..LEVELS as usize {
                [entry.starts[level], entry.ends[level]] =
                    shape.listed(level as u32).map(|it| it * instances.detail.level_share_of(shape));
                if let Some(draw) = &models.lods[model * LEVELS as usize + level] {
                    (entry.parts[level], entry.batches[level], entry.indices[level]) =
                        (end, draw.batch, draw.index_count);
                    end += instances.planted[model];
                }
            }
        }
        let in_range = |(slot, placed): (u32, &PlacedCell)| {
            let entry = self.entries[slot as usize];
            CellEntry { range: entry.range * instances.range_share(placed), ..entry }
        };
        let cells: Vec<_> = instances.iter().map(in_range).collect();
        let count = [cells.len() as u32, 0, 0, 0];
        let parts: [&[u8]; 3] =
            [bytemuck::cast_slice(&entries), bytemuck::cast_slice(&count), bytemuck::cast_slice(&cells)];
        (parts.concat(), end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cull::plants::PlantCuller;
    use crate::geometry::camera::Camera;
    use crate::plants::tests::{Hills, look, meadow};

    #[test]
    fn boxes_and_counts_follow_a_flight_even_if_frames_are_missed() {
        let mut landscape = Hills::PLAIN.with(vec![meadow(0.2, 150.0), meadow(0.01, 600.0)]);
        let (mut culler, mut boxes) = (PlantCuller::default(), CellBoxes::default());
        for step in 0..12 {
            look(&mut landscape, &mut culler, &Camera::new([200.0 + 70.0 * f64::from(step), 50.0, 300.0], 0.0, 0.0));
            if step % 4 == 2 {
                continue;
            }
            let (instances, mut planted) = (&culler.instances, [0; 2]);
            boxes.follow(instances);
            for (slot, placed) in instances.iter() {
                let (kept, fresh) = (boxes.entries[slot as usize], CellEntry::new(slot, placed));
                assert_eq!(bytemuck::bytes_of(&kept), bytemuck::bytes_of(&fresh), "step {step}, slot {slot}");
                (0..placed.cell.count as usize).for_each(|index| planted[placed.cell.packed(index).model()] += 1);
            }
            assert!(planted.iter().all(|&count| count > 1000));
            assert_eq!(instances.planted, planted);
        }
    }
}
