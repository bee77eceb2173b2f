//! Fills one region: a jittered grid of candidates, each kept with the chance that its ground gives it. Every choice is
//! a hash of the layer, the region and the candidate, so a region is the same whenever and wherever it is made.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2, Vec2};

use super::LodModel;
use super::cell::{PackedInstance, PlantCell, ScatteredPlant};
use super::kind::{Habitat, PlantKind, Spread};
use super::positions::SCALES;
use super::regions::{RegionKey, ScatterLayer};
use crate::surface::placement::{Placement, Weights};
use crate::surface::rules::Band;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::hit::PlantId;
use crate::terrain::patch::TileWindow;
use crate::terrain::road::RoadBed;
use crate::terrain::tile::Tile;

/// Beyond this share of its range, a forest's greatest density falls with the square of the distance. Its trees are a
/// few pixels tall there, and stand many deep in each.
pub(super) const FULL_FOREST: f32 = 0.38;
/// Under a real tree line, the kinds of tree change over so many metres.
const FOREST_BELT: f64 = 1900.0;
/// Nothing grows on ground that is less than this above the water, in metres.
const SHORE: f64 = 0.25;
/// A plant keeps this share of its radius from the edge of a road, and at most so many metres.
const VERGE_SHARE: f64 = 0.8;
const WIDEST_VERGE: f64 = 8.0;
/// How far a candidate strays within its square. Less than all of it keeps trunks apart.
const JITTER: f32 = 0.85;
/// Clumps and stands are this many times as wide as the mean gap between plants.
const CLUMP_GAPS: f64 = 7.0;
const STAND_GAPS: f64 = 22.0;

/// A stream of hashes.
struct HashRng(u64);

impl HashRng {
    fn new(salt: u32, at: IVec2, index: u32) -> Self {
        let mut rng = Self(u64::from(at.x as u32) << 32 | u64::from(at.y as u32));
        Self(rng.bits() ^ (u64::from(salt) << 32 | u64::from(index)))
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A random number from 0 up to 1.
    fn roll(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }
}

/// Smooth noise from −1 to 1, with one bump to a unit. It is turned, so that its grid does not show.
fn noise(salt: u32, point: DVec2) -> f32 {
    let point = DVec2::new(0.8, 0.6).rotate(point);
    let (first, share) = (point.floor().as_ivec2(), (point - point.floor()).as_vec2());
    let share = share * share * (3.0 - 2.0 * share);
    let corner = |x, z| 2.0 * HashRng::new(salt, first.wrapping_add(IVec2::new(x, z)), 0).roll() - 1.0;
    let row = |z| corner(0, z) * (1.0 - share.x) + corner(1, z) * share.x;
    row(0) * (1.0 - share.y) + row(1) * share.y
}

fn inside(band: Band, value: f64) -> f32 {
    ((value - band.low).min(band.high - value) / band.blend.max(1e-6) + 0.5).clamp(0.0, 1.0) as f32
}

/// The inputs for scattering one region. They are owned, so they can go to the job queue.
pub(crate) struct ScatterJob {
    pub key: RegionKey,
    pub window: TileWindow,
    /// The tiles of `window`. A list of positions needs none.
    pub tiles: Vec<Arc<Tile>>,
}

pub(crate) struct Scatterer<'a> {
    pub kind: &'a PlantKind,
    pub layer: &'a ScatterLayer,
    pub lod_models: &'a [LodModel],
    pub placement: &'a Placement,
    pub roads: &'a [Arc<RoadBed>],
    pub removed: &'a HashSet<PlantId>,
}

