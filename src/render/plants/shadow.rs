//! The shadows of plants near the eye: their impostors, seen from the sun, in one depth map.
//!
//! Its middle moves in steps, and shadows do not sway, so the map is drawn again only when the eye has moved a step,
//! the sun has moved, or plants near the eye have changed. What casts does not depend on where the camera looks.

use glam::{DVec3, Mat4, UVec2, Vec2, Vec3};
use wgpu::{BindingType, TextureUsages};

use super::models::Models;
use super::table::Uploaded;
use super::{PlantFrame, grid_eye};
use crate::cull::plants::lists::Lists;
use crate::error::Result;
use crate::plants::cell::CELL_PLANTS;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::PlacedCell;
use crate::plants::{IMPOSTOR, LEVELS};
use crate::render::gpu::{Bound, DEPTH_FORMAT, Gpu, UNIFORM, depth_pass, size_of_view, texture_binding};
use crate::render::pipelines::Pipelines;
use crate::render::settings::Settings;
use crate::render::shaders::PlantStyle;
use crate::render::timing::Timing;
use crate::render::uniforms::{Eye, shared};

const SIDE: u32 = 1536;
/// In metres: how far from the eye shadows reach, the steps of the map's middle, and half of its width and depth.
const REACH: f32 = 130.0;
const STEP: f64 = 12.0;
const HALF: Vec3 = Vec3::new(REACH + STEP as f32, REACH + STEP as f32, 2.0 * REACH);

shared! {
    /// See `shaders/plant_shadow.wgsl`.
    struct PlantShadow {
        map_from_relative: Mat4,
        per_reach: f32,
        texel: f32,
        _pad: Vec2,
    }
}

impl PlantShadow {
    const NONE: Self = Self { map_from_relative: Mat4::ZERO, per_reach: 1e20, texel: 0.0, _pad: Vec2::ZERO };
}

pub(in crate::render) struct Shadow {
    uniform: wgpu::Buffer,
    /// One texel, until there are shadows.
    map: wgpu::TextureView,
    sampler: wgpu::Sampler,
    frame: wgpu::Buffer,
    casters: Uploaded,
    /// The middle, the sun and the plants' reach that the map is for, and the last update of the stand that it has seen.
    made_for: Option<(DVec3, DVec3, f64, u64)>,
    is_due: bool,
}

fn map(gpu: &Gpu, side: u32) -> wgpu::TextureView {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    gpu.texture("plant shadows", UVec2::splat(side), DEPTH_FORMAT, usage)
}

impl Shadow {
    /// What it adds to the group of `shaders/light.wgsl`.
    pub fn binding_types() -> [BindingType; 3] {
        let depth = texture_binding(wgpu::TextureSampleType::Depth, false);
        [UNIFORM, depth, BindingType::Sampler(wgpu::SamplerBindingType::Comparison)]
    }

    pub fn bindings(&self) -> [Bound<'_>; 3] {
        [Bound::Buffer(&self.uniform), Bound::Texture(&self.map), Bound::Sampler(&self.sampler)]
    }

