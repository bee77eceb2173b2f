//! What a host chooses for a frame, and what it learns about one.

use std::time::Duration;

use crate::geometry::camera::Camera;
use crate::terrain::lod::Lod;

/// Where and how far to cull. Every mode gives the same picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cull {
    /// [`Cull::Gpu`] where it works, else [`Cull::Cpu`].
    #[default]
    Auto,
    /// Frustum, back-facing and two-phase Hi-Z tests in compute shaders, drawn indirectly.
    Gpu,
    /// Frustum and back-facing tests, and occlusion in software on a thread of its own.
    Cpu,
    /// Frustum and back-facing tests only.
    Frustum,
    /// Draws every selected cluster: the reference for the others.
    None,
}

/// Where tiles are selected. Both places select the same ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Select {
    /// On the calling thread.
    #[default]
    Cpu,
    /// In compute shaders. It needs [`Cull::Gpu`].
    Gpu,
}

/// How the ground is coloured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shading {
    /// By slope and height, with sun, haze and sky.
    #[default]
    Full,
    /// One lit colour on a plain background.
    Flat,
}

/// A view of the renderer's workings, in place of the shading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugView {
    /// A colour for each level, and the tiles' edges.
    Lod,
    /// A colour for each cluster.
    Clusters,
    /// The triangles' edges.
    Wireframe,
    /// One level of the depth pyramid, from 0; the last if there are fewer. It shows under [`Cull::Gpu`] only.
    Pyramid(u32),
    /// The software depth buffer. It shows under [`Cull::Cpu`] only, and implies [`Settings::occluder_boxes`].
    CpuBuffer,
}

/// How to draw a frame. Any of it may change from one frame to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Where and how far to cull.
    pub cull: Cull,
    /// Makes [`Cull::Cpu`] rasterise occluder boxes even where its faster horizon sweep is valid.
    pub occluder_boxes: bool,
    /// Where tiles are selected.
    pub select: Select,
    /// When tiles split.
    pub lod: Lod,
    /// How the ground is coloured.
    pub shading: Shading,
    /// Replaces the shading.
    pub debug: Option<DebugView>,
    /// Freezes culling: selects and culls for this camera, shows the result to the frame's own, and outlines the
    /// culled boxes in red.
    pub cull_from: Option<Camera>,
    /// Times each pass with GPU timestamps, if the device has them.
    pub time_passes: bool,
    /// Breaks the depth pyramid and the CPU's occluders on purpose, to prove that a check of the picture can fail.
    pub sabotage: bool,
}

/// What a frame drew and what it cost.
///
/// Under [`Cull::Gpu`] the counts and pass times come back from the GPU, so they are those of the latest frame that it
/// has finished.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The mode in use; never [`Cull::Auto`] once a frame is prepared.
    pub cull: Cull,
    /// Clusters drawn, in both phases.
    pub clusters_drawn: u32,
    /// Those that the GPU path's second phase drew.
    pub clusters_drawn_late: u32,
    /// CPU time spent on selecting tiles.
    pub select_time: Duration,
    /// CPU time spent on culling, summed over threads.
    pub cull_time: Duration,
    /// GPU time by pass, in order. Empty if not asked for, or if timestamps are missing or all zero.
    pub passes: Vec<(String, Duration)>,
}
