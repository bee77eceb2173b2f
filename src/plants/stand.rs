//! The plants round one view's eye, each plot in a slot of its own. A plant's number is its slot × 256 + its index.
//!
//! What is in the stand depends on neither the cull mode nor the direction of view.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, IVec2};

use super::LodModel;
use super::cells::{Area, RegionKey};
use super::field::{PlantStreamer, RegionCells};
use super::ground::DrawnGround;
use super::heights::HeightPyramid;
use super::seat::PlacedCell;
use crate::terrain::layout::Layout;
use crate::terrain::snapshot::Snapshot;
use crate::terrain::stream::Terrain;

#[derive(Debug, Default)]
struct ResidentLayer {
    area: Option<Area>,
    /// With the slots of their plots.
    cells: HashMap<IVec2, (RegionCells, Vec<u32>)>,
    missing: Vec<IVec2>,
}

#[derive(Debug, Default)]
pub(crate) struct PlantInstances {
    /// The terrain, its layout and the field's generation.
    source: Option<(u64, Layout, u64)>,
    /// Counts its updates, and skips one when it starts afresh, so that a copy can tell when `changed` is not enough.
    pub updates: u64,
    /// The update in which it last started afresh, and the last that changed any plot.
    pub began: u64,
    pub revision: u64,
    /// The field's count of regrown cells.
    regrown: u64,
    pub shapes: Arc<[LodModel]>,
    pub ground: DrawnGround,
    pub heights: HeightPyramid,
    /// In the world.
    pub eye: DVec3,
    layers: Vec<ResidentLayer>,
    pub plots: Vec<Option<PlacedCell>>,
    free: Vec<u32>,
    /// How many plants of each model the plots hold.
    pub planted: Vec<u32>,
    /// The slots in use, about front to back.
    pub order: Vec<u32>,
    /// The slots that the last update filled or seated anew.
    pub changed: Vec<u32>,
}

fn vacate(plots: &mut [Option<PlacedCell>], planted: &mut [u32], slots: &[u32]) {
    for seated in slots.iter().filter_map(|&slot| plots[slot as usize].take()) {
        seated.plot.models.iter().for_each(|&(model, count)| planted[usize::from(model)] -= u32::from(count));
    }
}

impl PlantInstances {
    /// Follows a selection: takes in the cells that have arrived, wishes for the rest, and seats what has moved.
    pub fn update(&mut self, field: &mut PlantStreamer, terrain: &Terrain, snapshot: &Snapshot) {
        let (layout, sight) = (terrain.layout(), &snapshot.sight);
        let source = Some((terrain.id, *layout, field.generation));
        if self.source != source || self.layers.len() != field.layers().len() {
            let range = field.kinds().iter().map(|kind| kind.range).fold(0.0, f64::max);
            *self = Self {
                source,
                regrown: field.regrown,
                updates: self.updates + 1,
                began: self.updates + 2,
                shapes: field.shapes.clone(),
                planted: vec![0; field.shapes.len()],
                ground: DrawnGround::new(layout),
                heights: HeightPyramid::new(layout, range),
                layers: field.layers().iter().map(|_| ResidentLayer::default()).collect(),
                ..Self::default()
            };
        }
        self.eye = sight.eye_in_grid * layout.scale() + DVec3::Y * layout.height_offset;
        self.ground.update(snapshot);
        self.heights.update(&self.ground, sight.eye_in_grid);
        self.changed.clear();
        self.updates += 1;

        let mut has_moved = std::mem::replace(&mut self.regrown, field.regrown) != field.regrown;
        if has_moved {
            self.drop_replaced(field);
        }
        for layer in 0..self.layers.len() {
            has_moved |= self.move_to(layer, field.layers()[layer].area(sight, layout));
        }
        self.seat_again(layout);
        for layer in 0..self.layers.len() {
            has_moved |= self.take_in(layer, field, layout);
        }
        if has_moved || !self.changed.is_empty() || self.began == self.updates {
            self.revision = self.updates;
        }
        if has_moved {
            self.order.clear();
            self.order.extend((0..).zip(&self.plots).filter_map(|(slot, plot)| plot.as_ref().map(|_| slot)));
            let distance = |plot: &PlacedCell| plot.aabb(plot.offset(self.eye)).distance().to_bits();
            self.order.sort_by_cached_key(|&slot| self.plots[slot as usize].as_ref().map(distance));
        }
    }

