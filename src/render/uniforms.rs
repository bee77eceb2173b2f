//! The camera and the frame, as the shaders read them.

use glam::{IVec3, Mat4, UVec2, Vec2, Vec3};

use crate::terrain::layout::Layout;
use crate::terrain::snapshot::Sight;

/// A struct that a shader declares too, under the same name. A test compares their offsets.
#[cfg(test)]
pub(super) trait Shared {
    const NAME: &str;
    const FIELDS: &[(&str, usize)];
}

/// Declares such a struct. Fields that start with `_` are padding.
macro_rules! shared {
    ($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(super) struct $name { $(pub $field: $type,)+ }

        #[cfg(test)]
        impl $crate::render::uniforms::Shared for $name {
            const NAME: &str = stringify!($name);
            const FIELDS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!($name, $field)),)+];
        }
    };
}
pub(super) use shared;

shared! {
    /// See `shaders/grid.wgsl`.
    struct Eye {
        clip_from_relative: Mat4,
        whole: IVec3,
        floor: i32,
        fraction: Vec3,
        orthographic: u32,
        scale: Vec3,
        _pad: u32,
        snap_steps: Vec2,
        last_sample: UVec2,
    }
}

impl Eye {
    pub fn new(sight: &Sight) -> Self {
        Self {
            clip_from_relative: sight.projection.clip_from_relative,
            whole: sight.eye.whole,
            floor: sight.floor,
            fraction: sight.eye.fraction,
            orthographic: sight.projection.viewport.orthographic.into(),
            scale: sight.eye.scale,
            _pad: 0,
            snap_steps: sight.projection.snap_steps(),
            last_sample: sight.last_sample,
        }
    }
}

shared! {
    /// See `shaders/frame.wgsl`.
    struct Frame {
        eye: Eye,
        ray_right: Vec3,
        encode_srgb: u32,
        ray_up: Vec3,
        haze_distance: f32,
        ray_forward: Vec3,
        water_level: f32,
        position: Vec3,
        overlay: u32,
        height_range: Vec2,
        pixel_width: Vec2,
    }
}

impl Frame {
    pub fn new(sight: &Sight, layout: &Layout, encode_srgb: bool, overlay: u32) -> Self {
        let viewport = &sight.projection.viewport;
        let (spread, pixel) =
            if viewport.orthographic { (glam::DVec2::ZERO, Vec2::Y) } else { (viewport.half_extent(), Vec2::X) };
        let [width, length] = layout.extent();
        Self {
            eye: Eye::new(sight),
            ray_right: (viewport.right * spread.x).as_vec3(),
            encode_srgb: encode_srgb.into(),
            ray_up: (viewport.up * spread.y).as_vec3(),
            // A clear day, and clearer still over a map so large that it would otherwise vanish.
            haze_distance: (2.5 * width.max(length)).max(45_000.0) as f32,
            ray_forward: viewport.forward.as_vec3(),
            water_level: layout.water_level.unwrap_or(-1e12) as f32,
            position: (sight.eye_in_grid * layout.scale() + glam::DVec3::Y * layout.height_offset).as_vec3(),
            overlay,
            height_range: layout.height_range.map(|steps| layout.metres(steps) as f32).into(),
            pixel_width: pixel / viewport.focal as f32,
        }
    }
}
