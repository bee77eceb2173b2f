//! A GPU-driven terrain renderer on wgpu whose culling never changes the picture.
//!
//! A [`Terrain`] streams tiles from a [`TileSource`], such as the [`Demo`] or a [`Heightmap`]. A [`Landscape`] adds
//! its [`Look`], plants and [`Caves`], and a [`Renderer`] draws that with the host's device, into the host's encoder
//! and targets. Each camera keeps its state in a [`View`].
//!
//! ```no_run
//! use hiz_terrain::{Camera, Heightmap, Landscape, ReadOptions, Renderer, Settings, Target, Terrain, Threaded, View, wgpu};
//!
//! # fn host(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> hiz_terrain::Result<()> {
//! # let (color, depth): (wgpu::TextureView, wgpu::TextureView) = unimplemented!();
//! let map = Heightmap::open(&["canyon.tif"], &ReadOptions::default())?;
//! let mut landscape = Landscape::new(Terrain::new(Threaded::new(map))?);
//! let mut renderer = Renderer::new(adapter, device, queue, wgpu::TextureFormat::Bgra8UnormSrgb);
//! let mut view = View::default();
//! loop {
//!     let camera = Camera::new([9000.0, 2500.0, 9000.0], 120.0, -15.0);
//!     landscape.update()?;
//!     renderer.prepare(&mut view, &mut landscape, &camera, [1920, 1080], &Settings::default())?;
//!     // The CPU path culls on its own thread while the host does its other work here.
//!     let mut encoder = device.create_command_encoder(&Default::default());
//!     renderer.draw(&mut view, &mut encoder, Target::new(&color, &depth))?;
//!     queue.submit([encoder.finish()]);
//! }
//! # }
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Draw your own objects with it | [`View::clip_from_world`], [`Camera::near`], [`Settings::keeps_target`] |
//! | Cull them behind hills | [`View::hidden_boxes`], [`Renderer::cull_draws`] |
//! | Use HDR, MSAA or a moving origin | [`Settings::maps_tones`], [`Settings::samples`], [`Terrain::set_origin`] |
//! | Ask about the ground | [`Terrain::ground`], [`Terrain::cast_ray`], [`Terrain::height_patch`], [`Landscape::material`] |
//! | Show a real place | [`MapFrame::locate`], [`Landscape::fit_look`], [`Moment::sun`], [`Terrain::set_curved`], [`Overlay`] |
//! | Change it | [`Landscape::edit`], [`Heightmap::save`] |
//! | Bring your own tiles or shading | [`TileMaker`], [`Renderer::set_surface_function`] |
//! | Read frames back, with no device of your own | [`Offscreen`] |
//! | Cull with no GPU | [`Selection`], [`Culler`], [`PlantCuller`] |
//!
//! Units are metres and degrees. X is east, Y up and Z south.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Lets a host derive `Debug` round a type whose insides would say nothing to it.
macro_rules! opaque_debug {
    ($name:ident) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

mod caves;
mod cull;
mod error;
#[cfg(test)]
mod fuzzing;
mod geometry;
mod landscape;
mod models;
mod overlay;
mod plants;
mod render;
mod scene;
mod sources;
mod surface;
mod terrain;
mod water;

pub use caves::block::Block;
pub use caves::sites::{CaveInfo, Caves};
pub use caves::vox::{VoxModel, VoxPlacement};
pub use cull::caves::{CaveCulling, ChunkCounts};
pub use cull::census::Census;
pub use cull::culler::Culler;
pub use cull::plants::{PlantCull, PlantCuller, PlantStats};
pub use error::{Error, Result};
pub use geometry::bounds::Bounds;
pub use geometry::camera::{Camera, Lens};
pub use geometry::lat_lon::LatLon;
pub use landscape::Landscape;
pub use landscape::edit::{Edit, Tool};
pub use landscape::labels::Label;
pub use landscape::layers::Layers;
pub use landscape::road::Road;
pub use models::Model;
pub use models::pose::Pose;
pub use overlay::Overlay;
pub use plants::kind::{DensityMap, Habitat, PlantKind, Spread};
pub use plants::query::{Collider, Plant};
pub use plants::{PlantModel, PlantPosition};
pub use render::offscreen::Offscreen;
pub use render::quality::{Antialias, Quality};
pub use render::renderer::Renderer;
pub use render::settings::{Cull, DebugView, Select, Settings, Shading};
pub use render::stats::FrameStats;
pub use render::target::Target;
pub use render::view::View;
pub use scene::{LookOptions, ModelOptions, OverlayOptions, PlantOptions, Scene, VoxFile};
pub use sources::demo::Demo;
pub use sources::heightmap::{Heightmap, HeightmapInfo};
pub use sources::hzt::{AttachedFile, Attachments};
pub use sources::input::read_file;
#[cfg(target_family = "wasm")]
pub use sources::input::set_files_in_memory;
pub use sources::map_frame::MapFrame;
pub use sources::options::{Encoding, RawLayout, ReadOptions};
pub use sources::remote::RemoteFile;
pub use sources::web_tiles::{ElevationTile, WebTerrain};
pub use surface::images::{
    Drape, DrapeAlpha, DrapeFile, ImageBounds, LandCoverFile, MaterialFiles, MaterialImages, Splat, SplatFile,
};
pub use surface::look::{Look, MaterialLook};
pub use surface::material::Material;
pub use surface::moment::{Moment, Time};
pub use surface::preset::LookPreset;
pub use surface::rules::{AltitudeUnit, Band, Rule};
pub use surface::sun::Sun;
pub use terrain::hit::{Class, Hit, InstanceId, PlantId};
pub use terrain::job::run_job;
pub use terrain::layout::{Layout, TileKey};
pub use terrain::lod::Lod;
pub use terrain::overview::Overview;
pub use terrain::query::{Answer, Ground, HeightPatch};
pub use terrain::selection::Selection;
pub use terrain::source::{Threaded, TileMaker, TileSource};
pub use terrain::stream::Terrain;
pub use terrain::stroke::Edits;
pub use terrain::tile::{Tile, TileDetail};
pub use terrain::viewpoints::Viewpoint;
pub use water::Rivers;
/// The version of wgpu that the API is written against.
pub use wgpu;