    /// Lets go of all that it holds.
    pub fn clear(&mut self) {
        if self.source.is_some() {
            *self = Self { updates: self.updates, ..Self::default() };
        }
    }

    fn move_to(&mut self, layer: usize, area: Option<Area>) -> bool {
        let holding = &mut self.layers[layer];
        if std::mem::replace(&mut holding.area, area) == area {
            return false;
        }
        for (_, (_, slots)) in holding.cells.extract_if(|&at, _| area.is_none_or(|area| area.distance(at) >= 1.0)) {
            vacate(&mut self.plots, &mut self.planted, &slots);
            self.free.extend(slots);
        }
        // The lowest are taken first, which keeps the slots in use together.
        self.free.sort_unstable_by(|a, b| b.cmp(a));
        holding.missing.clear();
        holding.missing.extend(area.into_iter().flat_map(Area::cells).filter(|at| !holding.cells.contains_key(at)));
        true
    }

    fn drop_replaced(&mut self, field: &PlantStreamer) {
        for (layer, ResidentLayer { cells, missing, .. }) in self.layers.iter_mut().enumerate() {
            for (at, (_, slots)) in cells.extract_if(|&at, (cell, _)| field.has_replaced(RegionKey { layer, at }, cell))
            {
                vacate(&mut self.plots, &mut self.planted, &slots);
                self.free.extend(slots);
                missing.push(at);
            }
        }
        // `changed` cannot tell of plants that are gone.
        self.updates += 1;
    }

    fn seat_again(&mut self, layout: &Layout) {
        if self.ground.changed.is_empty() {
            return;
        }
        for (slot, seated) in (0..).zip(&mut self.plots).filter_map(|(slot, plot)| Some((slot, plot.as_mut()?))) {
            let [first, last] = seated.samples;
            if self.ground.changed.iter().any(|&[from, to]| (first.cmple(to) & last.cmpge(from)).all()) {
                *seated = PlacedCell::new(seated.plot.clone(), &self.ground, layout);
                self.changed.push(slot);
            }
        }
    }

    fn take_in(&mut self, layer: usize, field: &mut PlantStreamer, layout: &Layout) -> bool {
        let ResidentLayer { area: Some(area), cells, missing } = &mut self.layers[layer] else { return false };
        let before = missing.len();
        missing.retain(|&at| {
            let Some(cell) = field.want(RegionKey { layer, at }, area.distance(at)) else { return true };
            let slots = cell.iter().map(|plot| {
                let slot = self.free.pop().unwrap_or(self.plots.len() as u32);
                self.plots.resize_with(self.plots.len().max(slot as usize + 1), || None);
                self.plots[slot as usize] = Some(PlacedCell::new(plot.clone(), &self.ground, layout));
                plot.models.iter().for_each(|&(model, count)| self.planted[usize::from(model)] += u32::from(count));
                self.changed.push(slot);
                slot
            });
            let slots = slots.collect();
            cells.insert(at, (cell, slots));
            false
        });
        missing.len() < before
    }

    /// The slots that a copy made at update `seen` must take anew, each with a plot.
    pub fn changed_since(&self, seen: u64) -> &[u32] {
        if seen + 1 == self.updates { &self.changed } else { &self.order }
    }

    /// The plots with their slots, about front to back.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (u32, &PlacedCell)> {
        self.order.iter().filter_map(|&slot| Some((slot, self.plots[slot as usize].as_ref()?)))
    }

    /// The distance from a point to the nearest plant's box, if that is under `limit`.
    pub fn clearance(&self, point: DVec3, limit: f32) -> f32 {
        let mut nearest = limit;
        for (_, seated) in self.iter() {
            let offset = seated.offset(point);
            if seated.aabb(offset).distance() < nearest {
                let plants = (0..seated.plot.count as usize).filter(|&index| seated.is_present(index));
                nearest =
                    plants.fold(nearest, |nearest, index| nearest.min(seated.plant_aabb(index, offset).distance()));
            }
        }
        nearest
    }
}
