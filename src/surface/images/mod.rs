//! Users' own images: of a material, of where materials lie, and of the ground's colour.

mod drape;
mod material;
mod picture;
mod place;
mod resample;
mod splat;
#[cfg(test)]
mod tests;

use std::fmt;

use glam::UVec2;

pub use self::drape::{Drape, DrapeAlpha};
pub use self::material::{MaterialFiles, MaterialImages};
pub(crate) use self::place::check_bounds;
pub use self::place::{ImageBounds, MapFrame};
pub use self::splat::{Splat, SplatFile};

/// An image that lies on the map.
pub(crate) struct MapImage {
    pub size: UVec2,
    /// Row by row, north row first.
    pub texels: Vec<[u8; 4]>,
    /// West, north, east and south of the image's outer edges, in map metres. `None` means the whole map.
    pub bounds: Option<[f64; 4]>,
}

impl fmt::Debug for MapImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapImage").field("size", &self.size).field("bounds", &self.bounds).finish_non_exhaustive()
    }
}

/// A share from 0 to 1 as a byte.
fn byte(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}
