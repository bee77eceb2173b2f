//! Places the tiles of a set on one grid, by their georeferencing or else by their names.

use std::collections::HashMap;

use glam::{DVec2, UVec2, dvec2};
use os_display::Quotable;

use super::layer::{CoarseExtent, MosaicLayer};
use super::named_tiles;
use super::part::OrientedRaster;
use crate::error::Error;
use crate::geometry::rect::Rect;
use crate::sources::crs::Georeference;
use crate::sources::fault::{Fault, Outcome};
use crate::sources::formats::checked_size;
use crate::sources::notes::Notes;

/// How far from the common grid a sample may lie without a warning, in samples.
const TOLERANCE: f64 = 0.1;
/// A tile's cells may be this many times as wide as the finest.
const MAX_COARSENESS: f64 = 32.0;
const SOUTH_EAST: DVec2 = dvec2(1.0, -1.0);

pub(super) struct Mosaic {
    pub size: UVec2,
    /// The layers, coarsest first, so that finer tiles cover coarser ones.
    pub layers: Vec<MosaicLayer>,
    /// The sample spacing in metres, if the parts give one.
    pub spacing: Option<DVec2>,
    pub place: Option<Georeference>,
}

impl Mosaic {
    pub fn new(parts: &[OrientedRaster], notes: &mut Notes) -> Outcome<Self> {
        let places: Option<Vec<_>> = parts.iter().map(|part| part.raster.place.as_ref()).collect();
        let spacing = places.as_ref().map(|places| places[0].spacing(parts[0].raster.size));
        // Terrain tools that export GeoTIFF or ESRI grids give every tile the same place.
        let all_in_one_place = |places: &[&Georeference]| places.iter().all(|place| place.first == places[0].first);
        let (size, corners, place) = match (parts, places) {
            ([only], _) => (only.raster.size, vec![UVec2::ZERO], only.raster.place.clone()),
            (_, Some(places)) if !(all_in_one_place(&places) && named_tiles::are_named(parts)) => {
                return georeferenced(parts, &places, notes);
            }
            _ => named_tiles::place(parts, notes).map(|(size, corners)| (size, corners, None))?,
        };
        let rects = parts.iter().zip(corners).map(|(part, corner)| Rect::new(corner, part.raster.size));
        Ok(Self {
            size,
            layers: vec![MosaicLayer { size, parts: rects.enumerate().collect(), coarse: None }],
            spacing,
            place,
        })
    }
}

/// A part that is georeferenced.
#[derive(Clone, Copy)]
struct Placed {
    index: usize,
    size: UVec2,
    north_west: DVec2,
    cell: DVec2,
}

impl Placed {
    fn has_cells_of(&self, cell: DVec2) -> bool {
        ((self.cell / cell - 1.0) * self.size.as_dvec2()).abs_diff_eq(DVec2::ZERO, TOLERANCE)
    }
}

fn misfit(part: &OrientedRaster, cause: String) -> Fault {
    Fault::Named(Error::file(&part.raster.input.name, format!("{cause}; `gdalwarp TILES... out.tif` joins them")))
}

/// Checks that the parts share a coordinate system, and that none is rotated.
fn placed(parts: &[OrientedRaster], places: &[&Georeference]) -> Outcome<Vec<Placed>> {
    let (model, first) = (&places[0].crs, parts[0].raster.input.name.maybe_quote());
    let mut all = Vec::new();
    for (index, (part, place)) in parts.iter().zip(places).enumerate() {
        let size = part.raster.size;
        if !place.agrees_with(model, size) {
            let own = &place.crs;
            return Err(misfit(part, format!("its coordinate system, {own}, is not that of {first}, {model}")));
        } else if place.rotation.is_some() {
            return Err(misfit(part, "it is rotated, so it cannot be laid beside other tiles".into()));
        }
        all.push(Placed { index, size, north_west: place.north_west(size), cell: place.step.abs() });
    }
    if model.system.is_geographic() {
        // A set may lie across the 180th meridian.
        let turn = 360.0 / model.system.unit;
        let span = |x: &dyn Fn(f64) -> f64| {
            let all = all.iter().map(|part| x(part.north_west.x));
            all.clone().fold(f64::MIN, f64::max) - all.fold(f64::MAX, f64::min)
        };
        if span(&|x| x.rem_euclid(turn)) < span(&|x| x) - turn / 4.0 {
            all.iter_mut().for_each(|part| part.north_west.x = part.north_west.x.rem_euclid(turn));
        }
    }
    Ok(all)
}

