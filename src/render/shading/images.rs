//! The textures of a lit frame that are as large as its picture.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::groups::GBUFFER_GROUP;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::capabilities::HDR_FORMAT;
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::memory::GpuTexture;
use crate::render::gpu::pipeline::DEPTH_FORMAT;

/// See `shaders/gpu/gbuffer.wgsl`.
pub const GBUFFER_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
/// The feedback reads only the first two words, so a G-buffer that is drawn for it alone has no more.
pub const FEEDBACK_GBUFFER_FORMAT: TextureFormat = TextureFormat::Rg32Uint;
/// A larger picture is lit forward, since its G-buffer would pass the 2 GiB that some drivers allow a texture.
pub const MAX_DEFERRED_PIXELS: u64 = 120_000_000;

pub struct FrameImages {
    pub gbuffer: GpuTexture,
    pub gbuffer_group: wgpu::BindGroup,
    /// The lighting pass sorts pixels by layer in it. In a forward frame it is the G-buffer's depth instead.
    pub depth: GpuTexture,
    /// The lit picture before the post stage. A forward frame has none.
    pub hdr: Option<GpuTexture>,
    /// A copy of that picture without its water, for the water to mirror.
    pub mirror_image: Option<GpuTexture>,
}

impl FrameImages {
    /// Replaces those in `kept`, unless they suit.
    pub fn fit<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, size: UVec2, has_hdr: bool) -> &'a mut Self {
        kept.take_if(|old| size_of_view(&old.gbuffer) != size || old.hdr.is_some() != has_hdr);
        kept.get_or_insert_with(|| {
            let readable = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
            let format = if has_hdr { GBUFFER_FORMAT } else { FEEDBACK_GBUFFER_FORMAT };
            let gbuffer = gpu.texture("G-buffer", size, format, readable);
            Self {
                gbuffer_group: CachedBindGroup::default().get(gpu, GBUFFER_GROUP, &[gbuffer.binding()]).clone(),
                gbuffer,
                depth: gpu.texture("layer depth", size, DEPTH_FORMAT, TextureUsages::RENDER_ATTACHMENT),
                hdr: has_hdr.then(|| gpu.texture("HDR image", size, HDR_FORMAT, readable | TextureUsages::COPY_SRC)),
                mirror_image: None,
            }
        })
    }

    pub fn keep_mirror_image(&mut self, gpu: &Gpu, is_needed: bool) {
        let (size, usage) = (size_of_view(&self.gbuffer), TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST);
        let kept = self.mirror_image.take();
        self.mirror_image =
            is_needed.then(|| kept.unwrap_or_else(|| gpu.texture("mirror image", size, HDR_FORMAT, usage)));
    }
}
