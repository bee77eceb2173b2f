//! An image that is too large for memory, as a file in the cache: tiles of every level, each compressed on its own.
//!
//! The file holds the tiles in any order, then the offset and length of each, then the image's warnings as JSON, and
//! last the length of those. Numbers are `u64` in the machine's own order, since the file never leaves it.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use atomic_write_file::AtomicWriteFile;
use glam::UVec2;
use os_display::Quotable;

use crate::geometry::rect::Rect;
use crate::sources::fault::{InFile, Outcome};

const TILE: u32 = 256;
/// So many unpacked tiles are kept, which is 64 MB.
const KEPT_TILES: usize = 256;

type Texels = Vec<[u8; 4]>;
/// A level, and a tile's column and row in it.
type TileId = (u32, UVec2);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn level_size(size: UVec2, level: u32) -> UVec2 {
    size.map(|side| side.div_ceil(1 << level))
}

/// Averages each 2×2 texels. An odd last row or column counts twice.
pub(super) fn halved(texels: &[[u8; 4]], size: UVec2) -> Texels {
    let mut half = Vec::with_capacity(level_size(size, 1).element_product() as usize);
    for rows in texels.chunks(2 * size.x as usize) {
        let (upper, lower) = (&rows[..size.x as usize], &rows[rows.len() - size.x as usize..]);
        half.extend(upper.chunks(2).zip(lower.chunks(2)).map(|(upper, lower)| {
            let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
            [0, 1, 2, 3].map(|channel| ((four.iter().map(|it| u16::from(it[channel])).sum::<u16>() + 2) / 4) as u8)
        }));
    }
    half
}

/// Texels as they pack well: each channel in a plane of its own, red and blue less green, and each row less the one above.
fn predicted(texels: &[[u8; 4]], width: usize) -> Vec<u8> {
    let mut planes = Vec::with_capacity(4 * texels.len());
    for (channel, green) in [1, 0, 1, 0].into_iter().enumerate() {
        let value = |texel: &[u8; 4]| texel[channel].wrapping_sub(green * texel[1]);
        planes.extend(texels[..width].iter().map(value));
        planes.extend(texels[width..].iter().zip(texels).map(|(own, above)| value(own).wrapping_sub(value(above))));
    }
    planes
}

/// The inverse of [`predicted`].
fn restored(planes: &[u8], width: usize) -> Texels {
    let count = planes.len() / 4;
    let texel = |at: usize| {
        let [red, green, blue, alpha] = [0, 1, 2, 3].map(|plane| planes[plane * count + at]);
        [red.wrapping_add(green), green, blue.wrapping_add(green), alpha]
    };
    let mut texels: Texels = (0..count).map(texel).collect();
    let (bytes, row) = (texels.as_flattened_mut(), 4 * width);
    (row..bytes.len()).for_each(|at| bytes[at] = bytes[at].wrapping_add(bytes[at - row]));
    texels
}

/// The tiles of an image of this size.
#[derive(Clone, Copy)]
struct TileGrid(UVec2);

impl TileGrid {
    fn top_level(self) -> u32 {
        self.0.max_element().next_power_of_two().ilog2()
    }

    fn tiles(self, level: u32) -> UVec2 {
        level_size(self.0, level).map(|side| side.div_ceil(TILE))
    }

    /// A tile's place in the index.
    fn number(self, (level, at): TileId) -> usize {
        let before: u32 = (0..level).map(|level| self.tiles(level).element_product()).sum();
        (before + at.y * self.tiles(level).x + at.x) as usize
    }

    fn count(self) -> usize {
        self.number((self.top_level() + 1, UVec2::ZERO))
    }

    fn texels(self, (level, at): TileId) -> Rect {
        Rect::new(at * TILE, (level_size(self.0, level) - at * TILE).min(UVec2::splat(TILE)))
    }
}

/// Takes runs of texels in any order and from any thread. It holds only the tiles that are partly filled.
pub(super) struct TileWriter {
    grid: TileGrid,
    /// Each unfinished tile's texels, and how many of them have arrived.
    unfinished: Mutex<HashMap<TileId, (Texels, u64)>>,
    /// The file, its length so far, and its index.
    out: Mutex<(BufWriter<AtomicWriteFile>, u64, Vec<[u64; 2]>)>,
    path: PathBuf,
}

