//! Where on the map an image lies: where the user says, where its georeferencing says, or over the whole of it.

use glam::{DVec2, UVec2, uvec2};
use os_display::Quotable;

use super::picture::DecodedImage;
use crate::error::{Result, require};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::footprint::Footprint;
use crate::sources::formats::Dataset;
use crate::sources::heightmap::Heightmap;
use crate::sources::notes::Notes;
use crate::terrain::layout::Layout;
use crate::terrain::source::TileMaker;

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

/// The map that images are laid on. One from a [`Heightmap`] also knows where on Earth it is, if its files did.
#[derive(Debug, Clone, Copy)]
pub struct MapFrame {
    layout: Layout,
    footprint: Option<Footprint>,
}

impl From<Layout> for MapFrame {
    fn from(layout: Layout) -> Self {
        Self { layout, footprint: None }
    }
}

impl From<&Heightmap> for MapFrame {
    fn from(map: &Heightmap) -> Self {
        Self { layout: map.layout(), footprint: map.footprint() }
    }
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
    pub(crate) fn whole(&self) -> [f64; 4] {
        let [east, south] = self.layout.extent();
        [0.0, 0.0, east, south]
    }

    /// The bounds of the picture from `dataset`, which is turned so that north is up. `None` means the whole map.
    pub(super) fn place(
        &self,
        dataset: &Dataset,
        picture: &mut DecodedImage,
        placement: ImageBounds,
        warnings: &mut Vec<String>,
    ) -> Outcome<Option<[f64; 4]>> {
        let mut warn = |text: String| warnings.push(format!("{}: {text}", dataset.input.name.maybe_quote()));
        dataset.notes.warnings.iter().cloned().for_each(&mut warn);
        let bounds = match placement {
            ImageBounds::Map => return Ok(self.covering(picture.size())),
            ImageBounds::Bounds(bounds) => bounds,
            ImageBounds::Auto => match self.by_georeference(dataset, picture, &mut warn)? {
                Some(bounds) => bounds,
                None => {
                    self.misfit(picture.size()).into_iter().for_each(warn);
                    return Ok(self.covering(picture.size()));
                }
            },
        };
        check_bounds(bounds)?;
        let ([west, north, east, south], [width, depth]) = (bounds, self.layout.extent());
        ensure!(
            west < width && north < depth && east > 0.0 && south > 0.0,
            "it lies off the map: at X {west:.0} to {east:.0}, Z {north:.0} to {south:.0}, where the map is 0 to \
             {width:.0} and 0 to {depth:.0} m; {BY_HAND}"
        );
        Ok(Some(bounds))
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

    fn by_georeference(
        &self,
        dataset: &Dataset,
        picture: &mut DecodedImage,
        warn: &mut impl FnMut(String),
    ) -> Outcome<Option<[f64; 4]>> {
        // The placement's notes are about the spacing of heights, which an image does not need.
        let Some(place) = dataset.metadata.place(picture.size(), &mut Notes::default()) else { return Ok(None) };
        let Some(footprint) = self.footprint else {
            warn(format!("it is georeferenced and the terrain is not, so it is laid over the whole map; {BY_HAND}"));
            return Ok(None);
        };
        let located = footprint.locate(&place, picture.size()).map_err(|cause| fault!("{cause}; {BY_HAND}"))?;
        if !located.is_certain {
            warn(
                "it is taken to be in the terrain's coordinate system, as one of them names none that is known".into(),
            );
        }
        picture.flip(place.step.x < 0.0, place.step.y > 0.0);
        let [north_west, south_east] = located.corners.map(|sample| sample * DVec2::from(self.layout.spacing));
        Ok(Some([north_west.x, north_west.y, south_east.x, south_east.y]))
    }
}
