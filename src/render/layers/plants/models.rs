//! The plants' meshes and textures, which all views of a landscape share.
//!
//! A small mesh is repeated in its buffers, and one instance of a draw is then a batch of plants, since GPUs are slow
//! with tiny instances.

use std::sync::Arc;

use wgpu::BufferUsages;

use crate::plants::model::Mesh;
use crate::plants::{IMPOSTOR, LEVELS, LodModel};
use crate::render::gpu::binding::{BOTH_STAGES, Bindable, FRAGMENT, GroupLayout, SAMPLER, TEXTURE, UNIFORM};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::gpu::pipeline::Pipeline;
use crate::render::gpu::shared_struct::shared;
use crate::render::layers::mesh::upload_texture;

/// Group 3: a [`PlantDraw`], a sampler, colours and normals.
pub const MODEL_GROUP: GroupLayout =
    &[(BOTH_STAGES, UNIFORM), (FRAGMENT, SAMPLER), (FRAGMENT, TEXTURE), (FRAGMENT, TEXTURE)];
/// An instance has about so many vertices.
const BATCH_VERTICES: u32 = 1024;

shared! {
    /// See `shaders/layers/plants/vertex.wgsl`.
    struct PlantDraw {
        number: u32,
        batch: u32,
        vertices: u32,
        range: f32,
        start: f32,
        end: f32,
        sway: f32,
        translucency: f32,
        radius: f32,
        low: f32,
        high: f32,
        angular_size: f32,
        texture_side: f32,
        is_forest: u32,
        _pad: [u32; 2],
    }
}

/// One level of detail of one model.
pub struct ModelLod {
    /// Plants and indices to an instance.
    pub batch: u32,
    pub index_count: u32,
    /// An impostor has none.
    vertices: Option<GpuBuffer>,
    indices: GpuBuffer,
    group: wgpu::BindGroup,
    /// It casts its shadow at any distance.
    caster_group: wgpu::BindGroup,
    /// The groups hold these, and they are kept so that their memory is counted.
    _textures: [GpuTexture; 2],
}

impl ModelLod {
    fn new(
        gpu: &Gpu,
        number: u32,
        lods: &LodModel,
        mesh: Option<&Mesh>,
        sampler: &wgpu::Sampler,
        textures: [&GpuTexture; 2],
    ) -> Self {
        let (vertices, indices) =
            mesh.map_or((4, &[0, 1, 3, 0, 3, 2][..]), |it| (it.vertices.len() as u32, &it.indices));
        let batch = (BATCH_VERTICES / vertices.max(1)).max(1);
        let indices: Vec<u32> =
            (0..batch).flat_map(|nth| indices.iter().map(move |index| nth * vertices + index)).collect();
        let (layout, model) = (gpu.pipelines().group_layout(MODEL_GROUP), &lods.model);
        let [group, caster_group] = [lods.span(number % LEVELS), [0.0, f32::MAX]].map(|[start, end]| {
            let draw = PlantDraw {
                number,
                batch,
                vertices,
                range: lods.range,
                start: start.max(1e-20),
                end,
                sway: model.sway,
                translucency: model.translucency,
                radius: model.radius,
                low: model.low,
                high: model.high,
                angular_size: lods.angular_size,
                texture_side: textures[0].texture().width() as f32,
                is_forest: lods.is_forest.into(),
                _pad: [0; 2],
            };
            let (uniform, [colors, normals]) = (gpu.buffer_of("plant draw", &[draw], BufferUsages::UNIFORM), textures);
            gpu.bind_group(
                &layout,
                (0..).zip(&[uniform.binding(), sampler.binding(), colors.binding(), normals.binding()]),
            )
        });
        Self {
            batch,
            index_count: indices.len() as u32,
            vertices: mesh
                .map(|mesh| gpu.buffer_of("plant", &mesh.vertices.repeat(batch as usize), BufferUsages::VERTEX)),
            indices: gpu.buffer_of("plant", &indices, BufferUsages::INDEX),
            group,
            caster_group,
            _textures: textures.map(GpuTexture::clone),
        }
    }

    pub fn is_impostor(&self) -> bool {
        self.vertices.is_none()
    }

    pub fn bind(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, pipeline: &Pipeline) {
        gpu.set_pipeline(pass, pipeline);
        pass.set_bind_group(3, &self.group, &[]);
        self.vertices.iter().for_each(|vertices| pass.set_vertex_buffer(0, vertices.slice(..)));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }

    pub fn bind_as_caster(&self, pass: &mut wgpu::RenderPass) {
        pass.set_bind_group(3, &self.caster_group, &[]);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, plants: u32) {
        pass.draw_indexed(0..self.index_count, 0, 0..plants.div_ceil(self.batch));
    }
}

#[derive(Default)]
pub struct PlantModels {
    source: Arc<[LodModel]>,
    /// By the number of its draw, which is model × [`LEVELS`] + level.
    pub lods: Vec<Option<ModelLod>>,
}

impl PlantModels {
    /// Replaces the models in `kept`, unless they are these.
    pub fn follow(kept: &mut Arc<Self>, gpu: &Gpu, source: &Arc<[LodModel]>) {
        if Arc::ptr_eq(&kept.source, source) {
            return;
        }
        let (sampler, mut lods) = (gpu.sampler(wgpu::AddressMode::Repeat), Vec::new());
        for model in source.iter() {
            let colors = upload_texture(gpu, &model.model.picture, 0..model.model.picture.levels.len());
            for level in 0..LEVELS {
                let (number, mesh) = (lods.len() as u32, model.model.meshes.get(level as usize));
                lods.push(match &model.impostor {
                    Some(views) if level == IMPOSTOR => {
                        // Normals are smooth, so half their size does.
                        let end = views.max_level() as usize + 1;
                        let textures =
                            [&upload_texture(gpu, &views.color, 0..end), &upload_texture(gpu, &views.normal, 1..end)];
                        Some(ModelLod::new(gpu, number, model, None, &sampler, textures))
                    }
                    _ => mesh.map(|mesh| ModelLod::new(gpu, number, model, Some(mesh), &sampler, [&colors; 2])),
                });
            }
            gpu.flush();
        }
        *kept = Self { source: source.clone(), lods }.into();
    }

    /// Each draw with its number. The nearest levels come first, as they hide the most.
    pub fn nearest_first(&self) -> impl Iterator<Item = (usize, &ModelLod)> {
        let numbers = (0..LEVELS as usize).flat_map(|level| (level..self.lods.len()).step_by(LEVELS as usize));
        numbers.filter_map(|number| Some((number, self.lods[number].as_ref()?)))
    }
}
