//! The terrain round a point on Earth, from elevation tiles in the Web Mercator scheme of `{z}/{x}/{y}`.
//!
//! It is resampled to a transverse Mercator grid centred on the point, so it is true to scale and has north up. The
//! tiles are of the finest zoom near the point, and of two coarser ones towards the rim.

mod gather;
mod zoom;

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DVec2, UVec2, dvec2};
use rayon::prelude::*;

use self::gather::Gatherer;
use self::zoom::{ZoomLevel, world_from_degrees};
use super::atomic_file::write_whole;
use super::crs::{Crs, Georeference, System};
use super::formats::{Linear, Raster};
use super::import::Import;
use super::input::Input;
use super::map_frame::longitude_near;
use super::options::{Encoding, ReadOptions, SampleKind};
use super::pyramid::Scratch;
use crate::error::{Error, Result, require};
use crate::geometry::bilinear::bilinear;
use crate::geometry::curvature::EARTH_RADIUS;
use crate::geometry::lat_lon::LatLon;

/// The grid has at most so many quads a side, each at least so many metres wide.
const MAX_QUADS: u32 = 4096;
const LEAST_SPACING: f64 = 4.0;
/// The share of the radius out to which each zoom serves, the finest first; and that over which it fades into the next.
const REACHES: [f64; 3] = [0.4, 0.75, 1.0];
const FADE: f64 = 0.06;
/// Web Mercator ends at this latitude.
const MAX_LATITUDE: f64 = 85.05;
/// The projection is computed at so many points a side, and interpolated between.
const NODES: u32 = 129;
const MAX_TILES: usize = 1024;
/// The share of the progress that getting the tiles stands for.
const GATHERING: f64 = 0.8;

/// A square image whose colours hold heights.
#[derive(Debug)]
#[doc(hidden)]
pub struct ElevationTile {
    pub side: u32,
    /// Red, green, blue and alpha, north row first. A clear pixel has no data.
    pub pixels: Vec<u8>,
}

/// What to make a terrain of.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct WebTerrain {
    pub centre: LatLon,
    /// From the centre to the middle of each edge.
    pub radius_km: f64,
    pub encoding: Encoding,
    /// The zooms that the tiles have.
    pub zooms: RangeInclusive<u8>,
    /// What messages call the tiles.
    pub name: String,
    pub credit: Option<String>,
}

impl WebTerrain {
    /// The least and the greatest radius.
    pub const RADII_KM: [f64; 2] = [0.1, 300.0];

    /// Writes a `.hzt`. `fetch` gives the tile of a zoom, column and row, or `None` if there is no such tile. It is called
    /// from several threads.
    pub fn bake(
        &self,
        fetch: impl Fn(u8, u32, u32) -> Result<Option<ElevationTile>> + Sync,
        options: &ReadOptions,
        output: &Path,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let import = self.gather(fetch, options, &progress)?;
        let baking = |share| progress(GATHERING + (1.0 - GATHERING) * share);
        write_whole(output, |scratch, out| import.bake(scratch, out, output, &baking))
    }

    /// The same with no disk, as in a browser.
    pub fn bake_in_memory(
        &self,
        fetch: impl Fn(u8, u32, u32) -> Result<Option<ElevationTile>> + Sync,
        options: &ReadOptions,
        progress: impl Fn(f64) + Sync,
    ) -> Result<Vec<u8>> {
        let (import, mut bytes) = (self.gather(fetch, options, &progress)?, Vec::new());
        let baking = |share| progress(GATHERING + (1.0 - GATHERING) * share);
        import.bake(&Scratch::in_memory(), &mut bytes, Path::new(&self.name), &baking).map(|()| bytes)
    }

