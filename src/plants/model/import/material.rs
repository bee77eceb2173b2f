//! The part of a glTF material that is drawn: base colour, alpha and roughness.

use glam::{Affine2, Vec2, Vec4};
use gltf::json::Value;
use gltf::material::AlphaMode;
use gltf::texture::WrappingMode;

use super::file::GltfFile;

pub(super) struct GltfMaterial {
    pub factor: Vec4,
    pub roughness: f32,
    alpha_mode: AlphaMode,
    mask_cutoff: f32,
    /// The base colour's image, and how it wraps.
    image: Option<(usize, [WrappingMode; 2])>,
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

/// An image as a material uses it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Texture {
    pub image: usize,
    pub wrap: [WrappingMode; 2],
    /// The material's cutoff, in terms of the image's own alpha.
    pub cutoff: Option<f32>,
}

fn numbers<const N: usize>(json: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| json[i].as_f64().map_or(default, |number| number as f32))
}

impl GltfMaterial {
    pub fn new(file: &GltfFile, material: &gltf::Material) -> Self {
        let json = material.index().map_or(&Value::Null, |index| &file.json["materials"][index]);
        // Many of Sketchfab's files have only the older, specular model.
        let (metallic, specular) =
            (&json["pbrMetallicRoughness"], &json["extensions"]["KHR_materials_pbrSpecularGlossiness"]);
        let (factor, usage) = if specular.is_object() {
            (&specular["diffuseFactor"], &specular["diffuseTexture"])
        } else {
            (&metallic["baseColorFactor"], &metallic["baseColorTexture"])
        };
        let factor = Vec4::from(numbers(factor, 1.0));
        let texture = usage["index"].as_u64().and_then(|index| file.document.textures().nth(index as usize));
        // A texture may have no source, or only one from an extension. The factor alone is then the colour.
        let image = texture.and_then(|texture| {
            let image = file.json["textures"][texture.index()]["source"].as_u64()?;
            let image = file.document.images().nth(image as usize)?;
            Some((image.index(), [texture.sampler().wrap_s(), texture.sampler().wrap_t()]))
        });
        let transform = &usage["extensions"]["KHR_texture_transform"];
        let uv_transform = Affine2::from_scale_angle_translation(
            Vec2::from(numbers(&transform["scale"], 1.0)),
            -transform["rotation"].as_f64().unwrap_or(0.0) as f32,
            Vec2::from(numbers(&transform["offset"], 0.0)),
        );
        let uv_set = transform["texCoord"].as_u64().or(usage["texCoord"].as_u64()).unwrap_or(0) as u32;
        let (alpha_mode, mask_cutoff) = (material.alpha_mode(), material.alpha_cutoff().unwrap_or(0.5));
        let roughness = material.pbr_metallic_roughness().roughness_factor();
        Self { factor, roughness, alpha_mode, mask_cutoff, image, uv_set, uv_transform }
    }

    /// The alpha-test threshold, or `None` for an opaque material.
    pub fn cutoff(&self) -> Option<f32> {
        match self.alpha_mode {
            AlphaMode::Opaque => None,
            AlphaMode::Mask => Some(self.mask_cutoff),
            // A material that is translucent all over is drawn opaque.
            AlphaMode::Blend => Some((0.5 * self.factor.w).max(0.01)),
        }
    }

    pub fn texture(&self) -> Option<Texture> {
        let cutoff = self.cutoff().map(|cutoff| cutoff / self.factor.w.clamp(1e-6, 1.0));
        self.image.map(|(image, wrap)| Texture { image, wrap, cutoff })
    }
}
