//! The eight materials of the ground.

use std::str::FromStr;

use crate::error::Error;

pub(crate) const MATERIALS: u32 = 8;

/// What the ground is made of. A [`Look`](crate::Look) can give each another appearance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Material {
    /// Meadow.
    Grass,
    /// Needles and moss. From far away it takes the colour of the trees on it.
    ForestFloor,
    /// Bare soil.
    Dirt,
    /// Beaches and the beds of lakes.
    Sand,
    /// Scree.
    Gravel,
    /// Bedrock, seen from above.
    Rock,
    /// Bedrock, seen from the side. Its pattern lies on every steep face.
    Cliff,
    /// Snow.
    Snow,
}

impl Material {
    /// All materials, in the order of their numbers, as `material as usize` gives them.
    pub const ALL: [Self; MATERIALS as usize] =
        [Self::Grass, Self::ForestFloor, Self::Dirt, Self::Sand, Self::Gravel, Self::Rock, Self::Cliff, Self::Snow];

    /// The material's name in flags and scene files.
    pub fn name(self) -> &'static str {
        ["grass", "forest-floor", "dirt", "sand", "gravel", "rock", "cliff", "snow"][self as usize]
    }
}

impl FromStr for Material {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace([' ', '_'], "-");
        Self::ALL.into_iter().find(|material| material.name() == name).ok_or_else(|| {
            Error::Invalid(format!("{text:?} is not a material; they are {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}
