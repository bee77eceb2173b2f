//! Binary samples that a `.hdr` describes: ESRI's BIL, BIP, BSQ and FLT, and ENVI's files of any name.

use std::collections::HashMap;
use std::io::{BufReader, Read, Seek, SeekFrom};

use glam::{DVec2, UVec2, dvec2, uvec2};

use super::dataset::{Dataset, interleave, keep_bands};
use super::metadata::Metadata;
use super::parallel::in_parallel;
use super::raster::{Emit, Linear, checked_size};
use super::{gdal_xml, raw, sidecar};
use crate::sources::crs::{Crs, Georeference, System, units};
use crate::sources::fault::{Fault, InFile, Outcome, ensure, fault};
use crate::sources::input::{Input, OpenedInput, extension};
use crate::sources::notes::Notes;
use crate::sources::options::{RawSample, SampleKind};
use crate::sources::pyramid::BLOCK;
use crate::sources::table::Unit;

const MAX_BANDS: u64 = 1024;

/// The values of a `.hdr`, by their keywords in lower case.
struct BilHeader(HashMap<String, String>);

impl BilHeader {
    fn new(text: &str) -> Self {
        let is_envi = text.trim_start().to_ascii_lowercase().starts_with("envi");
        let (mut lines, mut values) = (text.split(['\n', '\r']), HashMap::new());
        while let Some(line) = lines.next() {
            let divides = |letter: char| letter == '=' || (!is_envi && letter.is_whitespace());
            let Some((keyword, value)) = line.trim().split_once(divides) else { continue };
            let mut value = value.trim_start_matches(divides).trim().to_owned();
            // A list in braces may run over several lines.
            while let Some(more) = (value.starts_with('{') && !value.ends_with('}')).then(|| lines.next()).flatten() {
                value.push_str(more.trim_end());
            }
            values.insert(keyword.trim().to_ascii_lowercase(), value.trim_matches(['{', '}', ' ']).to_owned());
        }
        Self(values)
    }

    /// The value of the first of these keywords that is present, in lower case.
    fn word(&self, keywords: &[&str]) -> Option<String> {
        keywords.iter().find_map(|&keyword| self.0.get(keyword)).map(|value| value.to_ascii_lowercase())
    }

    fn number(&self, keywords: &[&str]) -> Outcome<Option<f64>> {
        self.word(keywords).map(|text| gdal_xml::number(&text, keywords[0])).transpose()
    }

    fn count(&self, keywords: &[&str]) -> Outcome<Option<u64>> {
        let number = self.number(keywords)?;
        let is_count = |number: f64| (0.0..1e12).contains(&number) && number.fract() == 0.0;
        ensure!(number.is_none_or(is_count), "its {} must be a whole number", keywords[0]);
        Ok(number.map(|number| number as u64))
    }

    /// The first of a list that has a number for each band.
    fn first(&self, keyword: &str) -> Outcome<Option<f64>> {
        let first = self.0.get(keyword).and_then(|list| list.split(',').next());
        first.map(|text| gdal_xml::number(text, keyword)).transpose()
    }

    fn nodata(&self) -> Outcome<Option<f64>> {
        self.number(&["nodata", "nodata_value", "data ignore value"])
    }

    /// The types that a sample may have, the likeliest first.
    fn kinds(&self, input: &Input) -> Outcome<Vec<SampleKind>> {
        use SampleKind::{Float, Signed, Unsigned};
        if let Some(code) = self.count(&["data type"])? {
            let kinds = [Unsigned(8), Signed(16), Signed(32), Float(32), Float(64), Unsigned(16), Unsigned(32)];
            let found = [1, 2, 3, 4, 5, 12, 13].iter().position(|&known| known == code);
            return Ok(vec![kinds[found.ok_or_else(|| fault!("its data type {code} cannot be read"))?]]);
        }
        let is_flt = extension(&input.name) == "flt";
        let bits = self.count(&["nbits"])?.unwrap_or(if is_flt { 32 } else { 8 });
        let stated = self.word(&["pixeltype"]).and_then(|word| word.chars().next()).or(is_flt.then_some('f'));
        Ok(match (stated, bits) {
            (Some('f'), 32 | 64) => vec![Float(bits as u8)],
            (Some('s'), 8 | 16 | 32) => vec![Signed(bits as u8)],
            (Some('u'), 8 | 16 | 32) | (None, 8) => vec![Unsigned(bits as u8)],
            (None, 16) if self.nodata()?.is_some_and(|nodata| nodata > 32_767.0) => vec![Unsigned(16)],
            // ESRI's default is unsigned, but SRTM and GTOPO30 are signed and do not say so.
            (None, 16) => vec![Signed(16)],
            (None, 32) => vec![Signed(32), Float(32)],
            _ => return Err(fault!("its type of {bits}-bit sample cannot be read")),
        })
    }