fn size_within(end: DVec2) -> Outcome<UVec2> {
    let end = if end.is_finite() { end } else { DVec2::INFINITY };
    checked_size(end.x as u64, end.y as u64)
}

/// Lays parts of one cell size on their own grid, and gives the place of its north-west sample too.
fn layer(parts: &[OrientedRaster], group: &[Placed], notes: &mut Notes) -> Outcome<(MosaicLayer, DVec2)> {
    let origin = group.iter().map(|part| part.north_west * SOUTH_EAST).fold(DVec2::INFINITY, DVec2::min) * SOUTH_EAST;
    let exact = |part: &Placed| (part.north_west - origin) * SOUTH_EAST / group[0].cell;
    let ends = group.iter().map(|part| exact(part).round() + part.size.as_dvec2());
    let size = ends.map(size_within).try_fold(UVec2::ZERO, |size, end| end.map(|end| size.max(end)))?;
    let slip = group.iter().map(|part| (exact(part) - exact(part).round()).abs().max_element()).fold(0.0, f64::max);
    if slip > TOLERANCE {
        notes.warnings.push(format!("the tiles are not on one grid, and were moved by up to {slip:.1} samples"));
    }
    let rects: Vec<_> = group.iter().map(|it| (it.index, Rect::new(exact(it).round().as_uvec2(), it.size))).collect();
    let mut covered = HashMap::new();
    for &(index, rect) in &rects {
        let name = parts[index].raster.input.name.maybe_quote();
        if let Some(under) = covered.insert((rect.min, rect.max), name) {
            notes.warnings.push(format!("{name} covers the same ground as {under}, and hides it"));
        }
    }
    Ok((MosaicLayer { size, parts: rects, coarse: None }, origin))
}

fn georeferenced(parts: &[OrientedRaster], places: &[&Georeference], notes: &mut Notes) -> Outcome<Mosaic> {
    let mut groups: Vec<Vec<Placed>> = Vec::new();
    for part in placed(parts, places)? {
        match groups.iter_mut().find(|group| part.has_cells_of(group[0].cell)) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    groups.sort_by(|a, b| b[0].cell.element_product().total_cmp(&a[0].cell.element_product()));
    let cell = groups.iter().map(|group| group[0].cell).fold(DVec2::INFINITY, DVec2::min);
    if let Some(group) = groups.iter().find(|group| (group[0].cell / cell).max_element() > MAX_COARSENESS) {
        let finest = parts[groups[groups.len() - 1][0].index].raster.input.name.maybe_quote();
        let cause = format!("its cells are more than {MAX_COARSENESS} times as wide as those of {finest}");
        return Err(misfit(&parts[group[0].index], cause));
    }
    let layers = groups.iter().map(|group| layer(parts, group, notes)).collect::<Outcome<Vec<_>>>()?;

    // The finest layer's samples stay where they are.
    let anchor = layers[layers.len() - 1].1;
    let placings = layers.iter().zip(&groups).map(|((_, origin), group)| CoarseExtent {
        origin: (*origin - anchor) * SOUTH_EAST / cell,
        cell: group[0].cell / cell,
    });
    let placings: Vec<_> = placings.collect();
    let spans = layers.iter().zip(&placings).map(|((layer, _), placing)| placing.span(Rect::of_size(layer.size)));
    let [first, last] = spans.fold([DVec2::ZERO; 2], |[first, last], span| [first.min(span[0]), last.max(span[1])]);
    let size = size_within(last - first + 1.0)?;
    let mut layers: Vec<_> = layers.into_iter().map(|(layer, _)| layer).collect();
    for (layer, placing) in layers.iter_mut().zip(placings) {
        if placing.origin == DVec2::ZERO && placing.cell == DVec2::ONE {
            layer.parts.iter_mut().for_each(|(_, rect)| *rect = Rect::new(rect.min + (-first).as_uvec2(), rect.size()));
        } else {
            layer.coarse = Some(CoarseExtent { origin: placing.origin - first, ..placing });
        }
    }
    if layers.len() > 1 {
        notes.assumptions.push("its tiles have cells of several sizes, and are interpolated to the finest".into());
    }
    let step = cell * SOUTH_EAST;
    let place = Georeference { crs: places[0].crs.clone(), ..Georeference::new(anchor + first * step, step) };
    Ok(Mosaic { size, layers, spacing: Some(place.spacing(size)), place: Some(place) })
}
