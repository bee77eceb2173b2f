//! Kinds of plant: their models, their draw ranges and the rules that place them.

use std::f64::consts::PI;
use std::path::Path;
use std::sync::Arc;

use super::positions::SCALES;
use super::{PlantModel, PlantPosition};
use crate::error::{Error, Result, require};
use crate::sources::map_frame::MapFrame;
use crate::surface::images::{ImageBounds, Splat, SplatFile};
use crate::surface::material::{MATERIALS, Material};
use crate::surface::rules::Band;

/// The most models in all kinds together. A plant has six bits for its model.
pub(crate) const MAX_MODELS: u32 = 64;
/// The most plants that may be in range of one eye, counted as if all ground suited every kind.
const MAX_IN_RANGE: f64 = 5e6;

/// One kind of plant or rock: its models, where it stands, and how far it is drawn.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PlantKind {
    /// The kind's models, each with its share. They mix in stands some tens of metres across.
    pub models: Vec<(PlantModel, f64)>,
    /// Where the plants stand.
    pub spread: Spread,
    /// Each plant's model is scaled by a factor between these, from 0.07 to 15.
    pub scale: [f64; 2],
    /// The draw distance in metres, up to 20,000. Scattered plants end sooner if they are under two pixels tall there.
    pub range: f64,
    /// The distance in metres within which a plant is drawn as a mesh. Beyond it, the plant is an impostor. Foliage
    /// changes sooner in a picture of under 1,080 rows.
    pub mesh_range: f64,
    /// Whether the plants cast shadows near the camera.
    pub casts_shadow: bool,
    /// The share of a plant's radius that must touch the ground. On a slope the plant sinks until that much does.
    pub footing: f64,
}

/// Where the plants of a kind stand. None stands in a hole or off the map.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Spread {
    /// Plants stand wherever the ground suits them, and never under water.
    Scattered(Box<Habitat>),
    /// Plants stand at these positions.
    Listed(Arc<[PlantPosition]>),
}

/// The rules that scatter a kind. Each multiplies the density.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Habitat {
    /// Plants per square metre on ground that suits them fully.
    pub density: f64,
    /// The share of the density on each [`Material`], by `material as usize`.
    pub materials: [f64; MATERIALS as usize],
    /// The slopes on which the plants grow, in degrees.
    pub slope: Band,
    /// The altitudes at which the plants grow, in metres.
    pub altitude: Band,
    /// How much the plants cluster: from 0, for an even spread, to 1, for clumps with bare ground between them.
    pub clumping: f64,
    /// An image that scales the density. Nothing grows outside it.
    pub map: Option<DensityMap>,
    /// Beyond this many metres the plants thin out with the square of the distance, as suits grass.
    pub thin_from: Option<f64>,
    /// Whether the kind ends at the tree line, with its models in altitude order from the valley up.
    pub(crate) is_forest: bool,
}

/// A grey image over the map, whose brightness is a share of a density. Clones share it.
#[derive(Debug, Clone)]
pub struct DensityMap(pub(super) Splat);

impl DensityMap {
    /// Reads a PNG, JPEG, WebP or TIFF, and lays it on a map as a splat mask is laid.
    pub fn open(path: impl AsRef<Path>, placement: ImageBounds, map: impl Into<MapFrame>) -> Result<Self> {
        let file = SplatFile { placement, ..SplatFile::new(path.as_ref(), [Some(Material::ALL[0])]) };
        let mask = Splat::open(&[file], map).map_err(|error| match error {
            Error::File { path, cause } if cause.contains("in colour") => {
                Error::file(path, "a density map must be grey")
            }
            other => other,
        })?;
        mask.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(Self(mask))
    }
}

impl PartialEq for DensityMap {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.layers, &other.0.layers)
    }
}

impl Habitat {
    /// A habitat of `density` plants per square metre, on any ground.
    pub fn new(density: f64) -> Self {
        Self {
            density,
            materials: [1.0; MATERIALS as usize],
            slope: Band::ANY,
            altitude: Band::ANY,
            clumping: 0.0,
            map: None,
            thin_from: None,
            is_forest: false,
        }
    }

