//! Places the tiles of a set on one grid, by their georeferencing or else by their names.

use std::collections::HashMap;

use glam::{DVec2, UVec2, dvec2};

use super::{Part, named_tiles};
use crate::error::Error;
use crate::sources::fault::{Fault, Outcome};
use crate::sources::footprint::Footprint;
use crate::sources::formats::{Crs, Georeference, Notes, checked_size};

/// How far from the common grid a sample may lie without a word, in samples.
const TOLERANCE: f64 = 0.1;

pub(super) struct Mosaic {
    pub size: UVec2,
    /// Where each part's north-west sample goes.
    pub corners: Vec<UVec2>,
    /// In metres, if the parts say.
    pub spacing: Option<DVec2>,
    pub footprint: Option<Footprint>,
}

impl Mosaic {
    pub fn new(parts: &[Part], notes: &mut Notes) -> Outcome<Self> {
        if let [Part { raster, .. }] = parts {
            let spacing = raster.place.map(|place| place.spacing(raster.size));
            let footprint = raster.place.and_then(|place| Footprint::new(place.north_west(raster.size), &place));
            return Ok(Self { size: raster.size, corners: vec![UVec2::ZERO], spacing, footprint });
        }
        let places: Option<Vec<_>> = parts.iter().map(|part| part.raster.place).collect();
        // Terrain tools that export GeoTIFF or ESRI grids give every tile the same place.
        let all_in_one_place = |places: &[Georeference]| places.iter().all(|place| place.first == places[0].first);
        match places {
            Some(places) if !(all_in_one_place(&places) && named_tiles::are_named(parts)) => {
                georeferenced(parts, &places, notes)
            }
            places => {
                let (size, corners) = named_tiles::place(parts, notes)?;
                let spacing = places.map(|places| places[0].spacing(parts[0].raster.size));
                Ok(Self { size, corners, spacing, footprint: None })
            }
        }
    }
}

fn georeferenced(parts: &[Part], places: &[Georeference], notes: &mut Notes) -> Outcome<Mosaic> {
    let (model, cell) = (places[0], places[0].step.abs());
    let mut north_wests = Vec::new();
    for (Part { raster, .. }, place) in parts.iter().zip(places) {
        let misfit = |what: &str| {
            let first = parts[0].raster.input.name.display();
            Fault::Named(Error::file(
                &raster.input.name,
                format!("{what} {first}; `gdalwarp TILES... out.tif` joins them"),
            ))
        };
        // Codes may differ in their datum alone; the same ground would then lie a few metres apart.
        let scale =
            |place: &Georeference| Georeference { first: model.first, step: cell, ..*place }.spacing(UVec2::ONE);
        let same_scale = (scale(place) / scale(&model)).abs_diff_eq(DVec2::ONE, 1e-3);
        if !same_scale || place.code.zip(model.code).is_some_and(|(code, model)| code != model) {
            return Err(misfit("its coordinate system is not that of"));
        }
        if place.is_rotated {
            return Err(misfit("it is rotated, so it cannot be laid beside"));
        }
        if !((place.step.abs() / cell - 1.0) * raster.size.as_dvec2()).abs_diff_eq(DVec2::ZERO, TOLERANCE) {
            return Err(misfit("its cells are not the size of those of"));
        }
        north_wests.push(place.north_west(raster.size));
    }

    let west_of = |corners: &[DVec2]| corners.iter().map(|corner| corner.x).fold(f64::INFINITY, f64::min);
    let span = |corners: &[DVec2]| corners.iter().map(|corner| corner.x).fold(f64::MIN, f64::max) - west_of(corners);
    if matches!(model.crs, Crs::Degrees(_)) {
        // A set may lie across the 180th meridian.
        let wrapped: Vec<_> = north_wests.iter().map(|corner| corner.with_x(corner.x.rem_euclid(360.0))).collect();
        if span(&wrapped) < span(&north_wests) - 90.0 {
            north_wests = wrapped;
        }
    }

    let origin = dvec2(west_of(&north_wests), north_wests.iter().map(|corner| corner.y).fold(f64::MIN, f64::max));
    let step = cell * dvec2(1.0, -1.0);
    let exact: Vec<_> = north_wests.iter().map(|corner| (corner - origin) / step).collect();
    let ends = parts.iter().zip(&exact).map(|(part, corner)| corner.round() + part.raster.size.as_dvec2());
    let end = ends.fold(DVec2::ZERO, |end, next| if next.is_finite() { end.max(next) } else { DVec2::INFINITY });
    let size = checked_size(end.x as u64, end.y as u64)?;
    let slip = exact.iter().map(|corner| (corner - corner.round()).abs().max_element()).fold(0.0, f64::max);
    if slip > TOLERANCE {
        notes.warnings.push(format!("the tiles are not on one grid, and were moved by up to {slip:.1} samples"));
    }
    let mut covered = HashMap::new();
    for (Part { raster, .. }, corner) in parts.iter().zip(&exact) {
        if let Some(under) = covered.insert((corner.round().as_uvec2(), raster.size), raster.input.name.display()) {
            notes
                .warnings
                .push(format!("{} covers the same ground as {under}, and hides it", raster.input.name.display()));
        }
    }
    let spacing = Georeference::new(origin, step, model.crs).spacing(size);
    let corners = exact.iter().map(|corner| corner.round().as_uvec2()).collect();
    Ok(Mosaic { size, corners, spacing: Some(spacing), footprint: Footprint::new(origin, &model) })
}
