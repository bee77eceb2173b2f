//! The exact geometric error: how far the full-detail samples lie from the triangles of a coarser level.

use glam::UVec2;

use super::grid::GridWindow;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::tile::Tile;

const VERTICES: usize = TILE_QUADS as usize + 1;

/// The greatest distance, in steps and rounded up, from a sample of one leaf to the surface of a level.
///
/// `heights` are the leaf's, as a [`Tile`] takes them. `last` is the map's last sample, which squeezes the quads that
/// hang over it. The work goes row by row with one value per column, so that it is vectorised however small the quads.
#[inline(always)]
pub(crate) fn deviation(window: &GridWindow, leaf: UVec2, heights: &[i32], level: u32, last: UVec2) -> u32 {
    let first = leaf * TILE_QUADS;
    let end = (first + TILE_QUADS).min(last);
    let quad_of = |sample: u32, end: u32, last: u32| {
        let start = sample.min(end - 1) >> level << level;
        [start, (start + (1 << level)).min(last)]
    };

    let (mut sides, mut eastward) = ([[0; 2]; VERTICES], [0.0; VERTICES]);
    for column in 0..VERTICES {
        let x = (first.x + column as u32).min(end.x);
        let [west, east] = quad_of(x, end.x, last.x);
        sides[column] = [west, east].map(|x| (x - window.rect.min.x) as usize);
        eastward[column] = f64::from(x - west) / f64::from(east - west);
    }
    // For each column, the west and east corner of its quad in a row of the coarse grid.
    let corners = |y: u32| {
        let (row, mut corners) = (window.row(y as i32), [[0; VERTICES]; 2]);
        for (column, &[west, east]) in sides.iter().enumerate() {
            (corners[0][column], corners[1][column]) = (row[west], row[east]);
        }
        corners
    };

    let [mut north, mut south] = quad_of(first.y, end.y, last.y);
    let (mut top, mut bottom) = (corners(north), corners(south));
    let mut worst = [0.0; VERTICES];
    for (y, row) in (first.y..=end.y).zip(heights.chunks_exact(Tile::SIDE).skip(1)) {
        if y > south {
            [north, south] = quad_of(y, end.y, last.y);
            (top, bottom) = (bottom, corners(south));
        }
        let southward = f64::from(y - north) / f64::from(south - north);
        let row = &row[1..=VERTICES];
        for column in 0..VERTICES {
            // The layout's limit on heights keeps these differences in range.
            let (nw, ne, sw, se) = (top[0][column], top[1][column], bottom[0][column], bottom[1][column]);
            let (east_rise, south_rise) =
                if eastward[column] >= southward { (ne - nw, se - ne) } else { (se - sw, sw - nw) };
            let surface = eastward[column] * f64::from(east_rise) + southward * f64::from(south_rise);
            let distance = (f64::from(row[column] - nw) - surface).abs();
            worst[column] = if distance > worst[column] { distance } else { worst[column] };
        }
    }
    // Only a squeezed quad rounds at all, and by less than this.
    const ROUNDING: f64 = 1e-6;
    (worst.into_iter().fold(0.0, f64::max) - ROUNDING).ceil() as u32
}
