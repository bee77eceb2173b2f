//! Tile sources: the demo generator and the readers of elevation files.
//!
//! Every elevation file goes through one pipeline. `formats` reads it, `import` places it and turns its samples into
//! height steps, `pyramid` fills its voids and cuts it into tiles, and `hzt` stores those, in memory or in a file.

mod atomic_file;
pub(crate) mod cache;
mod codec;
pub(crate) mod crs;
pub(crate) mod demo;
pub(crate) mod fault;
pub(crate) mod footprint;
pub(crate) mod formats;
pub(crate) mod heightmap;
pub(crate) mod hzt;
mod import;
pub(crate) mod input;
pub(crate) mod map_frame;
pub(crate) mod notes;
pub(crate) mod options;
mod output;
pub(crate) mod progress;
mod pyramid;
pub(crate) mod remote;
pub(crate) mod table;
mod vectorised;
pub(crate) mod web_tiles;
pub(crate) mod xml;
