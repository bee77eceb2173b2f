//! The part of a glTF material that a plant uses: base colour and alpha.

use glam::{Affine2, Vec2, Vec4};
use gltf::json::Value;
use gltf::material::AlphaMode;
use gltf::texture::WrappingMode;

use super::file::File;

pub(super) struct Material {
    pub factor: Vec4,
    /// The alpha under which nothing is drawn, unless it is opaque.
    pub cutoff: Option<f32>,
    pub texture: Option<Texture>,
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

impl Material {
    pub fn new(file: &File, material: &gltf::Material) -> Self {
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
        let cutoff = match material.alpha_mode() {
            AlphaMode::Opaque => None,
            AlphaMode::Mask => Some(material.alpha_cutoff().unwrap_or(0.5)),
            // What is see-through all over is drawn solid.
            AlphaMode::Blend => Some((0.5 * factor.w).max(0.01)),
        };
        let texture = usage["index"].as_u64().and_then(|index| file.document.textures().nth(index as usize));
        let texture = texture.map(|texture| Texture {
            image: texture.source().index(),
            wrap: [texture.sampler().wrap_s(), texture.sampler().wrap_t()],
            cutoff: cutoff.map(|cutoff| cutoff / factor.w.clamp(1e-6, 1.0)),
        });
        let transform = &usage["extensions"]["KHR_texture_transform"];
        let uv_transform = Affine2::from_scale_angle_translation(
            Vec2::from(numbers(&transform["scale"], 1.0)),
            -transform["rotation"].as_f64().unwrap_or(0.0) as f32,
            Vec2::from(numbers(&transform["offset"], 0.0)),
        );
        let uv_set = transform["texCoord"].as_u64().or(usage["texCoord"].as_u64()).unwrap_or(0) as u32;
        Self { factor, cutoff, texture, uv_set, uv_transform }
    }

    pub fn is_invisible(&self) -> bool {
        self.cutoff.is_some_and(|cutoff| self.factor.w < cutoff)
    }
}
