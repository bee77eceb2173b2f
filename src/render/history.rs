//! How a view's frame follows from its last one: the jitter, the camera's motion, and whether there was a cut.

use glam::{DMat4, DVec3, Mat4, UVec2, Vec2};

use super::quality::Antialias;
use super::settings::Settings;
use super::shading::view::SHARP_PIXELS;
use crate::geometry::camera::Camera;
use crate::geometry::projection::{Projection, Viewport};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::stream::Terrain;

/// A converged pixel has so many samples.
const SAMPLES_PER_PIXEL: f64 = 16.0;
const MOST_FRAMES: u32 = 64;
/// It is a cut if the eye moves so many metres more than its distance to the ground in one frame.
const CUT_METRES: f64 = 30.0;
/// It is also one if an axis of the camera turns by about so many radians, or the lens changes by this share.
const CUT_TURN: f64 = 0.5;
/// After an edit the history counts as no more than so many frames.
const AGE_AFTER_EDIT: u32 = 1;

/// What a view keeps of the last frame that it drew.
#[derive(Debug, Clone, Copy)]
pub struct LastFrame {
    pub camera: GridCamera,
    pub step: FrameStep,
}

/// A frame's place in its view's sequence.
#[derive(Debug, Clone, Copy)]
pub struct FrameStep {
    /// The finished picture's size.
    pub size: UVec2,
    /// How many earlier frames it can be blended with. It is 0 after a cut.
    pub age: u32,
    /// Its place in the sequence of jitters. Number 0 has none.
    pub number: u32,
    /// How far the clock has moved since the last frame.
    pub elapsed: f64,
    seconds: f64,
    edits: usize,
    /// The settings that decide which textures carry over from frame to frame.
    mode: (Antialias, bool, bool, u32),
}

impl FrameStep {
    pub fn new(last: Option<&LastFrame>, terrain: &Terrain, camera: &Camera, size: UVec2, settings: &Settings) -> Self {
        let Settings { antialias, seconds, adapts_exposure, samples, .. } = *settings;
        let (edits, mode) =
            (terrain.log.end(), (antialias, adapts_exposure, settings.ground_source().is_some(), samples));
        let mut step = Self { size, age: 0, number: 0, elapsed: 0.0, seconds, edits, mode };
        let Some(last) = last else { return step };
        let follows = (last.step.size, last.step.mode) == (size, mode) && !last.is_cut_to(terrain, camera, size);
        if follows {
            let most = if last.step.edits == edits { u32::MAX } else { AGE_AFTER_EDIT };
            (step.age, step.elapsed) = (last.step.age.saturating_add(1).min(most), seconds - last.step.seconds);
        }
        // A host's own history may outlast what looks like a cut here.
        if antialias == Antialias::Jitter || (antialias == Antialias::Temporal && follows) {
            step.number = (last.step.number + 1) % MOST_FRAMES;
        }
        step
    }

    /// A point of the Halton sequence, from −½ to ½ a pixel.
    pub fn jitter(&self) -> Vec2 {
        let radical_inverse = |base: u32| {
            let digits =
                std::iter::successors(Some(self.number), |rest| Some(rest / base)).take_while(|&rest| rest > 0);
            digits.zip(1..).map(|(rest, place)| (rest % base) as f32 / base.pow(place) as f32).sum::<f32>()
        };
        (Vec2::new(radical_inverse(2), radical_inverse(3)) + 0.5).fract() - 0.5
    }

    /// What is added to each pixel's dither threshold, so that a pixel sees all thresholds in turn.
    pub fn dither(&self) -> f32 {
        (self.number as f32 * 0.618_034).fract()
    }
}

/// Changes the settings of a picture of `size` to those of one that is held still until it has converged.
pub fn hold(settings: &mut Settings, size: [u32; 2]) {
    let finished = (SHARP_PIXELS / UVec2::from(size).as_dvec2().element_product()).sqrt();
    let detail = finished.clamp(1.0, SAMPLES_PER_PIXEL.sqrt()) / settings.render_scale;
    (settings.held_detail, settings.lod) = (Some(detail), settings.lod.with_error_times(detail.recip()));
}

/// How many frames a held camera takes to converge.
pub fn frames_to_converge(settings: &Settings) -> u32 {
    match settings.antialias {
        Antialias::Temporal => ((SAMPLES_PER_PIXEL / settings.render_scale.powi(2)) as u32).min(MOST_FRAMES),
        Antialias::None | Antialias::Jitter => 1,
    }
}

impl LastFrame {
    fn is_cut_to(&self, terrain: &Terrain, camera: &Camera, size: UVec2) -> bool {
        let (before, now) = (&self.camera.projection.viewport, Viewport::new(camera, size));
        let zoom = now.half_extent.y / before.half_extent.y;
        let reach = if now.orthographic { now.half_extent.y } else { self.camera.clearance + CUT_METRES };
        // An orthographic camera stands for a plane, so only its moves across the picture count.
        let moved = self.moved_to(terrain.grid_from_host(camera.position));
        let moved = if now.orthographic { moved.reject_from_normalized(now.forward) } else { moved };
        before.orthographic != now.orthographic
            || before.forward.distance(now.forward).max(before.up.distance(now.up)).max(zoom.ln().abs()) > CUT_TURN
            || moved.length() > reach
    }

    /// Metres from its eye to a point of the grid. The host's origin does not enter, so it may move.
    fn moved_to(&self, in_grid: DVec3) -> DVec3 {
        (in_grid - self.camera.eye_in_grid) * self.camera.eye.scale.as_dvec3()
    }

    /// From the clip space of `now` to its own. Its own jitter is replaced by that of `now`, so a point that has not
    /// moved in the picture keeps its place.
    pub fn reprojection(&self, now: &GridCamera) -> Mat4 {
        let Projection { viewport, near, far, .. } = self.camera.projection;
        let Viewport { jitter, size, .. } = now.projection.viewport;
        let jitter = jitter * viewport.size.as_vec2() / size.as_vec2();
        let before = Projection::new(Viewport { jitter, ..viewport }, near, far).clip_from_relative.as_dmat4();
        let moved = DMat4::from_translation(self.moved_to(now.eye_in_grid));
        (before * moved * now.projection.clip_from_relative.as_dmat4().inverse()).as_mat4()
    }
}
