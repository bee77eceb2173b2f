//! The models that are scattered over the terrain: generated, or read from glTF, and the impostors baked from them.
//!
//! What a renderer must know:
//!
//! - Draw both sides, test alpha at 0.5, and **do not flip the normal on back faces**. Foliage normals point out of
//!   the crown, whichever way the card faces, and those of grass point up.
//! - Linear albedo is `(texel.rgb * color.rgb)²`. Textures are `Rgba8Unorm`, never sRGB, and are sampled with
//!   trilinear filtering and `Repeat` on both axes. Their levels already keep coverage: do not scale alpha again.
//! - Ambient occlusion is linear. It stands in for the crown's shadow on itself too, so let it dim the sun as well as
//!   the sky. Use one lighting function for meshes and impostors, and normalise the normal in both.
//! - Textures differ in size: a power of two, up to 2,048 for a model from a file.
//! - A vertex may move by `sway * normal[3] / 127` metres. The bounding cylinder does not include that.
//! - [`Impostor::frame`] gives the geometry of an impostor's views. Sample no level past [`Impostor::max_level`],
//!   or a tree of 5 pixels loses a quarter of its coverage.

mod bark;
mod broadleaf;
mod bvh;
mod canvas;
mod conifer;
mod grass;
mod import;
mod impostor;
mod mesh;
mod mesh_builder;
mod occlusion;
mod palm;
mod random;
mod raster;
mod rock;
mod solid;
mod spray;
#[cfg(test)]
mod tests;
mod texture;
mod tree;

use glam::Vec3;

pub(crate) use self::mesh::{Mesh, MeshSet};

pub(crate) use impostor::Impostor;
pub(crate) use solid::Solid;
pub(crate) use texture::ModelTexture;

/// Sandstone's colour over the luminance of granite.
const SANDSTONE: Vec3 = Vec3::new(1.9, 1.0, 0.58);

/// The models that need no file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Species {
    Spruce,
    Pine,
    Larch,
    Broadleaf,
    Bush,
    Boulder,
    Stone,
    Grass,
    Flowers,
    Juniper,
    Sagebrush,
    DryGrass,
    Sandstone,
    RedStone,
    Fig,
    Palm,
}

impl Species {
    pub const ALL: [Self; 16] = [
        Self::Spruce,
        Self::Pine,
        Self::Larch,
        Self::Broadleaf,
        Self::Bush,
        Self::Boulder,
        Self::Stone,
        Self::Grass,
        Self::Flowers,
        Self::Juniper,
        Self::Sagebrush,
        Self::DryGrass,
        Self::Sandstone,
        Self::RedStone,
        Self::Fig,
        Self::Palm,
    ];
}

impl MeshSet {
    /// Generates a species' model. The result is the same every time.
    pub fn generate(species: Species) -> Self {
        match species {
            Species::Spruce => conifer::spruce(),
            Species::Pine => broadleaf::pine(),
            Species::Larch => conifer::larch(),
            Species::Broadleaf => broadleaf::beech(),
            Species::Bush => broadleaf::bush(),
            Species::Boulder => rock::boulder(),
            Species::Stone => rock::stone(),
            Species::Grass => grass::clump(false),
            Species::Flowers => grass::clump(true),
            Species::Juniper => broadleaf::juniper(),
            Species::Sagebrush => broadleaf::bush().recolored(Vec3::new(1.2, 1.3, 0.9)),
            Species::DryGrass => grass::clump(false).recolored(Vec3::new(2.1, 1.65, 0.75)),
            Species::Sandstone => rock::boulder().recolored(SANDSTONE),
            Species::RedStone => rock::stone().recolored(SANDSTONE),
            Species::Fig => broadleaf::fig(),
            Species::Palm => palm::palm(),
        }
    }

    /// Gives every texel the colour `per_luminance`, times its luminance.
    fn recolored(mut self, per_luminance: Vec3) -> Self {
        for texel in self.picture.levels.iter_mut().flatten() {
            let color = texture::floats(*texel) / 255.0;
            let luminance = (color * color).truncate().dot(Vec3::new(0.2126, 0.7152, 0.0722));
            *texel = texture::encode(per_luminance * luminance, color.w);
        }
        self
    }

    fn new(shapes: &[mesh_builder::MeshBuilder], picture: ModelTexture, sway: f32, translucency: f32) -> Self {
        let meshes: Vec<_> = shapes.iter().map(mesh_builder::MeshBuilder::pack).collect();
        let (mut radius, mut low, mut high) = (0.0f32, f32::MAX, f32::MIN);
        for [x, y, z] in meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| vertex.position) {
            (radius, low, high) = (radius.max(x.hypot(z)), low.min(y), high.max(y));
        }
        let (solid, bvh) = (Solid::of(&shapes[0]), Default::default());
        Self { meshes, picture, radius, low, high, sway, translucency, solid, bvh }
    }
}
