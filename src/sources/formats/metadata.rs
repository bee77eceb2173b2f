//! What a file and its sidecars say of its samples: where they lie, which are no data, and what they measure.

use glam::UVec2;

use super::raster::{Linear, Raster};
use crate::sources::crs::{Crs, Georeference};
use crate::sources::notes::Notes;
use crate::sources::table::Unit;

#[derive(Debug, Clone, Default)]
pub(crate) struct Metadata {
    /// The georeference, whose coordinate system is not settled yet: see [`Self::place`].
    pub(super) place: Option<Georeference>,
    pub(super) crs: Option<Crs>,
    /// Metres per unit of the vertical system, negative for depths.
    pub(super) vertical_unit: Option<f64>,
    /// The unit that the samples themselves are given. It takes precedence over the vertical system's.
    pub(super) height_unit: Option<Unit>,
    /// The scale and offset from a sample to units of height.
    pub(super) linear: Option<Linear>,
    /// Whether files of this kind hold heights in units, and not in shades of grey.
    pub(super) is_in_units: bool,
    pub nodata: Option<f64>,
    /// The bands that are marked as red, green and blue.
    pub rgb_bands: Option<[usize; 3]>,
}

impl Metadata {
    pub(super) const IN_UNITS: Self = Self {
        place: None,
        crs: None,
        vertical_unit: None,
        height_unit: None,
        linear: None,
        is_in_units: true,
        nodata: None,
        rgb_bands: None,
    };

    /// Fills what is missing from another source.
    pub(super) fn or(self, other: Self) -> Self {
        let vertical = |it: &Self| it.vertical_unit.or(it.crs.as_ref().and_then(|crs| crs.height_unit));
        Self {
            vertical_unit: vertical(&self).or(vertical(&other)),
            place: self.place.or(other.place),
            crs: self.crs.or(other.crs),
            height_unit: self.height_unit.or(other.height_unit),
            linear: self.linear.or(other.linear),
            is_in_units: self.is_in_units || other.is_in_units,
            nodata: self.nodata.or(other.nodata),
            rgb_bands: self.rgb_bands.or(other.rgb_bands),
        }
    }

    /// Where a grid of this size lies, in the system that is stated or else the likeliest.
    pub fn place(&self, size: UVec2, notes: &mut Notes) -> Option<Georeference> {
        Some(self.place.clone()?.in_crs(self.crs.clone(), size, notes))
    }
}

impl Raster {
    /// Sets the raster's georeference, nodata value and height scale from the metadata.
    pub(super) fn describe(&mut self, metadata: Metadata) {
        self.place = metadata.place(self.size, &mut self.notes);
        self.nodata = metadata.nodata;
        let named = match metadata.height_unit {
            Some(Unit::Length(metres)) => Some(metres.copysign(metadata.vertical_unit.unwrap_or(1.0))),
            Some(other) => {
                self.notes
                    .warnings
                    .push(format!("the unit of height {other} is unknown; see ReadOptions::height_scale"));
                None
            }
            None => None,
        };
        if metadata.is_in_units || metadata.linear.is_some() || named.is_some() || self.to_metres.is_some() {
            let linear = metadata.linear.unwrap_or(Linear::IDENTITY);
            let stated = named.or(metadata.vertical_unit).filter(|unit| unit.is_normal());
            self.to_metres = Some(linear.times(stated.unwrap_or_else(|| self.unit_like_the_map(linear.scale))));
        }
    }

    /// Metres per unit of height in a file that does not say. `scale` is the file's own, from samples to units.
    fn unit_like_the_map(&mut self, scale: f64) -> f64 {
        let system = self.place.as_ref().map(|place| place.crs.system).filter(|system| !system.is_geographic());
        let Some(feet) = system.map(|system| system.unit).filter(|unit| (0.30..0.31).contains(unit)) else {
            return 1.0;
        };
        let note =
            format!("heights are in feet, like the map; ReadOptions::height_scale = {scale} reads them as metres");
        self.notes.assumptions.push(note);
        feet
    }
}
