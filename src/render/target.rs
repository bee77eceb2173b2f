//! The host's textures that a frame is drawn to.

use wgpu::TextureFormat;

use super::gpu::pipeline::Attachments;

/// Where a frame goes. The texture that gets the finished picture has the size that the frame was prepared for. The
/// depth, and a multisampled colour, have its [`Settings::drawn_size`](crate::Settings::drawn_size). Colour and depth have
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

    /// The texture that gets the finished picture. There is none if the host resolves the samples itself.
    pub(super) fn picture(self) -> Option<&'a wgpu::TextureView> {
        self.resolve.or(Some(self.color).filter(|color| color.texture().sample_count() == 1))
    }

    /// The same target with another texture for the finished picture.
    pub(super) fn finishing_in(self, picture: &'a wgpu::TextureView) -> Self {
        if self.color.texture().sample_count() == 1 {
            Self { color: picture, ..self }
        } else {
            Self { resolve: self.resolve.and(Some(picture)), ..self }
        }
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
