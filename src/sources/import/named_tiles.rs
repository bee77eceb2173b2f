//! Places tiles by names such as `island_x0_y1.png`.
//!
//! Tools disagree on whether Y counts southwards and on whether neighbours repeat their common edge, and the names
//! say neither. The edges themselves do.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use glam::{IVec2, UVec2, ivec2};
use os_display::Quotable;
use rayon::prelude::*;

use super::part::OrientedRaster;
use crate::error::{Error, Result};
use crate::sources::fault::{Outcome, ensure};
use crate::sources::formats::checked_size;
use crate::sources::notes::Notes;
use crate::terrain::stitch::Side;

/// The samples along each [`Side`] of a tile.
type EdgeSamples = [Vec<f32>; 4];

fn index_of(part: &OrientedRaster) -> Option<IVec2> {
    let name = part.raster.input.name.file_stem()?.to_string_lossy().to_ascii_lowercase();
    // A leading number, and the rest.
    fn number(text: &str) -> Option<(i32, &str)> {
        let end = text.char_indices().find(|&(at, c)| !(c.is_ascii_digit() || (at == 0 && c == '-')));
        let (digits, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        Some((digits.parse::<i16>().ok()?.into(), rest))
    }
    name.rmatch_indices('x').find_map(|(at, _)| {
        let (x, rest) = number(&name[at + 1..])?;
        Some(ivec2(x, number(rest.trim_start_matches(['_', '-', ' ', '.']).strip_prefix('y')?)?.0))
    })
}

pub(super) fn are_named(parts: &[OrientedRaster]) -> bool {
    parts.iter().all(|part| index_of(part).is_some())
}

fn edges_of(part: &OrientedRaster) -> Result<EdgeSamples> {
    let size = part.raster.size;
    let edges =
        Mutex::new(Side::ALL.map(|side| vec![f32::NAN; if side.runs_south() { size.y } else { size.x } as usize]));
    part.stream(&|start, run| {
        let [west, east, north, south] = &mut *edges.lock().unwrap_or_else(PoisonError::into_inner);
        let (x, y) = (start.x as usize, start.y as usize);
        if let (0, Some(&first)) = (x, run.first()) {
            west[y] = first as f32;
        }
        if let Some(&last) = run.last().filter(|_| x + run.len() == size.x as usize) {
            east[y] = last as f32;
        }
        for (_, edge) in [(0, north), (size.y - 1, south)].into_iter().filter(|(row, _)| *row == start.y) {
            edge[x..].iter_mut().zip(&*run).for_each(|(edge, &sample)| *edge = sample as f32);
        }
        Ok(())
    })?;
    Ok(edges.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// How the edges of neighbours compare.
#[derive(Debug, Default, Clone, Copy)]
struct Seams {
    /// The sum of the differences across them.
    mismatch: f64,
    /// Whether any edge is other than level. Level edges are equal whether they are repeated or not.
    have_shape: bool,
}

impl Seams {
    /// Compares one side of each tile with another side of the tile that is `step` further on.
    fn between(tiles: &HashMap<IVec2, EdgeSamples>, step: IVec2, [near, far]: [Side; 2]) -> Self {
        let mut seams = Self::default();
        for (tile, next) in tiles.iter().filter_map(|(&index, tile)| Some((tile, tiles.get(&(index + step))?))) {
            let (edge, other) = (&tile[near as usize], &next[far as usize]);
            let differences = edge.iter().zip(other).map(|(a, b)| f64::from(a - b).abs());
            seams.mismatch += differences.filter(|difference| difference.is_finite()).sum::<f64>();
            seams.have_shape |= edge.windows(2).any(|pair| (pair[0] - pair[1]).abs() > 0.0);
        }
        seams
    }
}

/// The size of the whole, and where each part's north-west sample goes.
pub(super) fn place(parts: &[OrientedRaster], notes: &mut Notes) -> Outcome<(UVec2, Vec<UVec2>)> {
    let mut indices = Vec::new();
    let mut seen = HashMap::new();
    for part in parts {
        let path = &part.raster.input.name;
        let cause = "to be one of several tiles, it needs georeferencing or a name like tile_x0_y0; or open it alone";
        let index = index_of(part).ok_or_else(|| {
            let unplaced = parts.iter().find(|part| part.raster.place.is_none() && index_of(part).is_none());
            Error::file(&unplaced.unwrap_or(part).raster.input.name, cause)
        })?;
        if let Some(twin) = seen.insert(index, path) {
            return Err(
                Error::file(path, format!("it has the same place as {}; name only one", twin.maybe_quote())).into()
            );
        }
        indices.push(index);
    }

    let edges = parts.par_iter().map(edges_of).collect::<Result<Vec<_>>>()?;
    let tiles: HashMap<_, _> = indices.iter().copied().zip(edges).collect();
    let across = Seams::between(&tiles, IVec2::X, [Side::East, Side::West]);
    let southward = Seams::between(&tiles, IVec2::Y, [Side::South, Side::North]);
    let northward = Seams::between(&tiles, IVec2::Y, [Side::North, Side::South]);
    let counts_northward = northward.mismatch < southward.mismatch / 2.0;
    let down = if counts_northward { northward } else { southward };
    if counts_northward {
        indices.iter_mut().for_each(|index| index.y = -index.y);
    }
    // Tiles that repeat an edge have an odd size, such as 1025.
    let by_size = parts[0].raster.size % 2 == UVec2::ONE;
    let share_edges = across.mismatch + down.mismatch == 0.0 && (across.have_shape || down.have_shape || by_size);
    notes.assumptions.push(format!(
        "from their edges, the tiles' y counts {} and neighbours {} their common edge",
        if counts_northward { "northwards" } else { "southwards" },
        if share_edges { "repeat" } else { "do not repeat" }
    ));

    let [columns, rows] = [0, 1].map(|axis| {
        starts(parts.iter().zip(&indices).map(|(part, index)| (index[axis], part.raster.size[axis])), share_edges)
    });
    let ((columns, width), (rows, height)) = (columns?, rows?);
    let size = checked_size(width, height)?;
    Ok((size, indices.iter().map(|index| UVec2::new(columns[&index.x] as u32, rows[&index.y] as u32)).collect()))
}

/// Along one axis, from each tile's index and size: where each index starts, and the whole length.
fn starts(tiles: impl Iterator<Item = (i32, u32)>, share_edges: bool) -> Outcome<(BTreeMap<i32, u64>, u64)> {
    let mut sizes = BTreeMap::new();
    for (index, size) in tiles {
        let size = u64::from(size);
        let other = sizes.insert(index, size).unwrap_or(size);
        ensure!(other == size, "tiles of {other} and {size} samples lie in one row or column of the set");
    }
    let overlap = u64::from(share_edges);
    // A whole row or column that is missing is as large as the largest.
    let usual = sizes.values().max().map_or(0, |size| size - overlap);
    let (mut starts, mut end, mut previous) = (BTreeMap::new(), 0, None);
    for (index, size) in sizes {
        let start = end + previous.replace(index).map_or(0, |previous| (index - previous - 1) as u64 * usual);
        starts.insert(index, start);
        end = start + size - overlap;
    }
    Ok((starts, end + overlap))
}
