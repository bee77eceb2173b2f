//! What `prepare` has decided about a frame, for `draw` to carry out.

use glam::DVec3;

use super::settings::{GroundSource, Settings};
use super::target::FrameFormat;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::Query;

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
    pub has_plants: bool,
    pub has_water: bool,
    /// `None` if the frame is not lit, or cannot be yet.
    pub ground_source: Option<GroundSource>,
    pub is_drawn: bool,
}
