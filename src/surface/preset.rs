//! The built-in looks: the colours that each gives the materials, and its rules.

use std::str::FromStr;

use glam::{Vec3, vec3};

use super::material::Material::{self, *};
use super::rules::{self, Band, Rule, Zones};
use crate::error::{Error, Result};

/// A kind of country. It sets the colours of the built-in materials, and the rules unless a look has its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LookPreset {
    /// Meadows, conifers, scree and snow.
    #[default]
    Alpine,
    /// Fields and broadleaf woods.
    Temperate,
    /// Sand, scrub and banded red rock.
    Desert,
    /// Dry grass, with trees in the hollows.
    Steppe,
    /// Rainforest and palms.
    Tropical,
    /// Tundra, bare rock and ice.
    Polar,
    /// A cartographer's tints by height.
    Relief,
}

/// What a preset changes of the built-in materials.
pub(crate) struct Palette {
    /// Mean linear albedos. A material that is not listed keeps its own.
    pub albedos: &'static [(Material, [f32; 3])],
    /// The colour of the trees from afar, and the share of the forest floor that they hide.
    pub canopy: (Vec3, f32),
    /// How strongly the beds of the rock differ in colour.
    pub strata: f32,
}

impl LookPreset {
    const ALL: [Self; 7] =
        [Self::Alpine, Self::Temperate, Self::Desert, Self::Steppe, Self::Tropical, Self::Polar, Self::Relief];

    /// The preset's name in flags and scene files.
    pub fn name(self) -> &'static str {
        ["alpine", "temperate", "desert", "steppe", "tropical", "polar", "relief"][self as usize]
    }

    /// Reads a name, or `auto`, which is `None`.
    #[doc(hidden)]
    pub fn or_auto(text: &str) -> Result<Option<Self>> {
        if text.trim().eq_ignore_ascii_case("auto") { Ok(None) } else { text.parse().map(Some) }
    }

    pub(crate) fn palette(self) -> Palette {
        let (albedos, canopy, strata): (&[_], _, _) = match self {
            Self::Alpine | Self::Relief => (&[], (vec3(0.021, 0.042, 0.017), 1.0), 0.0),
            Self::Temperate => (&[], (vec3(0.03, 0.06, 0.018), 1.0), 0.0),
            Self::Desert => (
                &[
                    (Grass, [0.215, 0.16, 0.085]),
                    (ForestFloor, [0.2, 0.135, 0.075]),
                    (Dirt, [0.265, 0.155, 0.085]),
                    (Sand, [0.38, 0.255, 0.14]),
                    (Gravel, [0.255, 0.145, 0.085]),
                    (Rock, [0.37, 0.185, 0.1]),
                    (Cliff, [0.38, 0.175, 0.09]),
                ],
                (vec3(0.038, 0.052, 0.024), 0.68),
                1.0,
            ),
            Self::Steppe => (
                &[
                    (Grass, [0.2, 0.175, 0.075]),
                    (ForestFloor, [0.13, 0.11, 0.055]),
                    (Dirt, [0.22, 0.16, 0.095]),
                    (Gravel, [0.22, 0.18, 0.13]),
                    (Rock, [0.26, 0.21, 0.15]),
                    (Cliff, [0.26, 0.2, 0.14]),
                ],
                (vec3(0.034, 0.052, 0.022), 0.85),
                0.3,
            ),
            Self::Tropical => (
                &[
                    (Grass, [0.085, 0.155, 0.028]),
                    (Dirt, [0.2, 0.095, 0.045]),
                    (Sand, [0.5, 0.43, 0.3]),
                    (Gravel, [0.1, 0.1, 0.07]),
                    (Rock, [0.11, 0.11, 0.085]),
                    (Cliff, [0.09, 0.105, 0.065]),
                ],
                (vec3(0.02, 0.058, 0.012), 1.0),
                0.0,
            ),
            Self::Polar => (
                &[
                    (Grass, [0.115, 0.105, 0.05]),
                    (Sand, [0.11, 0.105, 0.1]),
                    (Gravel, [0.125, 0.118, 0.108]),
                    (Rock, [0.13, 0.122, 0.118]),
                    (Cliff, [0.125, 0.115, 0.11]),
                ],
                (vec3(0.025, 0.04, 0.02), 0.7),
                0.0,
            ),
        };
        Palette { albedos, canopy, strata }
    }

    /// `wooded_from` is the altitude above which dry country has woods, if it has any.
    pub(crate) fn rules(self, zones: Zones, wooded_from: Option<f64>) -> Vec<Rule> {
        let steeper = |degrees, rule: Rule| Rule { slope: Band::above(degrees, 7.0), ..rule };
        let woods = |cover| Rule { altitude: zones.wooded(), ..Rule::patchy(ForestFloor, cover, 300.0) };
        let uplands = wooded_from.filter(|&metres| metres < zones.tree_line).map(|metres| Rule {
            altitude: Band::new(metres, zones.tree_line, 2.0 * zones.blend),
            north_drop: 2.0 * zones.blend,
            slope: Band::below(26.0, 8.0),
            ..Rule::patchy(ForestFloor, 0.92, 300.0)
        });
        let lowland = match self {
            Self::Alpine | Self::Relief => return rules::alpine(zones),
            Self::Temperate => vec![Rule::patchy(Dirt, 0.03, 4.0), woods(0.3), steeper(9.0, woods(0.9))],
            Self::Tropical => {
                let cliffs = Rule { slope: Band::above(62.0, 6.0), ..Rule::new(Cliff) };
                let lowland = vec![Rule::patchy(Dirt, 0.06, 30.0), woods(0.75), steeper(6.0, woods(0.99)), cliffs];
                let high = rules::highland(zones).into_iter().filter(|rule| rule.material != Cliff);
                return lowland.into_iter().chain(high).collect();
            }
            Self::Desert => {
                let bare = [
                    Rule::new(Dirt),
                    Rule::patchy(Grass, 0.35, 100.0),
                    Rule { slope: Band::below(3.0, 3.0), ..Rule::patchy(Sand, 0.15, 300.0) },
                    steeper(15.0, Rule::new(Gravel)),
                ];
                let rock = [steeper(29.0, Rule::new(Rock)), steeper(42.0, Rule::new(Cliff))];
                bare.into_iter().chain(uplands).chain(rock).collect()
            }
            Self::Steppe => {
                let hollows = Rule { curvature: Band::above(0.2, 0.15), ..woods(0.5) };
                let open = [Rule::patchy(Dirt, 0.18, 12.0), steeper(22.0, Rule::patchy(Dirt, 0.5, 30.0)), hollows];
                open.into_iter().chain(uplands).chain([steeper(36.0, Rule::new(Rock))]).collect()
            }
            Self::Polar => {
                let stony = [Rule::patchy(Gravel, 0.4, 60.0), steeper(14.0, Rule::new(Gravel))];
                let drifts = Rule { curvature: Band::above(0.1, 0.15), ..Rule::patchy(Snow, 0.3, 200.0) };
                stony.into_iter().chain([drifts, steeper(34.0, Rule::new(Rock))]).collect()
            }
        };
        [lowland, rules::highland(zones)].concat()
    }
}

impl FromStr for LookPreset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|preset| preset.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            Error::Invalid(format!("{text:?} is not a look; they are auto, {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}
