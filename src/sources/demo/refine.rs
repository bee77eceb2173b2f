//! Fills in the samples between the coarse grid's nodes.
//!
//! height = spline(node heights − relief at the nodes) + relief. That passes through every node, yet the relief keeps
//! its full strength there: fading it out instead would print the lattice on the ground.

use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};

use super::coarse::{CoarseGrid, Landform, STRIDE};
use super::constants::STEPS_PER_M;
use super::noise::nearest_integer;
use super::relief::relief_m;
use crate::terrain::tile::Tile;

/// The columns or the rows of a tile's samples, in ascending order.
pub(super) type Indices = [u32; Tile::SIDE];

/// Nodes that the spline reads along each axis: from two before a sample's own to three after it.
const TAPS: usize = 6;
/// A row is padded to whole vectors, so that no scalar loop has to finish it.
const LANES: usize = Tile::SIDE.next_multiple_of(16);

/// What is interpolated along one row: a [`Landform`]'s four numbers, then the height without relief.
type Fields = [[f32; LANES]; 5];
const BASE: usize = 4;

/// Heights in steps, north row first. The columns span at most 131 nodes.
pub(super) fn refine(simd: Level, coarse: &CoarseGrid, columns: &Indices, rows: &Indices) -> Vec<i32> {
    let (node_columns, node_rows) = (nodes_under(columns), nodes_under(rows));
    let columns: [i32; LANES] = std::array::from_fn(|i| columns[i.min(Tile::SIDE - 1)] as i32);
    let weights: [_; STRIDE as usize] = std::array::from_fn(spline_weights);

    let refine_node_row = |z: i32| {
        let nodes = node_row(simd, coarse, node_columns.clone(), z);
        let mut row: Fields = [[0.0; LANES]; 5];
        for (lane, &column) in columns.iter().enumerate() {
            let (first, weights) = (first_tap(column as u32) - node_columns.start(), &weights[within(column as u32)]);
            for (field, nodes) in row.iter_mut().zip(&nodes) {
                field[lane] = weighted(weights, |tap| nodes[first as usize + tap]);
            }
        }
        row
    };
    let refined: Vec<Fields> = node_rows.clone().map(refine_node_row).collect();

    let mut heights = Vec::with_capacity(Tile::SIDE * Tile::SIDE);
    for &z in rows {
        let taps = &refined[(first_tap(z) - node_rows.start()) as usize..][..TAPS];
        let row = dispatch!(simd, _ => sample_row(taps, &weights[within(z)], &columns, z as i32));
        heights.extend_from_slice(&row[..Tile::SIDE]);
    }
    heights
}

fn node_row(simd: Level, coarse: &CoarseGrid, columns: RangeInclusive<i32>, z: i32) -> Fields {
    let mut fields: Fields = [[0.0; LANES]; 5];
    let mut samples = [0; LANES];
    for (lane, x) in columns.enumerate() {
        let Landform { height_m, gradient: [east, south], steepness } = coarse.site(x, z);
        for (field, value) in fields.iter_mut().zip([height_m, east, south, steepness]) {
            field[lane] = value;
        }
        samples[lane] = x * STRIDE as i32;
    }
    let relief = dispatch!(simd, _ => relief_row(&fields, &samples, z * STRIDE as i32));
    fields[BASE] = std::array::from_fn(|lane| fields[0][lane] - relief[lane]);
    fields
}

#[inline(always)]
fn sample_row(taps: &[Fields], weights: &[f32; TAPS], columns: &[i32; LANES], z: i32) -> [i32; LANES] {
    let mut fields: Fields = [[0.0; LANES]; 5];
    for (tap, weight) in taps.iter().zip(weights) {
        for (sum, value) in fields.as_flattened_mut().iter_mut().zip(tap.as_flattened()) {
            *sum += weight * value;
        }
    }
    let relief = relief_row(&fields, columns, z);
    let mut steps = [0; LANES];
    for lane in 0..LANES {
        steps[lane] = nearest_integer((fields[BASE][lane] + relief[lane]) * STEPS_PER_M);
    }
    steps
}

#[inline(always)]
fn relief_row([height_m, east, south, steepness, _]: &Fields, columns: &[i32; LANES], z: i32) -> [f32; LANES] {
    let mut relief = [0.0; LANES];
    for lane in 0..LANES {
        let site =
            Landform { height_m: height_m[lane], gradient: [east[lane], south[lane]], steepness: steepness[lane] };
        relief[lane] = relief_m([columns[lane], z], site);
    }
    relief
}

fn weighted(weights: &[f32; TAPS], value: impl Fn(usize) -> f32) -> f32 {
    (0..TAPS).fold(0.0, |sum, tap| sum + weights[tap] * value(tap))
}

fn first_tap(sample: u32) -> i32 {
    (sample / STRIDE) as i32 - 2
}

fn within(sample: u32) -> usize {
    (sample % STRIDE) as usize
}

fn nodes_under(samples: &Indices) -> RangeInclusive<i32> {
    first_tap(samples[0])..=first_tap(samples[Tile::SIDE - 1]) + TAPS as i32 - 1
}

/// Keys' six-point cubic, for a sample this far past its node. It shows the lattice less than the four-point one.
/// Every product is exact, so at a node the weights are exactly 0 and 1.
fn spline_weights(past_node: usize) -> [f32; TAPS] {
    std::array::from_fn(|tap| {
        let t = (past_node as f32 / STRIDE as f32 + 2.0 - tap as f32).abs();
        let twelfths = match tap {
            2 | 3 => (16.0 * t - 28.0) * t * t + 12.0,
            1 | 4 => ((-7.0 * t + 36.0) * t - 59.0) * t + 30.0,
            _ => ((t - 8.0) * t + 21.0) * t - 18.0,
        };
        twelfths / 12.0
    })
}