impl Scatterer<'_> {
    pub fn fill(&self, order: &ScatterJob) -> Vec<PlantCell> {
        let (at, side) = (order.key.at, self.layer.side);
        let corner = at.as_dvec2() * side;
        let mut seeds: Vec<ScatteredPlant> = match &self.kind.spread {
            Spread::Scattered(habitat) => self.scatter(habitat, order, corner),
            Spread::Listed(positions) => {
                let numbers = self.layer.listed.iter().filter_map(|regions| regions.get(&at)).flatten();
                let seed = |&number: &u32| {
                    let (position, mut rng) =
                        (positions[number as usize], HashRng::new(self.salt(0), IVec2::ZERO, number));
                    let yaw = position.yaw.map_or(rng.roll(), |degrees| (degrees / 360.0).fract() as f32);
                    let scale = self.scale(rng.roll()) * position.scale.unwrap_or(1.0) as f32;
                    let packed = PackedInstance::new(self.model(rng.roll()), 1.0, yaw, scale.min(SCALES[1] as f32));
                    ScatteredPlant { at: (DVec2::new(position.x, position.z) - corner).as_vec2().abs(), packed, number }
                };
                numbers.map(seed).collect()
            }
        };
        seeds.retain(|seed| self.removed.is_empty() || !self.removed.contains(&order.key.plant(seed.number)));
        PlantCell::pack(&mut seeds, corner, side, self.kind.footing as f32, self.lod_models)
    }

    /// A hash salt that depends on the kind and not the layer, so that a kind's layers share their noise.
    fn salt(&self, purpose: u32) -> u32 {
        (self.layer.kind as u32) << 16 | purpose
    }

    fn scale(&self, share: f32) -> f32 {
        let [small, large] = self.kind.scale.map(|scale| scale as f32);
        small + (large - small) * share
    }

    /// Picks a model by the kind's weights, from a number between 0 and 1.
    fn model(&self, share: f32) -> u32 {
        let shares = self.kind.models.iter().map(|(_, share)| share);
        let mut left = f64::from(share) * shares.clone().sum::<f64>();
        let passed = shares.take(self.kind.models.len() - 1).take_while(|&share| {
            left -= share;
            left >= 0.0
        });
        self.layer.first_model + passed.count() as u32
    }

    fn scatter(&self, habitat: &Habitat, order: &ScatterJob, corner: DVec2) -> Vec<ScatteredPlant> {
        let ScatterLayer { side, share, ranges, .. } = *self.layer;
        let expected = habitat.density * share * side * side;
        let count = expected.sqrt().ceil() as u32;
        let (fullness, gap) = ((expected / f64::from(count * count)) as f32, habitat.density.powf(-0.5));
        let [near, far] = ranges.map(|metres| (self.kind.range / metres).powi(2) as f32);
        let zones = self.placement.zones;
        let is_real = self.placement.look.tree_and_snow_line.is_some();
        let lowest = if is_real { zones.tree_line - FOREST_BELT } else { self.placement.datum };

        let candidate = |index: u32| {
            let mut rng = HashRng::new(self.salt(8 + order.key.layer as u32), order.key.at, index);
            // Each row slides along by its own amount, so that no columns line up.
            let slide = HashRng::new(self.salt(1), order.key.at, index / count).roll();
            let stray = (Vec2::new(rng.roll(), rng.roll()) - 0.5) * JITTER + Vec2::new(0.5 + slide, 0.5);
            let at =
                ((UVec2::new(index % count, index / count).as_vec2() + stray) / count as f32).fract() * side as f32;
            let point = corner + at.as_dvec2();
            let (altitude, gradient, paint) = self.ground(order, point)?;
            let mut chance = fullness
                * inside(habitat.altitude, altitude)
                * inside(habitat.slope, gradient.length().atan().to_degrees().into());
            if habitat.is_forest && !self.placement.look.has_land_cover() {
                chance *= inside(Band::below(zones.tree_line + zones.blend, zones.blend), altitude);
            }
            let needed = rng.roll();
            if chance <= needed || self.placement.is_wet(point, altitude, SHORE) {
                return None;
            }
            let clump = noise(self.salt(2), point / (CLUMP_GAPS * gap));
            chance *= 1.0 - habitat.clumping as f32 * (0.5 - 2.0 * clump).clamp(0.0, 1.0);
            chance *= habitat.map.as_ref().map_or(1.0, |map| self.placement.sample(&map.0.layers[0], point).x);
            let weights = self.placement.weights(point, altitude as f32, gradient, paint);
            let suits: f32 = weights.iter().zip(habitat.materials).map(|(weight, share)| weight * share as f32).sum();
            if chance * suits <= needed {
                return None;
            }

            // `mix` is roughly a standard normal variable. The logistic function maps it to a share.
            let instances = noise(self.salt(3), point / (STAND_GAPS * gap));
            let mut mix = 1.6 * instances + 1.7 * (rng.roll() + rng.roll() - 1.0);
            let mut vigour = 0.65 * rng.roll() + 0.35 * (0.5 + 0.5 * clump);
            if habitat.is_forest {
                let height = ((altitude - lowest) / (zones.tree_line - lowest).max(1.0)).clamp(0.0, 1.2) as f32;
                mix = 0.85 * mix + 2.0 * (height - 0.42);
                vigour *= (1.0 - 0.75 * height.powi(4)).max(0.1);
            }
            let model = self.model(1.0 / (1.0 + (-1.7 * mix).exp()));
            // The share of plants that reach a distance falls with its square.
            let reach = (near + (far - near) * rng.roll()).sqrt().recip();
            // The trees that only the best ground holds are the first to go, so edges and lone trees stay.
            let reach = if habitat.is_forest { reach.min(FULL_FOREST / needed.sqrt()) } else { reach };
            Some(ScatteredPlant {
                at,
                packed: PackedInstance::new(model, reach, rng.roll(), self.scale(vigour)),
                number: index,
            })
        };
        let roads = self.roads.iter().map(|road| road.near([corner, corner + side], WIDEST_VERGE));
        let roads: Vec<_> = roads.filter(|part| !part.is_empty()).collect();
        let is_off_road = |plant: &ScatteredPlant| {
            let radius = self.lod_models[plant.packed.model()].model.radius * plant.packed.scale();
            let verge = (VERGE_SHARE * f64::from(radius)).min(WIDEST_VERGE);
            roads.iter().all(|road| road.outside(corner + plant.at.as_dvec2()) > verge)
        };
        (0..count * count).filter_map(candidate).filter(is_off_road).collect()
    }

    /// The altitude, the gradient and the paint. `None` off the map and in a hole.
    fn ground(&self, order: &ScatterJob, point: DVec2) -> Option<(f64, Vec2, Weights)> {
        let (layout, window) = (&self.placement.layout, order.window);
        let sample = point / DVec2::from(layout.spacing);
        if sample.cmpge(layout.last_sample().as_dvec2()).any() {
            return None;
        }
        let which =
            ((sample.as_uvec2() / TILE_QUADS) >> window.level).saturating_sub(window.first).min(window.count - 1);
        let tile = order.tiles.get((which.y * window.count.x + which.x) as usize)?;
        let stride = f64::from(1 << tile.key().level);
        let within = (sample - tile.key().first_sample().as_dvec2()) / stride;
        let quad = within.as_uvec2().min(UVec2::splat(TILE_QUADS - 1));
        let share = within - quad.as_dvec2();
        let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(i, j)| layout.metres(tile.height(quad.x as i32 + i, quad.y as i32 + j)));
        let twist = a - b - c + d;
        let rise = DVec2::new(b - a + twist * share.y, c - a + twist * share.x);
        let altitude = a + rise.x * share.x + (c - a) * share.y;
        tile.rim
            .ground
            .has(quad)
            .then(|| (altitude, (rise / (DVec2::from(layout.spacing) * stride)).as_vec2(), tile.paint_at(sample)))
    }
}
