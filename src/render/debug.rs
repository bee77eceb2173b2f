//! The resources of the debug views: the coarse depth images, and the red boxes of frozen culling.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::depth_pyramid::DepthPyramid;
use super::gpu::{Bound, Gpu, extent, size_of_view};
use super::pipelines::{Draw, Pipelines};
use super::settings::DebugView;
use crate::cull::census::culled_boxes;
use crate::cull::depth_buffer::DepthBuffer;
use crate::geometry::aabb::Aabb;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::{ClusterId, Snapshot};

pub(super) const OVERLAY_CLUSTERS: u32 = 1;
pub(super) const OVERLAY_WIREFRAME: u32 = 2;
pub(super) const OVERLAY_CPU_BUFFER: u32 = 3;
/// Plus the level.
pub(super) const OVERLAY_PYRAMID: u32 = 4;

/// The shaders' number for a view.
pub(super) fn overlay(view: Option<DebugView>) -> u32 {
    match view {
        None | Some(DebugView::Lod | DebugView::Pages | DebugView::CaveSearch | DebugView::CaveBoxes(_)) => 0,
        Some(DebugView::Clusters) => OVERLAY_CLUSTERS,
        Some(DebugView::Wireframe) => OVERLAY_WIREFRAME,
        Some(DebugView::CpuBuffer) => OVERLAY_CPU_BUFFER,
        Some(DebugView::Pyramid(level)) => OVERLAY_PYRAMID + level,
    }
}

/// A coarse depth image, for `shaders/depth_view.wgsl`.
#[derive(Debug, Default)]
pub(super) struct DepthImage(Option<wgpu::TextureView>);

impl DepthImage {
    fn of_size(&mut self, gpu: &Gpu, size: UVec2) -> &wgpu::TextureView {
        self.0.take_if(|view| size_of_view(view) != size);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        self.0.get_or_insert_with(|| gpu.texture("depth image", size, TextureFormat::R32Float, usage))
    }

    pub fn upload(&mut self, gpu: &Gpu, buffer: &DepthBuffer) {
        gpu.write_texels(
            self.of_size(gpu, buffer.size()),
            UVec2::ZERO,
            buffer.size(),
            buffer.stride(),
            buffer.depths(),
        );
    }

    pub fn copy_level(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, pyramid: &DepthPyramid, level: usize) {
        let level = pyramid.levels[level];
        // The pyramid's rows are packed, and a copy to a texture wants them aligned.
        let (row_bytes, rows) = (4 * u64::from(level.size.x), u64::from(level.size.y));
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
        let buffer = &gpu.buffer("pyramid level", (stride * rows) as usize, BufferUsages::COPY_SRC);
        for row in 0..rows {
            encoder.copy_buffer_to_buffer(
                &pyramid.values,
                4 * u64::from(level.start) + row * row_bytes,
                buffer,
                row * stride,
                row_bytes,
            );
        }
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride as u32), ..Default::default() };
        let target = self.of_size(gpu, level.size).texture().as_image_copy();
        encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, target, extent(level.size));
    }

    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, pipelines: &mut Pipelines) {
        let Some(image) = &self.0 else { return };
        pipelines.set(pass, Draw::DepthView);
        pass.set_bind_group(1, &gpu.bind(&pipelines.layouts.image, &[(0, Bound::Texture(image))]), &[]);
        pass.draw(0..3, 0..1);
    }
}

#[derive(Debug, Default)]
pub(super) struct CulledBoxes {
    buffer: Option<wgpu::Buffer>,
    count: u32,
}

impl CulledBoxes {
    /// Outlines what `snapshot` has in its frustum and did not draw, as `observer` sees it.
    pub fn upload(&mut self, gpu: &Gpu, snapshot: &Snapshot, drawn: Option<Vec<ClusterId>>, observer: &GridCamera) {
        let boxes = drawn.map_or_else(Vec::new, |mut drawn| {
            drawn.sort_unstable();
            culled_boxes(snapshot, &drawn)
        });
        self.outline(gpu, boxes, &snapshot.camera, observer);
    }

    /// The boxes are relative to `sight`.
    pub fn outline(&mut self, gpu: &Gpu, mut boxes: Vec<Aabb>, sight: &GridCamera, observer: &GridCamera) {
        let shift = (sight.eye_in_grid - observer.eye_in_grid).as_vec3() * observer.eye.scale;
        boxes.iter_mut().for_each(|aabb| *aabb = Aabb { min: aabb.min + shift, max: aabb.max + shift });
        gpu.write_vertices(&mut self.buffer, &boxes);
        self.count = boxes.len() as u32;
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &mut Pipelines, draw: Draw) {
        let Some(buffer) = &self.buffer else { return };
        pipelines.set(pass, draw);
        pass.set_vertex_buffer(0, buffer.slice(..));
        pass.draw(0..24, 0..self.count);
    }
}
