//! Points on a regular grid, one `x y z` to a line, in any order. A first reading finds the grid.

use std::collections::HashSet;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles, dvec2};

use super::asc::MAX_TITLE_LINES;
use super::text::{DECIMAL_COMMA_NOTE, Lines};
use super::{Crs, Emit, Georeference, Linear, Raster, checked_size, sidecar};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::options::SampleKind;
use crate::terrain::layout::Layout;

/// Points may come in any order, so the whole grid may be unpacked at once.
const MAX_CELLS: u64 = 1 << 28;
const NOT_A_GRID: &str = "its points are not on a regular grid; `gdal_grid` makes one from scattered points";
const COLUMN_NAMES: [&[&str]; 3] = [
    &["x", "lon", "long", "lng", "longitude", "e", "east", "easting"],
    &["y", "lat", "latitude", "n", "north", "northing"],
    &["z", "h", "height", "elev", "elevation", "alt", "altitude"],
];

/// What GIS programs call the value of a cell, whatever it measures.
const VALUE_NAMES: &[&str] = &["value", "val", "grid", "gridcode", "rastervalu", "band", "dem", "dtm", "dsm"];
/// Columns that only tell the points apart.
const LABEL_NAMES: &[&str] =
    &["id", "fid", "gid", "oid", "objectid", "pointid", "cat", "index", "unnamed", "name", "row", "col", "column"];
const MAX_TITLES: usize = 1000;
const MAX_TITLE_CHARS: usize = 60;

/// Which fields are X, Y and Z.
#[derive(Debug, Clone)]
struct Columns {
    fields: [usize; 3],
    /// Empty if there is no header.
    titles: Vec<String>,
    /// Columns with no title before the first of `titles`. They may be a margin, or an index as pandas writes it.
    untitled: usize,
    /// The fields that could be Z, if the header does not settle it.
    rivals: Vec<usize>,
    are_degrees: bool,
}

impl Columns {
    const PLAIN: Self =
        Self { fields: [0, 1, 2], titles: Vec::new(), untitled: 0, rivals: Vec::new(), are_degrees: false };

    /// From a line such as `id,Lat,Lon,Height (m)`. If the height has some other name, it is the column that is named
    /// like a cell's value, or follows X and Y, or is the only one left that is no label.
    fn from_header(line: &str) -> Option<Self> {
        let separators = |c: char| ",;|\t".contains(c);
        let mut titles: Vec<_> = match line.contains(separators) {
            true => line.split(separators).take(MAX_TITLES).collect(),
            false => line.split_whitespace().filter(|title| !title.starts_with(['(', '['])).take(MAX_TITLES).collect(),
        };
        titles.iter_mut().for_each(|title| *title = title.trim_matches([' ', '"', '\'']));
        let untitled = titles.iter().take_while(|title| title.is_empty()).count();
        while titles.pop_if(|title| title.is_empty()).is_some() {}
        let titles = titles.get(untitled..)?;

        let has = |field: usize, names: &[&str]| {
            titles[field].split(|c: char| !c.is_alphabetic()).any(|w| names.contains(&w))
        };
        let [x, y, z] = COLUMN_NAMES.map(|names| (0..titles.len()).find(|&field| has(field, names)));
        let (x, y) = (x?, y?);
        let others = (0..titles.len()).filter(|field| ![x, y].contains(field) && !titles[*field].is_empty());
        let mut rivals: Vec<_> = others.clone().filter(|&field| !has(field, LABEL_NAMES)).collect();
        let value = rivals.iter().copied().find(|&field| has(field, VALUE_NAMES));
        let next = rivals.iter().copied().find(|&field| field > x.min(y));
        if let Some(z) = z.or(value).or(next) {
            rivals = vec![z];
        } else if rivals.is_empty() {
            rivals = others.collect();
        }
        let (z, are_degrees) = (*rivals.first()?, has(y, &["lat", "latitude"]));
        let titles = titles.iter().map(|title| title.chars().take(MAX_TITLE_CHARS).collect()).collect();
        (x != y && z != x && z != y).then_some(Self { fields: [x, y, z], titles, untitled, rivals, are_degrees })
    }

    fn are_named(&self) -> bool {
        !self.titles.is_empty()
    }

    /// The fields that a line must have.
    fn needed(&self) -> usize {
        self.fields.into_iter().max().unwrap_or_default() + 1
    }

    fn titles_of(&self, fields: &[usize]) -> String {
        let titles = fields.iter().filter_map(|&field| self.titles.get(field));
        titles.map(|title| format!("{title:?}")).collect::<Vec<_>>().join(", ")
    }

