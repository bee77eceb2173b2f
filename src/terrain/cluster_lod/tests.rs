use std::collections::HashMap;

use glam::{DVec2, IVec2, UVec2};

use super::*;
use crate::terrain::cluster_shape::{MAX_COARSE_QUADS, SHAPE_TABLE};
use crate::terrain::constants::{CLUSTER_QUADS, TILE_QUADS};
use crate::terrain::stitch::QUAD_TRIANGLES;

/// The corners of a cluster's triangles, as columns and rows of its tile.
pub fn corners_of(levels: &ClusterLevels, cluster: UVec2) -> Vec<UVec2> {
    let first = cluster * CLUSTER_QUADS;
    let Some(shape) = levels.shape(cluster) else {
        let quads = (0..16).map(|quad| first + UVec2::new(quad % 4, quad / 4));
        return quads.flat_map(|quad| QUAD_TRIANGLES.map(|corner| quad + corner)).collect();
    };
    let corner = |word: u32, nth: u32| first + UVec2::new(word >> (6 * nth) & 7, word >> (6 * nth + 3) & 7);
    let quads = shape.quads(&SHAPE_TABLE).map(|quad| SHAPE_TABLE[quad as usize]);
    quads.flat_map(|word| [0, 1, 2, 0, 2, 3].map(|nth| corner(word, nth))).collect()
}

/// Smooth hills with rough patches, in height steps.
fn height(seed: i32, at: IVec2) -> i32 {
    let (x, z) = (f64::from(at.x + 37 * seed), f64::from(at.y));
    let roughness = 60.0 * ((x / 9.0).sin() * (z / 7.0).cos()).max(0.0).powi(3);
    (900.0 * (x / 40.0).sin() * (z / 31.0).cos() + roughness * (x * x * 1.3 + z * 2.1 + x * z).sin()) as i32
}

/// The height of the whole clusters' surface.
fn fine_height(seed: i32, at: DVec2) -> f64 {
    let (first, share) = (at.floor().as_ivec2(), at.fract());
    let third = if share.x > share.y { IVec2::X } else { IVec2::Y };
    let [a, b, c] = [IVec2::ZERO, third, IVec2::ONE].map(|corner| f64::from(height(seed, first + corner)));
    a + (b - a) * share.max_element() + (c - b) * share.min_element()
}

#[test]
fn coarse_clusters_are_watertight_and_within_the_error_limit() {
    let (scale, mut sizes) = (DVec3::new(2.0, 0.01, 2.0), std::collections::HashSet::new());
    for seed in 0..6 {
        let errors: ClusterErrors = std::array::from_fn(|row| {
            std::array::from_fn(|column| {
                let first = 4 * IVec2::new(column as i32, row as i32);
                let rows = [0, 1, 2, 3, 4].map(|j| [0, 1, 2, 3, 4].map(|i| height(seed, first + IVec2::new(i, j))));
                ClusterError::new(&rows.each_ref().map(|row| &row[..]))
            })
        });
        let (eye, width) = (DVec3::new(f64::from(60 * seed - 90), 3000.0, 40.0), 0.0004 * f64::from(1 + seed));
        let (first_sample, tile_error) = (UVec2::ZERO, seed as u32);
        let extent = TileExtent { first_sample, level: 0, gaps: Gaps(0), range: [-1000, 1000], error: tile_error };
        let mut levels = ClusterLevels::default();
        levels.choose(&ClusterRule::new(eye, scale, width, false), extent, &errors);

        let (mut edges, mut doubled_area, mut coarse_quads) = (HashMap::new(), 0, 0);
        for cluster in (0..1024).map(|nth| UVec2::new(nth % 32, nth / 32)) {
            let corners: Vec<_> = corners_of(&levels, cluster).iter().map(|it| it.as_ivec2()).collect();
            sizes.insert(corners.len() / 3);
            coarse_quads += levels.shape(cluster).map_or(0, |_| corners.len() / 6);
            for &[a, b, c] in corners.as_chunks().0 {
                assert!((c - a).perp_dot(b - a) >= 0, "{a} {b} {c} is flipped");
                doubled_area += (c - a).perp_dot(b - a);
                for [from, to] in [[a, b], [b, c], [c, a]].map(|edge| edge.map(|end| end.to_array())) {
                    *edges.entry([from.min(to), from.max(to)]).or_insert(0) += from.cmp(&to) as i32;
                }
                let weights = (0..=8).flat_map(|i| (0..=8 - i).map(move |j| [i, j, 8 - i - j]));
                for [i, j, k] in weights.filter(|_| levels.shape(cluster).is_some()) {
                    let at = (a * i + b * j + c * k).as_dvec2() / 8.0;
                    let drawn = f64::from(height(seed, a) * i + height(seed, b) * j + height(seed, c) * k) / 8.0;
                    let moved = (drawn - fine_height(seed, at)).abs();
                    let distance = ((DVec3::new(at.x, drawn, at.y) - eye) * scale).length();
                    assert!((moved + f64::from(tile_error)) * scale.y <= width * distance, "{moved} steps at {at}");
                    assert!(moved <= levels.drop_at(&errors, cluster).into(), "an occluder would stick out at {at}");
                }
            }
        }
        let is_on_outline = |[a, b]: &[[i32; 2]; 2]| (0..2).any(|axis| a[axis] == b[axis] && a[axis] % 128 == 0);
        assert_eq!(edges.iter().find(|(edge, balance)| **balance != 0 && !is_on_outline(edge)), None, "an open edge");
        assert_eq!(doubled_area as u32, 2 * TILE_QUADS * TILE_QUADS);
        assert!(coarse_quads <= MAX_COARSE_QUADS as usize);
    }
    assert!([2, 8, 32].iter().all(|size| sizes.contains(size)) && sizes.len() > 6, "{sizes:?}");
}

#[test]
fn a_list_entry_has_room_for_every_quad_of_the_table() {
    assert!(SHAPE_TABLE.len() < (1 << (32 - crate::terrain::snapshot::CLUSTER_BITS)) - 1);
}
