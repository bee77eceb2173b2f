//! The renderer: what it is made with, and what it can do on its adapter. `prepare.rs` and `frame.rs` draw with it.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::gpu::capabilities::{Capabilities, limits_for};
use super::gpu::device::{Gpu, size_of_view};
use super::gpu::errors::ErrorScope;
use super::gpu::pipeline::DEPTH_FORMAT;
use super::landscapes::Landscapes;
use super::layers::terrain::atlas::HeightAtlas;
use super::plan::Plan;
use super::post::normals::NORMALS_FORMAT;
use super::post::pipelines::MOTION_FORMAT;
use super::quality::Antialias;
use super::settings::{Cull, DebugView, Select, Settings};
use super::shader_library::shader_library;
use super::shading::images::MAX_DEFERRED_PIXELS;
use super::target::{FrameFormat, Target};
use super::view::View;
use crate::error::{Error, Result, require};

/// Pixels along a picture's side, at most. The depth pyramid then fits one binding.
const MAX_SIDE: u32 = 16_384;

const FORMATS: [TextureFormat; 5] = [
    TextureFormat::Rgba8Unorm,
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgb10a2Unorm,
    TextureFormat::Rgba16Float,
    TextureFormat::Rg11b10Ufloat,
];

/// Draws any number of landscapes and views with the host's device.
///
/// It holds nothing that cannot be made again from a landscape: after a lost device, make a new one and carry on.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) capabilities: Capabilities,
    pub(super) format: TextureFormat,
    pub(super) landscapes: Landscapes,
    /// The sample counts whose first frame compiles every pipeline that later frames may need.
    pub(super) to_precompile: Vec<u32>,
    /// While this is set, a frame compiles only what it draws with. The window sets it for its first picture.
    #[doc(hidden)]
    pub postpones_precompile: bool,
}

opaque_debug!(Renderer);

impl Renderer {
    /// The format of the depth target. Z is reversed: 0 is far.
    pub const DEPTH_FORMAT: wgpu::TextureFormat = DEPTH_FORMAT;

    /// The format of the texture that [`Renderer::draw_motion`] fills.
    pub const MOTION_FORMAT: wgpu::TextureFormat = MOTION_FORMAT;

    /// The format of the texture that [`Renderer::draw_normals`] fills.
    pub const NORMALS_FORMAT: wgpu::TextureFormat = NORMALS_FORMAT;

