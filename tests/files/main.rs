//! Elevation files, as they come. Every input is made by the test that reads it, except the stored formats' samples.

mod baking;
mod commands;
mod damage;
mod geotiff;
mod images;
mod looks;
mod raw;
mod scenes;
mod support;
mod text;
mod tiff_writer;
mod tile_sets;
mod tiles;
mod voids;
