//! Applies strokes and block volumes to the resident tiles, as tiles arrive and as edits are made or undone.

use std::sync::Arc;

use super::edited_tile::EditedTile;
use super::layout::Layout;
use super::road::MAX_ROAD_SEGMENTS;
use super::slot::Slot;
use super::stream::Terrain;
use super::stroke::{Edits, Stroke};
use super::volume::{BlockVolume, BlockVolumes, UnbuiltVolume};
use crate::error::{Result, require};
use crate::geometry::rect::Rect;

/// The height range grows by at least so many metres, so that it seldom has to.
const HEADROOM: f64 = 32.0;

impl Terrain {
    /// What has been edited and not undone.
    pub fn edits(&self) -> &Edits {
        &self.edits
    }

    /// The source's own layout, in which strokes are measured.
    pub(crate) fn source_layout(&self) -> &Layout {
        &self.source_layout
    }

    /// Takes back all but the first `kept` strokes, and adds others. If that fails, the strokes stay as they were.
    pub(crate) fn replace_strokes(&mut self, kept: usize, added: Vec<Stroke>) -> Result<()> {
        if added.iter().any(|stroke| stroke.road().is_some()) {
            let roads = self.edits.strokes[..kept].iter().chain(&added).filter_map(Stroke::road);
            let segments: usize = roads.map(|road| road.segments.len()).sum();
            require!(
                segments <= MAX_ROAD_SEGMENTS,
                "the roads would be past the limit of {MAX_ROAD_SEGMENTS} segments"
            );
        }
        let height_range = self.layout.height_range;
        let undone = self.splice_strokes(kept, added);
        self.apply_strokes().inspect_err(|_| {
            self.splice_strokes(kept, undone);
            self.layout.height_range = height_range;
            self.apply_strokes().ok();
        })
    }

    /// Changes the list, returns what it took out, and resets the tiles that had any of that.
    fn splice_strokes(&mut self, kept: usize, added: Vec<Stroke>) -> Vec<Stroke> {
        let strokes = Arc::make_mut(&mut self.edits.strokes);
        let undone = strokes.split_off(kept);
        self.log.0.extend(undone.iter().chain(&added).flat_map(Stroke::samples));
        strokes.extend(added);
        for slot in self.cache.slots() {
            let Some(node) = self.cache.get_mut(slot) else { continue };
            node.strokes_seen = node.strokes_seen.min(kept);
            if let Some(edited) = node.edited.take_if(|_| undone.iter().any(|stroke| stroke.touches(node.key))) {
                (node.tile, node.strokes_seen) = (edited.base, 0);
                self.cache.changes += 1;
            }
        }
        undone
    }

    /// Applies the new strokes to each resident tile, and then the block volumes' pins and openings.
    pub(super) fn apply_strokes(&mut self) -> Result<()> {
        let mut changed: Vec<Slot> = Vec::new();
        for slot in self.cache.slots().take_while(|_| !self.edits.strokes.is_empty()) {
            let Some(node) = self.cache.get_mut(slot) else { continue };
            let unseen = &self.edits.strokes[std::mem::replace(&mut node.strokes_seen, self.edits.len())..];
            for stroke in unseen.iter().filter(|stroke| stroke.touches(node.key)) {
                node.edited
                    .get_or_insert_with(|| Box::new(EditedTile::new(node.tile.clone())))
                    .apply(&self.source_layout, stroke);
                changed.push(slot);
            }
        }
        changed.dedup();

        let ranges = changed.iter().filter_map(|&slot| Some(self.cache.get(slot)?.edited.as_ref()?.range()));
        let needed = ranges.fold(self.layout.height_range, |[low, high], [from, to]| [low.min(from), high.max(to)]);
        self.widen_height_range(needed);
        let layout = Layout { height_range: self.layout.height_range, ..self.source_layout };
        for slot in changed {
            let Some(node) = self.cache.get_mut(slot) else { continue };
            if let Some(edited) = &node.edited {
                node.tile = Arc::new(edited.to_tile(&layout)?);
                self.cache.changes += 1;
            }
        }
        if self.volumes.0.is_some() {
            self.apply_volumes();
        }
        Ok(())
    }

    fn widen_height_range(&mut self, [low, high]: [i32; 2]) {
        let [lowest, highest] = &mut self.layout.height_range;
        let spare = (HEADROOM / self.source_layout.height_step).max(f64::from(*highest - *lowest) / 8.0) as i32;
        if low < *lowest {
            *lowest = low.saturating_sub(spare).max(-Layout::MAX_STEPS);
        }
        if high > *highest {
            *highest = high.saturating_add(spare).min(Layout::MAX_STEPS);
        }
    }

    /// The layout with the height range from before any edit, for whatever must not shift when edits widen it.
    pub(crate) fn unedited_layout(&self) -> Layout {
        Layout { height_range: self.source_layout.height_range, ..self.layout }
    }
}

impl Terrain {
    /// Replaces the volumes, of which there are at most [`MAX_VOLUMES`](super::volume::MAX_VOLUMES).
    pub(crate) fn set_volumes(&mut self, volumes: Vec<Arc<dyn BlockVolume>>) {
        self.volumes = BlockVolumes((!volumes.is_empty()).then(|| volumes.into()));
        self.cache.changes += 1;
        self.apply_volumes();
    }

    /// Marks the resident tiles that block volumes force to split, and cuts the volumes' openings into them.
    fn apply_volumes(&mut self) {
        let layout = *self.layout();
        for slot in self.cache.slots() {
            let Some(node) = self.cache.get_mut(slot) else { continue };
            node.pinned_by =
                self.volumes.matching(BlockVolumes::ALL, |outline| outline.pins.binary_search(&node.key).is_ok());
            let holes = self
                .volumes
                .among(BlockVolumes::ALL)
                .filter_map(|(number, volume)| volume.outline().holes.get(&node.key).map(|quads| (number, quads)));
            if !holes.clone().eq(node.tile.rim.ground.openings.iter().map(|(number, quads)| (*number, quads))) {
                let openings = holes.map(|(number, quads)| (number, quads.clone())).collect();
                node.tile = Arc::new(node.tile.with_openings(&layout, openings));
            }
        }
    }

    /// Names the areas whose blocks are not built, or not up to date.
    pub(crate) fn set_unbuilt(&mut self, areas: impl Iterator<Item = Rect>) {
        self.unbuilt.clear();
        self.unbuilt.extend(areas.map(|samples| UnbuiltVolume { samples, is_asked: false.into() }));
    }

    /// Whether a point is in the air of a cave or over its opening, as far as the caves are loaded. The ground does not
    /// stop a camera there.
    pub fn is_in_cave(&self, point: [f64; 3]) -> bool {
        let point = self.grid_from_host(point);
        self.volumes.among(BlockVolumes::ALL).any(|(_, volume)| volume.is_dug(point))
    }
}
