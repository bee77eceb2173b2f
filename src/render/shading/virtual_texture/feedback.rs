//! Learns which pages a view wants. The answer comes some frames later, and no frame waits for it.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::render::gpu::device::{Gpu, extent, size_of_view};
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::readback::Readback;
use crate::render::gpu::recorder::{CLEAR, PassTargets, Recorder};
use crate::render::gpu::shader::Shader;
use crate::render::shading::groups::{ENVIRONMENT_GROUP, GBUFFER_GROUP, PAGES_GROUP};
use crate::render::uniforms::FRAME_GROUP;
use crate::surface::pages::{Page, PageGrid};
use crate::terrain::grid_camera::ViewStamp;

const FEEDBACK_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
/// About how many pixels are asked in a frame.
const SAMPLES: u32 = 1 << 14;

pub fn feedback_pipeline() -> Pipeline {
    let groups = [FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP, PAGES_GROUP];
    Pipeline::fullscreen(Shader::new("shading/virtual_texture/feedback"), Attachments::color(FEEDBACK_FORMAT), &groups)
}

pub struct Feedback {
    target: GpuTexture,
    buffer: GpuBuffer,
    readback: Readback<ViewStamp>,
    /// The frame whose answer was last taken.
    pub answered_for: Option<ViewStamp>,
    /// One pixel is asked in each square of this side.
    pub stride: u32,
    frames: u32,
}

impl Feedback {
    /// `thoroughness` multiplies the pixels that are asked along each side.
    pub fn new(gpu: &Gpu, picture: UVec2, thoroughness: u32) -> Self {
        let stride = ((picture.element_product() / SAMPLES).isqrt() / thoroughness).max(1);
        let size = picture.map(|pixels| pixels.div_ceil(stride));
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let buffer = gpu.buffer("feedback", (Self::row_bytes(size) * size.y) as usize, BufferUsages::COPY_SRC);
        let (target, readback) =
            (gpu.texture("feedback", size, FEEDBACK_FORMAT, usage), Readback::new(gpu, buffer.size()));
        Self { target, buffer, readback, answered_for: None, stride, frames: 0 }
    }

    fn row_bytes(size: UVec2) -> u32 {
        (16 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    /// Each frame asks another pixel of each square, so that small things are seen in time.
    pub fn jitter(&self) -> UVec2 {
        let turns = glam::vec2(0.754_877_7, 0.569_840_3) * (self.frames % 4096) as f32 + 0.5;
        (turns.fract() * self.stride as f32).as_uvec2()
    }

    /// Draws the feedback, and sends it on its way back.
    pub fn record(&mut self, recorder: &mut Recorder, stamp: ViewStamp, bind: impl FnOnce(&mut wgpu::RenderPass)) {
        recorder.render_pass("feedback", PassTargets::color(&self.target, CLEAR), |gpu, pass| {
            bind(pass);
            gpu.draw_fullscreen(pass, &feedback_pipeline());
        });
        let size = size_of_view(&self.target);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(Self::row_bytes(size)), ..Default::default() };
        let buffer = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        recorder.encoder.copy_texture_to_buffer(self.target.texture().as_image_copy(), buffer, extent(size));
        self.readback.request(recorder.encoder, &self.buffer, self.buffer.size(), stamp);
        self.frames += 1;
    }

    /// If an answer has come since the last call, returns the pages that it wants, and the median texels per centimetre
    /// of those that it got.
    pub fn take(&mut self, grid: &PageGrid) -> Option<(Vec<Page>, f64)> {
        self.readback.collect();
        self.answered_for = Some(self.readback.latest_tag.take()?);
        let ground = self.readback.latest.as_chunks::<4>().0.iter().filter(|[.., found]| *found != 0);
        let mut pixels_by_mip = [0; 32];
        ground.clone().for_each(|&[.., found]| pixels_by_mip[(found as usize - 1) % 32] += 1);
        let half = pixels_by_mip.iter().sum::<u32>() / 2;
        let median = (0..32).find(|&mip| pixels_by_mip[..=mip].iter().sum::<u32>() > half);
        let median = median.map(|mip| Page { mip: mip as u32, at: UVec2::ZERO });
        let wanted = grid.demand(ground.map(|&[x, z, mip, _]| Page { mip, at: UVec2::new(x, z) }));
        Some((wanted, median.map_or(0.0, |page| 0.01 / page.texel_metres())))
    }
}
