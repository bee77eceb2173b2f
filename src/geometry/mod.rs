//! Cameras, projections, boxes and frusta; interpolation and noise on a plane.

pub(crate) mod aabb;
pub(crate) mod bilinear;
pub(crate) mod bounds;
pub(crate) mod camera;
pub(crate) mod frustum;
pub(crate) mod grid_eye;
pub(crate) mod map_noise;
pub(crate) mod projection;
pub(crate) mod rect;
pub(crate) mod tiling_noise;
