//! Where each material lies. Rules paint in order, each over those before it, on a ground of grass.

use super::material::Material;
use crate::error::{Result, require};

/// A range with soft, ragged edges.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Band {
    /// The lower limit, which may be −∞.
    pub low: f64,
    /// The upper limit, which may be ∞.
    pub high: f64,
    /// The width of each edge. Noise moves the edge about as far.
    pub blend: f64,
}

impl Band {
    /// Every value.
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, blend: 0.0 };

    /// From `low` to `high`, with edges `blend` wide.
    pub fn new(low: f64, high: f64, blend: f64) -> Self {
        Self { low, high, blend }
    }

    pub(crate) fn above(low: f64, blend: f64) -> Self {
        Self { low, blend, ..Self::ANY }
    }

    pub(crate) fn below(high: f64, blend: f64) -> Self {
        Self { high, blend, ..Self::ANY }
    }
}

/// What the numbers of a rule's altitude mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AltitudeUnit {
    /// Metres, as Y is.
    #[default]
    Metres,
    /// 0 at the terrain's lowest ground and 1 at its highest.
    Relief,
}

/// Paints a material where slope, altitude and curvature are all within their bands.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The material that the rule paints.
    pub material: Material,
    /// The slopes that the rule paints, in degrees from 0 to 90.
    pub slope: Band,
    /// The altitudes that the rule paints, in `altitude_unit`.
    pub altitude: Band,
    /// Whether altitudes are in metres or shares of the relief.
    pub altitude_unit: AltitudeUnit,
    /// How much lower the altitude band lies on a steep north face, and higher on a south face, in `altitude_unit`.
    pub north_drop: f64,
    /// The curvatures that the rule paints, from −1 on a sharp ridge to 1 in a deep hollow.
    pub curvature: Band,
    /// The share of the matching ground that the rule covers, in patches: 0 to 1.
    pub cover: f64,
    /// About how many metres a patch is across. Sizes under 3 and over 300 act as those.
    pub patch_size: f64,
}

impl Rule {
    /// The most rules in a look.
    pub const MAX: usize = 32;

    /// A rule that paints everywhere, until its bands are narrowed.
    pub fn new(material: Material) -> Self {
        Self {
            material,
            slope: Band::ANY,
            altitude: Band::ANY,
            altitude_unit: AltitudeUnit::Metres,
            north_drop: 0.0,
            curvature: Band::ANY,
            cover: 1.0,
            patch_size: 30.0,
        }
    }

    pub(crate) fn patchy(material: Material, cover: f64, patch_size: f64) -> Self {
        Self { cover, patch_size, ..Self::new(material) }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        for (name, Band { low, high, blend }) in
            [("slope", self.slope), ("altitude", self.altitude), ("curvature", self.curvature)]
        {
            require!(low <= high, "a rule's {name} goes from low to high, not from {low} to {high}");
            require!((0.0..=1e9).contains(&blend), "the blend of a rule's {name} must be 0 or more, not {blend}");
        }
        require!(self.north_drop.abs() <= 1e9, "a rule's north drop must be finite");
        require!((0.0..=1.0).contains(&self.cover), "a rule's cover is 0 to 1, not {}", self.cover);
        require!(self.patch_size > 0.0, "a rule's patch size must be positive, not {}", self.patch_size);
        Ok(())
    }
}

/// The altitudes that the natural rules are based on, in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Zones {
    pub tree_line: f64,
    pub snow_line: f64,
    /// How gradually one zone gives way to the next.
    pub blend: f64,
    /// The sea's level, if there is one.
    pub shore: Option<f64>,
}

impl Zones {
    /// The altitudes at which forest may grow.
    pub fn wooded(&self) -> Band {
        let lowest = self.shore.map_or(f64::NEG_INFINITY, |level| level + 2.0 + self.blend / 2.0);
        Band::new(lowest, self.tree_line, self.blend)
    }
}

/// Meadows in the valleys, forest on their sides, then scree, rock and snow.
pub(crate) fn alpine(zones: Zones) -> Vec<Rule> {
    use Material::*;
    let (patchy, wooded) = (Rule::patchy, zones.wooded());
    let lowland = vec![
        Rule { slope: Band::new(12.0, 38.0, 10.0), ..patchy(Dirt, 0.05, 4.0) },
        Rule { slope: Band::above(2.5, 3.0), altitude: wooded, ..patchy(ForestFloor, 0.2, 300.0) },
        Rule { slope: Band::above(11.0, 7.0), altitude: wooded, ..patchy(ForestFloor, 0.93, 300.0) },
    ];
    [lowland, highland(zones)].concat()
}

/// Cliffs, and the scree, rock and snow above the tree line.
pub(crate) fn highland(Zones { tree_line, snow_line, blend, .. }: Zones) -> Vec<Rule> {
    use Material::*;
    let alpine = Band::above(tree_line + blend / 2.0, blend);
    let high = Band::above((tree_line + snow_line) / 2.0, 1.5 * blend);
    vec![
        Rule { altitude: alpine, ..Rule::patchy(Rock, 0.14, 8.0) },
        Rule {
            slope: Band::above(22.0, 8.0),
            altitude: alpine,
            curvature: Band::above(0.15, 0.2),
            ..Rule::new(Gravel)
        },
        Rule { altitude: high, north_drop: blend, ..Rule::new(Gravel) },
        Rule { altitude: high, curvature: Band::below(-0.05, 0.2), ..Rule::new(Rock) },
        Rule { slope: Band::above(40.0, 7.0), altitude: alpine, ..Rule::new(Rock) },
        Rule { slope: Band::above(52.0, 6.0), ..Rule::new(Cliff) },
        Rule {
            slope: Band::below(49.0, 8.0),
            altitude: Band::above(snow_line, blend),
            north_drop: 1.5 * blend,
            ..Rule::new(Snow)
        },
        Rule {
            slope: Band::below(54.0, 6.0),
            altitude: Band::above(snow_line - blend, blend),
            north_drop: 2.0 * blend,
            curvature: Band::above(0.15, 0.15),
            ..Rule::new(Snow)
        },
    ]
}

/// Sand and shingle at the water's level.
pub(crate) fn shore(level: f64) -> [Rule; 2] {
    let shore = |material, top: f64| Rule {
        slope: Band::below(35.0, 10.0),
        altitude: Band::below(level + top, 0.4),
        ..Rule::new(material)
    };
    [shore(Material::Sand, 0.45), Rule { cover: 0.45, patch_size: 60.0, ..shore(Material::Gravel, 0.55) }]
}
