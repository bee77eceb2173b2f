//! ESRI ASCII grids: a header of keywords, then every sample, north row first, on as many lines as the writer liked.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DVec2, UVec2, dvec2, uvec2};

use super::metadata::Metadata;
use super::raster::{Emit, Raster, checked_size};
use crate::sources::crs::Georeference;
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::options::SampleKind;
use crate::sources::table::{MAX_TITLE_LINES, Table};

const KEYWORDS: [&str; 10] =
    ["ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value"];

type AscHeader = HashMap<&'static str, f64>;

/// The fields of a row, without the empty ones that a spreadsheet leaves at its ends.
fn samples(table: &Table) -> Range<usize> {
    table.filled().next().unwrap_or_default()..table.used()
}

fn starts_with_number(table: &Table) -> bool {
    table.is_number(samples(table).start)
}

/// Reads the header, which is empty for another format, and leaves `table` on the first line of samples.
fn header(table: &mut Table) -> Outcome<AscHeader> {
    let mut header = AscHeader::new();
    while table.advance()? {
        let line = table.lower_case();
        let padding = |c: char| c.is_whitespace() || "\"',;|=:".contains(c);
        let (word, rest) = line.trim_matches(padding).split_once(padding).unwrap_or_default();
        let word = word.replace("centre", "center");
        let word = if word == "nodata" { "nodata_value" } else { &word };
        if let Some(keyword) = KEYWORDS.into_iter().find(|&keyword| keyword == word) {
            let Ok(value) = rest.trim_matches(padding).replacen(',', ".", 1).parse() else {
                // With no `ncols` yet, this may be the title of some other kind of file.
                ensure!(header.is_empty() && keyword != "ncols", "line {}: {keyword} needs one number", table.line);
                continue;
            };
            ensure!(header.insert(keyword, value).is_none(), "line {}: {keyword} is given twice", table.line);
        } else if !header.is_empty() {
            if starts_with_number(table) {
                return Ok(header);
            }
            return Err(table.fault(format_args!("expected samples or one of {}", KEYWORDS.join(", "))));
        } else if (table.numbers() > 2 && starts_with_number(table)) || table.line > MAX_TITLE_LINES {
            break;
        }
    }
    ensure!(header.is_empty(), "it has a header and no samples; it may be cut off");
    Ok(header)
}

/// Opens an ESRI ASCII grid. Returns `None` if the file has no such header.
pub(super) fn open(input: &Input) -> Outcome<Option<Raster>> {
    let mut table = Table::open(input)?;
    let header = header(&mut table)?;
    if header.is_empty() {
        return Ok(None);
    }
    let get = |keyword: &str| header.get(keyword).copied();
    let count = |keyword: &str| match get(keyword) {
        Some(count) if count >= 0.0 && count.fract() == 0.0 => Ok(count as u64),
        Some(count) => Err(fault!("{keyword} is {count}, not a whole number")),
        None => Err(fault!("its header has no {keyword}")),
    };
    let size = checked_size(count("ncols")?, count("nrows")?)?;
    let length = input.length()?;
    ensure!(
        2 * size.as_u64vec2().element_product() <= length,
        "it promises {}×{} samples, more than its {length} bytes can hold; it may be cut off",
        size.x,
        size.y
    );
    let [Some(dx), Some(dy)] = ["dx", "dy"].map(|keyword| get(keyword).or(get("cellsize"))) else {
        return Err(fault!("its header has no cellsize"));
    };
    ensure!(dx > 0.0 && dy > 0.0, "its cellsize must be above 0");
    let centre = |centre: &str, corner: &str, cell: f64| get(centre).unwrap_or(get(corner).unwrap_or(0.0) + cell / 2.0);
    let south_west = dvec2(centre("xllcenter", "xllcorner", dx), centre("yllcenter", "yllcorner", dy));

    let file = input.clone();
    let mut raster =
        Raster::new(input, "ESRI ASCII", size, SampleKind::Float(64), move |emit| stream(&file, size, emit));
    let place = Georeference::new(south_west + DVec2::Y * dy * f64::from(size.y - 1), dvec2(dx, -dy));
    let own = Metadata { place: Some(place), nodata: get("nodata_value"), ..Metadata::IN_UNITS };
    raster.describe(own.with_sidecars(input)?);

    // A file that has decimal commas shows one early, unless it begins with whole rows of nodata.
    for _ in 0..100 {
        if !starts_with_number(&table) {
            break;
        }
        samples(&table).try_for_each(|index| table.value(index).map(drop))?;
        if table.has_fractions() || !table.advance()? {
            break;
        }
    }
    raster.notes.assumptions.extend(table.note());
    Ok(Some(raster))
}

fn stream(input: &Input, size: UVec2, emit: Emit) -> Outcome<()> {
    let mut table = Table::open(input)?;
    header(&mut table)?;
    let (mut row, mut y) = (Vec::new(), 0);
    loop {
        for index in samples(&table) {
            ensure!(y < size.y, "line {}: more samples than the header's {}×{}", table.line, size.x, size.y);
            row.push(table.value(index)?);
            if row.len() == size.x as usize {
                emit(uvec2(0, y), &mut row)?;
                row.clear();
                y += 1;
            }
        }
        // Words after the last sample are a footer.
        if !table.advance()? || (y == size.y && !starts_with_number(&table)) {
            break;
        }
    }
    let found = u64::from(y) * u64::from(size.x) + row.len() as u64;
    ensure!(y == size.y, "it ends after {found} of the header's {}×{} samples; it may be cut off", size.x, size.y);
    table.finish()
}
