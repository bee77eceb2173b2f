//! What stands on the terrain.
//!
//! Kinds are scattered cell by cell into plots, which all views share. Each view's stand seats the plots round its eye
//! on the ground as that view draws it, and keeps a height pyramid of that ground for culling.

mod asset;
mod cells;
pub(crate) mod field;
pub(crate) mod ground;
pub(crate) mod heights;
pub(crate) mod kind;
pub(crate) mod model;
mod natural;
pub(crate) mod plot;
mod positions;
mod scatter;
pub(crate) mod seat;
mod shape;
pub(crate) mod stand;
#[cfg(test)]
pub(crate) mod tests;

pub use asset::PlantModel;
pub use positions::PlantPosition;
pub(crate) use positions::SCALES;
pub(crate) use shape::{FADE, IMPOSTOR, LEVELS, LodModel};