impl TileWriter {
    pub fn new(path: &Path, size: UVec2) -> Outcome<Self> {
        let (grid, file) = (TileGrid(size), BufWriter::new(AtomicWriteFile::open(path).in_file(path)?));
        let out = Mutex::new((file, 0, vec![[0; 2]; grid.count()]));
        Ok(Self { grid, unfinished: Mutex::default(), out, path: path.into() })
    }

    /// Adds a run that stays within one row.
    pub fn add(&self, mut start: UVec2, mut run: &[[u8; 4]]) -> Outcome<()> {
        while !run.is_empty() {
            let (piece, rest) = run.split_at(run.len().min((TILE - start.x % TILE) as usize));
            self.fill(0, Rect::new(start, UVec2::new(piece.len() as u32, 1)), piece)?;
            (start.x, run) = (start.x + piece.len() as u32, rest);
        }
        Ok(())
    }

    /// Fills a rectangle within one tile, and writes the tile if that completes it.
    fn fill(&self, level: u32, part: Rect, texels: &[[u8; 4]]) -> Outcome<()> {
        let id = (level, part.min / TILE);
        let (whole, mut unfinished) = (self.grid.texels(id), locked(&self.unfinished));
        let (tile, filled) = unfinished.entry(id).or_insert_with(|| (vec![[0; 4]; whole.area() as usize], 0));
        copy(texels, part, tile, whole);
        *filled += part.area();
        let finished = (*filled >= whole.area()).then(|| unfinished.remove(&id)).flatten();
        drop(unfinished);
        finished.map_or(Ok(()), |(tile, _)| self.write(id, tile))
    }

    fn write(&self, id @ (level, at): TileId, texels: Texels) -> Outcome<()> {
        let size = self.grid.texels(id).size();
        if level < self.grid.top_level() {
            self.fill(level + 1, Rect::new(at * TILE / 2, level_size(size, 1)), &halved(&texels, size))?;
        }
        let bytes = &predicted(&texels, size.x as usize);
        let mut packer = zstd::bulk::Compressor::new(1)?;
        packer.include_checksum(true)?;
        let (packed, (file, length, index)) = (packer.compress(bytes)?, &mut *locked(&self.out));
        index[self.grid.number(id)] = [*length, packed.len() as u64];
        *length += packed.len() as u64;
        Ok(file.write_all(&packed).in_file(&self.path)?)
    }

    /// Puts the file in its place. What has not arrived is transparent.
    pub fn finish(self, warnings: &[String]) -> Outcome<()> {
        for level in 0..=self.grid.top_level() {
            let left: Vec<_> = locked(&self.unfinished).extract_if(|id, _| id.0 == level).collect();
            left.into_iter().try_for_each(|(id, (texels, _))| self.write(id, texels))?;
        }
        let (mut file, _, index) = self.out.into_inner().unwrap_or_else(PoisonError::into_inner);
        let end = || -> io::Result<()> {
            let notes = serde_json::to_vec(warnings)?;
            file.write_all(&[bytemuck::cast_slice(&index), &notes[..], &(notes.len() as u64).to_ne_bytes()].concat())?;
            file.into_inner()?.commit()
        };
        Ok(end().in_file(&self.path)?)
    }
}

/// Copies the texels that two rectangles share.
fn copy(from: &[[u8; 4]], from_rect: Rect, to: &mut [[u8; 4]], to_rect: Rect) {
    let shared = from_rect.intersect(to_rect);
    for y in shared.min.y..shared.max.y {
        let row = |rect: Rect| {
            let first = (y - rect.min.y) as usize * rect.size().x as usize + (shared.min.x - rect.min.x) as usize;
            first..first + shared.size().x as usize
        };
        to[row(to_rect)].copy_from_slice(&from[row(from_rect)]);
    }
}

pub(super) struct TileFile {
    grid: TileGrid,
    path: PathBuf,
    file: Mutex<File>,
    index: Vec<[u64; 2]>,
    /// The tile that was used last is at the back.
    kept: Mutex<VecDeque<(TileId, Arc<Texels>)>>,
    damage: Once,
    pub warnings: Vec<String>,
}

