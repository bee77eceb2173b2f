//! What fills tiles: the demo generator and the readers of elevation files.

pub(crate) mod demo;
