//! Learns which pages a view wants. The answer comes some frames later, and no frame waits for it.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::render::gpu::{Gpu, extent, size_of_view};
use crate::render::readback::Readback;
use crate::surface::pages::{Page, PageGrid};

pub(in crate::render) const FEEDBACK_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
/// About how many pixels are asked in a frame.
const SAMPLES: u32 = 1 << 14;

pub(super) struct Feedback {
    pub target: wgpu::TextureView,
    buffer: wgpu::Buffer,
    readback: Readback,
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
        Self { target, buffer, readback, stride, frames: 0 }
    }

    fn row_bytes(size: UVec2) -> u32 {
        (16 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    /// Another pixel of each square in each frame, so that small things are seen in time.
    pub fn jitter(&self) -> UVec2 {
        let turns = glam::vec2(0.754_877_7, 0.569_840_3) * (self.frames % 4096) as f32 + 0.5;
        (turns.fract() * self.stride as f32).as_uvec2()
    }

    /// Sends the target on its way back.
    pub fn request(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let size = size_of_view(&self.target);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(Self::row_bytes(size)), ..Default::default() };
        let buffer = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        encoder.copy_texture_to_buffer(self.target.texture().as_image_copy(), buffer, extent(size));
        self.readback.request(encoder, &self.buffer, self.buffer.size());
        self.frames += 1;
    }

    /// If an answer has come since the last call: the pages that it wants, and the median texels per centimetre of
    /// those that it got.
    pub fn take(&mut self, grid: &PageGrid) -> Option<(Vec<Page>, f64)> {
        self.readback.collect();
        let words = Some(std::mem::take(&mut self.readback.latest)).filter(|words| !words.is_empty())?;
        let ground = words.as_chunks::<4>().0.iter().filter(|[.., found]| *found != 0);
        let mut found: Vec<_> = ground.clone().map(|[_, _, _, found]| found - 1).collect();
        let middle = found.len() / 2;
        let median = (!found.is_empty()).then(|| Page { mip: *found.select_nth_unstable(middle).1, at: UVec2::ZERO });
        let wanted = grid.demand(ground.map(|&[x, z, mip, _]| Page { mip, at: UVec2::new(x, z) }));
        Some((wanted, median.map_or(0.0, |page| 0.01 / page.texel_metres())))
    }
}
