//! The plant layer: instances are culled into a list for each level of detail of each model, and each list is one draw.

pub mod candidates;
pub mod cull;
pub mod draw_lists;
pub mod instance_table;
pub mod models;
pub mod plant_frame;
mod shadows;

use std::sync::Arc;

use glam::Vec3;
use web_time::Instant;

use self::cull::{GpuPlantCull, MAX_PLANT_DRAWS};
use self::draw_lists::UploadedLists;
use self::instance_table::InstanceTable;
use self::models::{MODEL_GROUP, PlantModels};
use self::plant_frame::{INSTANCES_GROUP, InstancesGroup, PlantFrame, WIND_SECONDS, position_of};
use self::shadows::PlantShadows;
use super::layer::{DrawPass, DrawTarget, Layer, LayerInput, LitShader, Output};
use super::mesh::MESH_VERTEX;
use super::shadow_map::ShadowMap;
use crate::cull::culler::Occluders;
use crate::cull::plants::{PlantCull, PlantCuller, PlantStats};
use crate::error::Result;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pipeline::{ComputePipeline, Pipeline};
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::settings::{Cull, Settings};
use crate::render::stats::FrameStats;
use crate::render::uniforms::PackedEye;

pub struct PlantLayer {
    shadows: PlantShadows,
    /// `None` while the view has no plants.
    resident: Option<ResidentPlants>,
}

struct ResidentPlants {
    models: Arc<PlantModels>,
    table: InstanceTable,
    /// By camera role, then by phase.
    groups: [[InstancesGroup; 2]; 2],
    uploaded: UploadedLists,
    /// `None` in a frame in which the CPU culls the plants.
    gpu_cull: Option<GpuPlantCull>,
}

/// The last stage on the CPU, or `None` if the GPU culls the plants.
fn last_cpu_stage(settings: &Settings, occluders: &Occluders) -> Option<PlantCull> {
    match settings.cull {
        Cull::None => Some(PlantCull::Distance),
        // In a closed cave the CPU knows at once that no plant shows.
        Cull::Gpu if settings.plant_cull == PlantCull::Pyramid => {
            matches!(occluders, Occluders::All).then_some(PlantCull::Pyramid)
        }
        // Ground that is not drawn hides nothing.
        cull if cull == Cull::Frustum || !settings.layers.terrain => Some(settings.plant_cull.min(PlantCull::Frustum)),
        _ => Some(settings.plant_cull),
    }
}

/// The pipelines for meshes and for impostors. Plants have no cluster numbers, and are left out of that image.
fn pipelines(target: &DrawTarget) -> Option<[Pipeline; 2]> {
    let unlit = Shader::new("layers/plants/draw");
    let (shader, [mesh, impostor]) = match target.output {
        Output::GBuffer => (unlit, ["mesh_gbuffer_fragment", "impostor_gbuffer_fragment"]),
        Output::Forward(lit, _) => (lit, ["mesh_forward_fragment", "impostor_forward_fragment"]),
        Output::Flat | Output::Debug | Output::CountAtDepth => {
            (unlit, ["mesh_flat_fragment", "impostor_flat_fragment"])
        }
        Output::ClusterId => return None,
    };
    Some([(["mesh_vertex", mesh], Some(MESH_VERTEX)), (["impostor_vertex", impostor], None)].map(
        |(entries, vertices)| {
            let mut pipeline = Pipeline { vertices, ..target.pipeline(shader, entries, INSTANCES_GROUP) };
            pipeline.groups[3] = MODEL_GROUP;
            pipeline
        },
    ))
}

impl PlantLayer {
    pub fn new(gpu: &Gpu) -> Self {
        Self { shadows: PlantShadows::new(gpu), resident: None }
    }

    /// Begins a frame that has no plants.
    pub fn clear(&mut self) {
        self.resident = None;
        self.shadows.turn_off();
    }

