//! What the post stage is told about a frame.

use glam::{Mat4, Vec2};

use crate::render::gpu::shared_struct::shared;
use crate::render::plan::Plan;
use crate::render::quality::Antialias;

/// Where anything may have changed, the history counts as no more than so many frames.
const LONGEST_AGE: u32 = 11;
/// The time constant of the exposure.
const ADAPTATION_SECONDS: f64 = 0.7;
/// The exposure takes a jittered frame to last at least so long, so that it also adapts while the clock stands still.
const LEAST_SECONDS: f64 = 1.0 / 120.0;
/// The most that the exposure brightens, by night and by day. A night should stay dark.
const MOST_GAIN: [f64; 2] = [1.4, 5.0];

shared! {
    /// See `shaders/post/inputs.wgsl`.
    struct PostUniform {
        reprojection: Mat4,
        size: Vec2,
        least_share: f32,
        is_held: f32,
        adaptation: f32,
        most_gain: f32,
        has_gbuffer: u32,
        _pad: u32,
    }
}

impl PostUniform {
    /// Without `has_history` the view's textures hold no earlier frame, whatever the frame's age.
    pub fn new(plan: &Plan, has_history: bool) -> Self {
        let is_held = plan.settings.held_detail.is_some();
        let (step, settings) = (&plan.step, &plan.settings);
        let age = if has_history { step.age } else { 0 };
        let seconds = if is_held { 0.0 } else { step.elapsed.abs().max(LEAST_SECONDS) };
        // Without a clock or jitter, a frame depends on no earlier one.
        let stands_alone = age == 0 || (step.elapsed == 0.0 && settings.antialias == Antialias::None);
        let ([night, day], daylight) = (MOST_GAIN, (settings.sun.elevation / 6.0 + 0.5).clamp(0.0, 1.0));
        Self {
            reprojection: if is_held { Mat4::IDENTITY } else { plan.reprojection },
            size: step.size.as_vec2(),
            least_share: 1.0 / (1.0 + if is_held { age } else { age.min(LONGEST_AGE) } as f32),
            is_held: is_held.into(),
            adaptation: if stands_alone { 1.0 } else { 1.0 - (-seconds / ADAPTATION_SECONDS).exp() as f32 },
            most_gain: if settings.adapts_exposure { (night + (day - night) * daylight) as f32 } else { 1.0 },
            has_gbuffer: plan.has_hdr().into(),
            _pad: 0,
        }
    }
}
