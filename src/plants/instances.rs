//! The plants round one view's eye, each cell in a slot of its own. A plant's number is its slot × 256 + its index.
//!
//! What a view holds depends on neither the cull mode nor the direction of view.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, IVec2};

use super::LodModel;
use super::ground::DrawnGround;
use super::heights::HeightPyramid;
use super::placed_cell::PlacedCell;
use super::regions::{Area, RegionKey};
use super::streamer::{PlantStreamer, RegionCells};
use crate::terrain::layout::Layout;
use crate::terrain::snapshot::Snapshot;
use crate::terrain::stream::Terrain;

#[derive(Debug, Default)]
struct ResidentLayer {
    area: Option<Area>,
    /// The resident regions, each with the slots of its cells.
    regions: HashMap<IVec2, (RegionCells, Vec<u32>)>,
    missing: Vec<IVec2>,
}

#[derive(Debug, Default)]
pub(crate) struct PlantInstances {
    /// The terrain's id, its layout and the streamer's generation. If any changes, the instances are rebuilt.
    source: Option<(u64, Layout, u64)>,
    /// Counts updates, and skips one at a rebuild, so that a copy can tell when `changed` is not enough.
    pub updates: u64,
    /// The update of the last rebuild. `revision` is the last update that changed any cell.
    pub began: u64,
    pub revision: u64,
    /// The streamer's count of regrown regions.
    regrown: u64,
    pub lod_models: Arc<[LodModel]>,
    pub ground: DrawnGround,
    pub heights: HeightPyramid,
    /// The eye's position in the world.
    pub eye: DVec3,
    layers: Vec<ResidentLayer>,
    pub cells: Vec<Option<PlacedCell>>,
    free: Vec<u32>,
    /// How many plants of each model the cells hold.
    pub planted: Vec<u32>,
    /// The slots in use, roughly front to back.
    pub order: Vec<u32>,
    /// The slots that the last update filled or placed anew.
    pub changed: Vec<u32>,
}

fn free_slots(cells: &mut [Option<PlacedCell>], planted: &mut [u32], slots: &[u32]) {
    for placed in slots.iter().filter_map(|&slot| cells[slot as usize].take()) {
        placed.cell.models.iter().for_each(|&(model, count)| planted[usize::from(model)] -= u32::from(count));
    }
}

impl PlantInstances {
    /// Follows a selection: takes in the regions that have arrived, requests the rest, and places what has moved.
    pub fn update(&mut self, streamer: &mut PlantStreamer, terrain: &Terrain, snapshot: &Snapshot) {
        let (layout, camera) = (terrain.layout(), &snapshot.camera);
        let source = Some((terrain.id, *layout, streamer.generation));
        if self.source != source || self.layers.len() != streamer.layers().len() {
            let range = streamer.kinds().iter().map(|kind| kind.range).fold(0.0, f64::max);
            *self = Self {
                source,
                regrown: streamer.regrown,
                updates: self.updates + 1,
                began: self.updates + 2,
                lod_models: streamer.lod_models.clone(),
                planted: vec![0; streamer.lod_models.len()],
                ground: DrawnGround::new(layout),
                heights: HeightPyramid::new(layout, range),
                layers: streamer.layers().iter().map(|_| ResidentLayer::default()).collect(),
                ..Self::default()
            };
        }
        self.eye = camera.eye_in_grid * layout.scale() + DVec3::Y * layout.height_offset;
        self.ground.update(snapshot);
        self.heights.update(&self.ground, camera.eye_in_grid);
        self.changed.clear();
        self.updates += 1;

        let mut has_moved = std::mem::replace(&mut self.regrown, streamer.regrown) != streamer.regrown;
        if has_moved {
            self.drop_replaced(streamer);
        }
        for layer in 0..self.layers.len() {
            has_moved |= self.move_to(layer, streamer.layers()[layer].area(camera, layout));
        }
        self.place_again(layout);
        for layer in 0..self.layers.len() {
            has_moved |= self.take_in(layer, streamer, layout);
        }
        if has_moved || !self.changed.is_empty() || self.began == self.updates {
            self.revision = self.updates;
        }
        if has_moved {
            self.order.clear();
            self.order.extend((0..).zip(&self.cells).filter_map(|(slot, cell)| cell.as_ref().map(|_| slot)));
            let distance = |cell: &PlacedCell| cell.aabb(cell.offset(self.eye)).distance().to_bits();
            self.order.sort_by_cached_key(|&slot| self.cells[slot as usize].as_ref().map(distance));
        }
    }

