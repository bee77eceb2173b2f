//! A look, fitted to one terrain: which materials lie where. `weights` is the twin of
//! `shaders/shading/materials/rules.wgsl`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec2, Vec2, Vec3, Vec4};

use super::analysis::TerrainAnalysis;
use super::images::MapImage;
use super::look::Look;
use super::material::{MATERIALS, Material};
use super::preset::LookPreset;
use super::rules::{AltitudeUnit, Band, Rule, Zones, shore};
use crate::geometry::map_noise::Place;
use crate::terrain::layout::Layout;

/// A share for each material.
pub(crate) type Weights = [f32; MATERIALS as usize];

/// Beyond every slope, curvature and altitude, and still finite after any arithmetic of a rule.
const UNBOUNDED: f64 = 1e12;

/// Scree rests on slopes between so many degrees.
pub(crate) const LEAST_SCREE_SLOPE: f32 = 12.0;
pub(crate) const MOST_SCREE_SLOPE: f32 = 43.0;

/// Land cover gives way to the rules' cliffs over these degrees of slope, since its cells are too coarse for them.
pub(crate) const COVER_ENDS_FROM: f32 = 38.0;
pub(crate) const COVER_ENDS_AT: f32 = 50.0;

/// A rule as it is evaluated. The three components are slope, metres above the datum, and curvature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FittedRule {
    pub material: Material,
    pub low: Vec3,
    pub high: Vec3,
    pub blend: Vec3,
    pub north_drop: f32,
    /// The weights of the broad, medium and fine noise in the rule's patches.
    pub patch: Vec3,
    /// The rule covers the ground where the weighted noise is under this.
    pub threshold: f32,
}

impl FittedRule {
    fn new(rule: &Rule, layout: &Layout, datum: f64) -> Self {
        let [lowest, highest] = layout.height_range.map(|steps| layout.metres(steps));
        let (zero, unit) = match rule.altitude_unit {
            AltitudeUnit::Metres => (-datum, 1.0),
            AltitudeUnit::Relief => (lowest - datum, (highest - lowest).max(1e-3)),
        };
        // A band that reaches the end of its scale has no edge there.
        let opened = |band: Band, [least, most]: [f64; 2]| Band {
            low: if band.low <= least { -UNBOUNDED } else { band.low },
            high: if band.high >= most { UNBOUNDED } else { band.high },
            ..band
        };
        let altitude = rule.altitude;
        let altitude = Band::new(zero + altitude.low * unit, zero + altitude.high * unit, altitude.blend * unit);
        let bands = [
            opened(rule.slope, [0.0, 90.0]),
            opened(altitude, [lowest - datum, highest - datum]),
            opened(rule.curvature, [-1.0, 1.0]),
        ];
        let each = |field: fn(Band) -> f64| Vec3::from(bands.map(|it| field(it).clamp(-UNBOUNDED, UNBOUNDED) as f32));
        // 0 for fine patches, 1 for medium and 2 for broad. The finer noises always fray the edge a little.
        let size = (rule.patch_size / 3.0).log10().clamp(0.0, 2.0) as f32;
        let patch = Vec3::new(size - 2.0, size - 1.0, size)
            .map(|above| (1.0 + above.min(0.0)).max(0.0) / (1.0 + 4.0 * above.max(0.0)));
        Self {
            material: rule.material,
            low: each(|band| band.low),
            high: each(|band| band.high),
            blend: each(|band| band.blend.max(1e-3)),
            north_drop: (rule.north_drop * unit) as f32,
            patch: patch.normalize(),
            // The noise is close to normal, and the logit close to that distribution's quantile.
            threshold: (0.33 * (rule.cover / (1.0 - rule.cover)).ln()).clamp(-9.0, 9.0) as f32,
        }
    }

