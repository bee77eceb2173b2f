//! Where the rain goes.

use crate::grid::Grid;

/// The area that drains through each cell, in m². `order` lists the cells from lowest to highest.
///
/// Each cell shares its water among all lower neighbours, favouring the steepest. A single receiver would draw
/// streams along the grid's axes and diagonals.
pub fn catchments(heights: &Grid, order: &[u32]) -> Grid {
    let mut areas = heights.like(|_| heights.spacing_m * heights.spacing_m);
    for cell in order.iter().rev().map(|&cell| cell as usize) {
        let (mut shares, mut count, mut total) = ([(0, 0.0); 8], 0, 0.0);
        for (next, distance) in heights.neighbours(cell) {
            let fall = (heights.values[cell] - heights.values[next]) / distance;
            if fall > 1e-4 {
                let share = (fall * fall) * (fall * fall);
                shares[count] = (next, share);
                (count, total) = (count + 1, total + share);
            }
        }
        for &(next, share) in &shares[..count] {
            areas.values[next] += areas.values[cell] * (share / total);
        }
    }
    areas
}
