//! Block volumes under and on the terrain: caves, mines and buildings. `docs/caves.md` gives the whole picture.
//!
//! A `site` is a recipe. Its job reads the `ground`, fills `blocks`, and derives a `volume` from them: light, a mesh,
//! connectivity and occluder boxes for each chunk, and the holes and their `seal`. An edit derives the next volume
//! from the last.

pub(crate) mod block;
mod blocks;
pub(crate) mod boxes;
mod cells;
pub(crate) mod chunk;
mod clearance;
mod collision;
mod demo;
mod ground;
pub(crate) mod lattice;
pub(crate) mod light;
pub(crate) mod links;
pub(crate) mod mesh;
mod outline;
pub(crate) mod seal;
mod site;
pub(crate) mod sites;
#[cfg(test)]
pub(crate) mod tests;
mod tunnels;
pub(crate) mod volume;
pub(crate) mod vox;