    /// The share of a point that the rule covers. `noise` is one channel of the broad, medium and fine noises.
    fn coverage(&self, ground: Vec3, northness: f32, noise: Vec3) -> f32 {
        let rough = 0.6 * noise.y + 0.4 * noise.z;
        let jitter = Vec3::new(rough, 0.8 * noise.x + 0.5 * rough, -rough);
        let ground = ground + jitter * self.blend + Vec3::Y * self.north_drop * northness;
        let inside = ((ground - self.low).min(self.high - ground) / self.blend + 0.5).clamp(Vec3::ZERO, Vec3::ONE);
        inside.element_product() * (0.5 + 4.0 * (self.threshold - self.patch.dot(noise))).clamp(0.0, 1.0)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Placement {
    /// An id that is unique to this placement. Terrain edits do not change it.
    pub revision: u64,
    pub look: Look,
    pub layout: Layout,
    pub analysis: Arc<TerrainAnalysis>,
    pub rules: Vec<FittedRule>,
    pub zones: Zones,
    pub water_level: Option<f64>,
    /// The altitude from which shaders measure, so that their half floats are most exact at the shore.
    pub datum: f64,
}

impl Placement {
    pub fn new(look: Look, layout: Layout, analysis: Arc<TerrainAnalysis>) -> Self {
        static REVISIONS: AtomicU64 = AtomicU64::new(1);

        let water_level = look.water_level.or(layout.water_level);
        let [lowest, highest] = layout.height_range.map(|steps| layout.metres(steps));
        let datum = water_level.unwrap_or(lowest).clamp(lowest, highest);
        let mut zones = Zones { shore: water_level, ..analysis.zones };
        if let Some(lines) = look.tree_and_snow_line {
            [zones.tree_line, zones.snow_line] = lines;
        }
        if look.preset == LookPreset::Polar {
            zones.snow_line = zones.snow_line.min(datum + (0.4 * (highest - datum)).max(150.0));
            zones.tree_line = zones.tree_line.min(zones.snow_line - 4.0 * zones.blend);
        }
        let rules = look.rules.clone().unwrap_or_else(|| {
            look.preset
                .rules(zones, look.wooded_from)
                .into_iter()
                .chain(water_level.into_iter().flat_map(shore))
                .collect()
        });
        let rules = rules.iter().map(|rule| FittedRule::new(rule, &layout, datum)).collect();
        Self {
            revision: REVISIONS.fetch_add(1, Ordering::Relaxed),
            look,
            layout,
            analysis,
            rules,
            zones,
            water_level,
            datum,
        }
    }

    /// A copy of the placement with a new analysis of the same terrain.
    pub fn after_edits(&self, analysis: TerrainAnalysis) -> Self {
        Self { analysis: Arc::new(analysis), ..self.clone() }
    }

    /// The unit of the altitudes that shaders hold as half floats: a power of two, in which none overflows even
    /// where edits have added kilometres.
    pub fn altitude_unit(&self) -> f32 {
        let [lowest, highest] = self.layout.height_range.map(|steps| self.layout.metres(steps));
        ((highest - lowest).max(1024.0) / 4096.0).log2().ceil().exp2() as f32
    }

    /// Whether ground of that altitude is in water, or less than `margin` metres above a lake or the sea or beside a river.
    pub fn is_wet(&self, point: DVec2, altitude: f64, margin: f64) -> bool {
        let water = &self.analysis.water;
        self.water_level.into_iter().chain(water.lake_level(point)).any(|level| altitude < level + margin)
            || water.river(point).is_some_and(|river| river.distance < river.half_width + margin as f32)
    }

    /// The share of each material at X, Z, on ground of that altitude which rises by `gradient` per metre east and
    /// south. It leaves out what is finer than a few metres, and the blend by the materials' own heights.
    pub fn weights(&self, point: DVec2, altitude: f32, gradient: Vec2, paint: Weights) -> Weights {
        let [broad, medium] = Place::new(point).noise();
        let slope = gradient.length().atan().to_degrees();
        let ground = Vec3::new(slope, altitude - self.datum as f32, self.analysis.curvature(point.as_vec2()));
        let northness = gradient.y / gradient.extend(1.0).length();
        let mut weights = Material::ALL.map(|material| f32::from(material == Material::Grass));
        for (index, rule) in self.rules.iter().enumerate() {
            let sign = if index & 4 == 0 { 1.0 } else { -1.0 };
            let coverage = rule.coverage(ground, northness, sign * Vec3::new(broad[index % 4], medium[index % 4], 0.0));
            weights = weights.map(|weight| weight * (1.0 - coverage));
            weights[rule.material as usize] += coverage;
        }
        let steepness = ((slope - LEAST_SCREE_SLOPE).min(MOST_SCREE_SLOPE - slope) / 6.0 + 0.5).clamp(0.0, 1.0);
        let scree = if self.look.rules.is_none() { self.analysis.scree(point.as_vec2()) } else { 0.0 };
        let scree = (3.0 * scree * (1.0 + 0.6 * medium.w) - 1.0).clamp(0.0, 1.0) * steepness;
        let water = &self.analysis.water;
        let beach =
            water.lake_level(point).map_or(0.0, |level| ((level as f32 - altitude) / 0.4 + 1.5).clamp(0.0, 1.0));
        let bank = water.river(point).map_or(0.0, |river| river.gravel(medium.x));
        let mut gravel = [0.0; MATERIALS as usize];
        gravel[Material::Gravel as usize] = (scree * (1.0 - weights[Material::Snow as usize])).max(beach).max(bank);
        weights = overlaid(weights, &gravel);
        if let Some(splat) = &self.look.splat {
            let ended = ((slope - COVER_ENDS_FROM) / (COVER_ENDS_AT - COVER_ENDS_FROM)).clamp(0.0, 1.0);
            let share = if splat.is_land_cover { 1.0 - ended } else { 1.0 };
            let painted = splat.layers.each_ref().map(|layer| (self.sample(layer, point) * share).to_array());
            weights = overlaid(weights, painted.as_flattened());
        }
        overlaid(weights, &paint)
    }

    pub fn sample(&self, overlay: &MapImage, point: DVec2) -> Vec4 {
        overlay.sample(&self.layout, point)
    }
}

fn overlaid(weights: Weights, painted: &[f32]) -> Weights {
    let total: f32 = painted.iter().sum();
    std::array::from_fn(|material| weights[material] * (1.0 - total).max(0.0) + painted[material] / total.max(1.0))
}
