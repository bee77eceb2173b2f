//! Plants for physics and rays. They stand on the ground at full detail, and need no view.

use std::collections::HashSet;

use glam::{DQuat, DVec2, DVec3, IVec2, Vec3Swizzles};

use super::LodModel;
use super::cell::PlantCell;
use super::kind::Spread;
use super::model::Solid;
use super::positions::SCALES;
use super::regions::{RegionKey, ScatterLayer};
use super::streamer::{MAX_ASKED_REGIONS, PlantStreamer};
use crate::error::{Result, require};
use crate::geometry::slab::{cells_along, clip_to_box};
use crate::terrain::hit::{Class, Hit, PlantId, Segment};
use crate::terrain::query::Answer;
use crate::terrain::stream::Terrain;

/// Rays pass through plants that are lower than this, in metres.
const LEAST_FOR_RAYS: f64 = 1.0;

/// A plant or a scattered rock. Lengths are metres, and positions are the host's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Plant {
    /// Its lasting name.
    pub id: PlantId,
    /// Its index in [`Landscape::plants`](crate::Landscape::plants).
    pub kind: usize,
    /// The foot of its axis.
    pub position: [f64; 3],
    /// From there to its top.
    pub height: f64,
    /// What stops a body: its trunk, or a rock's bulk. `None` for foliage alone, such as grass.
    pub collider: Option<Collider>,
}

/// A simple shape for a physics engine.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Collider {
    /// An upright cylinder.
    #[non_exhaustive]
    Cylinder {
        /// Its middle.
        centre: [f64; 3],
        /// Its radius.
        radius: f64,
        /// Half its height.
        half_height: f64,
    },
    /// A sphere, which may lie partly in the ground.
    #[non_exhaustive]
    Ball {
        /// Its middle.
        centre: [f64; 3],
        /// Its radius.
        radius: f64,
    },
}

/// A plant of a cell, before it is put on the ground.
struct Candidate<'a> {
    id: PlantId,
    kind: usize,
    cell: &'a PlantCell,
    index: usize,
    model: &'a LodModel,
    scale: f64,
    /// X and Z in the host's metres.
    plan: DVec2,
}

impl Candidate<'_> {
    fn height(&self) -> f64 {
        f64::from(self.model.model.high) * self.scale
    }

    fn on_ground(&self, foot: DVec3) -> Plant {
        let collider = self.model.model.solid.map(|solid| {
            let (Solid::Trunk { radius, top } | Solid::Rock { radius, top }) = solid;
            let [radius, top] = [radius, top].map(|metres| f64::from(metres) * self.scale);
            match solid {
                Solid::Trunk { .. } => {
                    Collider::Cylinder { centre: (foot + DVec3::Y * top / 2.0).into(), radius, half_height: top / 2.0 }
                }
                Solid::Rock { .. } => Collider::Ball { centre: (foot + DVec3::Y * (top - radius)).into(), radius },
            }
        });
        Plant { id: self.id, kind: self.kind, position: foot.into(), height: self.height(), collider }
    }
}

/// One query, which notes whether all that it has read was exact.
pub(crate) struct PlantQuery<'a> {
    plants: &'a PlantStreamer,
    terrain: &'a Terrain,
    is_exact: bool,
}

impl<'a> PlantQuery<'a> {
    pub fn new(plants: &'a PlantStreamer, terrain: &'a Terrain) -> Self {
        Self { plants, terrain, is_exact: plants.kinds().is_empty() || plants.has_models() }
    }

    /// The layers that can have a plant of a height, each with its index and its plants' greatest radius and height.
    fn layers(&self, least_height: f64) -> impl Iterator<Item = (usize, &'a ScatterLayer, [f64; 2])> + use<'a> {
        let plants = self.plants;
        plants.layers().iter().enumerate().filter_map(move |(index, layer)| {
            let kind = &plants.kinds()[layer.kind];
            let scale = 1.01 * if let Spread::Listed(_) = kind.spread { SCALES[1] } else { kind.scale[1] };
            let models = plants.lod_models.get(layer.first_model as usize..)?.get(..kind.models.len())?;
            let size =
                models.iter().fold([0.0_f32; 2], |[radius, high], it| [radius.max(it.model.radius), high.max(it.high)]);
            Some((index, layer, size.map(|metres| f64::from(metres) * scale)))
                .filter(|(.., [_, high])| *high >= least_height)
        })
    }

    /// The first and the last of a layer's regions between two corners in the host's metres.
    fn regions(&self, layer: &ScatterLayer, [min, max]: [DVec2; 2]) -> [IVec2; 2] {
        let ([first, last], origin) = (self.terrain.plan(), self.terrain.origin.xz());
        [(min + origin).max(first), (max + origin).min(last)].map(|corner| (corner / layer.side).floor().as_ivec2())
    }

    fn candidates(&mut self, key: RegionKey) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        let (plants, origin, Answer { value: cells, is_exact }) =
            (self.plants, self.terrain.origin.xz(), self.plants.ask(key));
        self.is_exact &= is_exact;
        let each = cells
            .into_iter()
            .flat_map(|cells| cells.iter())
            .flat_map(|cell| (0..cell.count as usize).map(move |index| (cell, index)));
        each.map(move |(cell, index)| Candidate {
            id: key.plant(cell.numbers[index]),
            kind: plants.layers()[key.layer].kind,
            cell,
            index,
            model: &plants.lod_models[cell.packed(index).model()],
            scale: cell.packed(index).scale().into(),
            plan: cell.corner + cell.place(index).as_dvec2() - origin,
        })
    }