    /// The likeliest sample type and byte order that the header allows.
    fn sample(&self, input: &Input, notes: &mut Notes) -> Outcome<RawSample> {
        let big_endian = match self.word(&["byteorder", "byte order"]).and_then(|word| word.chars().next()) {
            Some('m' | '1') => vec![true],
            Some('i' | 'l' | '0') => vec![false],
            _ => vec![false, true],
        };
        let kinds = self.kinds(input)?;
        let all =
            kinds.iter().flat_map(|&kind| big_endian.iter().map(move |&big_endian| RawSample { kind, big_endian }));
        let sample = raw::likeliest(input, &all.collect::<Vec<_>>())?;
        let is_typed = self.word(&["pixeltype", "data type"]).is_some() || extension(&input.name) == "flt";
        if sample.kind.bytes() > 1 && (big_endian.len() > 1 || !is_typed) {
            notes
                .assumptions
                .push(format!("its samples are {sample}; PIXELTYPE and BYTEORDER in its .hdr change that"));
        }
        Ok(sample)
    }

    fn esri_place(&self, size: UVec2) -> Outcome<Option<Georeference>> {
        let (dx, dy) = (self.number(&["xdim", "cellsize"])?, self.number(&["ydim", "cellsize"])?);
        let Some(step) = dx.zip(dy).map(DVec2::from) else { return Ok(None) };
        let centre = |axis: usize, keywords: [&str; 2]| -> Outcome<f64> {
            let of_corner = self.number(&keywords[1..])?.map(|corner| corner + step[axis] / 2.0);
            Ok(self.number(&keywords[..1])?.or(of_corner).unwrap_or(0.0))
        };
        let x = self.number(&["ulxmap"])?.unwrap_or(centre(0, ["xllcenter", "xllcorner"])?);
        let north = centre(1, ["yllcenter", "yllcorner"])? + step.y * f64::from(size.y - 1);
        Ok(Some(Georeference::new(dvec2(x, self.number(&["ulymap"])?.unwrap_or(north)), dvec2(step.x, -step.y))))
    }

    /// Parses ENVI's map info, a list such as `UTM, 1, 1, 500000, 4000000, 30, 30, 33, North, WGS-84, units=Meters`.
    fn envi_place(&self) -> Outcome<Option<(Georeference, Option<Crs>)>> {
        let Some(list) = self.word(&["map info"]) else { return Ok(None) };
        let fields: Vec<_> = list.split(',').map(str::trim).collect();
        let numbers = fields.iter().skip(1).take(6).map(|field| gdal_xml::number(field, "map info"));
        let &[column, row, x, y, dx, dy] = &numbers.collect::<Outcome<Vec<_>>>()?[..] else {
            return Err(fault!("its map info must hold a name and six numbers"));
        };
        let option = |name: &str| fields.iter().find_map(|field| field.strip_prefix(name)?.trim().strip_prefix('='));
        let degrees = option("rotation").map(|text| gdal_xml::number(text, "rotation")).transpose()?.unwrap_or(0.0);
        let turn = DVec2::from_angle(degrees.to_radians());
        let (across, down) = (turn * dx, -turn.perp() * dy);
        let corner = dvec2(x, y) - across * (column - 1.0) - down * (row - 1.0);

        let system = match (fields[0], fields.get(7)) {
            ("geographic lat/lon", _) => Some(System::DEGREES),
            ("utm", Some(zone)) => {
                let south = if fields.get(8) == Some(&"south") { "+south" } else { "" };
                Some(System::from_proj(&format!("+proj=utm +zone={zone} {south} +ellps=WGS84")))
            }
            ("arbitrary", _) => None,
            _ => Some(System::UNKNOWN),
        };
        let unit = option("units").and_then(units::named_unit_metres);
        let listed = system.map(|it| Crs::from(it.with_unit(unit.unwrap_or(it.unit))).named(fields[0]));
        let crs = self.0.get("coordinate system string").and_then(|text| Crs::from_text(text));
        Ok(Some((Georeference::from_corner(corner, across, down), crs.or(listed))))
    }

    fn metadata(&self, size: UVec2) -> Outcome<Metadata> {
        let (place, crs) = match self.envi_place()? {
            Some((place, crs)) => (Some(place), crs),
            None => (self.esri_place(size)?, None),
        };
        let linear = Linear::stated(self.first("data gain values")?, self.first("data offset values")?)?;
        let height_unit = self.word(&["z units", "zunits"]).map(|name| Unit::from_name(&name));
        Ok(Metadata { place, crs, linear, height_unit, nodata: self.nodata()?, ..Metadata::IN_UNITS })
    }
}

/// Where the samples are in the file. Lengths are in bytes.
#[derive(Clone, Copy)]
struct BandLayout {
    size: UVec2,
    sample: RawSample,
    bands: usize,
    /// The samples per pixel in a stored row: all the bands, or one.
    channels: usize,
    start: u64,
    row_step: u64,
    band_step: u64,
}

