//! Draws the chunks' chains of occluder boxes into the software depth buffer.

use fearless_simd::prelude::*;
use glam::IVec3;

use crate::caves::boxes::BOX_LEVELS;
use crate::caves::chunk::Chunk;
use crate::caves::lattice::{CHUNK, FACES, chunk_of};
use crate::caves::volume::Volume;
use crate::cull::depth_buffer::DepthBuffer;
use crate::geometry::frustum::Frustum;
use crate::geometry::grid_eye::GridEye;
use crate::terrain::grid_camera::GridCamera;

/// One-block boxes are drawn within this many blocks of the eye. Each larger size is drawn twice as far.
const SINGLE_REACH: f32 = 20.0;

/// The distance from the eye, in metres, within which the boxes of a level are drawn.
pub(crate) fn reach_of_boxes(level: usize, eye: &GridEye) -> f32 {
    SINGLE_REACH * (1 << level) as f32 * eye.scale.x
}

#[derive(Debug, Default)]
pub(super) struct Occluder {
    /// A flag for each chunk whose boxes have been drawn or rejected. `drawn` lists the flags that are set.
    is_drawn: Vec<bool>,
    drawn: Vec<usize>,
    /// How many blocks too large the boxes are made, to break culling on purpose.
    pub excess: i32,
}

impl Occluder {
    pub fn start(&mut self, volume: &Volume) {
        self.drawn.drain(..).for_each(|index| self.is_drawn[index] = false);
        self.is_drawn.resize(self.is_drawn.len().max(volume.chunks.len()), false);
    }

    /// Draws the boxes of a chunk and of its neighbours, whose blocks may be its walls. Returns how many.
    #[inline(always)]
    pub fn draw_around<S: Simd>(
        &mut self,
        simd: S,
        buffer: &mut DepthBuffer,
        volume: &Volume,
        camera: &GridCamera,
        eye: &GridEye,
        middle: &Chunk,
    ) -> u32 {
        let mut count = 0;
        for step in [IVec3::ZERO].into_iter().chain(FACES) {
            let Some(index) = volume.span().index(chunk_of(middle.origin) + step) else { continue };
            let Some(chunk) = volume.chunk(index as u32).filter(|_| !self.is_drawn[index]) else { continue };
            self.is_drawn[index] = true;
            self.drawn.push(index);
            let whole = eye.aabb(chunk.origin - 1, chunk.origin + CHUNK + 1);
            let Some(crossed) = camera.frustum.crossed(&whole, Frustum::ALL) else { continue };
            for level in (0..BOX_LEVELS).rev() {
                let reach = reach_of_boxes(level, eye);
                if whole.distance() >= reach {
                    break;
                }
                for [min, max] in chunk.chain.level(level) {
                    let aabb = eye
                        .aabb(chunk.origin + min.as_ivec3() - self.excess, chunk.origin + max.as_ivec3() + self.excess);
                    if aabb.distance() < reach && camera.frustum.crossed(&aabb, crossed).is_some() {
                        buffer.fill(simd, &aabb);
                        count += 1;
                    }
                }
            }
        }
        count
    }
}
