//! The camera and the frame, as the shaders read them.

use glam::{IVec3, Mat4, UVec2, Vec2, Vec3};

use super::gpu::binding::{BOTH_STAGES, GroupLayout, UNIFORM};
use super::gpu::shared_struct::shared;
use super::plan::Plan;
use super::settings::DebugView;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::layout::Layout;

/// Group 0 of every draw.
pub const FRAME_GROUP: GroupLayout = &[(BOTH_STAGES, UNIFORM)];

pub const DEBUG_CLUSTERS: u32 = 1;
pub const DEBUG_WIREFRAME: u32 = 2;
pub const DEBUG_CPU_BUFFER: u32 = 3;
/// The pyramid's level is added to it.
pub const DEBUG_PYRAMID: u32 = 4;

/// The shaders' number for a debug view.
fn debug_number(view: Option<DebugView>) -> u32 {
    match view {
        None | Some(DebugView::Lod | DebugView::Pages | DebugView::CaveSearch | DebugView::CaveBoxes(_)) => 0,
        Some(DebugView::Clusters) => DEBUG_CLUSTERS,
        Some(DebugView::Wireframe) => DEBUG_WIREFRAME,
        Some(DebugView::CpuBuffer) => DEBUG_CPU_BUFFER,
        Some(DebugView::Pyramid(level)) => DEBUG_PYRAMID + level,
    }
}

shared! {
    /// See `shaders/gpu/grid.wgsl`.
    struct PackedEye {
        clip_from_relative: Mat4,
        whole: IVec3,
        floor: i32,
        fraction: Vec3,
        orthographic: u32,
        scale: Vec3,
        curvature: f32,
        snap_steps: Vec2,
        last_sample: UVec2,
    }
}

impl PackedEye {
    pub fn new(camera: &GridCamera) -> Self {
        Self {
            clip_from_relative: camera.projection.clip_from_relative,
            whole: camera.eye.whole,
            floor: camera.floor,
            fraction: camera.eye.fraction,
            orthographic: camera.projection.viewport.orthographic.into(),
            scale: camera.eye.scale,
            curvature: camera.projection.viewport.curvature.0,
            snap_steps: camera.projection.snap_steps(),
            last_sample: camera.last_sample,
        }
    }
}

shared! {
    /// See `shaders/gpu/frame.wgsl`.
    struct FrameUniform {
        eye: PackedEye,
        right: Vec3,
        encode_srgb: u32,
        up: Vec3,
        map_size: f32,
        forward: Vec3,
        far: f32,
        size: Vec2,
        pixel_width: Vec2,
        debug_view: u32,
        maps_tones: u32,
        jitter: Vec2,
        dither: f32,
        filter_pixels: f32,
        _pad: [u32; 2],
        to_middle: Vec3,
        _pad_too: u32,
        host_eye: Vec3,
        _pad_last: u32,
        surface_values: [[f32; 4]; 4],
    }
}

impl FrameUniform {
    pub fn new(camera: &GridCamera, layout: &Layout, plan: &Plan) -> Self {
        let (viewport, settings) = (&camera.projection.viewport, &plan.settings);
        let [width, length] = layout.extent();
        Self {
            eye: PackedEye::new(camera),
            right: (viewport.right * viewport.half_extent.x).as_vec3(),
            encode_srgb: plan.format.needs_srgb_encoding().into(),
            up: (viewport.up * viewport.half_extent.y).as_vec3(),
            map_size: width.max(length) as f32,
            forward: viewport.forward.as_vec3(),
            far: if viewport.orthographic { camera.projection.far as f32 } else { 0.0 },
            size: viewport.size.as_vec2(),
            pixel_width: if viewport.orthographic { Vec2::Y } else { Vec2::X } / viewport.focal as f32,
            debug_view: debug_number(settings.debug),
            maps_tones: settings.maps_tones.into(),
            jitter: viewport.jitter,
            dither: plan.step.dither(),
            filter_pixels: settings.filter_pixels() as f32,
            to_middle: (viewport.forward + viewport.aside(viewport.size.as_dvec2() / 2.0)).as_vec3(),
            host_eye: plan.position.as_vec3(),
            surface_values: settings.surface_values,
            ..bytemuck::Zeroable::zeroed()
        }
    }
}