    /// Settles, by the first point, what the header left open.
    fn fitted(mut self, first: &Lines) -> Outcome<Self> {
        let present = first.len() + usize::from(first.ends_open());
        self.untitled = self.untitled.saturating_sub(first.margin());
        if present < self.untitled + self.needed() {
            self.untitled = 0;
        }
        let [x, y, z] = self.fields;
        if self.titles.len() > present + first.margin() && self.needed() > present && z < x.min(y) {
            // A title that happens to end in "x y".
            return Ok(Self::PLAIN);
        }
        ensure!(
            self.rivals.len() < 2,
            "its header does not say which of the columns {} is the height; name that one z",
            self.titles_of(&self.rivals)
        );
        Ok(self)
    }

    /// Which columns were taken, for a message.
    fn choice(&self) -> String {
        let [x, y, z] = self.fields.map(|field| self.untitled + field + 1);
        format!("by its header, x, y and z are columns {x}, {y} and {z} ({})", self.titles_of(&self.fields))
    }
}

/// What a reading finds beside the points.
struct Reading {
    columns: Columns,
    fields: usize,
    has_decimal_commas: bool,
}

fn is_mostly_numbers(line: &str) -> bool {
    let words = line.split(|c: char| c.is_whitespace() || ",;|\"".contains(c)).filter(|word| !word.is_empty());
    let numbers = words.clone().filter(|word| word.parse::<f64>().is_ok()).count();
    numbers >= 2 && 2 * numbers > words.count()
}

fn read_points(input: &Input, mut take: impl FnMut(DVec3) -> Outcome<()>) -> Outcome<Reading> {
    let (mut lines, mut columns) = (Lines::new(input)?, Columns::PLAIN);
    loop {
        ensure!(
            lines.advance()? && lines.number <= MAX_TITLE_LINES,
            "it has neither an ESRI header (ncols, nrows, cellsize) nor lines of x y z in plain numbers, with no thousands mark"
        );
        if !columns.are_named() {
            // NumPy and GMT write the header as a comment.
            let header = Columns::from_header(&String::from_utf8_lossy(&lines.comment).to_lowercase());
            columns = header.filter(|header| header.fields.iter().all(|&field| field < 3)).unwrap_or(columns);
        }
        // A first point with a fault in it must not pass for a title.
        if is_mostly_numbers(&lines.lower_case()) || columns.fields.iter().all(|&field| lines.is_number(field)) {
            break;
        }
        // A row of units may lie between the header and the points.
        columns = Columns::from_header(&lines.lower_case()).unwrap_or(columns);
    }

    let columns = columns.fitted(&lines)?;
    let (fields, needed) = (lines.len(), columns.untitled + columns.needed());
    let taken = columns.fields.map(|field| columns.untitled + field);
    let is_point = |lines: &Lines| taken[..2].iter().all(|&field| lines.is_number(field));
    let mut footer = None;
    loop {
        if (0..lines.len()).any(|field| lines.is_number(field)) && (is_point(&lines) || lines.is_number(0)) {
            if let Some(footer) = footer {
                return Err(footer);
            }
            // An empty height in the first column looks like a margin, and so is no field.
            let lacks_first = taken[2] == 0 && lines.margin() > 0 && lines.len() + 1 == columns.titles.len();
            ensure!(
                lines.len() >= needed || lines.ends_open() || lacks_first,
                "line {}: x, y and z are not all there",
                lines.number
            );
            ensure!(
                lines.len() <= fields.max(needed) || fields.max(columns.titles.len()) > 3,
                "line {}: more than x, y and z",
                lines.number
            );
            let [x, y, z] = taken
                .map(|field| field.checked_sub(lacks_first.into()).map_or(Ok(f64::NAN), |field| lines.value(field)));
            let point = DVec3::new(x?, y?, z?);
            ensure!(point.xy().is_finite(), "line {}: x and y must be finite numbers", lines.number);
            lines.check_marks()?;
            take(point)?;
        } else if Columns::from_header(&lines.lower_case()).is_none_or(|again| again.fields != columns.fields) {
            // Words may follow the last point, and files that were joined repeat their header. Nothing else may.
            footer = footer.or_else(|| Some(lines.fault("expected the numbers x, y and z")));
        }
        if !lines.advance()? {
            return Ok(Reading { columns, fields, has_decimal_commas: lines.saw_decimal_comma });
        }
    }
}

