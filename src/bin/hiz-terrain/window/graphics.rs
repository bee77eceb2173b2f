//! The window's device and surface. All of it can be thrown away and made again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use hiz_terrain::Renderer;
use wgpu::CurrentSurfaceTexture;
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use super::painter::Painter;
use crate::platform::{self, Pending};

/// What to do when the surface gives no texture.
#[derive(Debug, PartialEq)]
enum Remedy {
    Skip,
    Reconfigure,
    NewSurface,
}

/// A texture to draw to, if there is one, and what to do before the next frame.
fn triage(current: CurrentSurfaceTexture) -> (Option<wgpu::SurfaceTexture>, Remedy) {
    match current {
        CurrentSurfaceTexture::Success(texture) => (Some(texture), Remedy::Skip),
        CurrentSurfaceTexture::Suboptimal(texture) => (Some(texture), Remedy::Reconfigure),
        CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => (None, Remedy::Skip),
        CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => (None, Remedy::Reconfigure),
        CurrentSurfaceTexture::Lost => (None, Remedy::NewSurface),
    }
}

/// The surface's size for a window's: `None` while it is minimised, and scaled down to fit the texture limit.
fn surface_size(window: [u32; 2], limit: u32) -> Option<[u32; 2]> {
    let longer = window[0].max(window[1]).max(limit);
    (!window.contains(&0))
        .then(|| window.map(|side| ((u64::from(side) * u64::from(limit) / u64::from(longer)) as u32).max(1)))
}

pub struct Graphics {
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page copies its screenshots from the canvas"))]
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub renderer: Renderer,
    pub painter: Painter,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    depth: Option<wgpu::TextureView>,
    /// The multisampled target that is resolved into the picture.
    samples: Option<wgpu::TextureView>,
    /// Counts the frames in flight: each that the GPU has yet to finish holds a clone.
    frames: Arc<()>,
    lost: Arc<AtomicBool>,
    fault: Arc<OnceLock<String>>,
}

impl Graphics {
    pub async fn new(display: OwnedDisplayHandle, window: Arc<Window>) -> crate::error::Result<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display));
        descriptor.flags = wgpu::InstanceFlags::empty().with_env();
        let instance = platform::instance(descriptor).await;
        let missing = platform::NO_ADAPTER;
        let surface = instance.create_surface(window.clone()).map_err(|_| missing)?;
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await.map_err(|_| missing)?;
        let (device, queue) = adapter.request_device(&Renderer::device_descriptor(&adapter)).await?;

        let (lost, fault) = (Arc::new(AtomicBool::new(false)), Arc::new(OnceLock::new()));
        let (on_loss, on_error) = (lost.clone(), fault.clone());
        device.set_device_lost_callback(move |_, _| on_loss.store(true, Ordering::Relaxed));
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
        }));

        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or(missing)?;
        // The interface blends best without sRGB encoding in the target, and the terrain can encode for itself.
        let plain =
            surface.get_capabilities(&adapter).formats.into_iter().find(|format| format.add_srgb_suffix() != *format);
        (config.format, config.present_mode) = (plain.unwrap_or(config.format), wgpu::PresentMode::AutoVsync);
        Ok(Self {
            renderer: Renderer::new(&adapter, &device, &queue, config.format),
            painter: Painter::new(&device, config.format, &window),
            is_configured: false,
            depth: None,
            samples: None,
            adapter,
            device,
            queue,
            surface,
            config,
            frames: Arc::default(),
            lost,
            fault,
        })
    }

    /// Whether the device or the surface is gone, so that all this must be made again.
    pub fn is_lost(&self) -> bool {
        if platform::is_context_lost() {
            return true;
        }
        self.device.poll(wgpu::PollType::Poll).ok();
        self.lost.load(Ordering::Relaxed)
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) {
        let frame = self.frames.clone();
        self.queue.submit([encoder.finish()]);
        self.queue.on_submitted_work_done(move || drop(frame));
    }

    /// Whether a frame should be left out. A browser goes on asking for them, and blocks the page once its queue is full.
    pub fn is_behind(&self) -> bool {
        cfg!(target_family = "wasm") && Arc::strong_count(&self.frames) > 2
    }

    /// The first error that the driver reported, if any.
    pub fn check(&self) -> hiz_terrain::Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(hiz_terrain::Error::Driver(fault.clone())))
    }

    pub fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    /// The texture for the next frame, or `None` to skip it.
    pub fn acquire(&mut self, window: &Window) -> Option<wgpu::SurfaceTexture> {
        let size = surface_size(window.inner_size().into(), self.renderer.max_side())?;
        // A window that is being resized can outrun the surface, which the next frame mends.
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        if !self.is_configured || size != self.size() {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
        }
        let refused = Pending::new(scope.pop()).take().flatten().inspect(|error| log::debug!("{error}")).is_some();
        let (texture, remedy) =
            if refused { (None, Remedy::Reconfigure) } else { triage(self.surface.get_current_texture()) };
        self.is_configured = remedy == Remedy::Skip;
        self.lost.fetch_or(remedy == Remedy::NewSurface, Ordering::Relaxed);
        texture
    }

    /// The colour and depth targets for a picture on the surface that is drawn at `size`.
    pub fn targets(&mut self, surface: &wgpu::TextureView, size: [u32; 2], samples: u32) -> [wgpu::TextureView; 2] {
        let renderer = &self.renderer;
        for kept in [&mut self.samples, &mut self.depth] {
            kept.take_if(|view| [view.texture().width(), view.texture().height()] != size);
        }
        let color = (samples > 1).then(|| &*self.samples.get_or_insert_with(|| renderer.color_target(size, samples)));
        [color.unwrap_or(surface), self.depth.get_or_insert_with(|| renderer.depth_target(size, samples))]
            .map(Clone::clone)
    }

    /// Fills the surface with black, for a frame that has no picture.
    pub fn clear(encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView) {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surface_that_gives_no_texture_is_mended_or_skipped() {
        use CurrentSurfaceTexture::*;
        let remedies = [Timeout, Occluded, Outdated, Lost].map(|current| triage(current).1);
        assert_eq!(remedies, [Remedy::Skip, Remedy::Skip, Remedy::Reconfigure, Remedy::NewSurface]);
    }

    #[test]
    fn the_surface_follows_the_window_within_the_texture_limit() {
        assert_eq!(surface_size([0, 0], 2048), None);
        assert_eq!(surface_size([800, 0], 2048), None);
        assert_eq!(surface_size([800, 600], 2048), Some([800, 600]));
        assert_eq!(surface_size([4096, 2160], 2048), Some([2048, 1080]));
        assert_eq!(surface_size([1, 30_000], 2048), Some([1, 2048]));
    }
}
