//! Maps of land cover: their classes become the weights of materials, and the colours of water and of towns.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use glam::{DVec2, UVec2};
use os_display::Quotable;

use super::compose::Canvas;
use super::drape::Drape;
use super::picture;
use super::place::ImageBounds;
use super::splat::{self, MERGED_SIDE, Splat};
use super::warp::Warp;
use crate::error::{Error, Result};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::formats::Dataset;
use crate::sources::map_frame::MapFrame;
use crate::surface::material::Material;

/// At most so many classes a side are held. Of a finer file, every second or third is taken.
const MAX_HELD_SIDE: u32 = 8192;
/// The values that mean no data in one product or another.
const NO_CLASS: [u16; 8] = [0, 48, 127, 128, 250, 255, 999, u16::MAX];
/// CORINE's codes in the order of their numbers in its rasters, which count from 1.
const CORINE_CODES: [u16; 44] = [
    111, 112, 121, 122, 123, 124, 131, 132, 133, 141, 142, 211, 212, 213, 221, 222, 223, 231, 241, 242, 243, 244, 311,
    312, 313, 321, 322, 323, 324, 331, 332, 333, 334, 335, 411, 412, 421, 422, 423, 511, 512, 521, 522, 523,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cover {
    Forest,
    Woodland,
    Shrub,
    Grass,
    Crops,
    Built,
    Bare,
    Sparse,
    Sand,
    Snow,
    Water,
}

impl Cover {
    fn materials(self) -> &'static [(Material, f32)] {
        use Material::*;
        match self {
            Self::Forest => &[(ForestFloor, 1.0)],
            Self::Woodland => &[(ForestFloor, 0.45), (Grass, 0.55)],
            Self::Shrub => &[(Grass, 0.55), (Dirt, 0.45)],
            Self::Grass => &[(Grass, 1.0)],
            Self::Crops => &[(Grass, 0.7), (Dirt, 0.3)],
            Self::Bare => &[(Rock, 0.75), (Gravel, 0.25)],
            Self::Sparse => &[(Grass, 0.45), (Gravel, 0.55)],
            Self::Snow => &[(Snow, 1.0)],
            // Next to nothing grows on sand.
            Self::Sand | Self::Built | Self::Water => &[(Sand, 1.0)],
        }
    }

    /// The sRGB colour and the opacity of what no material shows.
    fn color(self) -> [u8; 4] {
        match self {
            Self::Water => [38, 72, 88, 255],
            Self::Built => [112, 106, 102, 215],
            _ => [0; 4],
        }
    }
}

/// The product whose classes a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Legend {
    WorldCover,
    Nlcd,
    Corine,
}

impl Legend {
    const ALL: [(Self, &str); 3] = [(Self::WorldCover, "worldcover"), (Self::Nlcd, "nlcd"), (Self::Corine, "corine")];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    fn cover(self, class: u16) -> Option<Cover> {
        use Cover::*;
        Some(match (self, class) {
            (Self::WorldCover, 10 | 95) | (Self::Nlcd, 41..=43 | 90) => Forest,
            (Self::WorldCover, 20) | (Self::Nlcd, 51 | 52) => Shrub,
            (Self::WorldCover, 30 | 90) | (Self::Nlcd, 21 | 71 | 72 | 81 | 95) => Grass,
            (Self::WorldCover, 40) | (Self::Nlcd, 82) => Crops,
            (Self::WorldCover, 50) | (Self::Nlcd, 22..=24) => Built,
            (Self::WorldCover, 60) | (Self::Nlcd, 31) => Bare,
            (Self::WorldCover, 70) | (Self::Nlcd, 12) => Snow,
            (Self::WorldCover, 80) | (Self::Nlcd, 11) => Water,
            (Self::WorldCover, 100) | (Self::Nlcd, 73 | 74) => Sparse,
            (Self::Corine, 1..=44) => return self.cover(CORINE_CODES[usize::from(class) - 1]),
            (Self::Corine, code) if CORINE_CODES.contains(&code) => match code {
                111..=124 | 133 => Built,
                131 | 132 | 332 => Bare,
                211..=221 | 241 | 242 => Crops,
                222 | 223 | 243 | 244 | 324 => Woodland,
                311..=313 => Forest,
                322 | 323 | 334 => Shrub,
                331 | 422 | 423 => Sand,
                333 => Sparse,
                335 => Snow,
                511.. => Water,
                _ => Grass,
            },
            _ => return None,
        })
    }
}

impl FromStr for Legend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = Self::ALL.into_iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        named.map(|it| it.0).ok_or_else(|| Error::Invalid(format!("expected worldcover, nlcd or corine, not {text:?}")))
    }
}

/// Land cover that is still a file.
#[derive(Debug, Clone, PartialEq)]
#[doc(hidden)]
pub struct LandCoverFile {
    pub path: PathBuf,
    pub placement: ImageBounds,
    pub(crate) legend: Option<Legend>,
}

