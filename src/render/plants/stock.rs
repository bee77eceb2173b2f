//! What the GPU's cull knows of a stand: its models, and the boxes of its plots from front to back.

use bytemuck::Zeroable;
use glam::{IVec3, UVec4, Vec4};

use super::models::Models;
use crate::plants::LEVELS;
use crate::plants::instances::PlantInstances;
use crate::plants::kind::MAX_MODELS;
use crate::plants::placed_cell::{PlacedCell, on_grid};
use crate::render::cluster_list::LIST_WIDTH;
use crate::render::uniforms::shared;

shared! {
    /// See `shaders/plant_cull.wgsl`.
    struct PlotEntry {
        low: IVec3,
        slot: u32,
        high: IVec3,
        range: f32,
    }
}

shared! {
    /// See `shaders/plant_cull.wgsl`.
    struct ModelEntry {
        bounds: Vec4,
        starts: Vec4,
        ends: Vec4,
        parts: UVec4,
        batches: UVec4,
        indices: UVec4,
    }
}

impl PlotEntry {
    fn new(slot: u32, seated: &PlacedCell) -> Self {
        // Wider than the margin of any plant's box.
        let margin = 0.01 + 1e-5 * seated.ranges[1];
        let [low, high] =
            [seated.bounds.min - margin, seated.bounds.max + margin].map(|it| on_grid(seated.origin + it.as_dvec3()));
        Self { low, slot, high, range: seated.ranges[1] }
    }
}

/// An entry for each slot. In flight the order changes in most frames, and few of the plots do.
#[derive(Default)]
pub(super) struct PlotBoxes {
    entries: Vec<PlotEntry>,
    /// The stand's update that it holds.
    update: u64,
}

impl PlotBoxes {
    pub fn follow(&mut self, stand: &PlantInstances) {
        self.entries.resize(stand.cells.len(), PlotEntry::zeroed());
        for &slot in stand.changed_since(std::mem::replace(&mut self.update, stand.updates)) {
            if let Some(seated) = &stand.cells[slot as usize] {
                self.entries[slot as usize] = PlotEntry::new(slot, seated);
            }
        }
    }

    /// The shader's `stock`, and the length of a list in which each draw has room for every plant of its model.
    pub fn stock(&self, stand: &PlantInstances, models: &Models) -> (Vec<u8>, u32) {
        let (mut entries, mut end) = ([ModelEntry::zeroed(); MAX_MODELS as usize], LIST_WIDTH);
        for (model, (shape, entry)) in stand.lod_models.iter().zip(&mut entries).enumerate() {
            entry.bounds = Vec4::new(shape.radius, shape.low, shape.high, shape.range);
            for level in 0..LEVELS as usize {
                [entry.starts[level], entry.ends[level]] = shape.listed(level as u32);
                if let Some(draw) = &models.draws[model * LEVELS as usize + level] {
                    (entry.parts[level], entry.batches[level], entry.indices[level]) =
                        (end, draw.batch, draw.index_count);
                    end += stand.planted[model];
                }
            }
        }
        let plots: Vec<_> = stand.order.iter().map(|&slot| self.entries[slot as usize]).collect();
        let count = [plots.len() as u32, 0, 0, 0];
        let parts: [&[u8]; 3] =
            [bytemuck::cast_slice(&entries), bytemuck::cast_slice(&count), bytemuck::cast_slice(&plots)];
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
        let (mut culler, mut boxes) = (PlantCuller::default(), PlotBoxes::default());
        for step in 0..12 {
            look(&mut landscape, &mut culler, &Camera::new([200.0 + 70.0 * f64::from(step), 50.0, 300.0], 0.0, 0.0));
            if step % 4 == 2 {
                continue;
            }
            let (stand, mut planted) = (&culler.instances, [0; 2]);
            boxes.follow(stand);
            for (slot, seated) in stand.iter() {
                let (kept, fresh) = (boxes.entries[slot as usize], PlotEntry::new(slot, seated));
                assert_eq!(bytemuck::bytes_of(&kept), bytemuck::bytes_of(&fresh), "step {step}, slot {slot}");
                (0..seated.cell.count as usize).for_each(|index| planted[seated.cell.packed(index).model()] += 1);
            }
            assert!(planted.iter().all(|&count| count > 1000));
            assert_eq!(stand.planted, planted);
        }
    }
}
