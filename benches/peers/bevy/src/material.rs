//! An unlit material that does far less than `StandardMaterial`'s unlit mode.

use bevy::asset::{load_internal_asset, uuid_handle};
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;

const SHADER: Handle<Shader> = uuid_handle!("6f0d1c52-8a0e-4b7b-9d55-3c1e7a42b9f1");

#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(Bare)]
pub struct Bare {
    /// Shows depth as bands, so that a picture can be checked inside its outline too.
    pub contours: bool,
}

impl From<&Bare> for Bare {
    fn from(material: &Bare) -> Self {
        *material
    }
}

impl Material for Bare {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(fragment) = &mut descriptor.fragment
            && key.bind_group_data.contours
        {
            fragment.shader_defs.push("CONTOURS".into());
        }
        Ok(())
    }
}

pub fn plugin(app: &mut App) {
    load_internal_asset!(app, SHADER, "bare.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<Bare>::default());
}
