//! Measures the geometric error of every tile of the demo against all 2³⁰ full-detail samples.

use hiz_terrain::{Demo, Result, Tile, TileKey, TileMaker};
use rayon::prelude::*;

const QUADS: usize = Tile::SIDE - 3;

/// A tile's vertices, without the apron.
struct Vertices {
    key: TileKey,
    rows: Vec<[i32; QUADS + 1]>,
}

/// Little-endian 16-bit errors in height steps: the roots first, then each finer level, north row first.
pub fn table() -> Result<Vec<u8>> {
    let demo = Demo::new()?;
    let top = demo.layout().levels() - 1;
    let [across, down] = demo.layout().tiles_at(top);
    let roots = (0..across * down).into_par_iter().map(|root| {
        let mut errors = Vec::new();
        descend(&demo, TileKey::new(top, root % across, root / across), &mut Vec::new(), &mut errors)?;
        Ok(errors)
    });
    let mut errors = roots.collect::<Result<Vec<_>>>()?.concat();
    errors.sort_by_key(|(key, _)| (top - key.level, key.z, key.x));
    Ok(errors.iter().flat_map(|&(_, error)| u16::try_from(error).unwrap_or(u16::MAX).to_le_bytes()).collect())
}

/// Raises each ancestor's error to cover the leaves under `key`, and lists the errors of the tiles that it finishes.
fn descend(
    demo: &Demo,
    key: TileKey,
    ancestors: &mut Vec<(Vertices, u32)>,
    done: &mut Vec<(TileKey, u32)>,
) -> Result<()> {
    let tile = demo.make(key)?;
    let rows = (0..=QUADS as i32).map(|j| std::array::from_fn(|i| tile.height(i as i32, j))).collect();
    let vertices = Vertices { key, rows };
    if key.level == 0 {
        for (ancestor, error) in ancestors {
            *error = distance(&vertices, ancestor).max(*error);
        }
        return Ok(());
    }
    ancestors.push((vertices, 0));
    for (east, south) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        descend(demo, TileKey::new(key.level - 1, 2 * key.x + east, 2 * key.z + south), ancestors, done)?;
    }
    if let Some((_, error)) = ancestors.pop() {
        done.push((key, error));
        if let Some((_, parent_error)) = ancestors.last_mut() {
            *parent_error = error.max(*parent_error);
        }
    }
    Ok(())
}

/// How far a leaf's samples lie from an ancestor's triangles, at most, rounded up.
fn distance(leaf: &Vertices, ancestor: &Vertices) -> u32 {
    let level = ancestor.key.level;
    let stride = 1 << level;
    let [left, top] = [leaf.key.x, leaf.key.z].map(|index| index as usize % stride * QUADS);
    // The ancestor's vertex at or before each column, moved `east` more, in one of its rows.
    let spread = |row: usize, east: usize| -> [i32; QUADS + 1] {
        std::array::from_fn(|i| ancestor.rows[row.min(QUADS)][(((left + i) >> level) + east).min(QUADS)])
    };
    let mut most = 0;
    for (band, rows) in leaf.rows.chunks(stride).enumerate() {
        let row = (top >> level) + band;
        let [nw, ne, sw, se] = [spread(row, 0), spread(row, 1), spread(row + 1, 0), spread(row + 1, 1)];
        for (v, samples) in (0..).zip(rows) {
            for (i, sample) in samples.iter().enumerate() {
                let u = (i & (stride - 1)) as i32;
                let corner = if u > v { ne[i] } else { sw[i] };
                let rise = u.max(v) * (corner - nw[i]) + u.min(v) * (se[i] - corner);
                most = most.max((((sample - nw[i]) << level) - rise).abs());
            }
        }
    }
    (most as u32).div_ceil(1 << level)
}
