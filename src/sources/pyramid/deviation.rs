//! The exact geometric error: how far the full-detail samples lie from the triangles of a coarser level.

use glam::{UVec2, uvec2};

use super::grid::Window;
use crate::terrain::constants::TILE_QUADS;

const VERTICES: usize = TILE_QUADS as usize + 1;

/// The greatest distance, in steps and rounded up, from a sample of one leaf to the surface of a level.
/// `last` is the map's last sample, which squeezes the quads that hang over it.
pub(crate) fn deviation(window: &Window, leaf: UVec2, level: u32, last: UVec2) -> u32 {
    let first = leaf * TILE_QUADS;
    let end = (first + TILE_QUADS).min(last);
    let columns = (end.x - first.x) as usize + 1;
    let quad_of = |sample: u32, end: u32, last: u32| {
        let start = sample.min(end - 1) >> level << level;
        [start, (start + (1 << level)).min(last)]
    };

    // Within one row of quads, the height of each of a quad's two triangles is linear in the row. Working column by
    // column keeps the inner loop as long as the leaf, however small the quads are.
    let mut sides = [[0; 2]; VERTICES];
    let mut eastward = [0.0; VERTICES];
    for column in 0..columns {
        let x = first.x + column as u32;
        let [west, east] = quad_of(x, end.x, last.x);
        sides[column] = [west, east].map(|x| (x - window.rect.min.x) as usize);
        eastward[column] = f64::from(x - west) / f64::from(east - west);
    }
    let [mut upper, mut upper_rise, mut lower, mut lower_rise, mut worst] = [[0.0; VERTICES]; 5];
    let mut prepared = None;
    for y in first.y..=end.y {
        let [north, south] = quad_of(y, end.y, last.y);
        if prepared.replace(north) != Some(north) {
            let [north, south] = [north, south].map(|y| window.row(y as i32));
            for (column, &[west, east]) in sides[..columns].iter().enumerate() {
                let [nw, ne, sw, se] = [north[west], north[east], south[west], south[east]].map(f64::from);
                (upper[column], upper_rise[column]) = (nw + eastward[column] * (ne - nw), se - ne);
                (lower[column], lower_rise[column]) = (nw + eastward[column] * (se - sw), sw - nw);
            }
        }
        let southward = f64::from(y - north) / f64::from(south - north);
        let samples = &window.heights[window.rect.index(uvec2(first.x, y))..][..columns.min(VERTICES)];
        for (column, &height) in samples.iter().enumerate() {
            let on_upper = upper[column] + southward * upper_rise[column];
            let on_lower = lower[column] + southward * lower_rise[column];
            let surface = if eastward[column] >= southward { on_upper } else { on_lower };
            let distance = (f64::from(height) - surface).abs();
            worst[column] = if distance > worst[column] { distance } else { worst[column] };
        }
    }
    // Only a squeezed quad rounds at all, and by less than this.
    const ROUNDING: f64 = 1e-6;
    (worst.into_iter().fold(0.0, f64::max) - ROUNDING).ceil() as u32
}
