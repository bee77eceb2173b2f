//! Paints images of any place and coordinate system over each other, on a rectangle of the map.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec4};
use rayon::prelude::*;

use super::pyramid::ImagePyramid;
use super::tile_file::level_size;
use super::warp::Warp;
use crate::geometry::bilinear::bilinear;
use crate::geometry::rect::Rect;

/// A large canvas is painted in squares of so many texels, so that each reads only a small window of an image.
const BLOCK: u32 = 256;
/// A square whose window would have more texels than this reads a coarser level.
const MAX_WINDOW: u64 = 1 << 21;

/// A grid of texels on the map, with north up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Canvas {
    /// The outer north-west corner, in metres.
    pub corner: DVec2,
    /// A texel's width and length, in metres.
    pub texel: DVec2,
    pub size: UVec2,
}

impl Canvas {
    pub(super) fn over([first, last]: [DVec2; 2], size: UVec2) -> Self {
        Self { corner: first, texel: (last - first) / size.as_dvec2(), size }
    }

    pub(super) fn touches(&self, [first, last]: [DVec2; 2]) -> bool {
        self.corner.cmplt(last).all() && (self.corner + self.texel * self.size.as_dvec2()).cmpgt(first).all()
    }

    /// The centre of each texel, row by row.
    pub(super) fn centres(self) -> impl Iterator<Item = DVec2> {
        let centre = move |x, y| self.corner + self.texel * (UVec2::new(x, y).as_dvec2() + 0.5);
        (0..self.size.y).flat_map(move |y| (0..self.size.x).map(move |x| centre(x, y)))
    }
}

#[derive(Clone)]
pub(super) struct DrapeLayer {
    pub pyramid: Arc<ImagePyramid>,
    pub warp: Warp,
    pub opacity: f32,
}

opaque_debug!(DrapeLayer);

impl DrapeLayer {
    /// Texels past the map's edge are filtered into those on it, so they repeat the edge.
    fn paint_over(&self, canvas: &Canvas, extent: DVec2, colors: &mut [Vec4]) {
        let on_map = |metres: DVec2| metres.clamp(1e-6 * extent, (1.0 - 1e-6) * extent);
        let places: Vec<_> = canvas.centres().map(|metres| self.warp.at(on_map(metres))).collect();
        let ends = places.iter().flatten().map(|&it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let Some([low, high]) = ends else { return };
        let window_of = |level: u32| {
            let [min, max] = [low, high].map(|pixel| (pixel / f64::from(1 << level) - 0.5).as_uvec2());
            Rect { min, max: (max + 2).min(level_size(self.warp.size, level)) }
        };
        let top = self.pyramid.top_level();
        let sharpest = (1.3 * (canvas.texel * self.warp.density()).max_element()).log2() as u32;
        let level = (sharpest..top).find(|&level| window_of(level).area() <= MAX_WINDOW).unwrap_or(top);
        let (window, scale) = (window_of(level), f64::from(1 << level).recip());
        let texels = self.pyramid.window(level, window);
        for (color, place) in colors.iter_mut().zip(places).filter_map(|(color, place)| Some((color, place?))) {
            let at = (place * scale - 0.5 - window.min.as_dvec2()).as_vec2();
            let own = bilinear(window.size(), at, |index| Vec4::from(texels[index].map(f32::from))) * self.opacity;
            *color = own + *color * (1.0 - own.w / 255.0);
        }
    }
}

/// Paints the layers in turn, on a map of `extent` metres.
pub(super) fn paint(layers: &[DrapeLayer], canvas: &Canvas, extent: DVec2) -> Vec<[u8; 4]> {
    let width = canvas.size.x as usize;
    let mut texels = vec![[0; 4]; width * canvas.size.y as usize];
    texels.par_chunks_mut(width * BLOCK as usize).enumerate().for_each(|(band, rows)| {
        for x in (0..canvas.size.x).step_by(BLOCK as usize) {
            let first = UVec2::new(x, band as u32 * BLOCK);
            let size = (canvas.size - first).min(UVec2::splat(BLOCK));
            let block = Canvas { corner: canvas.corner + canvas.texel * first.as_dvec2(), size, ..*canvas };
            let mut colors = vec![Vec4::ZERO; size.element_product() as usize];
            let touched = layers.iter().filter(|layer| block.touches(layer.warp.corners));
            touched.for_each(|layer| layer.paint_over(&block, extent, &mut colors));
            for (row, colors) in rows.chunks_mut(width).zip(colors.chunks(size.x as usize)) {
                let bytes = colors.iter().map(|color| color.to_array().map(|channel| (channel + 0.5) as u8));
                row[x as usize..].iter_mut().zip(bytes).for_each(|(texel, bytes)| *texel = bytes);
            }
        }
    });
    texels
}
