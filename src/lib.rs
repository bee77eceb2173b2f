//! A GPU-driven terrain renderer on wgpu whose culling never changes the picture.

mod cull;
mod error;
mod geometry;
mod render;
mod sources;
mod terrain;

pub use cull::census::Census;
pub use cull::culler::Culler;
pub use error::{Error, Result};
pub use geometry::camera::{Camera, Lens};
pub use render::frame::Target;
pub use render::offscreen::Offscreen;
pub use render::renderer::Renderer;
pub use render::settings::{Cull, DebugView, FrameStats, Select, Settings, Shading};
pub use render::view::View;
pub use sources::demo::Demo;
pub use sources::heightmap::{Heightmap, HeightmapInfo};
pub use sources::options::{Encoding, RawLayout, ReadOptions};
pub use sources::scene::Scene;
pub use terrain::layout::{Layout, TileKey};
pub use terrain::lod::Lod;
pub use terrain::selection::Selection;
pub use terrain::source::{Threaded, TileMaker, TileSource};
pub use terrain::stream::Terrain;
pub use terrain::tile::{Tile, TileDetail};
pub use terrain::viewpoints::Viewpoint;
/// The version of wgpu that the API is written against.
pub use wgpu;
