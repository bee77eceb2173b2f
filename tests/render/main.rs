//! Draws real frames through the public API, on the adapter that `WGPU_BACKEND` names. Without one, they fail.

mod caves;
mod driver;
mod edits;
mod embedding;
mod geometry;
mod host;
mod light;
mod lit;
mod looks;
mod lossless;
mod misuse;
mod models;
mod one_light;
mod pages;
mod places;
mod plants;
mod random;
mod ray_cast;
mod rig;
mod sensors;
mod temporal;
mod water_and_clouds;
