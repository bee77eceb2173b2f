//! A GPU-driven terrain renderer on wgpu whose culling never changes the picture.

mod error;
mod sources;
mod terrain;

pub use error::{Error, Result};
pub use sources::demo::Demo;
pub use sources::heightmap::{Heightmap, HeightmapInfo};
pub use sources::options::{Encoding, RawLayout, ReadOptions};
pub use sources::scene::Scene;
pub use terrain::layout::{Layout, TileKey};
pub use terrain::source::{Threaded, TileMaker, TileSource};
pub use terrain::tile::{Tile, TileDetail};
