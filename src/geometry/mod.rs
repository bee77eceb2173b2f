//! Cameras, projections, boxes and frusta.

pub(crate) mod aabb;
pub(crate) mod bilinear;
pub(crate) mod bounds;
pub(crate) mod camera;
pub(crate) mod frustum;
pub(crate) mod grid_eye;
pub(crate) mod projection;
pub(crate) mod rect;
