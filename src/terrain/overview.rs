//! The part of a map that is worth looking at, and its coarse heights.
//!
//! That is the whole map as its roots have it, unless the map is mostly holes or is a strip. The roots are too coarse
//! for a small part, so it is narrowed down level by level until it is over four tiles long.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::constants::TILE_QUADS;
use super::layout::Layout;
use super::patch::TileWindow;
use super::stitch::Side;
use super::stream::Terrain;
use super::tile::Tile;
use crate::error::Result;
use crate::geometry::bounds::Bounds;
use crate::geometry::camera::Camera;
use crate::geometry::rect::Rect;

/// An area that is more than this many times as long as it is wide is a strip.
const MAX_ASPECT: u32 = 32;
/// The number of height probes along each side of the area.
const PROBES: u32 = 128;
/// The grid of rays that estimates how much of a picture is ground, and the march steps along each ray.
const RAYS: UVec2 = UVec2::new(12, 7);
const RAY_STEPS: u32 = 48;

/// Coarse heights of a terrain's main ground, to choose cameras by. It does not follow later edits.
///
/// It covers the whole map, or the largest piece of one that is mostly holes, or the middle of a long strip.
pub struct Overview {
    layout: Layout,
    origin: DVec3,
    /// The area that the overview covers, in full-detail quads.
    area: Rect,
    /// The lowest and highest ground, in the map's metres.
    height_range: [f64; 2],
    window: TileWindow,
    /// The tiles of `window`. The list is empty while a web page waits for the roots.
    tiles: Vec<Arc<Tile>>,
}

opaque_debug!(Overview);

impl Terrain {
    /// Blocks until the tiles of the overview have arrived. For tools and loading screens, not for frames.
    pub fn wait_for_overview(&mut self) -> Result<Overview> {
        self.settle(|_| ())?;
        let layout = self.unedited_layout();
        let (whole, window) = (Rect::of_size(layout.last_sample()), TileWindow::of_roots(&layout));
        let height_range = layout.height_range.map(|steps| layout.metres(steps));
        let tiles = window.want(self).unwrap_or_default();
        let mut overview = Overview { layout, origin: self.origin, area: whole, height_range, window, tiles };
        loop {
            overview.area = overview.main_area();
            let level = overview.window.level;
            if level == 0 || overview.area.size().max_element() > (4 * TILE_QUADS) << level {
                break;
            }
            let finer = overview.area.cells(TILE_QUADS << (level - 1));
            let window = TileWindow { level: level - 1, first: finer.min, count: finer.size() };
            self.settle(|terrain| _ = window.want(terrain))?;
            let Some(tiles) = window.want(self) else { break };
            (overview.window, overview.tiles) = (window, tiles);
        }
        if overview.area != whole {
            overview.height_range = overview.probed_height_range().unwrap_or(height_range);
        }
        Ok(overview)
    }
}

impl Overview {
    /// The box round the ground that the overview covers.
    pub fn bounds(&self) -> Bounds {
        let [min, max] = self.bounds_on_map().map(|corner| (corner - self.origin).into());
        Bounds::new(min, max)
    }

    /// The Y of the ground at X, Z. It is `None` where there is no ground, and may be `None` outside the bounds.
    pub fn height(&self, x: f64, z: f64) -> Option<f64> {
        Some(self.height_on_map(DVec2::new(x, z) + self.origin.xz())? - self.origin.y)
    }

    /// Roughly the share of a picture that its ground fills, from 0 to 1, if the picture is 16:9 and 60° high.
    /// It is 0 from under the ground.
    pub fn share_of_view(&self, camera: &Camera) -> f64 {
        let (eye, [right, up, forward]) = (DVec3::from(camera.position) + self.origin, camera.axes().map(DVec3::from));
        if self.is_solid(eye) {
            return 0.0;
        }
        let half = DVec2::new(16.0 / 9.0, 1.0) * 30_f64.to_radians().tan();
        let pixels =
            Rect::of_size(RAYS).points().map(|ray| ((ray.as_dvec2() + 0.5) / RAYS.as_dvec2() * 2.0 - 1.0) * half);
        let hits = pixels.filter(|pixel| self.is_hit(eye, forward + right * pixel.x + up * pixel.y)).count();
        hits as f64 / f64::from(RAYS.element_product())
    }

