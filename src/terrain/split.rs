//! Decides which resident tiles a view splits into their children.
//!
//! A tile splits if the rule wants it, its children are resident, and the two-level gap would hold. The gap depends
//! only on coarser tiles, so deciding on demand gives the same answer as going level by level, and a question about
//! one place costs only the tiles round it.

use std::cell::Cell;

use glam::{IVec3, UVec2};

use super::cache::{Cache, Children, Family, TileNode};
use super::constants::MAX_GAP;
use super::layout::{Layout, TileKey};
use super::lod::LodRule;
use super::slot::Slot;
use super::stitch::Side;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SplitDecision {
    /// The tile is fine enough, or its neighbours are too coarse for it to split.
    Keep,
    /// The tile would split if its children were resident.
    Request,
    Split(Family<Slot>),
}

pub(crate) struct Splitter<'a> {
    pub cache: &'a Cache,
    pub layout: &'a Layout,
    rule: &'a LodRule,
    eye: IVec3,
    top_level: u32,
    roots_across: u32,
    verdicts: &'a [Cell<Option<SplitDecision>>],
}

impl<'a> Splitter<'a> {
    /// `verdicts` is scratch space that memoises the decision for each slot.
    pub fn new(
        cache: &'a Cache,
        layout: &'a Layout,
        rule: &'a LodRule,
        eye: IVec3,
        verdicts: &'a mut Vec<Option<SplitDecision>>,
    ) -> Self {
        verdicts.clear();
        verdicts.resize(cache.capacity(), None);
        let verdicts = Cell::from_mut(verdicts.as_mut_slice()).as_slice_of_cells();
        let top_level = layout.levels() - 1;
        Self { cache, layout, rule, eye, top_level, roots_across: layout.tiles_at(top_level)[0], verdicts }
    }

    /// Decides whether to split a tile whose ancestors all split.
    pub fn verdict(&self, slot: Slot, node: &TileNode) -> SplitDecision {
        let known = &self.verdicts[slot.index()];
        known.get().unwrap_or_else(|| {
            let splits = node.key.level > 0 && self.rule.zone(node).contains(self.eye) && self.gap_allows(node.key);
            let verdict = match node.children {
                _ if !splits => SplitDecision::Keep,
                Children::Resident(family) => SplitDecision::Split(family),
                _ => SplitDecision::Request,
            };
            known.set(Some(verdict));
            verdict
        })
    }

    /// The level at which the ground of `key` is drawn, or the key's own level if that is finer.
    pub fn level_at(&self, key: TileKey) -> u32 {
        let mut slot = self.root(UVec2::new(key.x, key.z) >> (self.top_level - key.level));
        for level in (key.level + 1..=self.top_level).rev() {
            match slot.and_then(|slot| Some(self.verdict(slot, self.cache.get(slot)?))) {
                Some(SplitDecision::Split(family)) => {
                    let quadrant = (UVec2::new(key.x, key.z) >> (level - 1 - key.level)) & 1;
                    slot = family[(quadrant.x + 2 * quadrant.y) as usize];
                }
                _ => return level,
            }
        }
        key.level
    }

    pub fn root(&self, at: UVec2) -> Option<Slot> {
        self.cache.roots.get((at.y * self.roots_across + at.x) as usize).copied()
    }

    fn gap_allows(&self, key: TileKey) -> bool {
        // The children are one level finer, so each neighbour must be drawn at most `MAX_GAP − 1` levels coarser.
        const UP: u32 = MAX_GAP - 1;
        key.level + UP >= self.top_level
            || Side::ALL.into_iter().filter_map(|side| side.neighbour(self.layout, key)).all(|beside| {
                let needed = TileKey::new(key.level + UP, beside.x >> UP, beside.z >> UP);
                self.level_at(needed) == needed.level
            })
    }
}
