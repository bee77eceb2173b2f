//! Writes TIFFs from the specification, in the many forms that the `tiff` crate reads and does not write.

use std::collections::BTreeMap;
use std::io::Write;

use crate::support::Grid;

pub const NONE: u16 = 1;
pub const LZW: u16 = 5;
pub const DEFLATE: u16 = 8;
pub const PACKBITS: u16 = 32773;
pub const ZSTD: u16 = 50000;

#[derive(Debug, Clone)]
pub enum Value {
    Shorts(Vec<u16>),
    Longs(Vec<u32>),
    Doubles(Vec<f64>),
    Text(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sample {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

#[derive(Debug, Clone)]
pub struct Tiff {
    pub sample: Sample,
    pub compression: u16,
    pub predictor: u16,
    /// The side of a tile, or `None` for strips.
    pub tile: Option<u32>,
    pub rows_per_strip: u32,
    pub big_endian: bool,
    pub bigtiff: bool,
    /// Chunks that hold only NaN are left out, as GDAL's `SPARSE_OK` does.
    pub sparse: bool,
    /// They replace those that the writer would make.
    pub tags: BTreeMap<u16, Value>,
}

impl Tiff {
    /// Floats with no georeferencing.
    pub fn plain() -> Self {
        Self {
            sample: Sample::Float(32),
            compression: NONE,
            predictor: 1,
            tile: None,
            rows_per_strip: 7,
            big_endian: false,
            bigtiff: false,
            sparse: false,
            tags: BTreeMap::new(),
        }
    }

    /// Floats in cells of 10 m on a UTM grid.
    pub fn utm() -> Self {
        Self::plain().placed([500_000.0, 5_000_000.0], [10.0; 2]).keys(&[(1024, 1), (3072, 32610)])
    }

    pub fn tag(mut self, tag: u16, value: Value) -> Self {
        self.tags.insert(tag, value);
        self
    }

    pub fn placed(self, [west, north]: [f64; 2], [dx, dy]: [f64; 2]) -> Self {
        self.tag(33550, Value::Doubles(vec![dx, dy, 0.0]))
            .tag(33922, Value::Doubles(vec![0.0, 0.0, 0.0, west, north, 0.0]))
    }

    pub fn keys(self, codes: &[(u16, u16)]) -> Self {
        self.keys_and_doubles(codes, &[])
    }

    pub fn keys_and_doubles(self, codes: &[(u16, u16)], doubles: &[(u16, f64)]) -> Self {
        let mut keys: Vec<_> = codes.iter().map(|&(key, code)| [key, 0, 1, code]).collect();
        keys.extend(doubles.iter().zip(0..).map(|(&(key, _), at)| [key, 34736, 1, at]));
        keys.sort_unstable();
        keys.insert(0, [1, 1, 0, keys.len() as u16]);
        let tiff = self.tag(34735, Value::Shorts(keys.concat()));
        if doubles.is_empty() { tiff } else { tiff.tag(34736, Value::Doubles(doubles.iter().map(|it| it.1).collect())) }
    }

    pub fn nodata(self, text: &str) -> Self {
        self.tag(42113, Value::Text(text.into()))
    }

    pub fn write(&self, grid: &Grid) -> Vec<u8> {
        self.write_images(&[&[grid]])
    }

    /// Each image is a list of bands. All but the largest are marked as overviews.
    pub fn write_images(&self, images: &[&[&Grid]]) -> Vec<u8> {
        let word = if self.bigtiff { 8 } else { 4 };
        let mut file = if self.big_endian { b"MM" } else { b"II" }.to_vec();
        for &short in if self.bigtiff { &[43, 8, 0][..] } else { &[42] } {
            file.extend(self.number(short, 2));
        }
        let mut link = file.len();
        file.extend(vec![0; word]);
        for bands in images {
            let is_overview = images.iter().any(|other| other[0].width > bands[0].width);
            let mut tags = self.append_samples(&mut file, bands);
            tags.insert(254, Value::Longs(vec![is_overview.into()]));
            tags.extend(self.tags.clone());

            let mut directory = self.number(tags.len() as u64, if self.bigtiff { 8 } else { 2 });
            for (tag, value) in tags {
                let (kind, size, numbers): (_, _, Vec<u64>) = match value {
                    Value::Text(text) => (2, 1, text.bytes().chain([0]).map(u64::from).collect()),
                    Value::Shorts(values) => (3, 2, values.into_iter().map(u64::from).collect()),
                    Value::Longs(values) => (4, 4, values.into_iter().map(u64::from).collect()),
                    Value::Doubles(values) => (12, 8, values.into_iter().map(f64::to_bits).collect()),
                };
                let mut bytes: Vec<_> = numbers.iter().flat_map(|&number| self.number(number, size)).collect();
                if bytes.len() > word {
                    let offset = self.number(file.len() as u64, word);
                    file.extend(std::mem::replace(&mut bytes, offset));
                }
                bytes.resize(word, 0);
                directory.extend(
                    [self.number(tag.into(), 2), self.number(kind, 2), self.number(numbers.len() as u64, word), bytes]
                        .concat(),
                );
            }
            let offset = self.number(file.len() as u64, word);
            file[link..][..word].copy_from_slice(&offset);
            file.extend(directory);
            link = file.len();
            file.extend(vec![0; word]);
        }
        file
    }

    fn number(&self, value: u64, size: usize) -> Vec<u8> {
        if self.big_endian { value.to_be_bytes()[8 - size..].to_vec() } else { value.to_le_bytes()[..size].to_vec() }
    }

    /// Returns the tags that describe them.
    fn append_samples(&self, file: &mut Vec<u8>, bands: &[&Grid]) -> BTreeMap<u16, Value> {
        let Grid { width, height, .. } = *bands[0];
        let [across, down] = self.tile.map_or([width, self.rows_per_strip], |side| [side; 2]);
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        for top in (0..height).step_by(down as usize) {
            for left in (0..width).step_by(across as usize) {
                let bottom = if self.tile.is_some() { top + down } else { height.min(top + down) };
                let pixel = |x: u32, y: u32| bands.iter().map(move |band| band.at(x.min(width - 1), y.min(height - 1)));
                let rows: Vec<Vec<_>> =
                    (top..bottom).map(|y| (left..left + across).flat_map(|x| pixel(x, y)).collect()).collect();
                let is_left_out = self.sparse && rows.iter().flatten().all(|value| value.is_nan());
                let plain: Vec<_> = rows.iter().flat_map(|row| self.predict(row, bands.len())).collect();
                let packed = if is_left_out { Vec::new() } else { self.compress(plain) };
                offsets.push(if is_left_out { 0 } else { file.len() as u32 });
                lengths.push(packed.len() as u32);
                file.extend(packed);
            }
        }

        let (format, bits) = match self.sample {
            Sample::Unsigned(bits) => (1, bits),
            Sample::Signed(bits) => (2, bits),
            Sample::Float(bits) => (3, bits),
        };
        let (short, long) = (|value| Value::Shorts(vec![value]), |value| Value::Longs(vec![value]));
        let per_band = |value| Value::Shorts(vec![value; bands.len()]);
        let mut tags = BTreeMap::from([
            (256, long(width)),
            (257, long(height)),
            (258, per_band(bits as u16)),
            (259, short(self.compression)),
            (262, short(1)),
            (277, short(bands.len() as u16)),
            (317, short(self.predictor)),
            (339, per_band(format)),
        ]);
        match self.tile {
            Some(side) => tags.extend([
                (322, long(side)),
                (323, long(side)),
                (324, Value::Longs(offsets)),
                (325, Value::Longs(lengths)),
            ]),
            None => tags.extend([(278, long(down)), (273, Value::Longs(offsets)), (279, Value::Longs(lengths))]),
        }
        tags
    }

    fn predict(&self, row: &[f64], bands: usize) -> Vec<u8> {
        let (Sample::Unsigned(bits) | Sample::Signed(bits) | Sample::Float(bits)) = self.sample;
        let size = bits / 8;
        let raw = |&value: &f64| match self.sample {
            Sample::Float(16) => exr::prelude::f16::from_f64(value).to_bits().into(),
            Sample::Float(32) => (value as f32).to_bits().into(),
            Sample::Float(_) => value.to_bits(),
            _ => value as i64 as u64,
        };
        let differences = |values: Vec<u64>| {
            (0..values.len()).map(move |at| values[at].wrapping_sub(at.checked_sub(bands).map_or(0, |at| values[at])))
        };
        let values: Vec<u64> = row.iter().map(raw).collect();
        match self.predictor {
            2 => differences(values).flat_map(|value| self.number(value, size)).collect(),
            // Planes of bytes, the most significant first, whatever the file's byte order.
            3 => {
                let planes = (0..size).rev().flat_map(|byte| values.iter().map(move |value| value >> (8 * byte)));
                differences(planes.collect()).map(|value| value as u8).collect()
            }
            _ => values.into_iter().flat_map(|value| self.number(value, size)).collect(),
        }
    }

    fn compress(&self, plain: Vec<u8>) -> Vec<u8> {
        match self.compression {
            LZW => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&plain).unwrap(),
            DEFLATE => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
                encoder.write_all(&plain).unwrap();
                encoder.finish().unwrap()
            }
            PACKBITS => {
                let packet = |bytes: &[u8]| match bytes {
                    [a, b, c] if a == b && b == c => vec![0x80, 0xfe, *a],
                    _ => [&[bytes.len() as u8 - 1], bytes].concat(),
                };
                plain.chunks(3).flat_map(packet).collect()
            }
            ZSTD => zstd::bulk::compress(&plain, 1).unwrap(),
            _ => plain,
        }
    }
}
