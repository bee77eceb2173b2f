//! The instances of models in one landscape, kept model by model.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DVec3;

use super::Model;
use super::pose::MapPose;
use crate::error::{Error, Result, require};
use crate::terrain::hit::{Class, Hit, InstanceId, Segment};

const MAX_INSTANCES: usize = 1 << 20;
const MAX_MODELS: usize = 4096;

/// A model with all its instances.
#[derive(Debug)]
pub(crate) struct Batch {
    pub model: Model,
    pub instances: Vec<(InstanceId, MapPose)>,
}

#[derive(Debug, Default)]
pub(crate) struct PlacedModels {
    /// None is empty.
    pub batches: Vec<Batch>,
    /// For each id's slot, the index of its batch and its index there.
    pub slots: Vec<[u32; 2]>,
    free: Vec<u32>,
}

impl PlacedModels {
    pub fn add(&mut self, model: &Model, pose: MapPose) -> Result<InstanceId> {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        require!(self.slots.len() - self.free.len() < MAX_INSTANCES, "a landscape may have {MAX_INSTANCES} instances");
        let known = self.batches.iter().position(|batch| Arc::ptr_eq(&batch.model.shape, &model.shape));
        let batch = known.unwrap_or(self.batches.len());
        if known.is_none() {
            require!(batch < MAX_MODELS, "a landscape may have {MAX_MODELS} models; open each once, and clone it");
            self.batches.push(Batch { model: model.clone(), instances: Vec::new() });
        }
        let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
        let (id, instances) =
            (InstanceId { slot, serial: SERIALS.fetch_add(1, Ordering::Relaxed) }, &mut self.batches[batch].instances);
        self.slots.resize(self.slots.len().max(slot as usize + 1), [0; 2]);
        self.slots[slot as usize] = [batch as u32, instances.len() as u32];
        instances.push((id, pose));
        Ok(id)
    }

    #[inline]
    fn find(&self, id: InstanceId) -> Result<[usize; 2]> {
        let place = self.slots.get(id.slot as usize).map(|place| place.map(|index| index as usize));
        let holds_it = |&[batch, index]: &[usize; 2]| {
            self.batches.get(batch).and_then(|batch| batch.instances.get(index)).is_some_and(|held| held.0 == id)
        };
        place
            .filter(holds_it)
            .ok_or_else(|| Error::Invalid("the instance has been removed, or is another landscape's".into()))
    }

    #[inline]
    pub fn set(&mut self, id: InstanceId, pose: MapPose) -> Result<()> {
        self.find(id).map(|[batch, index]| self.batches[batch].instances[index].1 = pose)
    }

    pub fn remove(&mut self, id: InstanceId) -> Result<()> {
        let [batch, index] = self.find(id)?;
        self.free.push(id.slot);
        let instances = &mut self.batches[batch].instances;
        instances.swap_remove(index);
        if let Some((moved, _)) = instances.get(index) {
            self.slots[moved.slot as usize][1] = index as u32;
        } else if instances.is_empty() {
            self.batches.swap_remove(batch);
            for (moved, _) in self.batches.get(batch).into_iter().flat_map(|moved| &moved.instances) {
                self.slots[moved.slot as usize][0] = batch as u32;
            }
        }
        Ok(())
    }

    /// The first triangle that a ray meets. `origin` is the host's.
    pub fn cast(&self, ray: Segment, origin: DVec3) -> Option<Hit> {
        let mut nearest = None;
        for Batch { model, instances } in &self.batches {
            let reach = (model.centre.abs() + model.half_size).length();
            for &(id, MapPose { position, rotation, scale }) in instances {
                let from = ray.from + origin - position;
                let closest = from + ray.along * (-from.dot(ray.along)).clamp(0.0, ray.length);
                if closest.length_squared() > f64::from(1.001 * reach * scale.max_element()).powi(2) {
                    continue;
                }
                let (rotation, scale) = (rotation.as_dquat().normalize(), scale.as_dvec3());
                let [from, along] = [from, ray.along].map(|it| rotation.inverse() * it / scale);
                if let Some((distance, normal)) = model.shape.cast(from, along, ray.up_to(nearest).length) {
                    let hit = ray.hit(distance, (rotation * (normal / scale)).normalize(), Class::Model);
                    nearest = Some(Hit { instance: Some(id), ..hit });
                }
            }
        }
        nearest
    }

    /// The least and the greatest coordinates of a box round all instances, in the map's metres.
    pub fn bounds(&self) -> [DVec3; 2] {
        let spheres = self.batches.iter().flat_map(|Batch { model, instances }| {
            let reach = (model.centre.abs() + model.half_size).length();
            instances.iter().map(move |(_, pose)| (pose.position, f64::from(reach * pose.scale.max_element())))
        });
        spheres.fold([DVec3::MAX, DVec3::MIN], |[min, max], (at, reach)| [min.min(at - reach), max.max(at + reach)])
    }
}
