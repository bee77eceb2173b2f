//! Tiles, where they come from, which of them a view uses, and how they join.

pub(crate) mod clusters;
pub(crate) mod constants;
pub(crate) mod layout;
mod packed;
pub(crate) mod rim;
pub(crate) mod source;
pub(crate) mod stitch;
pub(crate) mod tile;
