//! The plants that need no file: trees, bushes, rocks and grass for each kind of country.

use super::PlantModel;
use super::kind::{Habitat, PlantKind, Spread};
use super::model::Species;
use crate::surface::material::Material::{Dirt, ForestFloor, Grass, Gravel, Rock, Sand};
use crate::surface::preset::LookPreset;
use crate::surface::rules::Band;

fn kind(models: &[(Species, f64)], habitat: Habitat) -> PlantKind {
    let models: Vec<_> = models.iter().map(|&(species, share)| (PlantModel::built_in(species), share)).collect();
    PlantKind { models: models.clone(), ..PlantKind::scattered(models[0].0.clone(), habitat) }
}

/// Gives a kind other models, and multiplies its density.
fn replant(kind: &mut PlantKind, models: &[(Species, f64)], factor: f64) {
    kind.models = models.iter().map(|&(species, share)| (PlantModel::built_in(species), share)).collect();
    if let Spread::Scattered(habitat) = &mut kind.spread {
        habitat.density *= factor;
    }
}

impl PlantKind {
    /// The plants that suit a preset. [`LookPreset::Relief`] has none.
    pub fn of(preset: LookPreset) -> Vec<Self> {
        use Species::{Boulder, Broadleaf, DryGrass, Fig, Juniper, Larch, Palm, Pine, Sagebrush, Sandstone, Spruce};
        let mut kinds = Self::natural();
        let [trees, bushes, boulders, stones, grass] = &mut kinds[..] else { return kinds };
        match preset {
            LookPreset::Alpine => {}
            LookPreset::Relief => kinds.clear(),
            LookPreset::Temperate => replant(trees, &[(Broadleaf, 0.62), (Pine, 0.13), (Spruce, 0.25)], 1.0),
            LookPreset::Tropical => {
                replant(trees, &[(Palm, 0.1), (Fig, 0.7), (Broadleaf, 0.2)], 0.6);
                replant(grass, &[(Species::Grass, 1.0)], 1.0);
            }
            LookPreset::Desert | LookPreset::Steppe => {
                let is_desert = preset == LookPreset::Desert;
                replant(trees, &[(Juniper, 0.8), (Pine, 0.2)], if is_desert { 0.35 } else { 0.6 });
                replant(bushes, &[(Sagebrush, 1.0)], 3.0);
                replant(boulders, &[(if is_desert { Sandstone } else { Boulder }, 1.0)], 0.6);
                replant(stones, &[(if is_desert { Species::RedStone } else { Species::Stone }, 1.0)], 1.0);
                replant(grass, &[(DryGrass, 1.0)], if is_desert { 0.15 } else { 0.8 });
            }
            LookPreset::Polar => {
                replant(trees, &[(Larch, 1.0)], 0.3);
                trees.scale = [0.25, 0.6];
                replant(grass, &[(DryGrass, 1.0)], 0.25);
                grass.scale = [0.35, 0.7];
                kinds.remove(1);
            }
        }
        kinds
    }

    /// Four kinds of tree on forest floor, bushes, boulders and stones, and grass with flowers.
    pub fn natural() -> Vec<Self> {
        let below = |degrees| Band::below(degrees, 8.0);
        let trees = Habitat { slope: below(50.0), clumping: 0.15, is_forest: true, ..Habitat::new(0.045) };
        let bushes = Habitat { slope: below(45.0), clumping: 0.8, thin_from: Some(200.0), ..Habitat::new(0.03) };
        let boulders = Habitat { slope: below(38.0), clumping: 0.8, thin_from: Some(200.0), ..Habitat::new(0.008) };
        let stones = Habitat { slope: below(40.0), clumping: 0.7, thin_from: Some(20.0), ..Habitat::new(0.5) };
        let grass = Habitat { slope: below(44.0), clumping: 0.2, thin_from: Some(30.0), ..Habitat::new(20.0) };
        let forest =
            [(Species::Broadleaf, 0.2), (Species::Pine, 0.12), (Species::Spruce, 0.52), (Species::Larch, 0.16)];
        vec![
            Self {
                scale: [0.62, 1.25],
                range: 4500.0,
                ..kind(&forest, trees.on(&[(ForestFloor, 1.0), (Grass, 0.004)]))
            },
            Self {
                scale: [0.5, 1.4],
                range: 600.0,
                mesh_range: 40.0,
                footing: 0.2,
                ..kind(&[(Species::Bush, 1.0)], bushes.on(&[(ForestFloor, 0.6), (Grass, 0.04), (Dirt, 0.2)]))
            },
            Self {
                scale: [0.35, 1.6],
                range: 700.0,
                footing: 0.45,
                ..kind(
                    &[(Species::Boulder, 1.0)],
                    boulders.on(&[(Gravel, 1.0), (Rock, 0.7), (ForestFloor, 0.25), (Dirt, 0.2), (Grass, 0.03)]),
                )
            },
            Self {
                scale: [0.4, 1.5],
                range: 70.0,
                mesh_range: 30.0,
                casts_shadow: false,
                footing: 0.4,
                ..kind(
                    &[(Species::Stone, 1.0)],
                    stones.on(&[(Gravel, 1.0), (Rock, 0.4), (Dirt, 0.4), (ForestFloor, 0.08), (Sand, 0.05)]),
                )
            },
            Self {
                scale: [0.7, 1.3],
                range: 150.0,
                mesh_range: 30.0,
                casts_shadow: false,
                footing: 0.5,
                ..kind(
                    &[(Species::Grass, 0.93), (Species::Flowers, 0.07)],
                    grass.on(&[(Grass, 1.0), (ForestFloor, 0.06), (Dirt, 0.1)]),
                )
            },
        ]
    }
}
