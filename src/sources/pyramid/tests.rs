//! What is cut away. Holes are not in a tile's public API, so these tests are here.

use glam::{UVec2, uvec2};

use super::per_tile::tiles_of;
use crate::geometry::rect::Rect;
use crate::sources::hzt::Record;
use crate::{Heightmap, TileKey, TileMaker};

fn flat_map(size: UVec2, is_void: impl Fn(UVec2) -> bool) -> Heightmap {
    let metres: Vec<_> = Rect::of_size(size).points().map(|at| if is_void(at) { f32::NAN } else { 5.0 }).collect();
    Heightmap::from_metres(size.x, size.y, [1.0; 2], &metres).unwrap()
}

/// Checks every quad of every level against the samples that should be cut, and returns how many leaf quads are holes.
fn assert_cut(map: &Heightmap, is_cut: impl Fn(UVec2) -> bool) -> usize {
    let layout = map.layout();
    let quads = Rect::of_size(layout.last_sample());
    let holes: Vec<_> = quads.points().map(|quad| Rect::new(quad, UVec2::splat(2)).points().any(&is_cut)).collect();
    let under = |rect: Rect| rect.intersect(quads).points().map(|quad| holes[quads.index(quad)]);
    for level in 0..layout.levels() {
        for at in tiles_of(&layout, level).points() {
            let key = TileKey::new(level, at.x, at.y);
            let mask = Record::from_tile(&map.make(key).unwrap()).holes;
            let is_near_a_hole = under(Rect::cell(at, 128 << level).grow(4 << level)).any(|is_hole| is_hole);
            assert!(mask.is_some() || !is_near_a_hole, "{key:?} needs walls");
            for quad in Rect::cell(at, 128).intersect(quads.cells(1 << level)).points() {
                let is_hole = mask.as_ref().is_some_and(|rows| rows[quad.y as usize % 128] >> (quad.x % 128) & 1 == 1);
                assert_eq!(is_hole, under(Rect::cell(quad, 1 << level)).all(|is_hole| is_hole), "{quad} of {key:?}");
            }
        }
    }
    holes.iter().filter(|&&is_hole| is_hole).count()
}

#[test]
fn a_void_is_cut_only_if_it_reaches_the_border() {
    // A channel three samples wide winds through many blocks, and through some of them twice, into a lake.
    let channel = |at: UVec2| match (at.x, at.y) {
        (x, 20..23 | 140..143) => (50..2000).contains(&x),
        (1997..2000, y) => (20..140).contains(&y),
        (50..53, 140..200) => true,
        (x, y) => (30..700).contains(&x) && (200..390).contains(&y),
    };
    let mouth = |at: UVec2| (126..129).contains(&at.x) && at.y < 20;
    let corner = |at: UVec2| at.x + at.y > 2300;
    let size = uvec2(2100, 400);

    let closed = flat_map(size, |at| channel(at) || corner(at) || (mouth(at) && at.y > 0));
    let open = flat_map(size, |at| channel(at) || corner(at) || mouth(at));
    let few = assert_cut(&closed, corner);
    assert!(few > 0 && assert_cut(&open, |at| channel(at) || corner(at) || mouth(at)) > few + 670 * 190);
}

#[test]
fn a_seam_between_two_pieces_of_ground_is_filled() {
    let corner = |at: UVec2| at.x + at.y > 600;
    let seams = |at: UVec2| (127..129).contains(&at.x) || at.y == 40;
    assert!(assert_cut(&flat_map(uvec2(400, 300), |at| seams(at) || corner(at)), corner) > 0);
}

#[test]
fn only_tiles_near_a_hole_pay_for_walls_and_for_the_outline() {
    let map = flat_map(uvec2(2100, 300), |at| at.x < 3);
    let tile = |level, x| map.make(TileKey::new(level, x, 0)).unwrap();
    assert!(Record::from_tile(&tile(0, 0)).holes.is_some() && Record::from_tile(&tile(0, 1)).holes.is_none());
    // Flat ground has no error of its own, yet its outline must sharpen as the camera comes near.
    let metres = |level, x| f64::from(tile(level, x).detail().error) * map.layout().height_step;
    assert_eq!([metres(0, 0), metres(1, 0), metres(2, 0), metres(2, 1)], [0.0, 1.0, 3.0, 0.0]);
}
