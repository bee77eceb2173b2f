//! A look that is fitted to its terrain, as `shaders/shading/materials/look.wgsl` reads it.

use bytemuck::Zeroable;
use glam::{DVec2, UVec4, Vec2, Vec3, Vec4};

use super::materials::MaterialTextures;
use super::slope_atlas::{level_start, roads_start};
use crate::render::gpu::shared_struct::shared;
use crate::surface::images::MapImage;
use crate::surface::material::{MATERIALS, Material};
use crate::surface::pages::PageGrid;
use crate::surface::placement::{FittedRule, Placement};
use crate::surface::preset::LookPreset;
use crate::surface::road_index::road_cell_metres;
use crate::surface::rules::Rule;
use crate::terrain::constants::MAX_LEVELS;

shared! {
    struct PackedRule {
        low: Vec3,
        material: u32,
        high: Vec3,
        north_drop: f32,
        blend: Vec3,
        threshold: f32,
        patches: Vec3,
        _pad: u32,
    }
}

shared! {
    struct PackedMaterial {
        mean: Vec3,
        roughness: f32,
        albedo: Vec3,
        size: f32,
        layers: Vec3,
        turns: f32,
        shuffles: f32,
        _pad: [u32; 3],
    }
}

shared! {
    struct PackedLook {
        rules: [PackedRule; Rule::MAX],
        materials: [PackedMaterial; MATERIALS as usize],
        levels: [UVec4; MAX_LEVELS as usize],
        to_splat: Vec4,
        to_drape: Vec4,
        spacing: Vec2,
        last_sample: Vec2,
        rule_count: u32,
        top_level: u32,
        level_bias: f32,
        drape_opacity: f32,
        canopy: f32,
        slope_side: f32,
        has_land_cover: f32,
        strata: f32,
        canopy_albedo: Vec3,
        _pad: u32,
        to_tints: Vec2,
        roads_start: u32,
        road_cell: f32,
    }
}

/// How strongly a material's image lies over itself at each magnification. Rock is alike at every size; a blade of
/// grass is not.
fn layers(material: Material) -> Vec3 {
    match material {
        Material::Grass | Material::ForestFloor | Material::Sand => Vec3::X,
        Material::Dirt => Vec3::new(1.0, 0.3, 0.0),
        Material::Gravel => Vec3::new(1.0, 0.55, 0.0),
        Material::Rock => Vec3::new(1.0, 0.8, 0.6),
        Material::Cliff => Vec3::new(1.0, 0.9, 0.8),
        Material::Snow => Vec3::new(1.0, 0.5, 0.3),
    }
}

impl PackedLook {
    pub fn new(placement: &Placement, grid: &PageGrid, images: &MaterialTextures, slope_side: u32) -> Self {
        let (look, layout) = (&placement.look, &placement.layout);
        let palette = look.preset.palette();
        let mut rules = [PackedRule::zeroed(); Rule::MAX];
        for (packed, rule) in rules.iter_mut().zip(&placement.rules) {
            let FittedRule { material, low, high, blend, north_drop, patch, threshold } = *rule;
            let material = material as u32;
            *packed = PackedRule { low, material, high, north_drop, blend, threshold, patches: patch, _pad: 0 };
        }
        let materials = Material::ALL.map(|material| {
            let (own, mean) = (&look.materials[material as usize], images.means[material as usize]);
            // A user's image may be of anything, such as paving, so only stone is magnified.
            let is_magnified =
                !own.is_tiled && (own.images.is_none() || matches!(material, Material::Rock | Material::Cliff));
            let preset = palette.albedos.iter().find(|(other, _)| *other == material && own.images.is_none());
            PackedMaterial {
                mean: mean.truncate(),
                roughness: mean.w,
                albedo: preset.map_or(mean.truncate(), |&(_, albedo)| albedo.into()) * Vec3::from(own.tint),
                size: own.size as f32,
                layers: if is_magnified { layers(material) } else { Vec3::X },
                // Ripples and beds have a direction.
                turns: (!own.is_tiled && !matches!(material, Material::Sand | Material::Cliff | Material::Snow)).into(),
                shuffles: (!own.is_tiled).into(),
                _pad: [0; 3],
            }
        });
        let to_image = |overlay: Option<&MapImage>| {
            let [first, last] = overlay.map_or([DVec2::ZERO, DVec2::ONE], |overlay| overlay.corners(layout));
            Vec4::from(((1.0 / (last - first)).as_vec2(), (first / (first - last)).as_vec2()))
        };
        let is_built_in = |material: Material| look.materials[material as usize].images.is_none();
        let relief = layout.metres(layout.height_range[1]) - placement.datum;
        Self {
            rules,
            materials,
            levels: std::array::from_fn(|level| {
                let [across, down] = layout.tiles_at(level as u32);
                UVec4::new(level_start(layout, level as u32), across, down, 0)
            }),
            to_splat: to_image(look.splat.as_ref().map(|splat| &splat.layers[0])),
            to_drape: to_image(look.drape.as_ref().map(|drape| &*drape.image)),
            spacing: DVec2::from(layout.spacing).as_vec2(),
            last_sample: layout.last_sample().as_vec2(),
            rule_count: placement.rules.len() as u32,
            top_level: layout.levels() - 1,
            level_bias: grid.level_bias as f32,
            drape_opacity: look.drape.as_ref().map_or(0.0, |drape| drape.opacity),
            canopy: if is_built_in(Material::ForestFloor) { palette.canopy.1 } else { 0.0 },
            slope_side: slope_side as f32,
            has_land_cover: look.has_land_cover().into(),
            strata: if is_built_in(Material::Rock) && is_built_in(Material::Cliff) { palette.strata } else { 0.0 },
            canopy_albedo: palette.canopy.0,
            _pad: 0,
            to_tints: if look.preset == LookPreset::Relief {
                Vec2::new(1.0 / relief.max(1e-3) as f32, 1.0)
            } else {
                Vec2::ZERO
            },
            roads_start: roads_start(layout),
            road_cell: road_cell_metres(layout) as f32,
        }
    }
}
