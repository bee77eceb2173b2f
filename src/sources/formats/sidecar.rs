//! The files that lie beside a heightmap or an image and describe it.

use std::io::Read;

use glam::{UVec2, dvec2};
use os_display::Quotable;

use super::raster::checked_size;
use crate::sources::crs::{Crs, Georeference};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::input::Input;

const PROJECTION: [&str; 1] = ["prj"];
const WORLD: [&str; 11] = ["tfw", "pgw", "jgw", "wld", "tifw", "pngw", "jpgw", "jpw", "blw", "bpw", "bqw"];
const JSON: [&str; 1] = ["json"];

fn spellings(extension: &str) -> [String; 2] {
    [extension.into(), extension.to_ascii_uppercase()]
}

/// A file whose extension replaces that of `input`, or follows it.
fn find(input: &Input, extensions: &[&str]) -> Option<Input> {
    let spellings = extensions.iter().flat_map(|extension| spellings(extension));
    let names = spellings.flat_map(|it| [input.name.with_extension(&it), input.name.with_added_extension(&it)]);
    names.into_iter().filter(|name| *name != input.name).find_map(|name| input.beside(name))
}

/// Finds a sidecar that appends an extension to the file's whole name, as GDAL's do.
fn find_after(input: &Input, extension: &str) -> Option<Input> {
    spellings(extension).into_iter().find_map(|it| input.beside(input.name.with_added_extension(it)))
}

pub(super) fn auxiliary(input: &Input) -> Option<Input> {
    find_after(input, "aux.xml")
}

pub(super) fn mask(input: &Input) -> Option<Input> {
    find_after(input, "msk")
}

pub(super) fn header(input: &Input) -> Option<Input> {
    find(input, &["hdr"])
}

/// The files beside an input that may change how it is read.
pub(super) fn sidecars(input: &Input) -> impl Iterator<Item = Input> + use<> {
    let plain = [&PROJECTION[..], &WORLD, &JSON].map(|extensions| find(input, extensions));
    plain.into_iter().chain([auxiliary(input), mask(input), header(input)]).flatten()
}

/// A whole small file of text, such as a sidecar or a scene.
pub(crate) fn small_text(input: &Input) -> Outcome<String> {
    text_within(input, 1)
}

pub(super) fn text_within(input: &Input, mebibytes: u64) -> Outcome<String> {
    ensure!(input.length()? <= mebibytes << 20, "it is past the limit of {mebibytes} MiB for such a file");
    let mut bytes = Vec::new();
    input.text()?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Parses the sidecar, if there is one. A fault in it is reported under its own name.
fn parse<T>(
    input: &Input,
    extensions: &[&str],
    parse: impl FnOnce(&Input, &str) -> Outcome<Option<T>>,
) -> Outcome<Option<T>> {
    let Some(sidecar) = find(input, extensions) else { return Ok(None) };
    Ok(small_text(&sidecar).and_then(|text| parse(&sidecar, &text)).in_file(&sidecar.name)?)
}

/// The coordinate system in a `.prj`.
pub(super) fn crs(input: &Input) -> Outcome<Option<Crs>> {
    parse(input, &PROJECTION, |_, text| Ok(Crs::from_text(text)))
}

/// The place of an image from its world file: six numbers, of which the last two are the first pixel's centre.
pub(super) fn world_file(input: &Input) -> Outcome<Option<Georeference>> {
    parse(input, &WORLD, |_, text| {
        let numbers: Result<Vec<f64>, _> = text.split_whitespace().map(|word| word.replace(',', ".").parse()).collect();
        let Ok(&[a, d, b, e, x, y]) = numbers.as_deref() else { return Err(fault!("a world file holds six numbers")) };
        Ok(Some(Georeference::from_axes(dvec2(x, y), dvec2(a, d), dvec2(b, e))))
    })
}

pub(super) struct RawDescription {
    pub name: String,
    pub size: UVec2,
    pub sample_bytes: Option<usize>,
}

/// Unreal's `{"width": 160, "height": 129, "bbp": 16}`. A JSON file with no width belongs to some other program.
pub(super) fn raw_description(input: &Input) -> Outcome<Option<RawDescription>> {
    parse(input, &JSON, |sidecar, text| {
        let json: serde_json::Value = serde_json::from_str(text).map_err(|error| fault!("not JSON: {error}"))?;
        let number = |names: &[&str]| {
            let mut fields = json.as_object().into_iter().flatten();
            let field = fields.find(|(key, _)| names.iter().any(|name| key.eq_ignore_ascii_case(name)));
            let whole = |(key, value): (&String, &serde_json::Value)| {
                let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
                let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
                whole.map(|number| number as u64).ok_or_else(|| fault!("{key:?} is {value}, not a whole number"))
            };
            field.map(whole).transpose()
        };
        let Some(width) = number(&["width"])? else { return Ok(None) };
        let height = number(&["height"])?.ok_or_else(|| fault!("it gives a width and no height"))?;
        let bits = number(&["bbp", "bpp"])?;
        ensure!(matches!(bits, None | Some(8 | 16 | 32)), "its bits per sample must be 8, 16 or 32");
        let name = sidecar.name.file_name().unwrap_or_default().maybe_quote().to_string();
        Ok(Some(RawDescription {
            name,
            size: checked_size(width, height)?,
            sample_bytes: bits.map(|it| it as usize / 8),
        }))
    })
}
