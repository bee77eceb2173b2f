//! The ground as one view draws it: which tile lies where, what has changed since the last frame, and the height of
//! its stitched triangles.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec3Swizzles};

use crate::terrain::constants::{CLUSTER_QUADS, TILE_QUADS};
use crate::terrain::layout::Layout;
use crate::terrain::snapshot::{SelectedTile, Snapshot};
use crate::terrain::stitch::{QUAD_TRIANGLES, Side};
use crate::terrain::volume::BlockVolumes;

#[derive(Debug, Default)]
pub(crate) struct DrawnGround {
    last_sample: UVec2,
    leaves: UVec2,
    /// The slot that is drawn on each leaf.
    slots: Vec<u16>,
    /// The drawn tiles by slot, for this frame and the previous one.
    tiles: [Vec<Option<SelectedTile>>; 2],
    /// The first and last sample of each tile that the last update found new, or stitched anew, and of each
    /// block volume whose surface has changed.
    pub changed: Vec<[UVec2; 2]>,
    pub volumes: BlockVolumes,
}

impl DrawnGround {
    pub fn new(layout: &Layout) -> Self {
        let leaves = UVec2::from(layout.tiles_at(0));
        let slots = vec![u16::MAX; leaves.element_product() as usize];
        Self { last_sample: layout.last_sample(), leaves, slots, ..Self::default() }
    }

    pub fn update(&mut self, snapshot: &Snapshot) {
        self.changed.clear();
        self.changed.extend(snapshot.volumes.changed_since(&self.volumes));
        self.volumes.clone_from(&snapshot.volumes);
        self.tiles.swap(0, 1);
        let [now, before] = &mut self.tiles;
        for selected in &snapshot.tiles {
            let (slot, key) = (selected.slot.index(), selected.tile.key());
            let old = before.get_mut(slot).and_then(Option::take);
            let kept = old.filter(|old| (old.tile.revision(), old.gaps) == (selected.tile.revision(), selected.gaps));
            if kept.is_none() {
                self.changed.push([key.first_sample(), key.first_sample() + (TILE_QUADS << key.level)]);
                let first = UVec2::new(key.x, key.z) << key.level;
                let end = (first + (1 << key.level)).min(self.leaves);
                for row in (first.y..end.y).map(|z| (z * self.leaves.x) as usize) {
                    self.slots[row + first.x as usize..row + end.x as usize].fill(slot as u16);
                }
            }
            now.resize(now.len().max(slot + 1), None);
            now[slot] = kept.or_else(|| Some(selected.clone()));
        }
        before.clear();
    }

    /// The tile that is drawn east and south of a sample. `None` off the map.
    #[inline(always)]
    pub fn tile_at(&self, sample: UVec2) -> Option<&SelectedTile> {
        let leaf = sample / TILE_QUADS;
        let slot =
            sample.cmplt(self.last_sample).all().then(|| self.slots[(leaf.y * self.leaves.x + leaf.x) as usize])?;
        self.tiles[0].get(usize::from(slot))?.as_ref()
    }

    /// The height in steps at a (column, row), and its rise per sample. `None` off the map and in a hole.
    #[inline(always)]
    pub fn height(&self, at: DVec2) -> Option<(f64, Vec2)> {
        if !(at.cmpge(DVec2::ZERO) & at.cmple(self.last_sample.as_dvec2())).all() {
            return None;
        }
        let sample = at.as_uvec2().min(self.last_sample - 1);
        let selected = self.tile_at(sample)?;
        let (tile, key) = (&selected.tile, selected.tile.key());
        let quad = (sample - key.first_sample()) >> key.level;
        if is_stitched(selected, quad) {
            return self.on_seam(selected, quad, at);
        }
        let first = key.first_sample() + (quad << key.level);
        let size = ((first + (1 << key.level)).min(self.last_sample) - first).as_vec2();
        let share = (at - first.as_dvec2()).as_vec2() / size;
        let (i, j, is_east) = (quad.x as i32, quad.y as i32, i32::from(share.x > share.y));
        let (base, third) = (tile.height(i, j), tile.height(i + is_east, j + 1 - is_east));
        let legs = Vec2::new((third - base) as f32, (tile.height(i + 1, j + 1) - third) as f32);
        let rise = if is_east == 1 { legs } else { Vec2::new(legs.y, legs.x) };
        tile.rim.ground.has(quad).then(|| (f64::from(base) + f64::from(rise.dot(share)), rise / size))
    }

    /// A seam moves vertices within their cluster, so one of the cluster's triangles holds the point.
    #[cold]
    fn on_seam(&self, SelectedTile { tile, gaps, .. }: &SelectedTile, quad: UVec2, at: DVec2) -> Option<(f64, Vec2)> {
        let first = quad / CLUSTER_QUADS * CLUSTER_QUADS;
        let quads = (0..CLUSTER_QUADS.pow(2)).map(|nth| first + UVec2::new(nth % CLUSTER_QUADS, nth / CLUSTER_QUADS));
        quads.filter(|&quad| tile.rim.ground.has(quad)).find_map(|quad| {
            let corners = QUAD_TRIANGLES.map(|corner| tile.vertex(quad + corner, *gaps, self.last_sample).as_dvec3());
            corners.as_chunks().0.iter().find_map(|&[a, b, c]: &[DVec3; 3]| {
                let normal = (b - a).cross(c - a);
                let is_within = |from: DVec3, to: DVec3| (at - from.xz()).perp_dot((to - from).xz()) >= -1e-9;
                let rise = -normal.xz() / normal.y;
                (normal.y > 0.0 && is_within(a, b) && is_within(b, c) && is_within(c, a))
                    .then(|| (a.y + rise.dot(at - a.xz()), rise.as_vec2()))
            })
        })
    }
}

/// Whether a quad lies along a side whose vertices have moved.
#[inline(always)]
pub(super) fn is_stitched(selected: &SelectedTile, quad: UVec2) -> bool {
    let along = [quad.x == 0, quad.x == TILE_QUADS - 1, quad.y == 0, quad.y == TILE_QUADS - 1];
    selected.gaps.0 != 0 && Side::ALL.into_iter().any(|side| along[side as usize] && selected.gaps.on(side) != 0)
}