/// The first value, the step and the count of the even row of values that all these lie on.
fn axis(values: HashSet<u64>) -> Outcome<(f64, f64, u64)> {
    let mut values: Vec<_> = values.into_iter().map(f64::from_bits).collect();
    values.sort_by(f64::total_cmp);
    let (first, span) = (values[0], values[values.len() - 1] - values[0]);
    ensure!(span > 0.0, "a terrain needs at least 2×2 samples, and its points lie in one line");
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]);
    // A gap too small for any grid within the limit is one coordinate, rounded in two ways.
    let least = gaps.clone().filter(|gap| gap * f64::from(Layout::MAX_SIDE) * 2.0 > span).fold(span, f64::min);
    // Rounding makes the least gap too small, so the step is the mean of those near it.
    let (sum, count) = gaps
        .clone()
        .filter(|&gap| (least..1.5 * least).contains(&gap))
        .fold((0.0, 0.0), |(sum, count), gap| (sum + gap, count + 1.0));
    let steps: f64 = gaps.map(|gap| (gap / (sum / count)).round()).sum();
    let step = span / steps;
    let is_on_grid = |value: &f64| {
        let at = (value - first) / step;
        (at - at.round()).abs() < 0.2
    };
    // One stray point makes a finer grid, with most of its rows or columns empty.
    ensure!(values.iter().all(is_on_grid) && 4.0 * count >= values.len() as f64, "{NOT_A_GRID}");
    Ok((first, step, steps as u64 + 1))
}

pub(super) fn open(input: &Input) -> Outcome<Raster> {
    let (mut xs, mut ys, mut points) = (HashSet::new(), HashSet::new(), 0_u64);
    let reading = read_points(input, |point| {
        xs.insert(point.x.to_bits());
        ys.insert(point.y.to_bits());
        points += 1;
        ensure!(xs.len().max(ys.len()) <= 4 * Layout::MAX_SIDE as usize, "{NOT_A_GRID}");
        Ok(())
    })?;
    let Reading { columns, fields, .. } = reading;
    let grid = axis(xs).and_then(|across| {
        let down = axis(ys)?;
        // Scattered points with rounded coordinates lie on a grid too: a very fine and very empty one.
        // So may the first two columns of a plain table of heights.
        let most_cells = points * if columns.are_named() || fields <= 3 { 100 } else { 2 };
        ensure!(across.2.saturating_mul(down.2) <= most_cells, "{NOT_A_GRID}");
        Ok((across, down))
    });
    let ((west, dx, width), (south, dy, height)) = match grid {
        Err(Fault::Cause(cause)) if columns.are_named() => return Err(fault!("{}, and {cause}", columns.choice())),
        Err(_) if fields > 3 && !columns.are_named() => {
            return Err(fault!("it has {fields} columns; name x, y and z in a header, or add an ESRI header"));
        }
        grid => grid?,
    };
    let (size, cells) = (checked_size(width, height)?, width * height);
    ensure!(cells <= MAX_CELLS, "{width}×{height} points is past the limit of {MAX_CELLS}; split it into tiles");

    let mut place = Georeference::new(dvec2(west, south + dy * (height - 1) as f64), dvec2(dx, -dy), Crs::WGS_84);
    let file = input.clone();
    let mut raster =
        Raster::new(input, "XYZ", size, SampleKind::Float(64), move |emit| stream(&file, place, size, emit));
    if !columns.are_degrees {
        place.crs = sidecar::crs(input, &place, size, &mut raster.notes)?;
    }
    raster.place = Some(place);
    raster.to_metres = Some(Linear::IDENTITY.times(sidecar::height_unit(&mut raster, 1.0)?));

    let notes = &mut raster.notes;
    notes.assumptions.extend(reading.has_decimal_commas.then(|| DECIMAL_COMMA_NOTE.into()));
    if fields > 3 && !columns.are_named() {
        notes.assumptions.push(format!("x, y and z are the first of its {fields} columns; a header can name others"));
    }
    if columns.fields != Columns::PLAIN.fields || columns.untitled > 0 || columns.titles.len() > 3 {
        notes.assumptions.push(columns.choice());
    }
    if points < cells {
        notes.assumptions.push(format!("the {} points missing from its grid are nodata", cells - points));
    } else if points > cells {
        notes.warnings.push(format!("{} points are given more than once; the last value counts", points - cells));
    }
    Ok(raster)
}

fn stream(input: &Input, place: Georeference, size: UVec2, emit: Emit) -> Outcome<()> {
    let (mut start, mut run) = (UVec2::ZERO, Vec::new());
    read_points(input, |point| {
        let cell: DVec2 = ((point.xy() - place.first) / place.step).round();
        ensure!(cell.cmplt(size.as_dvec2()).all(), "the file changed while it was read");
        if cell.as_uvec2() != start + UVec2::X * run.len() as u32 {
            emit(start, &mut run)?;
            run.clear();
            start = cell.as_uvec2();
        }
        run.push(point.z);
        Ok(())
    })?;
    emit(start, &mut run)
}