impl BandLayout {
    fn new(header: &BilHeader, input: &Input, size: UVec2, sample: RawSample) -> Outcome<Self> {
        let bands = header.count(&["nbands", "bands"])?.unwrap_or(1);
        ensure!((1..=MAX_BANDS).contains(&bands), "it has {bands} bands, and the limit is {MAX_BANDS}");
        let plain_row = u64::from(size.x) * sample.kind.bytes() as u64;
        let band_row = header.count(&["bandrowbytes"])?.unwrap_or(0).max(plain_row);
        let total_row = |least: u64| Ok::<_, Fault>(header.count(&["totalrowbytes"])?.unwrap_or(0).max(least));
        let gap = header.count(&["bandgapbytes"])?.unwrap_or(0);
        let order = header.word(&["layout", "interleave"]).unwrap_or_else(|| extension(&input.name));
        let (channels, row_step, band_step) = match order.as_str() {
            "bip" => (bands, total_row(plain_row * bands)?, 0),
            "bsq" => (1, plain_row, plain_row * u64::from(size.y) + gap),
            _ => (1, total_row(band_row * bands)?, band_row),
        };
        let start = header.count(&["skipbytes", "header offset"])?.unwrap_or(0);
        Ok(Self { size, sample, bands: bands as usize, channels: channels as usize, start, row_step, band_step })
    }

    fn row_bytes(&self) -> usize {
        self.size.x as usize * self.channels * self.sample.kind.bytes()
    }

    fn offset(&self, band: usize, row: u32) -> u64 {
        (self.start + band as u64 * self.band_step).saturating_add(self.row_step.saturating_mul(row.into()))
    }

    fn check(&self, length: u64) -> Outcome<()> {
        let needed = self.offset(self.bands - 1, self.size.y - 1).saturating_add(self.row_bytes() as u64);
        ensure!(needed <= length, "it holds {length} bytes, and its .hdr needs {needed}; it may be cut off");
        // A wrong size or type in the header leaves at least a row over.
        ensure!(
            length - needed < self.row_step.max(512),
            "it holds {length} bytes, and its .hdr describes only {needed}; check the size and the bits there"
        );
        Ok(())
    }

    fn stream(&self, input: &Input, bands: &[usize], emit: Emit) -> Outcome<()> {
        let planes = if self.channels < self.bands { bands } else { &[0] };
        let job = |file: &mut BufReader<OpenedInput>, job: usize| {
            let (mut bytes, mut samples, mut pixels) = (vec![0; self.row_bytes()], Vec::new(), Vec::new());
            for y in (job as u32 * BLOCK..self.size.y).take(BLOCK as usize) {
                for (index, &plane) in planes.iter().enumerate() {
                    file.seek(SeekFrom::Start(self.offset(plane, y)))?;
                    file.read_exact(&mut bytes)?;
                    self.sample.kind.decode(&bytes, self.sample.big_endian, &mut samples);
                    match planes.len() {
                        1 => keep_bands(&mut samples, self.channels, bands),
                        count => interleave(&mut pixels, count, index, &samples),
                    }
                }
                emit(uvec2(0, y), if planes.len() == 1 { &mut samples } else { &mut pixels })?;
            }
            Ok(())
        };
        let bytes_each = 8 * u64::from(self.size.x) * (u64::from(BLOCK) + self.channels as u64);
        in_parallel(self.size.y.div_ceil(BLOCK) as usize, bytes_each, || Ok(BufReader::new(input.open()?)), job)
    }
}

/// Opens a file that a `.hdr` describes. Returns `None` if no ESRI or ENVI header lies beside it.
pub(super) fn open(input: &Input) -> Outcome<Option<Dataset>> {
    // A Radiance image has the same ending.
    let Some(file) = sidecar::header(input).filter(|file| file.length().is_ok_and(|it| it < 1 << 20)) else {
        return Ok(None);
    };
    let (header, mut notes) = (BilHeader::new(&sidecar::small_text(&file).in_file(&file.name)?), Notes::default());
    let mut describe = || -> Outcome<_> {
        let Some(width) = header.count(&["ncols", "samples"])? else { return Ok(None) };
        let height = header.count(&["nrows", "lines"])?.ok_or_else(|| fault!("it gives columns and no rows"))?;
        let size = checked_size(width, height)?;
        let layout = BandLayout::new(&header, input, size, header.sample(input, &mut notes)?)?;
        Ok(Some((layout, header.metadata(size)?)))
    };
    let Some((layout, metadata)) = describe().in_file(&file.name)? else { return Ok(None) };
    layout.check(input.length()?)?;

    let format = if header.word(&["samples"]).is_some() { "ENVI" } else { "ESRI binary" };
    let data = input.clone();
    let decode = move |bands: &[usize], emit: Emit| layout.stream(&data, bands, emit);
    let mut dataset = Dataset::new(input, format, layout.size, (layout.sample.kind, layout.bands), decode);
    (dataset.metadata, dataset.notes) = (metadata, notes);
    Ok(Some(dataset))
}