fn read_at(file: &mut File, from: SeekFrom, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(from)?;
    file.take(length).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

impl TileFile {
    pub fn open(path: &Path, size: UVec2) -> io::Result<Self> {
        let (grid, mut file) = (TileGrid(size), File::open(path)?);
        let notes = bytemuck::pod_read_unaligned::<u64>(&read_at(&mut file, SeekFrom::End(-8), 8)?).min(1 << 20);
        let index_bytes = 16 * grid.count() as u64;
        let tail = read_at(&mut file, SeekFrom::End(-((index_bytes + notes + 8) as i64)), index_bytes + notes)?;
        let (index, notes) = tail.split_at(index_bytes as usize);
        let (index, warnings) =
            (index.chunks(16).map(bytemuck::pod_read_unaligned).collect(), serde_json::from_slice(notes)?);
        Ok(Self {
            grid,
            path: path.into(),
            file: file.into(),
            index,
            kept: Mutex::default(),
            damage: Once::new(),
            warnings,
        })
    }

    pub fn top_level(&self) -> u32 {
        self.grid.top_level()
    }

    fn read(&self, id: TileId) -> io::Result<Texels> {
        let ([offset, length], rect) = (self.index[self.grid.number(id)], self.grid.texels(id));
        let mut planes = vec![0; 4 * rect.area() as usize];
        if length > 0 {
            let packed = read_at(&mut locked(&self.file), SeekFrom::Start(offset), length.min(1 << 20))?;
            zstd::bulk::decompress_to_buffer(&packed, &mut planes)?;
        }
        Ok(restored(&planes, rect.size().x as usize))
    }

    /// A damaged tile is transparent. The file is then removed, so that the next run makes it again.
    fn tile(&self, id: TileId) -> Option<Arc<Texels>> {
        let mut kept = locked(&self.kept);
        let known = kept.iter().rposition(|(other, _)| *other == id).and_then(|at| kept.remove(at));
        drop(kept);
        let texels = known.map_or_else(|| self.read(id).map(Arc::new), |(_, texels)| Ok(texels));
        let texels = texels.inspect_err(|error| {
            self.damage.call_once(|| {
                log::warn!("the drape has gaps until the next run: {} is damaged: {error}", self.path.maybe_quote());
                std::fs::remove_file(&self.path).ok();
            });
        });
        let (texels, mut kept) = (texels.ok()?, locked(&self.kept));
        if kept.len() >= KEPT_TILES {
            kept.pop_front();
        }
        kept.push_back((id, texels.clone()));
        Some(texels)
    }

    /// The texels of a rectangle within a level, row by row.
    pub fn window(&self, level: u32, window: Rect) -> Texels {
        let (mut texels, first, last) =
            (vec![[0; 4]; window.area() as usize], window.min / TILE, (window.max - 1) / TILE);
        for id in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (level, UVec2::new(x, y)))) {
            self.tile(id).into_iter().for_each(|tile| copy(&tile, self.grid.texels(id), &mut texels, window));
        }
        texels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_in_any_order_give_every_level_and_damage_gives_a_gap() {
        let (folder, size) = (tempfile::tempdir().unwrap(), UVec2::new(601, 515));
        let path = folder.path().join("image.tiles");
        let texel = |at: u32| [at as u8, (at / 601) as u8, (at * 7 / 3) as u8, 255];
        let mut image: Texels = (0..size.element_product()).map(texel).collect();
        let writer = TileWriter::new(&path, size).unwrap();
        for (y, row) in image.chunks(601).enumerate().rev() {
            writer.add(UVec2::new(300, y as u32), &row[300..]).unwrap();
            writer.add(UVec2::new(0, y as u32), &row[..300]).unwrap();
        }
        assert!(locked(&writer.unfinished).is_empty());
        writer.finish(&["a note".into()]).unwrap();
        let file = TileFile::open(&path, size).unwrap();
        assert_eq!(file.warnings, ["a note"]);
        for level in 0..=file.top_level() {
            assert!(file.window(level, Rect::of_size(level_size(size, level))) == image, "level {level}");
            image = halved(&image, level_size(size, level));
        }

        let [offset, _] = file.index[0];
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[offset as usize + 20] ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(TileFile::open(&path, size).unwrap().window(0, Rect::of_size(UVec2::ONE)), [[0; 4]]);
        assert!(!path.exists());
    }
}
