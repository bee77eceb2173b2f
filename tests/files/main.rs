//! Elevation files, as they come. Every input is made by the test that reads it, except those in `samples`.

mod baked_scenes;
mod baking;
mod binary;
mod commands;
mod damage;
mod gdal;
mod geotiff;
mod images;
mod land_cover;
mod looks;
#[cfg(feature = "viewer")]
mod place;
mod raw;
mod scenes;
mod support;
mod tables;
mod text;
mod tiff_writer;
mod tile_sets;
mod tiles;
mod voids;
