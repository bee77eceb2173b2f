//! An image with its halvings, in memory or in a file of tiles.

use std::sync::Arc;

use glam::UVec2;

use super::MapImage;
use super::tile_file::{TileFile, halved, level_size};
use crate::geometry::rect::Rect;

pub(super) enum ImagePyramid {
    /// The image, and each halving down to one texel.
    InMemory(Arc<MapImage>, Vec<Vec<[u8; 4]>>),
    OnDisk(TileFile),
}

impl ImagePyramid {
    pub fn new(image: Arc<MapImage>) -> Self {
        let mut levels: Vec<Vec<_>> = Vec::new();
        while level_size(image.size, levels.len() as u32) != UVec2::ONE {
            levels.push(halved(levels.last().unwrap_or(&image.texels), level_size(image.size, levels.len() as u32)));
        }
        Self::InMemory(image, levels)
    }

    pub fn top_level(&self) -> u32 {
        match self {
            Self::InMemory(_, levels) => levels.len() as u32,
            Self::OnDisk(file) => file.top_level(),
        }
    }

    /// The texels of a rectangle within a level, row by row.
    pub fn window(&self, level: u32, window: Rect) -> Vec<[u8; 4]> {
        let (image, levels) = match self {
            Self::InMemory(image, levels) => (image, levels),
            Self::OnDisk(file) => return file.window(level, window),
        };
        let texels = if level == 0 { &image.texels } else { &levels[level as usize - 1] };
        let rows = texels.chunks(level_size(image.size, level).x as usize).skip(window.min.y as usize);
        rows.take(window.size().y as usize)
            .flat_map(|row| &row[window.min.x as usize..window.max.x as usize])
            .copied()
            .collect()
    }
}
