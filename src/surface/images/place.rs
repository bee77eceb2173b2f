//! Where on the map an image lies: where the user says, where its georeferencing says, or over the whole of it.

use glam::{BVec2, DVec2, UVec2, dvec2, uvec2};
use os_display::Quotable;

use super::warp::Warp;
use crate::error::{Result, require};
use crate::sources::crs::{Georeference, System};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::formats::Dataset;
use crate::sources::map_frame::{Locator, MapFrame};
use crate::sources::notes::Notes;
use crate::terrain::layout::Layout;

const BY_HAND: &str = "bounds=WEST,NORTH,EAST,SOUTH places it, and bounds=map stretches it over the map";

/// Where an image lies on the map.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum ImageBounds {
    /// The image is placed by its GeoTIFF tags, `.aux.xml` or world file. Without them it covers the map, with a
    /// warning if its shape differs.
    #[default]
    Auto,
    /// The image covers the whole map, whatever its georeferencing says.
    Map,
    /// West, north, east and south of the image's outer edges, in the map's metres: X is east and Z is south.
    Bounds([f64; 4]),
}

/// How an image lies on the map.
pub(super) enum ImagePlace {
    /// It fills a rectangle, or with no bounds the whole map. Its columns or rows may run backwards.
    Upright {
        bounds: Option<[f64; 4]>,
        flips: BVec2,
    },
    Warped(Warp),
}

impl ImagePlace {
    pub fn into_warp(self, size: UVec2, layout: &Layout) -> Warp {
        match self {
            Self::Upright { bounds, flips } => Warp::rectangle(corners(bounds, layout), size, flips),
            Self::Warped(warp) => warp,
        }
    }
}

/// The north-west and south-east corner of bounds, where `None` means the whole map.
pub(super) fn corners(bounds: Option<[f64; 4]>, layout: &Layout) -> [DVec2; 2] {
    // Each sample is the middle of a pixel, if there are as many of both.
    let half = DVec2::from(layout.spacing) / 2.0;
    let whole_map = [-half, DVec2::from(layout.extent()) + half];
    bounds.map_or(whole_map, |[west, north, east, south]| [dvec2(west, north), dvec2(east, south)])
}

pub(crate) fn check_bounds(bounds @ [west, north, east, south]: [f64; 4]) -> Result<()> {
    require!(
        bounds.iter().all(|metres| metres.abs() <= 1e12) && east - west >= 1e-6 && south - north >= 1e-6,
        "bounds are west, north, east and south in metres from the map's north-west corner, so east exceeds west \
         and south exceeds north; {bounds:?} are not"
    );
    Ok(())
}

impl MapFrame {
    /// Where the picture of `dataset` lies. `size` is its size as it is shown.
    pub(super) fn place(
        &self,
        dataset: &Dataset,
        size: UVec2,
        placement: ImageBounds,
        warnings: &mut Vec<String>,
    ) -> Outcome<ImagePlace> {
        let mut warn = |text: String| warnings.push(format!("{}: {text}", dataset.input.name.maybe_quote()));
        dataset.notes.warnings.iter().cloned().for_each(&mut warn);
        // The placement's notes are about the spacing of heights, which an image does not need.
        let bounds = match (placement, dataset.metadata.place(size, &mut Notes::default())) {
            (ImageBounds::Map, _) => self.covering(size),
            (ImageBounds::Bounds(bounds), _) => Some(self.checked(bounds)?),
            (ImageBounds::Auto, Some(image)) if self.footprint.is_some() => {
                return self.by_georeference(&image, size, &mut warn);
            }
            (ImageBounds::Auto, image) => {
                let whole =
                    format!("it is georeferenced and the terrain is not, so it is laid over the whole map; {BY_HAND}");
                image.map(|_| whole).into_iter().chain(self.misfit(size)).for_each(warn);
                self.covering(size)
            }
        };
        Ok(ImagePlace::Upright { bounds, flips: BVec2::FALSE })
    }

    fn checked(&self, bounds: [f64; 4]) -> Outcome<[f64; 4]> {
        check_bounds(bounds)?;
        let ([west, north, east, south], [width, depth]) = (bounds, self.layout.extent());
        ensure!(
            west < width && north < depth && east > 0.0 && south > 0.0,
            "it lies off the map: at X {west:.0} to {east:.0}, Z {north:.0} to {south:.0}, where the map is 0 to \
             {width:.0} and 0 to {depth:.0} m; {BY_HAND}"
        );
        Ok(bounds)
    }

    fn samples(&self) -> UVec2 {
        uvec2(self.layout.width, self.layout.height)
    }