    pub(super) fn bounds_on_map(&self) -> [DVec3; 2] {
        let [min, max] = [self.area.min, self.area.max].map(|at| at.as_dvec2() * DVec2::from(self.layout.spacing));
        [DVec3::new(min.x, self.height_range[0], min.y), DVec3::new(max.x, self.height_range[1], max.y)]
    }

    pub(super) fn height_on_map(&self, point: DVec2) -> Option<f64> {
        let (layout, last) = (&self.layout, self.layout.last_sample());
        let is_on_map = (point.cmpge(DVec2::ZERO) & point.cmple(layout.extent().into())).all();
        let sample = is_on_map.then(|| point / DVec2::from(layout.spacing))?;
        let facet = self.tile_over(sample.as_uvec2().min(last - 1))?.facet(sample, last);
        facet.is_ground.then_some(facet.steps * layout.height_step + layout.height_offset)
    }

    fn tile_over(&self, quad: UVec2) -> Option<&Tile> {
        let (tiles, tile) = (Rect::new(self.window.first, self.window.count), (quad / TILE_QUADS) >> self.window.level);
        Some(self.tiles.get(tiles.contains(tile).then(|| tiles.index(tile))?)?)
    }

    fn is_solid(&self, point: DVec3) -> bool {
        self.height_on_map(point.xz()).is_some_and(|height| point.y <= height)
    }

    fn is_hit(&self, eye: DVec3, direction: DVec3) -> bool {
        let [min, max] = self.bounds_on_map();
        // The box reaches below the ground, so that a ray ends inside even level ground.
        let min = min - DVec3::Y * 1e-4 * (max - min).max_element();
        let [a, b] = [min, max].map(|corner| (corner - eye) / direction);
        let (enter, leave) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
        // The points are closest together near the eye.
        let mut shares = (1..=RAY_STEPS).map(|step| (f64::from(step) / f64::from(RAY_STEPS)).powi(2));
        enter < leave && shares.any(|share| self.is_solid(eye + direction * (enter + (leave - enter) * share)))
    }

    fn probed_height_range(&self) -> Option<[f64; 2]> {
        let [min, max] = self.bounds_on_map().map(Vec3Swizzles::xz);
        let probes = Rect::of_size(UVec2::splat(PROBES)).points();
        let heights =
            probes.filter_map(|at| self.height_on_map(min + (max - min) * (at.as_dvec2() + 0.5) / f64::from(PROBES)));
        heights.map(|height| [height; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The area, narrowed down as far as the quads of this level allow.
    fn main_area(&self) -> Rect {
        let side = 1 << self.window.level;
        let (quads, is_strip) = (self.area.cells(side), middle_of_strip(self.area) != self.area);
        let has_ground = |quad: UVec2| {
            let in_tile = |tile: &Tile| (quad * side - tile.key().first_sample()) >> tile.key().level;
            self.tile_over(quad * side).is_some_and(|tile| tile.rim.ground.has(in_tile(tile)))
        };
        if self.tiles.iter().all(|tile| tile.rim.ground.holes.is_none()) {
            return middle_of_strip(self.area);
        }
        let ground: Vec<_> = quads.points().map(has_ground).collect();
        if !is_strip && 4 * ground.iter().filter(|&&is_ground| is_ground).count() >= ground.len() {
            return self.area;
        }
        let piece = largest_piece(quads, ground).unwrap_or(quads);
        middle_of_strip(Rect { min: piece.min * side, max: piece.max * side }.intersect(self.area))
    }
}

fn middle_of_strip(area: Rect) -> Rect {
    let size = area.size().min(UVec2::splat(MAX_ASPECT * area.size().min_element()));
    Rect::new(area.min + (area.size() - size) / 2, size)
}

/// The bounds of the largest set of quads with ground that are joined by their sides.
fn largest_piece(quads: Rect, mut ground: Vec<bool>) -> Option<Rect> {
    let mut take = |quad: UVec2| quads.contains(quad) && std::mem::take(&mut ground[quads.index(quad)]);
    let pieces = quads.points().filter_map(|first| {
        let (mut stack, mut count, mut bounds) = (take(first).then(|| vec![first])?, 0, Rect::cell(first, 1));
        while let Some(quad) = stack.pop() {
            (count, bounds) = (count + 1, bounds.union(Rect::cell(quad, 1)));
            stack
                .extend(Side::ALL.map(|side| quad.wrapping_add_signed(side.step())).into_iter().filter(|&at| take(at)));
        }
        Some((count, bounds))
    });
    pieces.max_by_key(|&(count, _)| count).map(|(_, bounds)| bounds)
}
