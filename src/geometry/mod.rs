//! Cameras, projections, boxes and frusta; latitudes and the Earth's curvature; interpolation and noise on a plane.

pub(crate) mod aabb;
pub(crate) mod bilinear;
pub(crate) mod bounds;
pub(crate) mod camera;
pub(crate) mod curvature;
pub(crate) mod frustum;
pub(crate) mod grid_eye;
pub(crate) mod lat_lon;
pub(crate) mod map_noise;
pub(crate) mod projection;
pub(crate) mod rect;
pub(crate) mod slab;
pub(crate) mod tiling_noise;
