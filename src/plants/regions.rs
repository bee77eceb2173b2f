//! The grids on which kinds are scattered.
//!
//! A kind that thins out with distance is split into layers, each with half the range of the last and smaller regions.
//! The dense near layers then exist only round the eye, and no region holds plants that are far out of range.

use std::collections::HashMap;

use glam::{DVec2, IVec2};

use super::LodModel;
use super::detail::PlantDetail;
use super::kind::{PlantKind, Spread};
use crate::geometry::rect::Rect;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::hit::PlantId;
use crate::terrain::layout::Layout;
use crate::terrain::patch::TileWindow;

/// The approximate number of candidate positions in a region.
const CANDIDATES: f64 = 900.0;
/// The ground that decides where plants grow has about this many quads along a region's side.
const QUADS_PER_CELL: f64 = 32.0;
/// Scattered plants that do not thin out end between this share of the range and all of it, so that no edge shows.
const FRINGE: f64 = 0.8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RegionKey {
    pub layer: usize,
    pub at: IVec2,
}

impl RegionKey {
    /// The id of the plant with a number in this region. Saved games hold these bits.
    pub fn plant(self, number: u32) -> PlantId {
        let words = [self.layer as u32, self.at.x as u32, self.at.y as u32, number];
        words.into_iter().fold(0, |bits, word| bits << 32 | u128::from(word)).into()
    }

    pub fn of(plant: PlantId) -> Self {
        let bits = u128::from(plant);
        Self { layer: (bits >> 96) as usize, at: IVec2::new((bits >> 64) as i32, (bits >> 32) as i32) }
    }
}

#[derive(Debug)]
pub(crate) struct ScatterLayer {
    pub kind: usize,
    /// The index of the kind's first model.
    pub first_model: u32,
    /// The least and greatest draw range of the layer's plants, in metres.
    pub ranges: [f64; 2],
    /// The layer's share of the kind's density.
    pub share: f64,
    /// A region's side in metres, a power of two.
    pub side: f64,
    /// For a list of positions, the indices of those in each region.
    pub listed: Option<HashMap<IVec2, Vec<u32>>>,
}

/// The regions that an eye needs of a layer. It changes only when the eye has moved half a region.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Area {
    /// The area's centre, in regions.
    centre: DVec2,
    radius: f64,
    last: IVec2,
}

fn power_of_two(metres: f64) -> f64 {
    metres.log2().round().exp2()
}

pub(crate) fn layers(kinds: &[PlantKind]) -> Vec<ScatterLayer> {
    let (mut layers, mut first_model) = (Vec::new(), 0);
    for (index, kind) in kinds.iter().enumerate() {
        let range = kind.range;
        let side = power_of_two(range / 8.0);
        let whole = || ScatterLayer { kind: index, first_model, ranges: [range; 2], share: 1.0, side, listed: None };
        match &kind.spread {
            Spread::Listed(positions) => {
                let mut listed = HashMap::<_, Vec<_>>::new();
                for (number, position) in (0..).zip(positions.iter()) {
                    listed
                        .entry((DVec2::new(position.x, position.z) / side).floor().as_ivec2())
                        .or_default()
                        .push(number);
                }
                layers.push(ScatterLayer { listed: Some(listed), ..whole() });
            }
            Spread::Scattered(habitat) => {
                let full = habitat.thin_from.unwrap_or(range).min(FRINGE * range);
                let (mut far, mut taken) = (range, 0.0);
                while far > full {
                    let near = if far < 2.4 * full { full } else { far / 2.0 };
                    let share = (full / near).powi(2) - taken;
                    let side =
                        power_of_two((CANDIDATES / (share * habitat.density)).sqrt().clamp(far / 40.0, far / 4.0));
                    layers.push(ScatterLayer { ranges: [near, far], share, side, ..whole() });
                    (far, taken) = (near, taken + share);
                }
            }
        }
        first_model += kind.models.len() as u32;
    }
    layers
}

impl ScatterLayer {
    /// The regions of this layer that a camera needs. `None` if it is too far from the ground for any of the plants.
    pub fn area(&self, camera: &GridCamera, layout: &Layout, lod_models: &[LodModel]) -> Option<Area> {
        let detail = PlantDetail::new(&camera.projection.viewport);
        let share = lod_models.get(self.first_model as usize).map_or(1.0, |it| detail.range_share(it).min(1.0));
        let range = f64::from(share) * self.ranges[1];
        let projection = &camera.projection;
        // The near rectangle's corners are above the ground.
        let clearance = camera.clearance * projection.viewport.corner_stretch() * f64::from(camera.outside);
        let eye = DVec2::new(camera.eye_in_grid.x, camera.eye_in_grid.z) * DVec2::from(layout.spacing);
        // The centre is up to 0.36 regions from the eye. The rest gives a region time to arrive.
        let radius = 1.04 * range / self.side + 0.5;
        (clearance < 1.5 * range).then(|| Area {
            centre: (2.0 * eye / self.side).round() / 2.0,
            radius,
            last: (DVec2::from(layout.extent()) / self.side).min(DVec2::splat(1e9)).as_ivec2(),
        })
    }

    /// Whether what grows in a region depends on any of these samples.
    pub fn is_scattered_on(&self, at: IVec2, samples: Rect, layout: &Layout) -> bool {
        let [first, end] =
            [at, at + 1].map(|corner| (corner.as_dvec2() * self.side / DVec2::from(layout.spacing)).as_uvec2());
        self.listed.is_none() && samples.intersect(Rect { min: first, max: end + 1 }).area() > 0
    }

    /// The tiles that a region is scattered from. Their level is fixed, so plants do not depend on what is resident.
    pub fn window(&self, at: IVec2, layout: &Layout) -> TileWindow {
        let spacing = DVec2::from(layout.spacing);
        let level =
            ((self.side / QUADS_PER_CELL / spacing.min_element()).log2().round() as u32).min(layout.levels() - 1);
        let (tile, last) = (spacing * f64::from(TILE_QUADS << level), glam::UVec2::from(layout.tiles_at(level)) - 1);
        let first = (at.as_dvec2() * self.side / tile).as_uvec2().min(last);
        let end = ((at + 1).as_dvec2() * self.side / tile).ceil().as_uvec2().clamp(first + 1, last + 1);
        TileWindow { level, first, count: end - first }
    }
}

impl Area {
    /// The distance from the centre to a region, as a share of the radius.
    pub fn distance(&self, at: IVec2) -> f64 {
        ((at.as_dvec2() + 0.5 - self.centre).abs() - 0.5).max(DVec2::ZERO).length() / self.radius
    }

    pub fn regions(self) -> impl Iterator<Item = IVec2> {
        let first = (self.centre - self.radius).floor().as_ivec2().max(IVec2::ZERO);
        let last = (self.centre + self.radius).floor().as_ivec2().min(self.last);
        let square = (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        square.filter(move |&at| self.distance(at) < 1.0)
    }
}
