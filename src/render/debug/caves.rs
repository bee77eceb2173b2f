//! The debug views of caves: the chunks that the search reaches, and one level of occluder boxes.

use glam::IVec3;

use super::boxes::{BoxStyle, DebugBox};
use crate::caves::boxes::BOX_LEVELS;
use crate::caves::lattice::{CHUNK, chunk_of};
use crate::caves::volume::Volume;
use crate::cull::caves::{CaveCuller, CaveCulling, reach_of_boxes};
use crate::render::settings::{DebugView, Settings};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::Snapshot;

/// What the settings ask to be shown of a snapshot, as `display` sees it.
pub fn cave_boxes(snapshot: &Snapshot, display: &GridCamera, settings: &Settings) -> Option<(BoxStyle, Vec<DebugBox>)> {
    let (camera, lattice) = (&snapshot.camera, Volume::open_in(snapshot).next()?.1.lattice());
    let (eye, seen_from) = (lattice.eye(camera), lattice.eye(display));
    let debug_box = |min: IVec3, max: IVec3, swell: f32, hue: f32| DebugBox {
        corners: [seen_from.relative(min) - swell, seen_from.relative(max) + swell],
        hue,
    };
    match settings.debug? {
        DebugView::CaveSearch => {
            let mut culler = CaveCuller::default();
            culler.run(snapshot, CaveCulling { search: true, ..settings.cave_culling }, None);
            let outlines = culler.chunks(snapshot).map(|chunk| {
                let steps = (chunk_of(chunk.origin) - chunk_of(eye.whole)).abs().element_sum();
                debug_box(chunk.origin, chunk.origin + CHUNK, -0.2, steps as f32 / 16.0)
            });
            Some((BoxStyle::OutlinesOnTop, outlines.collect()))
        }
        DebugView::CaveBoxes(level) => {
            let level = (level as usize).min(BOX_LEVELS - 1);
            let chunks = Volume::open_in(snapshot).flat_map(|(_, volume)| volume.chunks.iter().flatten());
            let counts = |[min, max]: [IVec3; 2]| {
                let aabb = eye.aabb(min, max);
                aabb.distance() < reach_of_boxes(level, &eye) && camera.frustum.touches(&aabb)
            };
            let chunks = chunks.filter(|chunk| counts([chunk.origin - 1, chunk.origin + CHUNK + 1]));
            let boxes = chunks.flat_map(|chunk| {
                chunk.chain.level(level).iter().map(|small| small.map(|at| chunk.origin + at.as_ivec3()))
            });
            // Each swells by its own amount, so that boxes which overlap do not flicker.
            let solids = boxes.filter(|&corners| counts(corners)).map(|[min, max]| {
                let random = (min * IVec3::new(7, 13, 29) % 61).element_sum().rem_euclid(61) as f32 / 61.0;
                debug_box(min, max, 0.01 + 0.03 * random, random)
            });
            Some((BoxStyle::Solids, solids.collect()))
        }
        _ => None,
    }
}
