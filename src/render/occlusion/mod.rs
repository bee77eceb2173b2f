//! Occlusion culling on the GPU, for all layers: one depth pyramid, one box test and two phases.

pub mod depth_pyramid;
pub mod host_draws;
pub mod two_phase;
