//! Grids to write, ways to write them, and checks of what was read.

use std::io::Write;
use std::path::{Path, PathBuf};

use hiz_terrain::{Heightmap, Layout, ReadOptions, Tile, TileKey, TileMaker};
use tempfile::TempDir;

/// Heights come back within this many metres.
pub const TOLERANCE: f64 = 0.005;

/// Row by row, north row first. NaN is nodata.
#[derive(Debug, Clone)]
pub struct Grid {
    pub width: u32,
    pub height: u32,
    pub values: Vec<f64>,
}

impl Grid {
    pub fn new(width: u32, height: u32, value: impl Fn(u32, u32) -> f64) -> Self {
        let values = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| value(x, y)).collect();
        Self { width, height, values }
    }

    /// Whole numbers from 200 to 2,000 with no symmetry, so that any shift or mirror shows.
    pub fn hills(width: u32, height: u32) -> Self {
        Self::new(width, height, |x, y| {
            let (east, south) = (f64::from(x), f64::from(y));
            let smooth =
                500.0 * (east / 37.0 + 0.3).sin() * (south / 53.0).cos() + 350.0 * ((east + 2.0 * south) / 90.0).sin();
            (1100.0 + smooth).round() + f64::from((x * 7 + y * 13 + x * y) % 5)
        })
    }

    pub fn at(&self, x: u32, y: u32) -> f64 {
        self.values[(y * self.width + x) as usize]
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self::new(self.width, self.height, |x, y| change(self.at(x, y)))
    }

    /// With another value wherever `is_inside`.
    pub fn with(&self, value: f64, is_inside: impl Fn(u32, u32) -> bool) -> Self {
        Self::new(self.width, self.height, |x, y| if is_inside(x, y) { value } else { self.at(x, y) })
    }

    pub fn crop(&self, [left, top]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        Self::new(width, height, |x, y| self.at(left + x, top + y))
    }

    pub fn upside_down(&self) -> Self {
        Self::new(self.width, self.height, |x, y| self.at(x, self.height - 1 - y))
    }

    pub fn bytes<const N: usize>(&self, sample: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
        self.values.iter().flat_map(|&value| sample(value)).collect()
    }

    pub fn in_memory(&self, spacing: f64) -> Heightmap {
        let metres: Vec<_> = self.values.iter().map(|&value| value as f32).collect();
        Heightmap::from_metres(self.width, self.height, [spacing; 2], &metres).unwrap()
    }

    pub fn r16(&self) -> Vec<u8> {
        self.bytes(|value| (value as u16).to_le_bytes())
    }

    pub fn r32(&self) -> Vec<u8> {
        self.bytes(|value| (value as f32).to_le_bytes())
    }

    pub fn hgt(&self) -> Vec<u8> {
        self.bytes(|value| if value.is_nan() { i16::MIN } else { value as i16 }.to_be_bytes())
    }

    pub fn png16(&self) -> Vec<u8> {
        self.png(png::ColorType::Grayscale, png::BitDepth::Sixteen, |value| (value as u16).to_be_bytes())
    }

    pub fn png<const N: usize>(
        &self,
        colour: png::ColorType,
        depth: png::BitDepth,
        pixel: impl Fn(f64) -> [u8; N],
    ) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header().unwrap().write_image_data(&self.bytes(pixel)).unwrap();
        bytes
    }

    /// With cells of 10 m, somewhere on a UTM grid.
    pub fn asc(&self) -> String {
        let rows = self.values.chunks(self.width as usize).map(|row| {
            let words = row.iter().map(|value| if value.is_nan() { "-9999".into() } else { value.to_string() });
            words.collect::<Vec<_>>().join(" ") + "\n"
        });
        let header = format!("ncols {}\nnrows {}\nxllcorner 500000\nyllcorner 5000000\n", self.width, self.height);
        header + "cellsize 10\nNODATA_value -9999\n" + &rows.collect::<String>()
    }

    /// With cells of 10 m, somewhere on a UTM grid. Nodata is left out.
    pub fn xyz(&self) -> String {
        let points = self.values.iter().zip(0..).filter(|(z, _)| !z.is_nan());
        points
            .map(|(z, at)| format!("{} {} {z}\n", 500_000 + 10 * (at % self.width), 5_000_000 - 10 * (at / self.width)))
            .collect()
    }

    pub fn exr(&self) -> Vec<u8> {
        self.exr_with(vec![("Y", exr::image::FlatSamples::F32(self.floats()))], exr::image::Encoding::SMALL_LOSSLESS)
    }

    pub fn floats(&self) -> Vec<f32> {
        self.values.iter().map(|&value| value as f32).collect()
    }

    pub fn exr_with(&self, channels: Vec<(&str, exr::image::FlatSamples)>, encoding: exr::image::Encoding) -> Vec<u8> {
        use exr::prelude::*;
        let channels =
            AnyChannels::sort(channels.into_iter().map(|(name, data)| AnyChannel::new(name, data)).collect());
        let layer =
            Layer::new((self.width as usize, self.height as usize), LayerAttributes::default(), encoding, channels);
        let mut bytes = std::io::Cursor::new(Vec::new());
        Image::from_layer(layer).write().to_buffered(&mut bytes).unwrap();
        bytes.into_inner()
    }
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.path().read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// As a set of tiles.
    pub fn open(&self, options: &ReadOptions) -> hiz_terrain::Result<Heightmap> {
        Heightmap::open(&[self.path()], options)
    }
}

