//! Chooses the occluder boxes that represent the ground in the software depth buffer.
//!
//! A box lies under the lowest vertex of its clusters as drawn at this LOD, so it is inside the solid whatever the
//! stitching. Nearer ground gets smaller boxes: each is as small as it can be and still cover whole pixels. It ends
//! above any cave.

use fearless_simd::prelude::*;
use glam::{IVec2, IVec3, UVec2};

use super::depth_buffer::DepthBuffer;
use super::lanes::{Boxes, GroupRef};
use crate::geometry::aabb::Aabb;
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_GROUPS};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::Snapshot;

/// A box narrower than this many pixels of the buffer covers too few of them to pay for itself.
const MIN_PIXELS: f32 = 3.0;

/// Draws the boxes under a group. `open` has the lanes that are not known to be hidden or out of view.
#[inline(always)]
pub(super) fn draw_group<S: Simd>(
    simd: S,
    buffer: &mut DepthBuffer,
    snapshot: &Snapshot,
    group: GroupRef,
    boxes: &Boxes<S>,
    open: u32,
) {
    let camera = &snapshot.camera;
    let whole = group.aabb(camera);
    let viewport = &camera.projection.viewport;
    let width = (whole.max.x - whole.min.x).max(whole.max.z - whole.min.z);
    let depth = if viewport.orthographic { 1.0 } else { whole.distance() };
    let pixels = width * viewport.focal as f32 * buffer.size().x as f32 / viewport.size.x as f32 / depth;
    let bottom = bottom(camera, group, width);
    let solid = group.summary().regular;
    let roof = |first: usize, side: usize| {
        let (cluster, at) =
            (CLUSTER_QUADS << group.level(), UVec2::new(first as u32 % GROUP_CLUSTERS, first as u32 / GROUP_CLUSTERS));
        let first = group.first_sample() + at * cluster;
        let steps = snapshot.volumes.roof(camera.open, first, first + side as u32 * cluster)?;
        Some(camera.eye.relative(IVec3::new(0, steps, 0)).y)
    };
    let has_cave = camera.open != 0 && roof(0, GROUP_CLUSTERS as usize).is_some_and(|roof| roof > bottom);

    // Box sides are in clusters. The whole group's box is drawn too: it closes the seams between the smaller boxes.
    let small = if pixels >= 4.0 * MIN_PIXELS { 1 } else { 2 };
    for side in [GROUP_CLUSTERS as usize, small] {
        if side == small && pixels < 2.0 * MIN_PIXELS {
            break;
        }
        let block: u32 = [0, 0x0001, 0x0033, 0, 0xffff][side];
        for row in (0..GROUP_CLUSTERS as usize).step_by(side) {
            for first in (row * GROUP_CLUSTERS as usize..).take(GROUP_CLUSTERS as usize).step_by(side) {
                let lanes = block << first;
                if lanes & open == 0 || lanes & solid != lanes {
                    continue;
                }
                let top = super::lanes::bits(lanes).fold(f32::INFINITY, |top, lane| top.min(boxes.min[1][lane]));
                let last = lanes.ilog2() as usize;
                let bottom = if has_cave { roof(first, side).map_or(bottom, |roof| roof.max(bottom)) } else { bottom };
                if bottom >= top {
                    continue;
                }
                buffer.fill(
                    simd,
                    &Aabb { min: boxes.lane(first).min.with_y(bottom), max: boxes.lane(last).max.with_y(top) },
                );
            }
        }
    }
}

/// How far down a group's boxes reach: past the ground beside them, so that a cliff is covered, but no farther, as a
/// box is written at its farthest depth.
#[inline(always)]
fn bottom(camera: &GridCamera, group: GroupRef, width: f32) -> f32 {
    let summaries = &group.selected.tile.clusters.summaries;
    let mut low = group.summary().low;
    for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
        let beside = group.at.saturating_add_signed(step).min(UVec2::splat(TILE_GROUPS - 1));
        low = low.min(summaries[(beside.y * TILE_GROUPS + beside.x) as usize].low);
    }
    let [low, floor] = [low, camera.floor].map(|steps| camera.eye.relative(IVec3::new(0, steps, 0)).y);
    (low - width / 2.0).max(floor)
}