    /// Where a plant stands, as a view would place it on the finest tiles. `None` if it is not there.
    fn foot(&mut self, plant: &Candidate) -> Option<DVec3> {
        let (terrain, &Candidate { cell, index, plan, .. }) = (self.terrain, plant);
        let sample = terrain.sample_at(plan.x, plan.y).filter(|_| !self.plants.removed.contains(&plant.id))?;
        let ground = terrain.heightfield(plan.x, plan.y);
        self.is_exact &= terrain.has_blocks_built(|area| area.contains(sample.as_uvec2())) && ground.is_exact;
        let (height, normal) = ground.value.map(|ground| (ground.height, DVec3::from(ground.normal)))?;
        let foot = DVec3::new(
            plan.x,
            height - f64::from(cell.sinking(index, (normal.xz().length() / normal.y) as f32)),
            plan.y,
        );
        let lowest = terrain.grid_from_host((foot + DVec3::Y * f64::from(cell.low)).into());
        let radius = f64::from(cell.size(index)[0]) / DVec2::from(terrain.layout().spacing);
        (!terrain.volumes.crowd(lowest, radius)).then_some(foot)
    }

    /// The plants of at least a height whose feet are between two corners, in the order of their ids.
    pub fn between(mut self, [min, max]: [DVec2; 2], least_height: f64) -> Result<Answer<Vec<Plant>>> {
        let areas: Vec<_> =
            self.layers(least_height).map(|(index, layer, _)| (index, self.regions(layer, [min, max]))).collect();
        let count: f64 = areas
            .iter()
            .map(|(_, [first, last])| (last.as_dvec2() - first.as_dvec2() + 1.0).max(DVec2::ZERO).element_product())
            .sum();
        require!(
            count <= MAX_ASKED_REGIONS as f64,
            "the rectangle has too many plants; make it smaller, or leave out low ones"
        );
        let mut found = Vec::new();
        for (layer, [first, last]) in areas {
            for at in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
                let is_wanted = |plant: &Candidate| {
                    (plant.plan.cmpge(min) & plant.plan.cmplt(max)).all() && plant.height() >= least_height
                };
                for plant in self.candidates(RegionKey { layer, at }).filter(is_wanted) {
                    found.extend(self.foot(&plant).map(|foot| plant.on_ground(foot)));
                }
            }
        }
        found.sort_unstable_by_key(|plant| plant.id);
        Ok(Answer { value: found, is_exact: self.is_exact })
    }

    /// The first leaf, branch or rock that a ray meets, as they stand with no wind.
    pub fn cast(mut self, ray: Segment) -> Answer<Option<Hit>> {
        let (terrain, mut nearest) = (self.terrain, None);
        let [lowest, highest] = terrain.layout().height_range.map(|steps| terrain.layout().metres(steps));
        for (index, layer, [radius, high]) in self.layers(LEAST_FOR_RAYS) {
            let ([first, last], from, mut seen) = (terrain.plan(), ray.from + terrain.origin, HashSet::new());
            let bounds = [(first - radius).extend(lowest - high).xzy(), (last + radius).extend(highest + high).xzy()];
            let Some(stretch) = clip_to_box(from, ray.along, bounds, [0.0, ray.length]) else { continue };
            for (_, stretch) in cells_along(from / layer.side, ray.along / layer.side, stretch) {
                if stretch[0] > ray.up_to(nearest).length {
                    break;
                }
                let [a, b] = stretch.map(|distance| ray.at(distance));
                let corners = [a.min(b).xz() - radius, a.max(b).xz() + radius];
                if a.y.min(b.y) > terrain.highest_between(corners) + high {
                    continue;
                }
                let [first, last] = self.regions(layer, corners);
                let regions = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
                for at in regions.filter(|&at| seen.insert(at)) {
                    for plant in self.candidates(RegionKey { layer: index, at }) {
                        nearest = self.cast_at(&plant, ray.up_to(nearest)).or(nearest);
                    }
                }
            }
        }
        Answer { value: nearest, is_exact: self.is_exact }
    }

    fn cast_at(&mut self, plant: &Candidate, ray: Segment) -> Option<Hit> {
        let (shape, to_plant, across) = (&plant.model.model, plant.plan - ray.from.xz(), ray.along.xz());
        let closest = (to_plant.dot(across) / across.length_squared().max(1e-18)).clamp(0.0, ray.length);
        if to_plant.distance(across * closest) > f64::from(shape.radius) * plant.scale
            || plant.height() < LEAST_FOR_RAYS
        {
            return None;
        }
        let (foot, unturn) = (self.foot(plant)?, DQuat::from_rotation_y(plant.cell.packed(plant.index).yaw()));
        let [from, along] = [ray.from - foot, ray.along].map(|it| unturn * it / plant.scale);
        let (distance, normal) = shape.cast(from, along, ray.length)?;
        Some(Hit { plant: Some(plant.id), ..ray.hit(distance, (unturn.inverse() * normal).normalize(), Class::Plant) })
    }
}