    /// Limits the habitat to these materials, each with its share of the density.
    #[must_use]
    pub fn on(mut self, shares: &[(Material, f64)]) -> Self {
        self.materials.fill(0.0);
        shares.iter().for_each(|&(material, share)| self.materials[material as usize] = share);
        self
    }

    fn validate(&self, range: f64) -> Result<()> {
        let density = self.density;
        require!((0.0..=1000.0).contains(&density), "the density must be 0 to 1000 plants per m², not {density}");
        require!(self.materials.iter().all(|share| (0.0..=1.0).contains(share)), "a material's share must be 0 to 1");
        require!((0.0..=1.0).contains(&self.clumping), "clumping must be 0 to 1, not {}", self.clumping);
        for (name, band) in [("slope", self.slope), ("altitude", self.altitude)] {
            require!(band.low <= band.high && band.blend >= 0.0, "the {name} must run from low to high");
        }
        let least = range / 100.0;
        require!(self.thin_from.is_none_or(|metres| metres >= least), "thinning must start at {least} m or more");
        Ok(())
    }
}

impl PlantKind {
    fn new(model: PlantModel, spread: Spread, scale: [f64; 2]) -> Self {
        let models = vec![(model, 1.0)];
        Self { models, spread, scale, range: 2000.0, mesh_range: 60.0, casts_shadow: true, footing: 0.1 }
    }

    /// A kind that is scattered by rules, a fifth larger or smaller at random, and drawn out to 2,000 m.
    pub fn scattered(model: PlantModel, habitat: Habitat) -> Self {
        Self::new(model, Spread::Scattered(Box::new(habitat)), [0.8, 1.2])
    }

    /// A kind that stands at the given places, and is drawn out to 2,000 m.
    pub fn listed(model: PlantModel, positions: impl Into<Arc<[PlantPosition]>>) -> Self {
        Self::new(model, Spread::Listed(positions.into()), [1.0; 2])
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(!self.models.is_empty(), "a kind of plant needs a model");
        require!(self.models.iter().all(|(_, share)| (1e-9..=1e9).contains(share)), "a model's share must be positive");
        let ([small, large], [least, most]) = (self.scale, SCALES);
        require!(
            least <= small && small <= large && large <= most,
            "the scale must be in order within {least} to {most}"
        );
        require!((1.0..=20_000.0).contains(&self.range), "the range must be 1 to 20000 m, not {}", self.range);
        require!(self.mesh_range >= 1.0, "the mesh range must be 1 m or more, not {}", self.mesh_range);
        require!((0.0..=1.0).contains(&self.footing), "the footing must be 0 to 1, not {}", self.footing);
        match &self.spread {
            Spread::Scattered(habitat) => habitat.validate(self.range),
            Spread::Listed(positions) => positions.iter().try_for_each(PlantPosition::validate),
        }
    }

    /// The size of the largest plants of a model over the range. Listed plants keep their range at any size.
    pub(crate) fn angular_size(&self, metres: f32) -> f32 {
        match &self.spread {
            Spread::Listed(_) => 1e9,
            Spread::Scattered(_) => metres * (self.scale[1] / self.range) as f32,
        }
    }

    /// The most plants of this kind that can be in range of one eye.
    fn in_range(&self) -> f64 {
        match &self.spread {
            Spread::Listed(positions) => positions.len() as f64,
            Spread::Scattered(habitat) => {
                let full = habitat.thin_from.map_or(self.range, |metres| metres.min(self.range));
                habitat.density * PI * full * full * (1.0 + 2.0 * (self.range / full).ln())
            }
        }
    }
}

pub(crate) fn validate(kinds: &[PlantKind]) -> Result<()> {
    kinds.iter().try_for_each(PlantKind::validate)?;
    let models: usize = kinds.iter().map(|kind| kind.models.len()).sum();
    require!(models <= MAX_MODELS as usize, "{models} plant models are past the limit of {MAX_MODELS}");
    let plants: f64 = kinds.iter().map(PlantKind::in_range).sum();
    require!(
        plants <= MAX_IN_RANGE,
        "up to {plants:.0} plants could be in range at once, past the limit of {MAX_IN_RANGE}; \
         lower a density or a range, or thin a kind out with distance"
    );
    Ok(())
}
