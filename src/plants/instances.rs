//! The plants round one view's eye, each cell in a slot of its own. A plant's number is its slot × 256 + its index.
//!
//! What a view holds depends on neither the cull mode nor the direction of view.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DVec3, IVec2};
use web_time::Instant;

use super::LodModel;
use super::budget::Budget;
use super::detail::PlantDetail;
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
    pub detail: PlantDetail,
    /// The slots whose ground has changed since they were placed.
    outdated: HashSet<u32>,
    /// The last update ran out of time before it had placed all that had arrived.
    pub is_behind: bool,
    updated_at: Option<Instant>,
}

fn free_slots(cells: &mut [Option<PlacedCell>], planted: &mut [u32], slots: &[u32]) {
    for placed in slots.iter().filter_map(|&slot| cells[slot as usize].take()) {
        placed.cell.models.iter().for_each(|&(model, count)| planted[usize::from(model)] -= u32::from(count));
    }
}

impl PlantInstances {
    /// Follows a selection: takes in the regions that have arrived, requests the rest, and places what has moved.
    /// `reach` is the factor that will be applied to all ranges.
    /// If it `may_defer`, it leaves for later what would take long, unless the frame has been waited for.
    pub fn update(
        &mut self,
        streamer: &mut PlantStreamer,
        terrain: &Terrain,
        snapshot: &Snapshot,
        reach: f32,
        may_defer: bool,
    ) {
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

        let has_regrown = std::mem::replace(&mut self.regrown, streamer.regrown) != streamer.regrown;
        let mut has_moved = has_regrown;
        if has_regrown {
            self.drop_replaced(streamer);
        }
        let detail = PlantDetail::new(&camera.projection.viewport).within(reach);
        has_moved |= std::mem::replace(&mut self.detail, detail) != detail;
        for layer in 0..self.layers.len() {
            has_moved |= self.move_to(layer, streamer.layers()[layer].area(camera, layout, &self.lod_models));
        }
        // Plants that an edit has replaced must not be missing for a frame.
        let is_limited = may_defer && !has_regrown && streamer.awaited_eye != Some(camera.eye_in_grid);
        let last_update = self.updated_at.replace(Instant::now());
        let budget = || if is_limited { Budget::since(last_update) } else { Budget::UNLIMITED };
        self.place_again(layout, budget());
        self.is_behind = !self.outdated.is_empty();
        let budget = budget();
        for layer in 0..self.layers.len() {
            has_moved |= self.take_in(layer, streamer, layout, budget);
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
        resident.missing.sort_by_cached_key(|&at| area.map(|area| area.distance(at).to_bits()));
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

    /// Places the cells whose ground has changed, the nearest first.
    fn place_again(&mut self, layout: &Layout, budget: Budget) {
        if !self.ground.changed.is_empty() {
            let is_changed = |[first, last]: [glam::UVec2; 2]| {
                self.ground.changed.iter().any(|&[from, to]| (first.cmple(to) & last.cmpge(from)).all())
            };
            let cells =
                (0..).zip(&self.cells).filter(|(_, cell)| cell.as_ref().is_some_and(|it| is_changed(it.samples)));
            self.outdated.extend(cells.map(|(slot, _)| slot));
        }
        self.outdated.retain(|&slot| self.cells[slot as usize].is_some());
        for &slot in &self.order {
            if self.outdated.is_empty() {
                break;
            }
            if let (true, Some(placed)) = (self.outdated.remove(&slot), &mut self.cells[slot as usize]) {
                *placed = PlacedCell::new(placed.cell.clone(), &self.ground, layout);
                self.changed.push(slot);
                if budget.is_spent() {
                    break;
                }
            }
        }
    }

    fn take_in(&mut self, layer: usize, streamer: &mut PlantStreamer, layout: &Layout, budget: Budget) -> bool {
        let ResidentLayer { area: Some(area), regions, missing } = &mut self.layers[layer] else { return false };
        let (before, mut is_spent) = (missing.len(), false);
        missing.retain(|&at| {
            let Some(region) = streamer.want(RegionKey { layer, at }, area.distance(at)) else { return true };
            if is_spent {
                self.is_behind = true;
                return true;
            }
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
            is_spent = budget.is_spent();
            false
        });
        missing.len() < before
    }

    /// The factor on the ranges of a cell's plants.
    #[inline(always)]
    pub fn range_share(&self, placed: &PlacedCell) -> f32 {
        let model = placed.cell.models.first().and_then(|&(model, _)| self.lod_models.get(usize::from(model)));
        model.map_or(1.0, |model| self.detail.range_share(model))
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
