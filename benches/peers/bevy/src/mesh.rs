//! A tile as the cheapest mesh that Bevy can draw: positions only, with 16-bit indices.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;

use crate::export::TILE_SIDE;

const TILE_QUADS: u16 = TILE_SIDE - 1;
/// A quad's two triangles, anticlockwise from above.
const TRIANGLES: [[[u16; 2]; 3]; 2] = [[[0, 0], [0, 1], [1, 1]], [[0, 0], [1, 1], [1, 0]]];

/// Quads are ordered in bands `band` wide, so that one row's vertices are still cached for the next.
pub fn tile_mesh(positions: &[Vec3], band: u16, as_strip: bool) -> Mesh {
    let (topology, indices) = if as_strip {
        (PrimitiveTopology::TriangleStrip, strip(band))
    } else {
        (PrimitiveTopology::TriangleList, list(positions, band))
    };
    Mesh::new(topology, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.to_vec())
        .with_inserted_indices(Indices::U16(indices))
}

fn list(positions: &[Vec3], band: u16) -> Vec<u16> {
    let quads = (0..TILE_QUADS).step_by(band.into()).flat_map(|first| {
        (0..TILE_QUADS).flat_map(move |j| (first..TILE_QUADS).take(band.into()).map(move |i| [i, j]))
    });
    let triangles = quads.flat_map(|[i, j]| TRIANGLES.map(|corners| corners.map(|[x, z]| (j + z) * TILE_SIDE + i + x)));
    // Stitching, and clamping to the map's edge, collapse some.
    let has_area = |triangle: &[u16; 3]| {
        let [a, b, c] = triangle.map(|index| positions[usize::from(index)]);
        a != b && b != c && c != a
    };
    triangles.filter(has_area).flatten().collect()
}

/// Runs go south, which gives the same diagonals as the list. A repeated index at each end joins them.
fn strip(band: u16) -> Vec<u16> {
    let mut indices = Vec::new();
    for first in (0..TILE_QUADS).step_by(band.into()) {
        let last = first.saturating_add(band).min(TILE_QUADS);
        for i in 0..TILE_QUADS {
            indices.push(first * TILE_SIDE + i + 1);
            indices.extend((first..=last).flat_map(|j| [j * TILE_SIDE + i + 1, j * TILE_SIDE + i]));
            indices.push(last * TILE_SIDE + i);
        }
    }
    // The first run joins nothing, and its repeat would turn every triangle over.
    indices.split_off(1)
}
