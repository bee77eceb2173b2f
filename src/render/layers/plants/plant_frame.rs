//! A camera on the plants' grid, and group 1 of a draw of plants. See `shaders/layers/plants/vertex.wgsl`.

use glam::{DVec3, Vec3};

use super::instance_table::InstanceTable;
use crate::plants::cell::STEPS_PER_METRE;
use crate::plants::detail::PlantDetail;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::on_grid;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, GroupLayout, UINT_TEXTURE, UNIFORM, VERTEX};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::ListTexture;
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::shared_struct::shared;
use crate::render::settings::Settings;
use crate::render::uniforms::PackedEye;
use crate::terrain::grid_camera::GridCamera;

/// A [`PlantFrame`], the instance table and a list.
pub const INSTANCES_GROUP: GroupLayout = &[(VERTEX, UNIFORM), (VERTEX, UINT_TEXTURE), (VERTEX, UINT_TEXTURE)];

/// The wind repeats after so long, so that its clock fits an `f32`.
pub const WIND_SECONDS: f32 = 600.0;

shared! {
    struct PlantFrame {
        eye: PackedEye,
        shift: Vec3,
        seconds: f32,
        towards_viewer: Vec3,
        reach: f32,
        first_draw: u32,
        range_per_size: f32,
        level_share: f32,
        forest_zoom: f32,
        elapsed: f32,
        _pad: [u32; 3],
    }
}

impl PlantFrame {
    /// For a camera that projects as `like` does, at a point of the world.
    pub fn new(like: PackedEye, at: DVec3, towards_viewer: Vec3, detail: PlantDetail, settings: &Settings) -> Self {
        Self {
            eye: on_plant_grid(like, at),
            seconds: settings.seconds.rem_euclid(WIND_SECONDS.into()) as f32,
            towards_viewer,
            reach: settings.plant_reach as f32,
            range_per_size: detail.range_per_size,
            level_share: detail.level_share,
            forest_zoom: detail.forest_zoom,
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

/// A camera that is at a point of the world, on the plants' grid.
pub fn on_plant_grid(like: PackedEye, at: DVec3) -> PackedEye {
    let steps = at * STEPS_PER_METRE;
    PackedEye {
        whole: on_grid(at),
        fraction: (steps - steps.round()).as_vec3(),
        scale: Vec3::splat(1.0 / STEPS_PER_METRE as f32),
        ..like
    }
}

/// Where a camera is in the plants' world. `instances` have followed the camera `followed`.
pub fn position_of(camera: &GridCamera, instances: &PlantInstances, followed: &GridCamera) -> DVec3 {
    instances.eye + camera.offset_from(followed)
}

pub struct InstancesGroup {
    uniform: GpuBuffer,
    group: CachedBindGroup,
}

impl InstancesGroup {
    pub fn new(gpu: &Gpu) -> Self {
        Self { uniform: gpu.uniform::<PlantFrame>("plant frame"), group: CachedBindGroup::default() }
    }

    pub fn write(&self, gpu: &Gpu, frame: PlantFrame) {
        gpu.write(&self.uniform, &[frame]);
    }

    pub fn bind(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass, table: &InstanceTable, list: &ListTexture) {
        let bindings = [self.uniform.binding(), table.texture.view.binding(), list.view.binding()];
        pass.set_bind_group(1, self.group.get(gpu, INSTANCES_GROUP, &bindings), &[]);
    }
}
