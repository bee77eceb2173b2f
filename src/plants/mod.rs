//! Plants and rocks on the terrain: their models, scattering and streaming.
//!
//! Kinds are scattered region by region into cells, which all views share. Each view places the cells round its eye
//! on the ground as that view draws it, and keeps a height pyramid of that ground for culling.

mod asset;
mod budget;
pub(crate) mod cell;
pub(crate) mod detail;
pub(crate) mod ground;
pub(crate) mod heights;
pub(crate) mod instances;
pub(crate) mod kind;
mod lod_model;
pub(crate) mod model;
mod natural;
pub(crate) mod placed_cell;
mod positions;
pub(crate) mod query;
mod regions;
mod scatter;
pub(crate) mod streamer;
#[cfg(test)]
pub(crate) mod tests;

pub use asset::PlantModel;
pub(crate) use lod_model::{FADE, IMPOSTOR, LEVELS, LodModel};
pub use positions::PlantPosition;
pub(crate) use positions::SCALES;
