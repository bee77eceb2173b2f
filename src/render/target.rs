//! The host's textures that a frame is drawn to.

use wgpu::TextureFormat;

use super::gpu::pipeline::Attachments;

/// Where a frame goes. Its textures have the size that it was prepared for. Colour and depth have
/// [`Settings::samples`](crate::Settings::samples), and are cleared unless
/// [`Settings::keeps_target`](crate::Settings::keeps_target) is set.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Target<'a> {
    /// In the renderer's format.
    pub color: &'a wgpu::TextureView,
    /// In [`Renderer::DEPTH_FORMAT`](crate::Renderer::DEPTH_FORMAT), with
    /// [`Renderer::depth_usage`](crate::Renderer::depth_usage).
    pub depth: &'a wgpu::TextureView,
    /// If set, the samples of `color` are resolved into it at the end. A host that draws on afterwards resolves itself.
    pub resolve: Option<&'a wgpu::TextureView>,
}

impl<'a> Target<'a> {
    /// A colour and a depth target.
    pub fn new(color: &'a wgpu::TextureView, depth: &'a wgpu::TextureView) -> Self {
        Self { color, depth, resolve: None }
    }
}

/// All that a frame's pipelines depend on besides the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct FrameFormat {
    pub color: TextureFormat,
    pub samples: u32,
    /// Triangles are lit as they are drawn, straight into the target, with no lighting pass or post stage.
    pub is_forward: bool,
}

impl FrameFormat {
    pub fn attachments(self) -> Attachments {
        Attachments::with_depth(self.color, self.samples)
    }

    /// Whether the target holds sRGB values that it does not encode itself.
    pub fn needs_srgb_encoding(self) -> bool {
        self.color.add_srgb_suffix() != self.color || self.color == TextureFormat::Rgb10a2Unorm
    }
}