    /// A device that suits the renderer: modest limits at the adapter's full texture size, and timestamps if it has
    /// them.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        wgpu::DeviceDescriptor { required_features, required_limits: limits_for(adapter), ..Default::default() }
    }

    /// A renderer for colour targets of `format`: `Rgba8Unorm` or `Bgra8Unorm`, with or without `Srgb`, `Rgb10a2Unorm`,
    /// `Rgba16Float` or `Rg11b10Ufloat`. It encodes sRGB itself where a target of whole numbers does not.
    ///
    /// Outside a browser it waits for one tiny test draw, to learn whether the GPU path works.
    pub fn new(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
    ) -> Self {
        let gpu = Gpu::new(device, queue, shader_library());
        let capabilities = Capabilities::detect(adapter, &gpu);
        Self {
            gpu,
            capabilities,
            format,
            landscapes: Landscapes::default(),
            to_precompile: vec![1, 4],
            postpones_precompile: false,
        }
    }

    /// The adapter and its back end, for people to read.
    pub fn adapter_name(&self) -> &str {
        &self.capabilities.name
    }

    /// The largest [`Terrain::with_capacity`](crate::Terrain::with_capacity) that this device can draw.
    pub fn max_tiles(&self) -> u32 {
        HeightAtlas::max_slots(&self.gpu)
    }

    /// The most pixels that a picture may have along a side.
    pub fn max_side(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d.min(MAX_SIDE)
    }

    /// What a depth target with so many samples must allow.
    pub fn depth_usage(&self, samples: u32) -> TextureUsages {
        let is_read = samples == 1 || self.capabilities.reads_samples;
        TextureUsages::RENDER_ATTACHMENT | if is_read { TextureUsages::TEXTURE_BINDING } else { TextureUsages::empty() }
    }

    /// Makes a colour target in the renderer's format, for a host that has none of its own. With one sample it can be
    /// sampled, and copied from and to. Each side is at least 1 and at most [`Self::max_side`], so that a minimised
    /// window has a target too.
    pub fn color_target(&self, size: [u32; 2], samples: u32) -> wgpu::TextureView {
        let further = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let usage = TextureUsages::RENDER_ATTACHMENT | if samples == 1 { further } else { TextureUsages::empty() };
        self.target("colour", size, self.format, usage, samples)
    }

    /// Makes a depth target that suits the renderer, for a host that has none of its own. Its size is limited likewise.
    pub fn depth_target(&self, size: [u32; 2], samples: u32) -> wgpu::TextureView {
        self.target("depth", size, DEPTH_FORMAT, self.depth_usage(samples), samples)
    }

    /// Whatever is asked for, the device can make this texture. [`Self::prepare`] refuses what had to be changed.
    fn target(
        &self,
        label: &str,
        size: [u32; 2],
        format: TextureFormat,
        usage: TextureUsages,
        samples: u32,
    ) -> wgpu::TextureView {
        let size = UVec2::from(size).clamp(UVec2::ONE, UVec2::splat(self.max_side()));
        let format = if self.can_draw_to(format) { format } else { FORMATS[0] };
        // On a lost device the texture is invalid, which the next frame reports.
        let _scope = ErrorScope::push(&self.gpu.device);
        self.gpu.multisampled(label, size, format, usage, if samples > 1 { 4 } else { 1 }).hand_over()
    }

    fn can_draw_to(&self, format: TextureFormat) -> bool {
        let features = format.guaranteed_format_features(self.gpu.device.features());
        features.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT)
    }

    /// How many buffers, textures, bind groups and pipelines it has made so far. A steady frame makes none.
    #[doc(hidden)]
    pub fn objects_created(&self) -> u64 {
        self.gpu.objects_created()
    }

    /// Closes a scope round work on a view. After a driver's error any object may be invalid, so both start anew.
    pub(super) fn close(&mut self, scope: ErrorScope, view: &mut View) -> Result<()> {
        scope.pop().inspect_err(|_| (self.landscapes, view.resources, view.timing, view.plan) = Default::default())
    }

    /// Whether a target suits a frame.
    pub(super) fn check_target(&self, plan: &Plan, target: Target) -> Result<()> {
        let (wanted, given) = (self.format, target.color.texture().format());
        // A view may add sRGB encoding to its texture's format, or take it away.
        require!(
            given.remove_srgb_suffix() == wanted.remove_srgb_suffix(),
            "the colour target must be {wanted:?}, not {given:?}"
        );
        let (size, drawn, depth) = (plan.step.size, plan.camera.projection.viewport.size, target.depth.texture());
        let samples = plan.settings.samples;
        let sizes = [if samples > 1 { drawn } else { size }, drawn];
        require!(
            [target.color, target.depth].map(size_of_view) == sizes,
            "the targets must be {} pixels in colour and {drawn} in depth, as prepared",
            sizes[0]
        );
        require!(
            [target.color, target.depth].map(|view| view.texture().sample_count()) == [samples; 2],
            "the targets must have the {samples} samples a pixel of the settings"
        );
        let usage = self.depth_usage(samples);
        require!(
            depth.format() == DEPTH_FORMAT && depth.usage().contains(usage),
            "the depth target must have the format {DEPTH_FORMAT:?} and the usage {usage:?}"
        );
        let resolves =
            |view: &wgpu::TextureView| samples > 1 && size_of_view(view) == size && view.texture().sample_count() == 1;
        require!(
            target.resolve.is_none_or(resolves),
            "only several samples resolve, and into one of the size that was prepared"
        );
        Ok(())
    }

    pub(super) fn frame_format(&self, samples: u32, [width, height]: [u32; 2]) -> FrameFormat {
        let can_defer =
            self.capabilities.has_hdr_targets && u64::from(width) * u64::from(height) <= MAX_DEFERRED_PIXELS;
        FrameFormat { color: self.format, samples, is_forward: samples > 1 || !can_defer }
    }

    /// The mode that the settings' cull mode stands for here, or why it cannot run.
    pub fn resolve(&self, settings: &Settings) -> Result<Cull> {
        match (settings.cull, self.capabilities.obstacle_to_gpu_culling(settings.samples)) {
            (Cull::Auto, None) => Ok(Cull::Gpu),
            (Cull::Auto, Some(_)) => Ok(Cull::Cpu),
            (Cull::Gpu, Some(reason)) => Err(Error::Unsupported(format!(
                "GPU culling cannot run on {}: {reason}; use Cull::Cpu",
                self.capabilities.name
            ))),
            (cull, _) => Ok(cull),
        }
    }

    /// Whether [`Antialias::Temporal`] is asked for, and works with the other settings in a picture of this size.
    pub fn is_temporal(&self, settings: &Settings, size: [u32; 2]) -> bool {
        let is_deferred = settings.ground_source().is_some() && !self.frame_format(settings.samples, size).is_forward;
        settings.antialias == Antialias::Temporal && is_deferred && !settings.has_overlays()
    }

    /// The settings as they will be carried out for a picture of this size.
    pub(super) fn effective_settings(&self, settings: &Settings, size: [u32; 2]) -> Result<Settings> {
        let ([width, height], most) = (size, self.max_side());
        require!(width.max(height) <= most, "{width}×{height} is past this adapter's limit of {most} pixels a side");
        settings.validate()?;
        let cull = self.resolve(settings)?;
        let format = self.format;
        require!(FORMATS.contains(&format.remove_srgb_suffix()), "cannot draw to {format:?}; take one of {FORMATS:?}");
        require!(self.can_draw_to(format), "the device lacks the feature to draw to {format:?}");
        require!(settings.select == Select::Cpu || cull == Cull::Gpu, "Select::Gpu needs Cull::Gpu");
        let debug = settings.debug.filter(|view| match view {
            DebugView::Pyramid(_) => cull == Cull::Gpu,
            DebugView::CpuBuffer => cull == Cull::Cpu,
            _ => true,
        });
        let mut settings = Settings { cull, debug, ..*settings };
        if settings.antialias == Antialias::Temporal && !self.is_temporal(&settings, size) {
            settings.antialias = Antialias::None;
        }
        Ok(settings)
    }
}