pub fn options(set: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    set(&mut options);
    options
}

pub fn no_flags() -> ReadOptions {
    ReadOptions::default()
}

/// Takes samples as metres.
pub fn unscaled() -> ReadOptions {
    options(|it| it.height_scale = Some(1.0))
}

pub fn try_open(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> hiz_terrain::Result<Heightmap> {
    Heightmap::open(&[Folder::new().write(name, bytes)], options)
}

#[track_caller]
pub fn open(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Heightmap {
    match try_open(name, bytes, options) {
        Ok(map) => map,
        Err(error) => panic!("{error}"),
    }
}

/// The error is one line, and holds all these words.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: hiz_terrain::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)) && !message.contains('\n'), "{message:?} lacks {words:?}");
}

#[track_caller]
pub fn assert_assumes(map: &Heightmap, words: &str) {
    let notes = &map.info().assumptions;
    assert!(notes.iter().any(|note| note.contains(words)), "{notes:?} lack {words:?}");
}

#[track_caller]
pub fn assert_spacing(map: &Heightmap, expected: [f64; 2]) {
    let found = map.layout().spacing;
    assert!((0..2).all(|axis| (found[axis] / expected[axis] - 1.0).abs() < 2e-4), "{found:?}, not {expected:?}");
}

pub fn keys(layout: &Layout) -> Vec<TileKey> {
    let level = |level| {
        let [across, down] = layout.tiles_at(level);
        (0..down).flat_map(move |z| (0..across).map(move |x| TileKey::new(level, x, z)))
    };
    (0..layout.levels()).flat_map(level).collect()
}

/// A tile's vertices with its apron.
pub fn vertices() -> impl Iterator<Item = (i32, i32)> {
    (-1..Tile::SIDE as i32 - 1).flat_map(|j| (-1..Tile::SIDE as i32 - 1).map(move |i| (i, j)))
}

/// The full-detail heights in steps, voids as they were filled. Every tile of every level must agree on them.
#[track_caller]
pub fn steps(map: &dyn TileMaker) -> Grid {
    let layout = map.layout();
    let mut grid = Grid::new(layout.width, layout.height, |_, _| f64::NAN);
    for key in keys(&layout) {
        let tile = map.make(key).unwrap();
        for (i, j) in vertices() {
            let ([x, y], height) = (layout.sample_of(key, i, j), f64::from(tile.height(i, j)));
            let earlier = std::mem::replace(&mut grid.values[(y * layout.width + x) as usize], height);
            assert!(earlier.is_nan() || earlier == height, "{key:?} has {height} at {x},{y}, another tile {earlier}");
        }
    }
    grid
}

#[track_caller]
pub fn metres(map: &dyn TileMaker) -> Grid {
    let layout = map.layout();
    steps(map).map(|steps| layout.metres(steps as i32))
}

/// The map has these heights, this range and as many voids, and nothing that was filled in lies outside the range.
#[track_caller]
pub fn assert_holds(map: &Heightmap, expected: &Grid) {
    let (layout, found) = (map.layout(), metres(map));
    assert_eq!([found.width, found.height], [expected.width, expected.height]);
    for (at, (found, wanted)) in (0..).zip(found.values.iter().zip(&expected.values)) {
        let (x, y) = (at % expected.width, at / expected.width);
        assert!(wanted.is_nan() || (found - wanted).abs() <= TOLERANCE, "{found} at {x},{y}, not {wanted}");
    }
    assert_eq!(map.info().nodata_cells, expected.values.iter().filter(|value| value.is_nan()).count() as u64);
    let range = [f64::min, f64::max].map(|pick| expected.values.iter().copied().fold(f64::NAN, pick));
    let stated = layout.height_range.map(|steps| layout.metres(steps));
    assert!((0..2).all(|end| (stated[end] - range[end]).abs() <= TOLERANCE), "{stated:?}, not {range:?}");
}