    fn gather(
        &self,
        fetch: impl Fn(u8, u32, u32) -> Result<Option<ElevationTile>> + Sync,
        options: &ReadOptions,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Import> {
        let (centre, radius) = (self.centre, 1000.0 * self.radius_km);
        let quads = ((2.0 * radius / LEAST_SPACING) as u32).clamp(2, MAX_QUADS) & !1;
        let spacing = 2.0 * radius / f64::from(quads);
        let projection = format!("+proj=tmerc +lat_0={} +lon_0={} +datum=WGS84", centre.latitude, centre.longitude);
        let crs = Crs::from(System::from_proj(&projection)).named(&format!("transverse Mercator at {centre}"));
        let nodes = self.nodes(&crs.system)?;
        let mut levels = self.levels(&nodes, spacing)?;
        let gatherer = Gatherer::new(&fetch, self, levels[0].zoom);
        let warnings = gatherer.fill(&mut levels, &|share| progress(GATHERING * share))?;
        let middle = nodes[nodes.len() / 2];
        if levels[0].height(middle).is_nan() {
            return Err(Error::Source(format!("{} has no elevation at {centre}", self.name)));
        }

        let (name, size) = (Path::new(&self.name), UVec2::splat(quads + 1));
        let mut raster = Raster::new(&Input::at(name), "web tiles", size, SampleKind::Float(32), move |emit| {
            (0..size.y).into_par_iter().try_for_each(|y| {
                let height = |x| height_at(&levels, &nodes, UVec2::new(x, y).as_dvec2() / f64::from(quads));
                emit(UVec2::new(0, y), &mut Vec::from_iter((0..size.x).map(height)))
            })
        });
        let place = Georeference::new(dvec2(-radius, radius), dvec2(spacing, -spacing));
        (raster.to_metres, raster.place) = (Some(Linear::IDENTITY), Some(Georeference { crs, ..place }));
        (raster.notes.warnings, raster.notes.credit) = (warnings, self.credit.clone());
        let options = ReadOptions { nodata: Some(f64::NAN), despike: options.despike, ..ReadOptions::default() };
        Import::new(name, vec![raster], &options)
    }

    /// The places of a lattice over the map, where the world is a unit square.
    fn nodes(&self, system: &System) -> Result<Vec<DVec2>> {
        let [least, most] = Self::RADII_KM;
        require!(
            (least..=most).contains(&self.radius_km),
            "the radius is {least} to {most} km, not {}",
            self.radius_km
        );
        let to_degrees = system.transform_to(&System::wgs_84());
        let node = |index: u32| {
            let share = UVec2::new(index % NODES, index / NODES).as_dvec2() / f64::from(NODES - 1);
            let degrees = to_degrees.as_ref()?.apply((2.0 * share - 1.0) * dvec2(1000.0, -1000.0) * self.radius_km)?;
            let degrees = degrees.with_x(longitude_near(degrees.x, self.centre.longitude));
            (degrees.y.abs() <= MAX_LATITUDE).then(|| world_from_degrees(degrees))
        };
        (0..NODES * NODES).map(node).collect::<Option<_>>().ok_or_else(|| {
            Error::Invalid(format!(
                "elevation tiles end at {MAX_LATITUDE}° north and south, and this place reaches past that"
            ))
        })
    }

    /// The tiles of each zoom that is needed, the finest first.
    fn levels(&self, nodes: &[DVec2], spacing: f64) -> Result<Vec<ZoomLevel>> {
        let parallel = std::f64::consts::TAU * EARTH_RADIUS * self.centre.latitude.to_radians().cos();
        let finest = (parallel / 256.0 / (1.5 * spacing)).log2().ceil() as u8;
        let mut levels: Vec<ZoomLevel> = Vec::new();
        for (coarser, reach) in (0..).zip(REACHES) {
            let zoom = finest.min(*self.zooms.end()).saturating_sub(coarser).max(*self.zooms.start());
            let cells = (reach * f64::from(NODES / 2)).ceil() as u32;
            let is_within =
                |index: u32| [index % NODES, index / NODES].iter().all(|at| at.abs_diff(NODES / 2) <= cells);
            levels.pop_if(|finer| finer.zoom == zoom);
            levels.push(ZoomLevel::new(zoom, reach, (0..).zip(nodes).filter(|it| is_within(it.0)).map(|it| *it.1)));
        }
        let count: usize = levels.iter().map(ZoomLevel::count).sum();
        require!(
            count <= MAX_TILES,
            "{count} tiles of {} are past the limit of {MAX_TILES}; lower the radius",
            self.name
        );
        Ok(levels)
    }
}

/// The height at a point of the map, which is a unit square.
fn height_at(levels: &[ZoomLevel], nodes: &[DVec2], at: DVec2) -> f64 {
    // Places are taken from the middle one, so that `f32` holds them to centimetres.
    let (middle, size) = (nodes[nodes.len() / 2], UVec2::splat(NODES));
    let offset = bilinear(size, (at * f64::from(NODES - 1)).as_vec2(), |index| (nodes[index] - middle).as_vec2());
    let (place, out) = (middle + offset.as_dvec2(), (2.0 * at - 1.0).abs().max_element());
    let nth = levels.iter().position(|level| out <= level.reach).unwrap_or(levels.len() - 1);
    let (own, share) = (levels[nth].height(place), (levels[nth].reach - out) / FADE);
    let coarser = levels.get(nth + 1).filter(|_| share < 1.0).map(|level| level.height(place));
    coarser.filter(|height| !height.is_nan()).map_or(own, |coarser| coarser + (own - coarser) * share)
}
