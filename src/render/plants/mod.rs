//! Draws plants: stand → cull → a list for each level of each model → draw. Both paths fill the same kind of list.

pub(super) mod gpu_cull;
pub(super) mod models;
pub(super) mod shadow;
pub(super) mod stock;
pub(super) mod table;

use std::sync::Arc;

use glam::{DVec3, Vec3};
use web_time::Instant;
use wgpu::{BindGroup, LoadOp};

use self::gpu_cull::{GpuCull, Kernels};
use self::models::Models;
use self::shadow::Shadow;
use self::table::{Table, Uploaded};
use super::frame::Target;
use super::gpu::{Bound, Gpu, color_attachment, depth_pass};
use super::pipelines::Pipelines;
use super::settings::{Cull, Settings};
use super::shaders::PlantStyle;
use super::timing::Timing;
use super::uniforms::{Eye, shared};
use crate::cull::culler::Occluders;
use crate::cull::plants::{PlantCull, PlantCuller, PlantStats};
use crate::error::Result;
use crate::geometry::projection::Projection;
use crate::plants::LodModel;
use crate::plants::cell::STEPS_PER_METRE;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::on_grid;
use crate::terrain::grid_camera::GridCamera;

/// The wind repeats after so long, so that its clock fits an `f32`.
pub(super) const WIND_SECONDS: f32 = 600.0;
/// Plants bring the near plane no nearer than this, in metres. Leaves within it are cut.
const LEAST_NEAR: f64 = 0.25;

shared! {
    /// See `shaders/plant_draw.wgsl`.
    struct PlantFrame {
        eye: Eye,
        shift: Vec3,
        seconds: f32,
        towards_viewer: Vec3,
        reach: f32,
    }
}

impl PlantFrame {
    fn new(eye: Eye, shift: Vec3, seconds: f64, towards_viewer: Vec3, reach: f64) -> Self {
        Self {
            eye,
            shift,
            seconds: seconds.rem_euclid(WIND_SECONDS.into()) as f32,
            towards_viewer,
            reach: reach as f32,
        }
    }
}

/// A camera that is at a point of the world, on the plants' grid.
fn grid_eye(like: Eye, at: DVec3) -> Eye {
    let steps = at * STEPS_PER_METRE;
    Eye {
        whole: on_grid(at),
        fraction: (steps - steps.round()).as_vec3(),
        scale: Vec3::splat(1.0 / STEPS_PER_METRE as f32),
        ..like
    }
}

/// Brings a camera's near plane in before the nearest plant. `stand` has followed the camera `followed`.
pub(super) fn make_room(sight: &mut GridCamera, stand: &PlantInstances, followed: &GridCamera) {
    let Projection { viewport, near, far, .. } = sight.projection;
    if near > LEAST_NEAR && !sight.is_near_fixed {
        let stretch = viewport.corner_stretch() / 0.9;
        let room = stand.clearance(position(sight, stand, followed), (near * stretch) as f32);
        sight.projection = Projection::new(viewport, (f64::from(room) / stretch).clamp(LEAST_NEAR, near), far);
    }
}

fn position(sight: &GridCamera, stand: &PlantInstances, followed: &GridCamera) -> DVec3 {
    stand.eye + (sight.eye_in_grid - followed.eye_in_grid) * sight.eye.scale.as_dvec3()
}

impl Settings {
    /// The last stage on the CPU, or `None` if the GPU culls the plants.
    fn plant_stage(&self) -> Option<PlantCull> {
        match self.cull {
            Cull::None => Some(PlantCull::Distance),
            Cull::Gpu if self.plant_cull == PlantCull::Pyramid => None,
            // Ground that is not drawn hides nothing.
            _ if self.cull == Cull::Frustum || !self.layers.terrain => Some(self.plant_cull.min(PlantCull::Frustum)),
            _ => Some(self.plant_cull),
        }
    }
}

/// What all views share.
pub(super) struct PlantRenderer {
    models: Models,
    kernels: Option<Kernels>,
}

impl PlantRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self { models: Models::new(gpu), kernels: None }
    }

    /// Uploads the models before the first frame asks for them.
    pub fn upload(&mut self, shapes: &Arc<[LodModel]>) {
        self.models.follow(shapes);
    }
}

/// What one view keeps.
pub(super) struct PlantView {
    table: Table,
    uploaded: Uploaded,
    /// For the camera that culls, and for the one that draws.
    frames: [wgpu::Buffer; 2],
    gpu_cull: Option<GpuCull>,
    /// This frame's plants are culled on the GPU.
    is_on_gpu: bool,
}

/// Where plants are recorded.
pub(super) struct Stage<'a> {
    pub gpu: &'a Gpu,
    pub plants: &'a mut PlantRenderer,
    pub pipelines: &'a Pipelines,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub timing: &'a Timing,
    pub target: Target<'a>,
}

/// The groups of the frame and of the light, which a flat frame lacks.
pub(super) type Groups<'a> = (&'a BindGroup, Option<&'a BindGroup>);

impl PlantView {
    pub fn new(gpu: &Gpu) -> Self {
        let frames = [(); 2].map(|()| gpu.uniform::<PlantFrame>("plant frame"));
        Self { table: Table::new(gpu), uploaded: Uploaded::new(gpu), frames, gpu_cull: None, is_on_gpu: false }
    }