/// The class under each texel of a canvas, or 0.
fn classes_on(dataset: &Dataset, warp: &Warp, canvas: Canvas) -> Outcome<Vec<u16>> {
    let pixels = || canvas.centres().map(|metres| warp.at(metres).map(DVec2::as_uvec2));
    let ends = pixels().flatten().map(|it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let [first, last] = ends.ok_or_else(|| fault!("it lies off the map"))?;
    let step = (last - first).max_element() / MAX_HELD_SIDE + 1;
    let size = (last - first) / step + 1;
    let rows: Vec<_> = (0..size.y).map(|_| Mutex::new(vec![0; size.x as usize])).collect();
    dataset.pixels(&[0], &|start, samples| {
        let row = start.y.checked_sub(first.y).filter(|y| y.is_multiple_of(step));
        let Some(row) = row.and_then(|y| rows.get((y / step) as usize)) else { return Ok(()) };
        let mut row = row.lock().unwrap_or_else(PoisonError::into_inner);
        let is_held = |x: u32| (first.x..=last.x).contains(&x) && (x - first.x).is_multiple_of(step);
        for (x, &sample) in (start.x..).zip(&*samples).filter(|&(x, _)| is_held(x)) {
            let has_data = sample > 0.0 && Some(sample) != dataset.metadata.nodata;
            ensure!(
                !has_data || sample.fract() == 0.0,
                "it holds {sample}, which is no class; resample it by the nearest"
            );
            row[((x - first.x) / step) as usize] = if has_data { sample as u16 } else { 0 };
        }
        Ok(())
    })?;
    let rows: Vec<_> = rows.into_iter().map(|row| row.into_inner().unwrap_or_else(PoisonError::into_inner)).collect();
    let class = |pixel: UVec2| rows[((pixel.y - first.y) / step) as usize][((pixel.x - first.x) / step) as usize];
    Ok(pixels().map(|pixel| pixel.map_or(0, class)).collect())
}

impl LandCoverFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, placement: ImageBounds::Auto, legend: None }
    }

    /// The weights of the materials, and a drape for water and towns if there are any.
    pub(crate) fn open(&self, map: &MapFrame) -> Result<(Splat, Option<Drape>)> {
        self.read(map).in_file(&self.path)
    }

    /// The one product that has all these classes. NLCD covers the Americas, and CORINE Europe.
    fn legend(&self, classes: &BTreeSet<u16>, map: &MapFrame) -> Outcome<Legend> {
        let has_all = |legend: Legend| classes.iter().all(|&class| legend.cover(class).is_some());
        let named = Legend::ALL.into_iter().filter(|it| self.legend.is_none_or(|legend| legend == it.0));
        let mut fitting: Vec<_> = named.filter(|it| has_all(it.0)).collect();
        if let Some(centre) = map.centre().filter(|_| fitting.len() > 1) {
            let is_in_europe = (-32.0..45.0).contains(&centre.longitude) && centre.latitude > 27.0;
            let is_in_america = centre.longitude < -60.0 && centre.latitude > 17.0;
            fitting.retain(|it| (it.0 != Legend::Corine || is_in_europe) && (it.0 != Legend::Nlcd || is_in_america));
        }
        let listed = Vec::from_iter(classes.iter().take(12).map(u16::to_string)).join(", ");
        match fitting[..] {
            [(only, _)] => Ok(only),
            [] if self.legend.is_some() => Err(fault!("its values, such as {listed}, are not all of those classes")),
            [] => Err(fault!("its values, such as {listed}, are not classes of ESA WorldCover, NLCD or CORINE")),
            [(_, first), (_, second), ..] => {
                Err(fault!("its classes, {listed}, may be of two products; add ,classes={first} or ,classes={second}"))
            }
        }
    }

    fn read(&self, map: &MapFrame) -> Outcome<(Splat, Option<Drape>)> {
        let (dataset, mut warnings) = (picture::open_dataset(&self.path)?, Vec::new());
        ensure!(dataset.bands < 3, "it is a picture in colour, and land cover is one band of class numbers");
        let mut warp =
            map.place(&dataset, dataset.size, self.placement, &mut warnings)?.into_warp(dataset.size, &map.layout);
        let on_map = [warp.corners[0].max(DVec2::ZERO), warp.corners[1].min(map.extent())];
        let size =
            ((on_map[1] - on_map[0]) * warp.density()).ceil().as_uvec2().clamp(UVec2::ONE, UVec2::splat(MERGED_SIDE));
        let classes = classes_on(&dataset, &warp, Canvas::over(on_map, size))?;
        warp.corners = on_map;

        let found: BTreeSet<_> =
            classes.chunk_by(u16::eq).map(|run| run[0]).filter(|it| !NO_CLASS.contains(it)).collect();
        ensure!(!found.is_empty(), "it has no data on the map");
        let legend = self.legend(&found, map)?;
        let most = found.last().copied().unwrap_or(0);
        if self.legend.is_none() && legend == Legend::Corine && usize::from(most) <= CORINE_CODES.len() {
            // Esri's classes, Dynamic World's and MODIS's all count from 1 too, up to 17.
            ensure!(
                most > 17,
                "its classes, up to {most}, may be of a product that is not known; if they are CORINE's, add ,classes=corine"
            );
            let name = self.path.maybe_quote();
            warnings
                .push(format!("{name}: its values are read as CORINE's 44 classes; classes=corine ends this warning"));
        }
        let layers = splat::layers(size, Some(warp.bounds()), |y, row| {
            for (weights, &class) in row.iter_mut().zip(&classes[y * size.x as usize..]) {
                let materials = legend.cover(class).map_or(&[][..], Cover::materials);
                materials.iter().for_each(|&(material, share)| weights[material as usize] = share);
            }
        });
        let color = |class: &u16| legend.cover(*class).map_or([0; 4], Cover::color);
        let colors = found.iter().any(|class| color(class)[3] > 0).then(|| Vec::from_iter(classes.iter().map(color)));
        let drape = colors.map(|colors| Drape::from_pixels(size.into(), &colors, Some(warp.bounds()))).transpose()?;
        Ok((Splat { layers, warnings, is_land_cover: true }, drape))
    }
}
