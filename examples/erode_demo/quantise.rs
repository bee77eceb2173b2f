//! Rounds heights to 16 bits so that the rounded ground still drains.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::Grid;

/// Heights in units of `step_m`, where every cell but the open water has a strictly lower neighbour.
///
/// A flood rises from the open water and lifts each hollow that it meets just above its outlet.
pub fn quantise(heights: &Grid, shore_distance_m: &Grid, step_m: f32) -> Result<Vec<u16>, String> {
    let mut steps: Vec<u32> = heights.values.iter().map(|height| (height / step_m + 0.5) as u32).collect();
    let mut reached: Vec<bool> = shore_distance_m.values.iter().map(|&distance| distance <= 0.0).collect();
    let mut flood: BinaryHeap<_> = (0..steps.len()).filter(|&c| reached[c]).map(|c| Reverse((steps[c], c))).collect();
    while let Some(Reverse((level, cell))) = flood.pop() {
        for (next, _) in heights.neighbours(cell) {
            if !std::mem::replace(&mut reached[next], true) {
                steps[next] = steps[next].max(level + 1);
                flood.push(Reverse((steps[next], next)));
            }
        }
    }
    let too_high =
        |steps: u32| format!("a height of {} m does not fit in 16 bits of {step_m} m", steps as f32 * step_m);
    steps.into_iter().map(|steps| u16::try_from(steps).map_err(|_| too_high(steps))).collect()
}
