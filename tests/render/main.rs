//! Draws real frames through the public API, on the adapter that `WGPU_BACKEND` names. Without one, they fail.

mod driver;
mod geometry;
mod lossless;
mod plants;
mod random;
mod ray_cast;
mod rig;
