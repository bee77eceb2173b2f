//! What a volume asks of the heightfield: the holes to cut, and the tiles that must split for its air to stay covered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{IVec2, IVec3, UVec2, Vec3Swizzles};

use super::blocks::Blocks;
use super::chunk::Chunk;
use super::ground::SiteGround;
use super::lattice::{CHUNK, at_level, chunk_of, plan};
use crate::terrain::clusters::{LANES, cluster_number};
use crate::terrain::constants::{CLUSTER_QUADS, MAX_GAP, TILE_CLUSTERS, TILE_QUADS};
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::stitch::Side;
use crate::terrain::volume::Outline;

/// A chunk that begins within this many blocks of the surface can affect which plants stand there.
const SHALLOW: i32 = 4 * CHUNK;

pub(super) fn outline<'a>(blocks: &Blocks, chunks: impl Iterator<Item = &'a Chunk>, reach: f64) -> Outline {
    let lattice = &blocks.ground.lattice;
    let mut holes: BTreeMap<TileKey, [u128; TILE_QUADS as usize]> = BTreeMap::new();
    // Both maps have an entry per column of chunks.
    let mut mouths: BTreeMap<[i32; 2], [IVec3; 2]> = BTreeMap::new();
    let mut covers: BTreeMap<[i32; 2], i32> = BTreeMap::new();
    for supercell in blocks.open_supercells.iter().map(|&supercell| IVec2::from(supercell)) {
        for quad in plan(supercell * lattice.quads, (supercell + 1) * lattice.quads).map(|quad| quad.as_uvec2()) {
            let (leaf, at) = (quad / TILE_QUADS, quad % TILE_QUADS);
            holes.entry(TileKey::new(0, leaf.x, leaf.y)).or_insert([0; _])[at.y as usize] |= 1 << at.x;
        }
        let crust = blocks.crust_of(supercell);
        let [min, max] = mouths.entry(chunk_of(crust.first).xz().into()).or_insert([crust.first, crust.end()]);
        (*min, *max) = (min.min(crust.first), max.max(crust.end()));
    }
    let mut surface_revision = 0;
    for chunk in chunks {
        let ground = blocks.ground.column(chunk.origin.xz() + CHUNK / 2).base;
        surface_revision += chunk.revision * u64::from(chunk.is_outdoors || chunk.origin.y + SHALLOW > ground);
        if let Some(level) = chunk.needs_cover_to {
            let cover = covers.entry(chunk.origin.xz().into()).or_insert(level);
            *cover = level.max(*cover);
        }
    }

    let mut pins = BTreeSet::new();
    let columns = covers
        .iter()
        .map(|(&first, &level)| [at_level(first.into(), level), at_level(IVec2::from(first) + CHUNK, level)]);
    for [min, max] in columns.chain(mouths.values().copied()) {
        // Boxes reach one block into the next chunk, and a hole's edge is also that of the ground beside it.
        let beside = IVec3::new(1, 0, 1);
        pin_over(&blocks.ground, lattice.grid_box(min - beside, max + beside), &mut pins);
    }
    Outline {
        bounds: lattice.grid_box(blocks.chunks.first * CHUNK, blocks.chunks.end() * CHUNK),
        reach,
        surface_revision,
        pins: pins.into_iter().collect(),
        holes: holes.into_iter().map(|(key, rows)| (key, Arc::new(rows))).collect(),
        mouths: mouths.into_values().map(|[min, max]| lattice.grid_box(min, max)).collect(),
    }
}

/// Pins the tiles that must split for the ground over a box to be drawn either above the box or exactly. However a
/// cluster is stitched, it stays above its lowest vertex.
fn pin_over(ground: &SiteGround, [min, max]: [IVec3; 2], pins: &mut BTreeSet<TileKey>) {
    let layout = &ground.layout;
    let last = layout.last_sample().as_ivec2() - 1;
    let [first, last] = [min.xz(), max.xz() - 1].map(|quad| quad.clamp(IVec2::ZERO, last) / CLUSTER_QUADS as i32);
    for level in 0..layout.levels() {
        for cluster in plan(first >> level, (last >> level) + 1).map(|cluster| cluster.as_uvec2()) {
            let (tile, at) = (cluster / TILE_CLUSTERS, cluster % TILE_CLUSTERS);
            let (key, number) = (TileKey::new(level, tile.x, tile.y), cluster_number(at));
            if ground.tile(key).is_some_and(|tile| tile.clusters.groups[number / LANES].low[number % LANES] > max.y) {
                continue;
            }
            if level > 0 {
                pin(layout, key, pins);
                continue;
            }
            // A leaf is exact, unless a seam moves its edge.
            let is_at = |side: &Side| at.wrapping_add_signed(side.step()).cmpge(UVec2::splat(TILE_CLUSTERS)).any();
            let neighbours = Side::ALL.into_iter().filter(is_at).filter_map(|side| side.neighbour(layout, key));
            neighbours.chain([key]).for_each(|leaf| pin(layout, ancestor(leaf, 1), pins));
        }
    }
}

fn ancestor(key: TileKey, up: u32) -> TileKey {
    TileKey::new(key.level + up, key.x >> up, key.z >> up)
}

/// Pins a tile, and all that must split before it may.
fn pin(layout: &Layout, key: TileKey, pins: &mut BTreeSet<TileKey>) {
    if !pins.contains(&key) && key.level < layout.levels() {
        pins.insert(key);
        pin(layout, ancestor(key, 1), pins);
        for beside in Side::ALL.into_iter().filter_map(|side| side.neighbour(layout, key)) {
            pin(layout, ancestor(beside, MAX_GAP), pins);
        }
    }
}
