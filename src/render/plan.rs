//! What `prepare` has decided about a frame, for `draw` to carry out.

use glam::{DVec3, Mat4};

use super::history::FrameStep;
use super::quality::{Antialias, Quality};
use super::settings::{GroundSource, Settings};
use super::target::FrameFormat;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::Query;

/// The water that a frame draws.
#[derive(Debug, Clone, Copy, Default)]
pub struct WaterInView {
    /// A plane out to the horizon: the sea, or the lake that the eye is in.
    pub has_plane: bool,
    /// The plane is drawn as a mesh, since it is curved or ends with the map.
    pub is_mesh: bool,
    pub lakes: u32,
    pub has_rivers: bool,
}

impl WaterInView {
    pub fn is_any(self) -> bool {
        self.has_plane || self.lakes > 0 || self.has_rivers
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    /// With the cull mode resolved, and without a debug view that the mode cannot show.
    pub settings: Settings,
    pub format: FrameFormat,
    /// What the tiles are selected for.
    pub query: Query,
    /// The camera that the picture is seen through, and its eye in the host's metres.
    pub camera: GridCamera,
    pub position: DVec3,
    /// The same camera before plants brought its near plane in. Shading goes by its distance to the ground.
    pub shading_camera: GridCamera,
    pub step: FrameStep,
    /// From this frame's clip space to the last one's.
    pub reprojection: Mat4,
    pub has_plants: bool,
    pub water: WaterInView,
    /// `None` if the frame is not lit, or cannot be yet.
    pub ground_source: Option<GroundSource>,
    pub is_drawn: bool,
}

impl Plan {
    /// Whether it is lit into the HDR image, and so passes through the post stage.
    pub fn has_hdr(&self) -> bool {
        self.ground_source.is_some() && !self.format.is_forward
    }

    /// Clouds with volume need the G-buffer's depth. An orthographic picture is a map, and has no clouds.
    pub fn has_cloud_volume(&self) -> bool {
        let Settings { quality, clouds, layers, .. } = self.settings;
        quality == Quality::High
            && clouds > 0.0
            && layers.sky
            && !self.format.is_forward
            && !self.query.viewport.orthographic
    }

    pub fn is_temporal(&self) -> bool {
        self.has_hdr() && self.settings.antialias == Antialias::Temporal
    }

    /// Whether it is finished at the drawn size, and then stretched over the target.
    pub fn is_stretched(&self) -> bool {
        self.camera.projection.viewport.size != self.step.size && !self.is_temporal()
    }
}
