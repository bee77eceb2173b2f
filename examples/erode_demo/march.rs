//! Builds ground of a given steepness upwards from the shore, by fast marching.
//!
//! Solving |∇h| = slope over triangular facets, not from cell to cell, leaves no trace of the grid's eight directions.
//! Ridges form where two fronts meet, and every cell has a lower neighbour.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::Grid;

/// Heights in metres, and the cells from lowest to highest.
///
/// `slope` takes a cell and the height of the ground beside it.
pub fn march(shore_distance_m: &Grid, slope: impl Fn(usize, f32) -> f32) -> (Grid, Vec<u32>) {
    let mut heights = shore_distance_m.like(|cell| if shore_distance_m.values[cell] <= 0.0 { 0.0 } else { f32::MAX });
    // Heights are not negative, so their bits sort as they do.
    let entry = |height: f32, cell: usize| Reverse(u64::from(height.to_bits()) << 32 | cell as u64);
    let cells = heights.values.len();
    let mut front: BinaryHeap<_> = (0..cells).filter(|&c| heights.values[c] == 0.0).map(|c| entry(0.0, c)).collect();
    let (mut order, mut settled, mut rises) = (Vec::with_capacity(cells), vec![false; cells], vec![0.0; cells]);

    while let Some(Reverse(key)) = front.pop() {
        let cell = key as u32 as usize;
        if std::mem::replace(&mut settled[cell], true) {
            continue;
        }
        order.push(cell as u32);
        let here = heights.values[cell];
        for (dx, dz) in [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)] {
            let Some(next) = heights.offset(cell, dx, dz).filter(|&next| !settled[next]) else { continue };
            if rises[next] == 0.0 {
                rises[next] = slope(next, here) * heights.spacing_m;
            }
            let rise = rises[next];
            let height = if dx != 0 && dz != 0 {
                here + rise * std::f32::consts::SQRT_2
            } else {
                let flanks = [heights.offset(cell, dz, dx), heights.offset(cell, -dz, -dx)];
                let across = flanks.iter().flatten().fold(0.0, |most, &flank| (here - heights.values[flank]).max(most));
                here + (rise * rise - across * across).max(0.5 * rise * rise).sqrt()
            };
            if height < heights.values[next] {
                heights.values[next] = height;
                front.push(entry(height, next));
            }
        }
    }
    (heights, order)
}
