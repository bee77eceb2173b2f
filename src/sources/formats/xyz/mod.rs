//! Points on a regular grid, one `x y z` to a line, in any order. A first reading finds the grid.

mod columns;
mod points;

use std::collections::HashSet;

use glam::{DVec2, UVec2, Vec3Swizzles, dvec2};

use self::columns::XyzColumns;
use self::points::{TableScan, read_points};
use super::metadata::Metadata;
use super::raster::{Emit, Linear, Raster, checked_size};
use crate::sources::crs::{Crs, Georeference, System};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::notes::Notes;
use crate::sources::options::SampleKind;
use crate::sources::table::Unit;
use crate::terrain::layout::Layout;

/// Points may come in any order, so the whole grid may be unpacked at once.
const MAX_CELLS: u64 = 1 << 28;
/// Smaller cells than this, on a grid that fits the globe with its axes swapped, are degrees and not metres.
const LARGEST_SWAPPED_CELL: f64 = 0.05;
const NOT_A_GRID: &str = "its points are not on a regular grid; `gdal_grid` makes one from scattered points";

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
    open_without(input, None)
}

/// Opens a table of points. `flat` is a field that holds one value throughout, and so is not the height.
fn open_without(input: &Input, flat: Option<usize>) -> Outcome<Raster> {
    let (mut xs, mut ys, mut points) = (HashSet::new(), HashSet::new(), 0_u64);
    let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
    let TableScan { columns, fields, notes } = read_points(input, flat, |point| {
        (lowest, highest) = (lowest.min(point.z), highest.max(point.z));
        xs.insert(point.x.to_bits());
        ys.insert(point.y.to_bits());
        points += 1;
        ensure!(xs.len().max(ys.len()) <= 4 * Layout::MAX_SIDE as usize, "{NOT_A_GRID}");
        Ok(())
    })?;
    ensure!(points > 0, "{}, and no line has numbers there", columns.choice());
    // GIS programs write a Z of zero for points that have their height as an attribute.
    if lowest >= highest && flat.is_none() && columns.has_other_height() {
        return open_without(input, Some(columns.fields[2]));
    }
    // On a grid, coordinates repeat. If X or Y never does, that column only numbers the points.
    let coordinates_repeat = (xs.len().max(ys.len()) as u64) < points;
    let grid = axis(xs).and_then(|across| {
        let down = axis(ys)?;
        // Scattered points with rounded coordinates lie on a grid too: a very fine and very empty one.
        // So may the first two columns of a plain table of heights.
        let most_cells = points * if columns.are_named() || fields <= 3 { 100 } else { 2 };
        ensure!(coordinates_repeat && across.2.saturating_mul(down.2) <= most_cells, "{NOT_A_GRID}");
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

    let place = Georeference::new(dvec2(west, south + dy * (height - 1) as f64), dvec2(dx, -dy));
    let (file, first, step) = (input.clone(), place.first, place.step);
    let stream = move |emit: Emit| stream(&file, flat, first, step, size, emit);
    let mut raster = Raster { notes, ..Raster::new(input, "XYZ", size, SampleKind::Float(64), stream) };
    let place = Some(place).filter(|_| !columns.are_indices());
    let mut metadata = Metadata { place, ..Metadata::IN_UNITS }.with_sidecars(input)?;
    add_units(&columns, &mut metadata, &mut raster.notes)?;
    let is_in_metres = metadata.crs.as_ref().is_some_and(|crs| !crs.system.is_geographic());
    raster.describe(metadata);

    let notes = &mut raster.notes;
    if !columns.are_named() && !is_in_metres {
        let reach = first.abs().max((first + step * (size - 1).as_dvec2()).abs());
        ensure!(
            !(reach.x <= 90.0 && (90.5..=360.0).contains(&reach.y) && dx.max(dy) < LARGEST_SWAPPED_CELL),
            "its first column looks like latitude and its second like longitude; say so with a header of lat, lon and z"
        );
        if raster.place.as_ref().is_some_and(|place| place.crs.system.is_geographic()) {
            notes.assumptions.push("longitude comes before latitude; a header of lat, lon and z swaps them".into());
        }
    }
    if fields > 3 && !columns.are_named() {
        notes.assumptions.push(format!("x, y and z are the first of its {fields} columns; a header can name others"));
    }
    if columns.are_named() && (columns.fields != [0, 1, 2] || columns.titles.len() > 3 || !columns.is_height()) {
        notes.assumptions.push(columns.choice());
    }
    if points < cells {
        notes.assumptions.push(format!("the {} points missing from its grid are nodata", cells - points));
    } else if points > cells {
        notes.warnings.push(format!("{} points are given more than once; the last value counts", points - cells));
    }
    Ok(raster)
}

/// Adds what the titles of the columns say.
fn add_units(columns: &XyzColumns, metadata: &mut Metadata, notes: &mut Notes) -> Outcome<()> {
    let known = |axis| columns.unit(axis).filter(|unit| !matches!(unit, Unit::Unknown(_)));
    let unit = known(0).or(known(1));
    ensure!(known(1).is_none_or(|it| Some(it) == unit), "its header gives x and y different units; give both in one");
    let stated = match unit {
        Some(Unit::Radians) => return Err(fault!("its x and y are in radians; give them in degrees")),
        Some(Unit::Length(metres)) => Some(System::plane(*metres)),
        _ => columns.are_degrees().then_some(System::DEGREES),
    };
    match (stated, &metadata.crs) {
        (Some(stated), Some(crs)) if crs.system.has_unit_of(&stated) => {}
        (Some(stated), Some(crs)) => {
            notes.warnings.push(format!("its header gives x and y another unit than {crs} has; the header counts"));
            metadata.crs = Some(Crs::from(stated));
        }
        (Some(stated), None) => metadata.crs = Some(Crs::from(stated)),
        (None, _) => {}
    }
    match columns.unit(2) {
        Some(Unit::Length(metres)) => metadata.height_unit = Some(Unit::Length(*metres)),
        Some(other) => metadata.height_unit = metadata.height_unit.take().or(Some(other.clone())),
        None => {}
    }
    if columns.is_depth() {
        metadata.linear = Some(Linear::IDENTITY.times(-1.0));
        notes.assumptions.push("depth is measured downwards; name the column z to read it as height".into());
    }
    Ok(())
}

fn stream(input: &Input, flat: Option<usize>, first: DVec2, step: DVec2, size: UVec2, emit: Emit) -> Outcome<()> {
    let (mut start, mut run) = (UVec2::ZERO, Vec::new());
    read_points(input, flat, |point| {
        let cell: DVec2 = ((point.xy() - first) / step).round();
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