    pub fn new(gpu: &Gpu) -> Self {
        let (filter, compare) = (wgpu::FilterMode::Linear, Some(wgpu::CompareFunction::GreaterEqual));
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, compare, ..Default::default() };
        let uniform = gpu.uniform::<PlantShadow>("plant shadow");
        gpu.write(&uniform, &[PlantShadow::NONE]);
        let (frame, sampler) = (gpu.uniform::<PlantFrame>("plant frame"), gpu.device.create_sampler(&sampler));
        Self { uniform, map: map(gpu, 1), sampler, frame, casters: Uploaded::new(gpu), made_for: None, is_due: false }
    }

    pub fn turn_off(&mut self, gpu: &Gpu) {
        self.is_due = false;
        if self.made_for.take().is_some() {
            gpu.write(&self.uniform, &[PlantShadow::NONE]);
        }
    }

    /// `eye` is the one that draws.
    pub(super) fn prepare(&mut self, gpu: &Gpu, stand: &PlantInstances, eye: DVec3, settings: &Settings) -> Result<()> {
        let (to_sun, reach) = (settings.sun.direction(), settings.plant_reach);
        let right = DVec3::Y.cross(to_sun).normalize_or(DVec3::X);
        let axes = glam::DMat3::from_cols(right, to_sun.cross(right), to_sun);
        // A whole number of texels from the origin, so that edges do not crawl.
        let texel = f64::from(2.0 * HALF.x) / f64::from(SIDE);
        let middle = axes * ((axes.transpose() * (eye / STEP).round() * STEP / texel).round() * texel);
        let light_from_relative = Mat4::from_scale(HALF.recip()) * Mat4::from_mat3(axes.transpose().as_mat3());
        let squeezed = |scale: Vec3, middle: Vec3| Mat4::from_translation(middle) * Mat4::from_scale(scale);
        let map_from_relative = squeezed(Vec3::new(0.5, -0.5, 0.5), Vec3::splat(0.5))
            * light_from_relative
            * Mat4::from_translation((eye - middle).as_vec3());
        let own =
            PlantShadow { map_from_relative, per_reach: REACH.recip(), texel: 1.0 / SIDE as f32, _pad: Vec2::ZERO };
        gpu.write(&self.uniform, &[own]);

        let casts = |plot: &PlacedCell| {
            plot.aabb(plot.offset(middle)).distance() < HALF.length()
                && plot.cell.models.iter().any(|&(model, _)| stand.lod_models[usize::from(model)].casts_shadow)
        };
        let is_current = self.made_for.replace((middle, to_sun, reach, stand.updates))
            == Some((middle, to_sun, reach, stand.updates - 1));
        if is_current && !stand.changed.iter().filter_map(|&slot| stand.cells[slot as usize].as_ref()).any(casts) {
            return Ok(());
        }
        let mut lists = Lists(vec![Vec::new(); stand.lod_models.len() * LEVELS as usize]);
        for (slot, plot) in stand.iter().filter(|(_, plot)| casts(plot)) {
            for index in (0..plot.cell.count as usize).filter(|&index| plot.is_present(index)) {
                let (aabb, model) = (plot.plant_aabb(index, plot.offset(middle)), plot.cell.packed(index).model());
                let rows = [0, 1, 2].map(|row| light_from_relative.row(row).truncate());
                if stand.lod_models[model].casts_shadow
                    && rows.iter().all(|&row| aabb.support(row).min(aabb.support(-row)) > -1.0)
                {
                    lists.0[model * LEVELS as usize + IMPOSTOR as usize].push(slot * CELL_PLANTS + index as u32);
                }
            }
        }
        if size_of_view(&self.map).x != SIDE {
            self.map = map(gpu, SIDE);
        }
        let clip_from_relative = squeezed(Vec3::new(1.0, 1.0, 0.5), Vec3::Z / 2.0) * light_from_relative;
        let like =
            Eye { clip_from_relative, snap_steps: Vec2::splat(8.0 * SIDE as f32), ..bytemuck::Zeroable::zeroed() };
        gpu.write(&self.frame, &[PlantFrame::new(grid_eye(like, middle), Vec3::ZERO, 0.0, to_sun.as_vec3(), reach)]);
        self.is_due = true;
        self.casters.upload(gpu, &lists).inspect_err(|_| self.turn_off(gpu))
    }

    pub(super) fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        timing: &Timing,
        (gpu, models, shared): (&Gpu, &mut Models, &Pipelines),
        table: &wgpu::TextureView,
    ) {
        if std::mem::take(&mut self.is_due) {
            let bindings = [Bound::Buffer(&self.frame), Bound::Texture(table), Bound::Texture(&self.casters.rows.0)];
            let group = gpu.bind_in_order(&models.frame_layout, bindings);
            timing.render_pass(
                encoder,
                depth_pass("plant shadows", &[], &self.map, wgpu::LoadOp::Clear(0.0)),
                |pass| {
                    pass.set_bind_group(2, &group, &[]);
                    self.casters.draw(pass, models, shared, PlantStyle::Cast);
                },
            );
        }
    }
}
