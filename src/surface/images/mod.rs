//! Users' own images: of a material, of where materials lie, and of the ground's colour.

mod compose;
mod drape;
mod land_cover;
mod material;
mod picture;
mod place;
mod pyramid;
mod resample;
mod splat;
#[cfg(test)]
mod tests;
mod tile_file;
mod tones;
mod warp;

use std::fmt;

use glam::{DVec2, UVec2, Vec4};

pub(crate) use self::compose::Canvas;
pub use self::drape::{Drape, DrapeAlpha, DrapeFile};
pub use self::land_cover::LandCoverFile;
pub use self::material::{MaterialFiles, MaterialImages};
pub use self::place::ImageBounds;
pub(crate) use self::place::check_bounds;
pub use self::splat::{Splat, SplatFile};
pub(crate) use self::tones::linear_from_srgb;
use crate::geometry::bilinear::bilinear;
use crate::terrain::layout::Layout;

/// An image that lies on the map.
pub(crate) struct MapImage {
    pub size: UVec2,
    /// Row by row, north row first.
    pub texels: Vec<[u8; 4]>,
    /// West, north, east and south of the image's outer edges, in map metres. `None` means the whole map.
    pub bounds: Option<[f64; 4]>,
}

impl MapImage {
    /// Its north-west and south-east corner on a map.
    pub fn corners(&self, layout: &Layout) -> [DVec2; 2] {
        place::corners(self.bounds, layout)
    }

    /// Its channels from 0 to 1 at a point of the map, and zeros outside it.
    pub fn sample(&self, layout: &Layout, point: DVec2) -> Vec4 {
        let [first, last] = self.corners(layout);
        if point.cmplt(first).any() || point.cmpgt(last).any() {
            return Vec4::ZERO;
        }
        let at = ((point - first) / (last - first) * self.size.as_dvec2() - 0.5).as_vec2();
        bilinear(self.size, at, |index| Vec4::from(self.texels[index].map(f32::from))) / 255.0
    }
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
