//! A renderer with a device and targets of its own, for tools and tests. Unlike the rest, it waits for the GPU.

use std::sync::{Arc, OnceLock};

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::atlas::Atlas;
use super::frame::Target;
use super::gpu::{Bound, color_attachment, size_of_view};
use super::pipelines::Draw;
use super::readback::{read_texture, wait};
use super::renderer::Renderer;
use super::settings::{Cull, Select, Settings};
use super::shaders::Style;
use super::view::View;
use crate::error::{Error, Result};
use crate::geometry::camera::Camera;
use crate::geometry::projection::Projection;
use crate::terrain::stream::Terrain;

const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const READABLE: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::COPY_SRC);

/// The last frame.
struct Picture {
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
    projection: Projection,
}

/// Draws frames with no window, and reads them back.
pub struct Offscreen {
    pub(super) renderer: Renderer,
    /// The first error that the driver reported.
    fault: Arc<OnceLock<String>>,
    picture: Option<Picture>,
    id_view: View,
}

impl Offscreen {
    /// Opens the fastest adapter, or the one that wgpu's variables, such as `WGPU_BACKEND`, name.
    pub fn new() -> Result<Self> {
        Self::with_backends(wgpu::Backends::all().with_env())
    }

    pub(super) fn with_backends(backends: wgpu::Backends) -> Result<Self> {
        // Without wgpu's checks of indirect arguments: they cost a pass each, and ours are in range by construction.
        let flags = wgpu::InstanceFlags::empty().with_env();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        });
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let adapter = pollster::block_on(
            instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() }),
        )
        .map_err(|_| {
            Error::Unsupported(match std::env::var("WGPU_BACKEND") {
                Ok(name) => format!("no graphics adapter was found for WGPU_BACKEND={name}; try without it"),
                Err(_) => "no graphics adapter was found; without a GPU, install Mesa's software drivers".into(),
            })
        })?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))
            .map_err(|error| Error::Driver(error.to_string()))?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost. {message}"));
        });
        Ok(Self { fault, ..Self::on_device(&adapter, &device, &queue) })
    }

    /// Uses the host's device, whose error handlers stay as they are.
    pub fn on_device(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let renderer = Renderer::new(adapter, device, queue, COLOR_FORMAT);
        Self { renderer, fault: Arc::default(), picture: None, id_view: View::default() }
    }

    /// The renderer that it draws with.
    pub fn renderer(&self) -> &Renderer {
        &self.renderer
    }

    /// Copies newly resident tiles to the GPU now, so that the time of the next frame leaves that out.
    pub fn upload(&mut self, terrain: &Terrain) -> Result<()> {
        Atlas::for_terrain(&mut self.renderer.atlas, &self.renderer.gpu, terrain)?;
        self.renderer.gpu.queue.submit([]);
        self.wait()
    }

    /// Draws one frame from the tiles that are resident, and waits until the GPU has finished it.
    pub fn draw(
        &mut self,
        view: &mut View,
        terrain: &mut Terrain,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        self.submit(view, terrain, camera, size, settings)?;
        self.wait()
    }

    /// Like [`Offscreen::draw`], but returns as soon as the frame is submitted. Follow it with [`Offscreen::wait`].
    pub fn submit(
        &mut self,
        view: &mut View,
        terrain: &mut Terrain,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        self.renderer.prepare(view, terrain, camera, size, settings)?;
        let (gpu, size) = (self.renderer.gpu.clone(), UVec2::from(size));
        self.picture.take_if(|picture| size_of_view(&picture.color) != size);
        let picture = self.picture.get_or_insert_with(|| Picture {
            color: gpu.texture("colour", size, COLOR_FORMAT, READABLE),
            depth: gpu.texture("depth", size, Renderer::DEPTH_FORMAT, Renderer::DEPTH_USAGE),
            projection: Projection::default(),
        });
        picture.projection = view.plan.map(|plan| plan.sight.projection).unwrap_or_default();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.renderer.draw(view, &mut encoder, Target::new(&picture.color, &picture.depth))?;
        gpu.queue.submit([encoder.finish()]);
        self.checked(Ok(()))
    }

    /// Waits until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<()> {
        self.checked(wait(&self.renderer.gpu))
    }

    /// The last frame's sRGB pixels as red, green, blue and alpha, top row first.
    pub fn color(&self) -> Result<Vec<[u8; 4]>> {
        let gpu = &self.renderer.gpu;
        let pixels =
            read_texture(gpu, gpu.device.create_command_encoder(&Default::default()), self.picture()?.color.texture());
        Ok(self.checked(pixels)?.into_iter().map(u32::to_ne_bytes).collect())
    }

    /// The last frame's depth buffer as it is, top row first: reversed, with 0 for sky.
    pub fn depth_buffer(&mut self) -> Result<Vec<f32>> {
        let (gpu, depth) = (self.renderer.gpu.clone(), self.picture()?.depth.clone());
        let bits = gpu.texture("depth bits", size_of_view(&depth), TextureFormat::R32Uint, READABLE);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let color_attachments = &[color_attachment(&bits, wgpu::LoadOp::Clear(wgpu::Color::BLACK))];
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        self.renderer.pipelines.set(&mut pass, Draw::CopyDepth);
        pass.set_bind_group(0, &gpu.bind(&self.renderer.pipelines.image_layout, &[(0, Bound::Texture(&depth))]), &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        Ok(self.checked(read_texture(&gpu, encoder, bits.texture()))?.into_iter().map(f32::from_bits).collect())
    }

    /// The last frame's distances along the line of sight in metres, top row first, with infinity for sky.
    pub fn depth(&mut self) -> Result<Vec<f32>> {
        let projection = self.picture()?.projection;
        Ok(self.depth_buffer()?.into_iter().map(|value| projection.linear_depth(value)).collect())
    }

    /// Counts the clusters that own a pixel, in an image of cluster numbers drawn with no culling.
    pub fn count_visible(
        &mut self,
        terrain: &mut Terrain,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<u32> {
        let settings = Settings { cull: Cull::None, select: Select::Cpu, lod: settings.lod, ..Settings::default() };
        self.renderer.prepare(&mut self.id_view, terrain, camera, size, &settings)?;
        let gpu = self.renderer.gpu.clone();
        let ids = gpu.texture("cluster ids", size.into(), TextureFormat::R32Uint, READABLE);
        let depth = gpu.texture("depth", size.into(), Renderer::DEPTH_FORMAT, Renderer::DEPTH_USAGE);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.renderer.draw_styled(&mut self.id_view, &mut encoder, Target::new(&ids, &depth), Some(Style::Id))?;
        let mut ids = self.checked(read_texture(&gpu, encoder, ids.texture()))?;
        ids.dedup();
        ids.sort_unstable();
        ids.dedup();
        Ok(ids.iter().filter(|&&id| id != 0).count() as u32)
    }

    fn picture(&self) -> Result<&Picture> {
        self.picture.as_ref().ok_or_else(|| Error::Invalid("no frame has been drawn yet".into()))
    }

    /// The driver's own report of a fault says more than whatever failed because of it.
    fn checked<T>(&self, result: Result<T>) -> Result<T> {
        self.fault.get().map_or(result, |fault| Err(Error::Driver(fault.clone())))
    }
}