    /// Uploads, and culls unless the GPU does. `sights` are those that cull and that draw.
    pub fn prepare(
        &mut self,
        (gpu, shared): (&Gpu, &mut PlantRenderer),
        (culler, shadow): (&mut PlantCuller, &mut Shadow),
        (sights, cover): ([&GridCamera; 2], Occluders),
        settings: &Settings,
    ) -> Result<PlantStats> {
        let stand = &culler.instances;
        shared.models.follow(&stand.lod_models);
        self.table.follow(gpu, stand)?;
        for (buffer, sight) in self.frames.iter().zip(sights) {
            let shift = (stand.eye - position(sight, stand, sights[0])).as_vec3();
            let eye = grid_eye(Eye::new(sight), stand.eye);
            gpu.write(
                buffer,
                &[PlantFrame::new(
                    eye,
                    shift,
                    settings.seconds,
                    sight.towards_viewer(Vec3::ZERO),
                    settings.plant_reach,
                )],
            );
        }
        if settings.shade().is_some() {
            shadow.prepare(gpu, stand, position(sights[1], stand, sights[0]), settings)?;
        } else {
            shadow.turn_off(gpu);
        }

        (culler.reach, culler.sabotaged) = (settings.plant_reach as f32, settings.sabotage);
        let stage = settings.plant_stage().or(matches!(cover, Occluders::All).then_some(PlantCull::Pyramid));
        self.is_on_gpu = stage.is_none();
        if let Some(stage) = stage {
            let stats = culler.run(sights[0], stage, cover);
            return self.uploaded.upload(gpu, &culler.lists).map(|()| stats);
        }
        let kernels = shared.kernels.get_or_insert_with(|| Kernels::new(gpu));
        let (gpu_cull, start) = (self.gpu_cull.get_or_insert_with(|| GpuCull::new(gpu)), Instant::now());
        gpu_cull.prepare(gpu, kernels, (stand, &shared.models), sights[0], settings)?;
        Ok(PlantStats { list_time: start.elapsed(), ..PlantStats::default() })
    }

    /// Takes in the counts of the latest frame that the GPU has culled.
    pub fn collect(&mut self, stats: &mut PlantStats) {
        if let Some(gpu_cull) = self.gpu_cull.as_mut().filter(|_| self.is_on_gpu) {
            let [early, late, rejects] = gpu_cull.counts();
            (stats.over_horizon, stats.drawn, stats.drawn_late) = (early + rejects, early + late, late);
        }
    }

    pub fn cast_shadows(&self, to: Stage, shadow: &mut Shadow) {
        shadow.record(to.encoder, to.timing, (to.gpu, &mut to.plants.models, to.pipelines), &self.table.rows.0);
    }

    /// Culls on the GPU against the depth that the target holds, drawing phase one. What is left is for [`Self::draw`].
    pub fn cull(&mut self, mut to: Stage, groups: Groups) {
        let Some(gpu_cull) = self.gpu_cull.as_mut().filter(|_| self.is_on_gpu) else { return };
        gpu_cull.begin(to.gpu, to.encoder, to.target.depth);
        self.cull_phase(&mut to, 0, "plant cull 1");
        self.pass(&mut to, "plants 1", 0, groups);
        self.cull_phase(&mut to, 1, "plant cull 2");
        self.gpu_cull.iter_mut().for_each(|gpu_cull| gpu_cull.request_report(to.encoder));
    }

    fn cull_phase(&self, to: &mut Stage, phase: usize, label: &str) {
        if let (Some(gpu_cull), Some(kernels)) = (&self.gpu_cull, &to.plants.kernels) {
            to.timing.compute_pass(to.encoder, label, |pass| {
                gpu_cull.cull(to.gpu, pass, kernels, &self.table.rows.0, phase)
            });
        }
    }

    pub fn draw(&self, mut to: Stage, groups: Groups) {
        self.pass(&mut to, if self.is_on_gpu { "plants 2" } else { "plants" }, 1, groups);
    }

    fn pass(&self, to: &mut Stage, label: &str, camera: usize, (frame, light): Groups) {
        let (models, gpu_cull) = (&mut to.plants.models, self.gpu_cull.as_ref().filter(|_| self.is_on_gpu));
        let list = gpu_cull.map_or(&self.uploaded.rows, |gpu_cull| &gpu_cull.list);
        let bindings =
            [Bound::Buffer(&self.frames[camera]), Bound::Texture(&self.table.rows.0), Bound::Texture(&list.0)];
        let own = to.gpu.bind_in_order(&models.frame_layout, bindings);
        let style = if light.is_some() { PlantStyle::Lit } else { PlantStyle::Flat };
        let color_attachments = &[color_attachment(to.target.color, LoadOp::Load)];
        to.timing.render_pass(
            to.encoder,
            depth_pass(label, color_attachments, to.target.depth, LoadOp::Load),
            |pass| {
                (0..).zip([Some(frame), light, Some(&own)]).for_each(|(at, group)| pass.set_bind_group(at, group, &[]));
                match gpu_cull {
                    Some(gpu_cull) => models.record(
                        pass,
                        to.pipelines,
                        style,
                        |_| true,
                        |pass, number, _| gpu_cull.draw(pass, number),
                    ),
                    None => self.uploaded.draw(pass, models, to.pipelines, style),
                }
            },
        );
    }
}
