//! The resident part of the quadtree, in a fixed number of slots. A tile's slot is also its place in the GPU's atlas.
//!
//! Children come and go four at a time, and only under a resident parent, so the tree never has a gap.

use std::sync::Arc;

use super::edited_tile::EditedTile;
use super::layout::TileKey;
use super::slot::Slot;
use super::tile::Tile;

/// One entry per quadrant; `None` where it is off the map.
pub(crate) type Family<T> = [Option<T>; 4];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Children {
    Absent,
    Loading,
    Resident(Family<Slot>),
    /// The source could not deliver the children, so the parent is drawn in their place from now on.
    Failed,
}

#[derive(Debug)]
pub(crate) struct TileNode {
    /// A copy of the tile's key, so that walking the tree does not touch the tiles.
    pub key: TileKey,
    pub tile: Arc<Tile>,
    pub children: Children,
    /// The last update round in which a view requested the tile's children.
    pub wanted_in: u64,
    /// A bit for each block volume that needs this tile to split.
    pub pinned_by: u64,
    /// The source's tile and its unrounded edits, if a stroke has touched it. `tile` is built from them.
    pub edited: Option<Box<EditedTile>>,
    /// How many of the terrain's strokes have been applied to the tile, or found to miss it.
    pub strokes_seen: usize,
}

#[derive(Debug)]
pub(crate) struct Cache {
    nodes: Vec<Option<TileNode>>,
    free: Vec<Slot>,
    /// The slots of the root tiles, row by row. The list is empty until all have arrived.
    pub roots: Vec<Slot>,
    /// Counts the changes, so that a copy of the cache can tell when it is out of date.
    pub changes: u64,
}

impl Cache {
    pub fn new(capacity: u32) -> Self {
        let (nodes, free) = (0..capacity).rev().map(|slot| (None, Slot(slot))).unzip();
        Self { nodes, free, roots: Vec::new(), changes: 0 }
    }

    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }

    pub fn resident(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// One more than the highest slot that holds a tile. Low slots are filled first.
    pub fn slots_used(&self) -> u32 {
        self.nodes.iter().rposition(Option::is_some).map_or(0, |last| last as u32 + 1)
    }

    pub fn get(&self, slot: Slot) -> Option<&TileNode> {
        self.nodes.get(slot.index())?.as_ref()
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut TileNode> {
        self.nodes.get_mut(slot.index())?.as_mut()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.nodes.len() as u32).map(Slot)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &TileNode)> {
        (0..).map(Slot).zip(&self.nodes).filter_map(|(slot, node)| Some((slot, node.as_ref()?)))
    }

    pub fn set_roots(&mut self, tiles: impl Iterator<Item = Tile>) {
        self.roots = tiles.filter_map(|tile| self.insert(tile)).collect();
    }

    /// Inserts a parent's children, evicting tiles that were not requested in `round`. Drops them if they do not fit.
    pub fn adopt(&mut self, parent: Slot, family: Family<Tile>, round: u64) {
        // A tile's ancestors are requested whenever it is, so the parent is safe from eviction only while in use.
        let revision = self.get(parent).map(|node| node.tile.revision());
        while self.free.len() < family.iter().flatten().count() && self.evict_one(round) {}
        if self.get(parent).map(|node| node.tile.revision()) != revision {
            return;
        }
        let fits = self.free.len() >= family.iter().flatten().count();
        let children = if fits { Children::Resident(family.map(|tile| self.insert(tile?))) } else { Children::Absent };
        if let Some(node) = self.get_mut(parent) {
            node.children = children;
        }
    }

    /// Counts the slots that are free, or could be freed without evicting a tile requested in `round`.
    pub fn room(&self, round: u64) -> usize {
        let held = self.iter().map(|(_, node)| match node.children {
            Children::Resident(family) if node.wanted_in >= round => family.iter().flatten().count(),
            _ => 0,
        });
        self.capacity() - self.roots.len() - held.sum::<usize>()
    }

    fn insert(&mut self, tile: Tile) -> Option<Slot> {
        let slot = self.free.pop()?;
        let node = TileNode {
            key: tile.key(),
            tile: Arc::new(tile),
            children: Children::Absent,
            wanted_in: 0,
            pinned_by: 0,
            edited: None,
            strokes_seen: 0,
        };
        self.nodes[slot.index()] = Some(node);
        self.changes += 1;
        Some(slot)
    }

    /// Evicts the least recently requested set of four siblings. Ties go to the finest level.
    fn evict_one(&mut self, round: u64) -> bool {
        let stale =
            self.iter().filter(|(_, node)| matches!(node.children, Children::Resident(_)) && node.wanted_in < round);
        let oldest = stale.min_by_key(|(_, node)| (node.wanted_in, node.key.level)).map(|(slot, _)| slot);
        oldest.map(|slot| self.drop_children(slot)).is_some()
    }

    fn drop_children(&mut self, parent: Slot) {
        let Some(node) = self.get_mut(parent) else { return };
        let Children::Resident(family) = std::mem::replace(&mut node.children, Children::Absent) else { return };
        for child in family.into_iter().flatten() {
            self.drop_children(child);
            self.nodes[child.index()] = None;
            self.free.push(child);
            self.changes += 1;
        }
    }
}
