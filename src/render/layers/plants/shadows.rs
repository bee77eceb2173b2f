//! The shadows of plants near the eye: their impostors, seen from the sun, in one depth map.
//!
//! Its middle moves in steps, and shadows do not sway, so the map is drawn again only when the eye has moved a step,
//! the sun has moved, or plants near the eye have changed. What casts does not depend on where the camera looks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Zeroable;
use glam::{DVec3, Mat4, Vec2, Vec3};
use wgpu::CompareFunction;

use super::draw_lists::UploadedLists;
use super::instance_table::InstanceTable;
use super::models::{MODEL_GROUP, PlantModels};
use super::plant_frame::{INSTANCES_GROUP, InstancesGroup, PlantFrame};
use crate::cull::plants::lists::Lists;
use crate::error::Result;
use crate::models::cascades::light_axes;
use crate::plants::cell::CELL_PLANTS;
use crate::plants::detail::PlantDetail;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::PlacedCell;
use crate::plants::{IMPOSTOR, LEVELS};
use crate::render::gpu::binding::NO_GROUP;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pipeline::Pipeline;
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::layers::shadow_map::{MapRegion, SHADOW_ATTACHMENTS, ShadowMap};
use crate::render::settings::Settings;
use crate::render::uniforms::PackedEye;

/// In metres: how far from the eye shadows reach, the steps of the map's middle, and half of its width and depth.
const REACH: f32 = 130.0;
const STEP: f64 = 12.0;
const HALF: Vec3 = Vec3::new(REACH + STEP as f32, REACH + STEP as f32, 2.0 * REACH);

/// What the plants' map is drawn for.
#[derive(Clone, Copy, PartialEq)]
struct Conditions {
    middle: DVec3,
    to_sun: DVec3,
    reach: (f64, PlantDetail),
    region: MapRegion,
}

pub struct PlantShadows {
    group: InstancesGroup,
    casters: UploadedLists,
    /// With the last update of the instances that it saw.
    made_for: Option<(Conditions, u64)>,
    /// The casters have yet to be drawn.
    is_due: Arc<AtomicBool>,
}

pub fn caster_pipeline() -> Pipeline {
    let (shader, groups) =
        (Shader::new("layers/plants/shadow_caster"), [NO_GROUP, INSTANCES_GROUP, NO_GROUP, MODEL_GROUP]);
    let plain = Pipeline::new(shader, ["caster_vertex", "caster_fragment"], SHADOW_ATTACHMENTS, &groups);
    Pipeline { depth_test: CompareFunction::Greater, writes_depth: true, ..plain }
}

impl PlantShadows {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            group: InstancesGroup::new(gpu),
            casters: UploadedLists::new(gpu),
            made_for: None,
            is_due: Arc::default(),
        }
    }

    pub fn turn_off(&mut self) {
        self.made_for = None;
    }

    /// `eye` is that of the camera which the picture is seen through.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        map: &mut ShadowMap,
        instances: &PlantInstances,
        eye: DVec3,
        settings: &Settings,
    ) -> Result<()> {
        let (to_sun, reach) = (settings.sun.direction(), (settings.plant_reach, instances.detail));
        let (axes, region) = (light_axes(to_sun), map.plants_region());
        // The middle is a whole number of texels from the origin, so that edges do not crawl.
        let texel = f64::from(2.0 * HALF.x) / f64::from(region.side);
        let middle = axes * ((axes.transpose() * (eye / STEP).round() * STEP / texel).round() * texel);
        let light_from_relative = Mat4::from_scale(HALF.recip()) * Mat4::from_mat3(axes.transpose().as_mat3());
        let squeezed = |scale: Vec3, middle: Vec3| Mat4::from_translation(middle) * Mat4::from_scale(scale);
        let half = region.in_texture().0 / 2.0;
        map.values.per_reach = REACH.recip();
        map.values.plants_from_relative = squeezed(Vec3::new(half, -half, 0.5), Vec3::new(half, half, 0.5))
            * light_from_relative
            * Mat4::from_translation((eye - middle).as_vec3());

        let casts = |placed: &PlacedCell| {
            placed.aabb(placed.offset(middle)).distance() < HALF.length()
                && placed.cell.models.iter().any(|&(model, _)| instances.lod_models[usize::from(model)].casts_shadow)
        };
        let conditions = Conditions { middle, to_sun, reach, region };
        let is_current =
            self.made_for.replace((conditions, instances.updates)) == Some((conditions, instances.updates - 1));
        if is_current
            && !instances.changed.iter().filter_map(|&slot| instances.cells[slot as usize].as_ref()).any(casts)
        {
            return Ok(());
        }
        let mut lists = Lists(vec![Vec::new(); instances.lod_models.len() * LEVELS as usize]);
        for (slot, placed) in instances.iter().filter(|(_, placed)| casts(placed)) {
            for index in (0..placed.cell.count as usize).filter(|&index| placed.is_present(index)) {
                let (aabb, model) =
                    (placed.plant_aabb(index, placed.offset(middle)), placed.cell.packed(index).model());
                let rows = [0, 1, 2].map(|row| light_from_relative.row(row).truncate());
                if instances.lod_models[model].casts_shadow
                    && rows.iter().all(|&row| aabb.support(row).min(aabb.support(-row)) > -1.0)
                {
                    lists.0[model * LEVELS as usize + IMPOSTOR as usize].push(slot * CELL_PLANTS + index as u32);
                }
            }
        }
        let clip_from_relative = squeezed(Vec3::new(1.0, 1.0, 0.5), Vec3::Z / 2.0) * light_from_relative;
        let like =
            PackedEye { clip_from_relative, snap_steps: Vec2::splat(8.0 * region.side as f32), ..PackedEye::zeroed() };
        self.group.write(
            gpu,
            PlantFrame { seconds: 0.0, ..PlantFrame::new(like, middle, to_sun.as_vec3(), instances.detail, settings) },
        );
        self.is_due.store(true, Ordering::Relaxed);
        self.casters.upload(gpu, &lists).inspect_err(|_| self.turn_off())
    }

    pub fn record(&mut self, recorder: &mut Recorder, map: &ShadowMap, models: &PlantModels, table: &InstanceTable) {
        if self.made_for.is_none() || !self.is_due.swap(false, Ordering::Relaxed) {
            return;
        }
        map.draw(recorder, "plant shadows", |gpu, pass| {
            map.plants_region().begin(gpu, pass);
            gpu.set_pipeline(pass, &caster_pipeline());
            self.group.bind(gpu, pass, table, &self.casters.list);
            for (number, lod) in models.nearest_first().filter(|&(number, _)| self.casters.count(number) > 0) {
                lod.bind_as_caster(pass);
                lod.draw(pass, self.casters.count(number));
            }
        });
        let is_due = self.is_due.clone();
        recorder.if_never_submitted(move || is_due.store(true, Ordering::Relaxed));
    }
}
