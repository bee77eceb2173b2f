//! One view's instances for a frame, as the GPU reads them. It depends on neither the cull mode nor the frustum.

use std::sync::Arc;

use glam::{DVec3, Mat3, Quat, Vec3};

use super::Model;
use super::cascades::{Casters, MODEL_CASCADES};
use super::placed::{Batch, PlacedModels};
use crate::geometry::aabb::Aabb;
use crate::geometry::projection::Viewport;

/// A model has a draw for each of so many levels of detail. Its first has the number `index × MODEL_LEVELS`.
pub(crate) const MODEL_LEVELS: usize = 2;
/// A model's second mesh is drawn if its radius is under so many pixels.
pub(crate) const COARSE_PIXELS: f32 = 40.0;
/// A box is grown by this share of its corners' distance from the eye, for rounding in the vertex shader.
pub(crate) const BOX_ROUNDING: f32 = 2e-6;

/// See `shaders/layers/models/instance.wgsl`.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    rotation: [f32; 4],
    /// Metres from the eye that culls.
    position: Vec3,
    spin_x: f32,
    scale: Vec3,
    spin_y: f32,
    moved: Vec3,
    spin_z: f32,
}

impl Instance {
    /// The box round it, in metres from the eye that culls.
    #[inline(always)]
    pub fn aabb(&self, model: &Model) -> Aabb {
        let axes = Mat3::from_quat(Quat::from_array(self.rotation));
        let (centre, half) =
            (self.position + axes * (model.centre * self.scale), axes.abs() * (model.half_size * self.scale));
        let half = half + BOX_ROUNDING * (self.position.abs() + centre.abs() + half).element_sum();
        Aabb { min: centre - half, max: centre + half }
    }
}

/// A model's part of the table.
#[derive(Debug, Clone)]
pub(crate) struct TableSection {
    pub model: Model,
    pub first: u32,
    /// How many of its instances, from the first on, cast into each cascade. The last has all of them.
    pub casters: [u32; MODEL_CASCADES as usize],
    /// How many have each level of detail.
    pub levels: [u32; MODEL_LEVELS],
}

impl TableSection {
    pub fn range(&self) -> std::ops::Range<usize> {
        self.first as usize..(self.first + self.levels.iter().sum::<u32>()) as usize
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ModelTable {
    pub sections: Vec<TableSection>,
    pub instances: Vec<Instance>,
    /// The number of each instance's draw.
    pub draws: Vec<u32>,
    pub casters: Casters,
    /// No instance is nearer to the eye.
    nearest: f32,
    /// None reaches farther along the line of sight.
    pub deepest: f32,
}

impl ModelTable {
    /// The distance to the nearest instance's box from a point that is `offset` from the eye, if that is under `limit`.
    pub fn clearance(&self, offset: Vec3, limit: f32) -> f32 {
        let mut nearest = limit;
        for section in self.sections.iter().filter(|_| self.nearest - offset.length() < limit) {
            let (model, reach) = (&section.model, (section.model.centre.abs() + section.model.half_size).length());
            for instance in &self.instances[section.range()] {
                if (instance.position - offset).length_squared()
                    < (nearest + reach * instance.scale.max_element()).powi(2)
                {
                    let Aabb { min, max } = instance.aabb(model);
                    nearest = nearest.min(Aabb { min: min - offset, max: max - offset }.distance());
                }
            }
        }
        nearest
    }
}

/// What a view keeps of the models from frame to frame.
#[derive(Debug, Default)]
pub(crate) struct ViewModels {
    /// The cull thread shares it until it has finished.
    pub table: Arc<ModelTable>,
    /// For each id's slot: its serial, position and rotation in the view's last frame.
    last: Vec<(u64, DVec3, Quat)>,
    /// The first cascade and the level of detail of each instance of one model.
    classes: Vec<[u8; 2]>,
}

impl ViewModels {
    /// Fills the table, for an eye in the map's metres.
    pub fn update(&mut self, placed: &PlacedModels, eye: DVec3, viewport: &Viewport, to_sun: DVec3) {
        let table = Arc::make_mut(&mut self.table);
        let count = placed.batches.iter().map(|batch| batch.instances.len()).sum();
        table.sections.clear();
        table.instances.resize(count, Instance::default());
        table.draws.resize(count, 0);
        self.last.resize(placed.slots.len(), (0, DVec3::ZERO, Quat::IDENTITY));
        let (mut casters, mut nearest, mut deepest, mut first) = (Casters::new(to_sun, eye), f32::MAX, 0.0_f32, 0);
        let (forward, coarse) =
            (viewport.forward.as_vec3(), COARSE_PIXELS / (viewport.focal * (1.0 + viewport.extra_detail)) as f32);
        for Batch { model, instances } in &placed.batches {
            let (own_radius, has_levels) = (model.half_size.length(), model.shape.meshes.len() > 1);
            let (mut counts, mut levels) = ([0; MODEL_CASCADES as usize], [0; MODEL_LEVELS]);
            self.classes.clear();
            self.classes.extend(instances.iter().map(|(_, pose)| {
                let centre = (pose.position - eye).as_vec3() + pose.rotation * (model.centre * pose.scale);
                let (radius, distance) = (own_radius * pose.scale.max_element(), centre.length());
                (nearest, deepest) = (nearest.min(distance - radius), deepest.max(centre.dot(forward) + radius));
                let is_small = radius < coarse * if viewport.orthographic { 1.0 } else { distance };
                let class = [casters.add(centre, radius), usize::from(has_levels && is_small)];
                (counts[class[0]], levels[class[1]]) = (counts[class[0]] + 1, levels[class[1]] + 1);
                class.map(|it| it as u8)
            }));
            // A counting sort by cascade, so that the casters of each are the start of the section.
            let mut next: [u32; MODEL_CASCADES as usize] = std::array::from_fn(|nth| counts[..nth].iter().sum());
            let first_draw = (table.sections.len() * MODEL_LEVELS) as u32;
            for ((id, pose), &[cascade, level]) in instances.iter().zip(&self.classes) {
                let now = (id.serial, pose.position, pose.rotation);
                let last = std::mem::replace(&mut self.last[id.slot as usize], now);
                let (_, position, rotation) = if last.0 == id.serial { last } else { now };
                let spin = rotation * pose.rotation.conjugate();
                let (spin, index) = (spin.xyz() * spin.w.signum(), (first + next[usize::from(cascade)]) as usize);
                next[usize::from(cascade)] += 1;
                table.draws[index] = first_draw + u32::from(level);
                table.instances[index] = Instance {
                    rotation: pose.rotation.into(),
                    position: (pose.position - eye).as_vec3(),
                    spin_x: spin.x,
                    scale: pose.scale,
                    spin_y: spin.y,
                    moved: (pose.position - position).as_vec3(),
                    spin_z: spin.z,
                };
            }
            table.sections.push(TableSection { model: model.clone(), first, casters: next, levels });
            first += instances.len() as u32;
        }
        (table.casters, table.nearest, table.deepest) = (casters, nearest, deepest);
    }
}
