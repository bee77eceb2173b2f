//! Tiles, where they come from, which of them a view uses, and how they join.

pub(crate) mod cache;
mod clearance;
pub(crate) mod clusters;
pub(crate) mod constants;
pub(crate) mod detail;
pub(crate) mod draft;
mod editing;
pub(crate) mod hollow;
pub(crate) mod job;
pub(crate) mod layout;
pub(crate) mod lod;
mod lod_map;
mod packed;
pub(crate) mod patch;
pub(crate) mod query;
pub(crate) mod ray;
pub(crate) mod rim;
pub(crate) mod selection;
pub(crate) mod snapshot;
pub(crate) mod source;
mod split;
pub(crate) mod stitch;
pub(crate) mod stream;
pub(crate) mod stroke;
pub(crate) mod tile;
pub(crate) mod viewpoints;
