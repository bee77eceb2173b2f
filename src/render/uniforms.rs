//! The camera and the frame, as the shaders read them.

use glam::{IVec3, Mat4, UVec2, Vec2, Vec3};

use super::debug::overlay;
use super::settings::Settings;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::layout::Layout;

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
        pub(in crate::render) struct $name { $(pub $field: $type,)+ }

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
    pub fn new(sight: &GridCamera) -> Self {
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
        right: Vec3,
        encode_srgb: u32,
        up: Vec3,
        map_size: f32,
        forward: Vec3,
        far: f32,
        size: Vec2,
        pixel_width: Vec2,
        overlay: u32,
        maps_tones: u32,
        _pad: [u32; 2],
        surface_values: [[f32; 4]; 4],
    }
}

impl Frame {
    pub fn new(sight: &GridCamera, layout: &Layout, encode_srgb: bool, settings: &Settings) -> Self {
        let viewport = &sight.projection.viewport;
        let [width, length] = layout.extent();
        Self {
            eye: Eye::new(sight),
            right: (viewport.right * viewport.half_extent().x).as_vec3(),
            encode_srgb: encode_srgb.into(),
            up: (viewport.up * viewport.half_extent().y).as_vec3(),
            map_size: width.max(length) as f32,
            forward: viewport.forward.as_vec3(),
            far: if viewport.orthographic { sight.projection.far as f32 } else { 0.0 },
            size: viewport.size.as_vec2(),
            pixel_width: if viewport.orthographic { Vec2::Y } else { Vec2::X } / viewport.focal as f32,
            overlay: overlay(settings.debug),
            maps_tones: settings.maps_tones.into(),
            _pad: [0; 2],
            surface_values: settings.surface_values,
        }
    }
}