    /// Releases all cells.
    pub fn clear(&mut self) {
        if self.source.is_some() {
            *self = Self { updates: self.updates, ..Self::default() };
        }
    }

    fn move_to(&mut self, layer: usize, area: Option<Area>) -> bool {
        let resident = &mut self.layers[layer];
        if std::mem::replace(&mut resident.area, area) == area {
            return false;
        }
        for (_, (_, slots)) in resident.regions.extract_if(|&at, _| area.is_none_or(|area| area.distance(at) >= 1.0)) {
            free_slots(&mut self.cells, &mut self.planted, &slots);
            self.free.extend(slots);
        }
        // The lowest free slots are taken first, which keeps the slots in use together.
        self.free.sort_unstable_by(|a, b| b.cmp(a));
        resident.missing.clear();
        resident
            .missing
            .extend(area.into_iter().flat_map(Area::regions).filter(|at| !resident.regions.contains_key(at)));
        true
    }

    fn drop_replaced(&mut self, streamer: &PlantStreamer) {
        for (layer, ResidentLayer { regions, missing, .. }) in self.layers.iter_mut().enumerate() {
            for (at, (_, slots)) in
                regions.extract_if(|&at, (region, _)| streamer.has_replaced(RegionKey { layer, at }, region))
            {
                free_slots(&mut self.cells, &mut self.planted, &slots);
                self.free.extend(slots);
                missing.push(at);
            }
        }
        // `changed` cannot list removed plants, so skip an update to make copies reload everything.
        self.updates += 1;
    }

    fn place_again(&mut self, layout: &Layout) {
        if self.ground.changed.is_empty() {
            return;
        }
        for (slot, placed) in (0..).zip(&mut self.cells).filter_map(|(slot, cell)| Some((slot, cell.as_mut()?))) {
            let [first, last] = placed.samples;
            if self.ground.changed.iter().any(|&[from, to]| (first.cmple(to) & last.cmpge(from)).all()) {
                *placed = PlacedCell::new(placed.cell.clone(), &self.ground, layout);
                self.changed.push(slot);
            }
        }
    }

    fn take_in(&mut self, layer: usize, streamer: &mut PlantStreamer, layout: &Layout) -> bool {
        let ResidentLayer { area: Some(area), regions, missing } = &mut self.layers[layer] else { return false };
        let before = missing.len();
        missing.retain(|&at| {
            let Some(region) = streamer.want(RegionKey { layer, at }, area.distance(at)) else { return true };
            let slots = region.iter().map(|cell| {
                let slot = self.free.pop().unwrap_or(self.cells.len() as u32);
                self.cells.resize_with(self.cells.len().max(slot as usize + 1), || None);
                self.cells[slot as usize] = Some(PlacedCell::new(cell.clone(), &self.ground, layout));
                cell.models.iter().for_each(|&(model, count)| self.planted[usize::from(model)] += u32::from(count));
                self.changed.push(slot);
                slot
            });
            let slots = slots.collect();
            regions.insert(at, (region, slots));
            false
        });
        missing.len() < before
    }

    /// The occupied slots that a copy made at update `seen` must reload.
    pub fn changed_since(&self, seen: u64) -> &[u32] {
        if seen + 1 == self.updates { &self.changed } else { &self.order }
    }

    /// The cells with their slots, roughly front to back.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (u32, &PlacedCell)> {
        self.order.iter().filter_map(|&slot| Some((slot, self.cells[slot as usize].as_ref()?)))
    }

    /// The distance from a point to the nearest plant's box, if that is under `limit`.
    pub fn clearance(&self, point: DVec3, limit: f32) -> f32 {
        let mut nearest = limit;
        for (_, placed) in self.iter() {
            let offset = placed.offset(point);
            if placed.aabb(offset).distance() < nearest {
                let plants = (0..placed.cell.count as usize).filter(|&index| placed.is_present(index));
                nearest =
                    plants.fold(nearest, |nearest, index| nearest.min(placed.plant_aabb(index, offset).distance()));
            }
        }
        nearest
    }
}