    /// Uploads the instances that `culler` has, and culls them unless the GPU does.
    pub fn prepare(
        &mut self,
        input: LayerInput,
        models: &Arc<PlantModels>,
        culler: &mut PlantCuller,
        occluders: Occluders,
        shadow_map: &mut ShadowMap,
    ) -> Result<PlantStats> {
        let (LayerInput { gpu, settings, snapshot, .. }, instances) = (input, &culler.instances);
        let own = self.resident.get_or_insert_with(|| ResidentPlants {
            models: models.clone(),
            table: InstanceTable::new(gpu),
            groups: [(); 2].map(|()| [(); 2].map(|()| InstancesGroup::new(gpu))),
            uploaded: UploadedLists::new(gpu),
            gpu_cull: None,
        });
        own.models = models.clone();
        own.table.follow(gpu, instances)?;
        for (groups, camera) in own.groups.iter().zip(input.cameras()) {
            let frame = PlantFrame {
                shift: (instances.eye - position_of(camera, instances, &snapshot.camera)).as_vec3(),
                elapsed: (input.elapsed % f64::from(WIND_SECONDS)) as f32,
                ..PlantFrame::new(
                    PackedEye::new(camera),
                    instances.eye,
                    camera.towards_viewer(Vec3::ZERO),
                    instances.detail,
                    settings,
                )
            };
            for (group, first_draw) in groups.iter().zip([0, MAX_PLANT_DRAWS]) {
                group.write(gpu, PlantFrame { first_draw, ..frame });
            }
        }
        if settings.ground_source().is_some() {
            self.shadows.prepare(
                gpu,
                shadow_map,
                instances,
                position_of(input.display_camera, instances, &snapshot.camera),
                settings,
            )?;
        } else {
            self.shadows.turn_off();
        }

        (culler.reach, culler.sabotaged) = (settings.plant_reach as f32, settings.sabotage);
        if let Some(stage) = last_cpu_stage(settings, &occluders) {
            let stats = culler.run(&snapshot.camera, stage, occluders);
            own.gpu_cull = None;
            return own.uploaded.upload(gpu, &culler.lists).map(|()| stats);
        }
        let start = Instant::now();
        own.gpu_cull.get_or_insert_with(|| GpuPlantCull::new(gpu)).prepare(input, &culler.instances, models)?;
        Ok(PlantStats { list_time: start.elapsed(), ..PlantStats::default() })
    }

    fn gpu_cull(&mut self) -> Option<&mut GpuPlantCull> {
        self.resident.as_mut()?.gpu_cull.as_mut()
    }
}

impl Layer for PlantLayer {
    fn name(&self) -> &'static str {
        "plants"
    }

    fn is_empty(&self) -> bool {
        self.resident.is_none()
    }

    /// It draws them again only if they are out of date.
    fn cast_shadows(&mut self, recorder: &mut Recorder, map: &ShadowMap) {
        if let Some(own) = &self.resident {
            self.shadows.record(recorder, map, &own.models, &own.table);
        }
    }

    fn cull(&mut self, pass: &mut CullPass) {
        if let Some(ResidentPlants { gpu_cull: Some(gpu_cull), table, .. }) = &mut self.resident {
            gpu_cull.cull(pass, table);
        }
    }

    fn draw(&mut self, DrawPass { gpu, pass, target, phase, camera }: &mut DrawPass) {
        let (Some(own), Some(pipelines)) = (&mut self.resident, pipelines(target)) else { return };
        let list = own.gpu_cull.as_ref().map_or(&own.uploaded.list, |gpu_cull| &gpu_cull.list);
        own.groups[*camera as usize][*phase as usize].bind(gpu, pass, &own.table, list);
        for (number, lod) in own.models.nearest_first() {
            let pipeline = &pipelines[usize::from(lod.is_impostor())];
            if let Some(gpu_cull) = &own.gpu_cull {
                lod.bind(gpu, pass, pipeline);
                gpu_cull.draw(pass, *phase, number);
            } else if *phase == CullPhase::Early && own.uploaded.count(number) > 0 {
                lod.bind(gpu, pass, pipeline);
                lod.draw(pass, own.uploaded.count(number));
            }
        }
    }

    fn lit_shader(&self) -> LitShader {
        LitShader::new("layers/plants/lit")
    }

    fn pipelines(&self, target: &DrawTarget) -> Vec<Pipeline> {
        pipelines(target).into_iter().flatten().chain([shadows::caster_pipeline()]).collect()
    }

    fn kernels(&self) -> Vec<ComputePipeline> {
        cull::KERNELS.into()
    }

    fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.gpu_cull().into_iter().for_each(|gpu_cull| gpu_cull.request_counts(encoder));
    }

    fn collect_counts(&mut self, FrameStats { plants, .. }: &mut FrameStats) {
        if let Some([early, late, rejects]) = self.gpu_cull().map(GpuPlantCull::counts) {
            (plants.over_horizon, plants.drawn, plants.drawn_late) = (early + rejects, early + late, late);
        }
    }
}
