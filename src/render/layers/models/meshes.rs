//! The models' meshes and textures, which all views of a landscape share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use wgpu::BufferUsages;

use crate::models::Model;
use crate::plants::model::MeshSet;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, FRAGMENT, GroupLayout, SAMPLER, TEXTURE};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::layers::mesh::upload_texture;

/// Group 3: a sampler and the base colour.
pub const TEXTURE_GROUP: GroupLayout = &[(FRAGMENT, SAMPLER), (FRAGMENT, TEXTURE)];

pub struct GpuModel {
    /// The vertices and indices of each level of detail.
    meshes: Vec<[GpuBuffer; 2]>,
    group: wgpu::BindGroup,
    /// The group holds it, and it is kept so that its memory is counted.
    _texture: GpuTexture,
}

impl GpuModel {
    fn new(gpu: &Gpu, shape: &MeshSet) -> Self {
        let texture = upload_texture(gpu, &shape.picture, 0..shape.picture.levels.len());
        let bindings = [gpu.sampler(wgpu::AddressMode::Repeat).binding(), texture.binding()];
        let meshes = shape.meshes.iter().map(|mesh| {
            [
                gpu.buffer_of("model", &mesh.vertices, BufferUsages::VERTEX),
                gpu.buffer_of("model", &mesh.indices, BufferUsages::INDEX),
            ]
        });
        let group = CachedBindGroup::default().get(gpu, TEXTURE_GROUP, &bindings).clone();
        Self { meshes: meshes.collect(), group, _texture: texture }
    }

    /// A level that it lacks stands for its coarsest.
    fn mesh(&self, level: usize) -> &[GpuBuffer; 2] {
        &self.meshes[level.min(self.meshes.len() - 1)]
    }

    pub fn index_count(&self, level: usize) -> u32 {
        self.mesh(level)[1].size() as u32 / 4
    }

    /// Binds a level of detail, and the instances of a buffer from `first` on.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, level: usize, instances: &wgpu::Buffer, first: u32) {
        let [vertices, indices] = self.mesh(level);
        pass.set_bind_group(3, &self.group, &[]);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_vertex_buffer(
            1,
            instances.slice(u64::from(first) * size_of::<crate::models::table::Instance>() as u64..),
        );
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}

/// Each model that has been drawn, for as long as the host holds it. The key is its address.
#[derive(Default)]
pub struct ModelMeshes(HashMap<usize, (Weak<MeshSet>, Arc<GpuModel>)>);

impl ModelMeshes {
    pub fn free_dropped(&mut self) {
        self.0.retain(|_, (shape, _)| shape.strong_count() > 0);
    }

    #[cfg_attr(target_family = "wasm", expect(clippy::arc_with_non_send_sync, reason = "elsewhere a view is `Send`"))]
    pub fn get(&mut self, gpu: &Gpu, Model { shape, .. }: &Model) -> Arc<GpuModel> {
        let upload = || (Arc::downgrade(shape), Arc::new(GpuModel::new(gpu, shape)));
        self.0.entry(Arc::as_ptr(shape).addr()).or_insert_with(upload).1.clone()
    }
}
