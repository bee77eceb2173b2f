//! The small files that lie beside a heightmap and describe it: `.prj`, world files and Unreal's `.json`.

use std::io::Read;

use glam::{UVec2, dvec2};

use super::crs::{self, Crs, Georeference};
use super::{Notes, Raster, checked_size, epsg, text};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::input::Input;

const PROJECTION: [&str; 1] = ["prj"];
const WORLD: [&str; 8] = ["tfw", "pgw", "jgw", "wld", "tifw", "pngw", "jpgw", "jpw"];
const JSON: [&str; 1] = ["json"];
const MAX_BYTES: u64 = 1 << 20;

fn find(input: &Input, extensions: &[&str]) -> Option<Input> {
    let spellings = extensions.iter().flat_map(|&extension| [extension.into(), extension.to_ascii_uppercase()]);
    let names = spellings.flat_map(|it| [input.name.with_extension(&it), input.name.with_added_extension(&it)]);
    names.into_iter().find_map(|name| input.beside(name))
}

/// The files beside one that may change how it is read.
pub(crate) fn sidecars(input: &Input) -> impl Iterator<Item = Input> + use<> {
    [find(input, &PROJECTION), find(input, &WORLD), find(input, &JSON)].into_iter().flatten()
}

/// A whole small file of text, such as a sidecar or a scene.
pub(crate) fn small_text(input: &Input) -> Outcome<String> {
    ensure!(input.length()? <= MAX_BYTES, "it is past the limit of 1 MiB for such a file");
    let mut bytes = Vec::new();
    text::open(input)?.read_to_end(&mut bytes)?;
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

/// The value after a keyword in ArcInfo's old form of `.prj`, which has one on each line.
fn arcinfo_value<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let mut lines = text.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
    lines.find(|(word, _)| word.eq_ignore_ascii_case(keyword)).map(|(_, value)| value.trim())
}

/// The coordinate system from a `.prj`, or else a guess.
pub(super) fn crs(input: &Input, place: &Georeference, size: UVec2, notes: &mut Notes) -> Outcome<Crs> {
    let stated = parse(input, &PROJECTION, |_, text| {
        Ok(Crs::from_wkt(text).or_else(|| match arcinfo_value(text, "units")? {
            unit if unit.eq_ignore_ascii_case("dd") => Some(Crs::WGS_84),
            unit => epsg::named_unit_metres(unit).map(|unit| Crs::Plane { unit }),
        }))
    })?;
    Ok(stated.unwrap_or_else(|| place.guess_crs(size, notes)))
}

/// Metres per unit of height in a file that does not say: from a `.prj`, or else the unit of its map.
/// `scale` is the file's own, from samples to units.
pub(super) fn height_unit(raster: &mut Raster, scale: f64) -> Outcome<f64> {
    let stated = parse(&raster.input, &PROJECTION, |_, text| {
        Ok(crs::wkt_height_unit(text).or_else(|| epsg::named_unit_metres(arcinfo_value(text, "zunits")?)))
    })?;
    Ok(match (stated.filter(|unit| unit.is_normal()), raster.place.map(|place| place.crs)) {
        (Some(unit), _) => unit,
        (None, Some(Crs::Plane { unit })) if (0.30..0.31).contains(&unit) => {
            let note = format!("heights are in feet, like the map; --height-scale {scale} reads them as metres");
            raster.notes.assumptions.push(note);
            unit
        }
        _ => 1.0,
    })
}

/// The place of an image from its world file: six numbers, of which the last two are the first pixel's centre.
pub(super) fn world_file(input: &Input, size: UVec2, notes: &mut Notes) -> Outcome<Option<Georeference>> {
    let place = parse(input, &WORLD, |_, text| {
        let numbers: Result<Vec<f64>, _> = text.split_whitespace().map(|word| word.replace(',', ".").parse()).collect();
        let Ok(&[a, d, b, e, x, y]) = numbers.as_deref() else { return Err(fault!("a world file holds six numbers")) };
        Ok(Some(Georeference::from_axes(dvec2(x, y), dvec2(a, d), dvec2(b, e), notes)))
    })?;
    place.map(|place| Ok(Georeference { crs: crs(input, &place, size, notes)?, ..place })).transpose()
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
        let name = sidecar.name.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Some(RawDescription {
            name,
            size: checked_size(width, height)?,
            sample_bytes: bits.map(|it| it as usize / 8),
        }))
    })
}