    /// An image with a pixel for every sample has the pixels' centres on the samples, so it overhangs by half of one.
    fn covering(&self, size: UVec2) -> Option<[f64; 4]> {
        let ([x, z], [east, south]) = (self.layout.spacing.map(|metres| metres / 2.0), self.layout.extent());
        (size == self.samples()).then_some([-x, -z, east + x, south + z])
    }

    /// A warning if the image would be distorted. It may have the shape of the ground or, where cells are not square,
    /// that of the grid.
    fn misfit(&self, size: UVec2) -> Option<String> {
        let (aspect, extent) = (|size: DVec2| size.x / size.y, DVec2::from(self.layout.extent()));
        let fits = |shape| (aspect(size.as_dvec2()) / aspect(shape) - 1.0).abs() < 0.01;
        (!fits(extent) && !fits(self.samples().as_dvec2())).then(|| {
            let (pixels, metres) = (format!("{}×{}", size.x, size.y), format!("{:.0} by {:.0}", extent.x, extent.y));
            format!("its {pixels} pixels are stretched out of shape over a map of {metres} m; {BY_HAND}")
        })
    }

    /// The locator for an image's system. One that is not fully known is taken to be the terrain's, if it could be.
    fn locator_for(&self, image: &Georeference, warn: &mut impl FnMut(String)) -> Option<Locator> {
        let (footprint, theirs) = (self.footprint?, &image.crs);
        let ours = footprint.crs();
        let is_in_degrees = theirs.system.is_geographic() && theirs.system.proj.is_none() && theirs.system.unit == 1.0;
        if let Some(known) =
            self.locator(&if is_in_degrees && !footprint.degrees { System::wgs_84() } else { theirs.system })
        {
            let is_shifted = ours.system.proj != theirs.system.proj;
            if is_shifted && ours.system.lacks_datum_shift() != theirs.system.lacks_datum_shift() {
                warn("the shift between its datum and the terrain's is not known, so it may lie some 100 m off".into());
            }
            return Some(known);
        }
        let scale = theirs.system.metres_per_unit(footprint.origin.into()) / DVec2::from(footprint.unit_metres);
        let codes = ours.epsg.zip(theirs.epsg);
        let units_agree = scale.abs_diff_eq(DVec2::ONE, 1e-3) || theirs.system.has_unit_of(&ours.system);
        if codes.is_some_and(|(ours, theirs)| ours != theirs) || !(theirs.system.is_guessed || units_agree) {
            return None;
        }
        if !footprint.degrees && codes.is_none() {
            warn(
                "it is taken to be in the terrain's coordinate system, as one of them names none that is known".into(),
            );
        }
        self.own_locator()
    }

    fn by_georeference(&self, image: &Georeference, size: UVec2, warn: &mut impl FnMut(String)) -> Outcome<ImagePlace> {
        let (theirs, ours) = (&image.crs, self.footprint.map(|it| it.crs().to_string()).unwrap_or_default());
        let locator = self.locator_for(image, warn).ok_or_else(|| {
            fault!("its coordinate system, {theirs}, cannot be converted to the terrain's, {ours}; {BY_HAND}")
        })?;
        if let Some([first, last]) = upright_corners(&locator, image, size) {
            let (low, high) = (first.min(last), first.max(last));
            let bounds = Some(self.checked([low.x, low.y, high.x, high.y])?);
            return Ok(ImagePlace::Upright { bounds, flips: last.cmplt(first) });
        }
        let off_map =
            || fault!("it lies off the map, by its coordinates in {theirs}; the terrain is in {ours}; {BY_HAND}");
        Warp::new(self, &locator, image, size).map(ImagePlace::Warped).ok_or_else(off_map)
    }
}

/// The first and last corner of an image on the map, if it is a rectangle along the map's axes to a tenth of a pixel.
fn upright_corners(locator: &Locator, image: &Georeference, size: UVec2) -> Option<[DVec2; 2]> {
    let on_map = |share: DVec2| locator.to_map(image.point_at(share * size.as_dvec2()));
    let (first, last) = (on_map(DVec2::ZERO)?, on_map(DVec2::ONE)?);
    let tolerance = 0.1 * (last - first).abs() / size.as_dvec2();
    let fits =
        |share| on_map(share).is_some_and(|it| (it - first - (last - first) * share).abs().cmplt(tolerance).all());
    [DVec2::X, DVec2::Y, DVec2::splat(0.5), DVec2::splat(0.25)].into_iter().all(fits).then_some([first, last])
}
