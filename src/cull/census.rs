//! Counts the tiles and clusters in the frustum, in the same way for every cull mode.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::UVec2;

use super::lanes::{Boxes, GroupRef, bits};
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::terrain::constants::{CLUSTERS_PER_GROUP, TILE_GROUPS};
use crate::terrain::selection::Selection;
use crate::terrain::snapshot::{ClusterId, Snapshot};

/// How much of a selection is in the frustum, before any occlusion culling.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Census {
    /// Tiles selected, all round the camera.
    pub tiles: u32,
    /// Selected tiles whose box touches the frustum.
    pub tiles_in_frustum: u32,
    /// Bytes of packed heights in the tiles that touch the frustum.
    pub tile_bytes_in_frustum: u64,
    /// Clusters of the selected tiles.
    pub clusters: u32,
    /// Clusters whose box touches the frustum.
    pub clusters_in_frustum: u32,
    /// Clusters in the frustum that face away.
    pub clusters_back_facing: u32,
}

impl Selection {
    /// Counts what is in the frustum. It is for reports: culling does not need it, and it costs about as much.
    #[doc(hidden)]
    pub fn census(&self) -> Census {
        let snapshot = &self.snapshot;
        let mut census = Census { tiles: snapshot.tiles.len() as u32, ..Census::default() };
        for tile in snapshot.tiles.iter().map(|selected| &selected.tile) {
            census.clusters += tile.clusters.count;
            if snapshot.camera.frustum.touches(&snapshot.camera.tile_aabb(tile)) {
                census.tiles_in_frustum += 1;
                census.tile_bytes_in_frustum += tile.packed_bytes() as u64;
            }
        }
        dispatch!(Level::new(), simd => each_group(simd, snapshot, #[inline(always)] |group, boxes, lanes| {
            census.clusters_in_frustum += lanes.count_ones();
            census.clusters_back_facing += (lanes & boxes.back_facing(simd, &snapshot.camera, group)).count_ones();
        }));
        census
    }
}

/// Boxes round what is in the frustum and not in `drawn`, which is sorted: one for a whole group where it can.
pub(crate) fn culled_boxes(snapshot: &Snapshot, drawn: &[ClusterId]) -> Vec<Aabb> {
    let mut culled = Vec::new();
    dispatch!(Level::new(), simd => each_group(simd, snapshot, #[inline(always)] |group, boxes, lanes| {
        let first = ClusterId::new(group.selected.slot, group.index() as u32 * CLUSTERS_PER_GROUP).0;
        let gone = bits(lanes).filter(|&lane| drawn.binary_search(&ClusterId(first + lane as u32)).is_err());
        let before = culled.len();
        culled.extend(gone.map(|lane| boxes.lane(lane)));
        if culled.len() - before == CLUSTERS_PER_GROUP as usize {
            culled.truncate(before);
            culled.push(group.aabb(&snapshot.camera));
        }
    }));
    culled
}

/// Calls `visit` with each group that touches the frustum, and its lanes that do.
#[inline(always)]
fn each_group<S: Simd>(simd: S, snapshot: &Snapshot, mut visit: impl FnMut(GroupRef, &Boxes<S>, u32)) {
    let camera = &snapshot.camera;
    for selected in &snapshot.tiles {
        let Some(crossed) = camera.frustum.crossed(&camera.tile_aabb(&selected.tile), Frustum::ALL) else { continue };
        for index in 0..TILE_GROUPS * TILE_GROUPS {
            let group = GroupRef { selected, at: UVec2::new(index % TILE_GROUPS, index / TILE_GROUPS) };
            let Some(crossed) = camera.frustum.crossed(&group.aabb(camera), crossed) else { continue };
            let boxes = Boxes::new(simd, camera, group);
            visit(group, &boxes, group.summary().drawn & boxes.in_frustum(camera, crossed));
        }
    }
}
