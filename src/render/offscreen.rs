//! A renderer with a device and targets of its own, for tools and tests. Unlike the rest, it waits for the GPU.

use std::sync::{Arc, OnceLock};

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::gpu::bind_group::CachedBindGroup;
use super::gpu::binding::{Bindable, IMAGE_GROUP};
use super::gpu::device::size_of_view;
use super::gpu::errors::one_line;
use super::gpu::pipeline::{Attachments, Pipeline};
use super::gpu::readback::{read_texture, wait};
use super::gpu::recorder::{CLEAR, CLEAR_DEPTH, PassTargets, Recorder};
use super::gpu::shader::Shader;
use super::history::{frames_to_converge, hold};
use super::layers::layer::Output;
use super::layers::plants::models::PlantModels;
use super::opaque_layers::COUNT_STEP;
use super::quality::Antialias;
use super::renderer::Renderer;
use super::settings::{Cull, Select, Settings, Shading};
use super::shading::landscape::LandscapeShading;
use super::target::Target;
use super::view::View;
use crate::cull::plants::PlantCuller;
use crate::error::{Error, Result, require};
use crate::geometry::camera::Camera;
use crate::geometry::projection::Projection;
use crate::landscape::Landscape;
use crate::landscape::layers::Layers;
use crate::terrain::hit::Class;
use crate::terrain::job::pause;

const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
/// Pages that are baked between two looks at what is still missing.
const PAGES_PER_ROUND: u32 = 128;
const READABLE: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::COPY_SRC);

/// The last frame's targets.
struct OffscreenTargets {
    color: wgpu::TextureView,
    /// What is drawn to and then resolved into that, if it has several samples.
    samples: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    projection: Projection,
}

impl OffscreenTargets {
    fn new(renderer: &Renderer, size: UVec2, drawn: UVec2, samples: u32) -> Self {
        Self {
            color: renderer.color_target(size.into(), 1),
            samples: (samples > 1).then(|| renderer.color_target(drawn.into(), samples)),
            depth: renderer.depth_target(drawn.into(), samples),
            projection: Projection::default(),
        }
    }

    fn target(&self) -> Target<'_> {
        let color = self.samples.as_ref().unwrap_or(&self.color);
        Target { color, depth: &self.depth, resolve: self.samples.as_ref().map(|_| &self.color) }
    }
}

/// Draws a prepared view's layers once for each output, over one depth buffer, and reads the last image back.
/// If the view has several samples a pixel, that image is their mean.
fn draw_unlit(renderer: &mut Renderer, view: &mut View, format: TextureFormat, outputs: &[Output]) -> Result<Vec<u32>> {
    let (size, samples) =
        view.plan.map_or((UVec2::ONE, 1), |plan| (plan.camera.projection.viewport.size, plan.settings.samples));
    let (image, depth) =
        (renderer.gpu.texture("counts", size, format, READABLE), renderer.depth_target(size.into(), samples));
    let multisampled = (samples > 1).then(|| renderer.color_target(size.into(), samples));
    let (mut encoder, mut depth_load) = (renderer.gpu.encoder(), CLEAR_DEPTH);
    for &output in outputs {
        let mut targets = PassTargets::color(multisampled.as_ref().unwrap_or(&image), CLEAR)
            .depth(&depth, std::mem::replace(&mut depth_load, wgpu::LoadOp::Load));
        targets.resolve = multisampled.as_ref().map(|_| &*image);
        renderer.frame(view, &mut encoder)?.record_unlit(output, Attachments::with_depth(format, samples), targets)?;
    }
    read_texture(&renderer.gpu, encoder, image.texture())
}

fn not_drawn() -> Error {
    Error::Invalid("no frame has been drawn yet".into())
}

/// Draws frames with no window, and reads them back.
pub struct Offscreen {
    pub(super) renderer: Renderer,
    /// The first error that the driver reported.
    fault: Arc<OnceLock<String>>,
    picture: Option<OffscreenTargets>,
    id_view: View,
    prefetch_view: View,
}

opaque_debug!(Offscreen);

impl Offscreen {
    /// Opens the fastest adapter, or the one that wgpu's variables, such as `WGPU_BACKEND`, name.
    pub fn new() -> Result<Self> {
        Self::with_backends(wgpu::Backends::all().with_env())
    }

    pub(super) fn with_backends(backends: wgpu::Backends) -> Result<Self> {
        // wgpu's checks of indirect arguments are off: they cost a pass each, and ours are in range by construction.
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
            on_error.get_or_init(|| one_line(&error));
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost. {message}"));
        });
        Ok(Self { fault, ..Self::on_device(&adapter, &device, &queue) })
    }

    /// Uses the host's device, whose error handlers stay as they are.
    pub fn on_device(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        // A tool waits for its frames anyway, so it compiles only the pipelines that it uses.
        let renderer = Renderer { to_precompile: Vec::new(), ..Renderer::new(adapter, device, queue, COLOR_FORMAT) };
        Self {
            renderer,
            fault: Arc::default(),
            picture: None,
            id_view: View::default(),
            prefetch_view: View::for_prefetch(),
        }
    }

    /// The renderer that it draws with.
    pub fn renderer(&self) -> &Renderer {
        &self.renderer
    }

    /// The same, to change.
    pub fn renderer_mut(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    /// Blocks until all that this frame needs is on the GPU: tiles, plants, materials, shadows and pages. It leaves
    /// every view as it was.
    pub fn wait_for(
        &mut self,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        let Renderer { gpu, landscapes, .. } = &mut self.renderer;
        let shared = landscapes.for_terrain(gpu, &landscape.terrain)?;
        if settings.ground_source().is_some() {
            // The materials are painted meanwhile.
            shared.shading.get_or_insert_with(|| LandscapeShading::new(gpu)).materials.update(gpu, landscape.look());
        }
        let culling = settings.cull_from.as_ref().unwrap_or(camera);
        if let Some(caves) = landscape.caves.as_mut().filter(|_| settings.layers.caves) {
            caves.wait_for(&mut landscape.terrain, culling.position)?;
        }
        settings.validate()?;
        let drawn = settings.drawn_size(size);
        landscape.terrain.wait_for(culling, drawn, settings.lod)?;
        if settings.ground_source().is_some() {
            let (cull, select) = (Cull::Cpu, Select::Cpu);
            let prefetch = Settings {
                cull,
                select,
                pages_per_frame: PAGES_PER_ROUND,
                time_passes: false,
                samples: 1,
                layers: Layers { plants: false, models: false, ..settings.layers },
                ..*settings
            };
            self.wait_for_shading(landscape, camera, size, prefetch)?;
        }
        let Renderer { gpu, landscapes, .. } = &mut self.renderer;
        let shared = landscapes.for_terrain(gpu, &landscape.terrain)?;
        if settings.layers.plants && !landscape.plants().is_empty() {
            // A larger picture with a larger pixel error has the same tiles, and the plants of a held picture.
            let detail = settings.held_detail.unwrap_or(1.0);
            let detailed = drawn.map(|side| ((f64::from(side) * detail).ceil() as u32).min(1 << 16));
            let lod_at_detail = settings.lod.with_error_times(detail);
            landscape.wait_for_plants(culling, detailed, lod_at_detail)?;
            PlantModels::follow(&mut shared.plant_models, gpu, &landscape.plants.lod_models);
        }
        shared.heights.upload_heights(gpu, &landscape.terrain);
        gpu.flush();
        self.wait()
    }

    /// Draws the ground once, for its feedback, and then only bakes.
    fn wait_for_shading(
        &mut self,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: Settings,
    ) -> Result<()> {
        // What it wanted for the last picture need not be baked.
        self.prefetch_view.resources.iter_mut().for_each(|own| own.shading.page_table = None);
        let mut has_looked = false;
        loop {
            self.renderer.prepare(&mut self.prefetch_view, landscape, camera, size, &settings)?;
            let was_settled = has_looked && self.prefetch_view.stats.is_settled;
            let looks = !has_looked && self.prefetch_view.plan.is_some_and(|plan| plan.ground_source.is_some());
            let mut encoder = self.renderer.gpu.encoder();
            self.renderer.frame(&mut self.prefetch_view, &mut encoder)?.record_prefetch(looks)?;
            self.renderer.gpu.queue.submit([encoder.finish()]);
            has_looked |= looks;
            self.wait()?;
            if was_settled {
                // Its G-buffer is as large as the picture.
                self.prefetch_view.resources.iter_mut().for_each(|own| own.images = None);
                return Ok(());
            }
            pause();
            landscape.update()?;
        }
    }

    /// Draws one frame from the tiles that are resident, and waits until the GPU has finished it.
    pub fn draw(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        self.submit(view, landscape, camera, size, settings)?;
        self.wait()
    }

    /// Draws a still picture at its best: waits for all that it needs, makes a [cut](View::cut), and under
    /// [`Antialias::Temporal`] holds the camera until the colour has converged. That takes 16 frames, or up to 64 when
    /// upscaling, and a small picture gets the detail of one up to four times as wide. Depth, normals and classes are
    /// then those of the last frame, which is jittered: for a sensor, take them from a frame without antialiasing.
    pub fn draw_still(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        let mut held = self.renderer.effective_settings(settings, size)?;
        if held.antialias == Antialias::Temporal {
            hold(&mut held, size);
        }
        self.wait_for(landscape, camera, size, &held)?;
        view.cut();
        (0..frames_to_converge(&held)).try_for_each(|_| self.draw(view, landscape, camera, size, &held))
    }

    /// Like [`Offscreen::draw`], but returns as soon as the frame is submitted. Follow it with [`Offscreen::wait`].
    pub fn submit(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        self.renderer.prepare(view, landscape, camera, size, settings)?;
        let (size, drawn, samples) = (UVec2::from(size), UVec2::from(settings.drawn_size(size)), settings.samples);
        self.picture.take_if(|OffscreenTargets { color, depth, .. }| {
            (size_of_view(color), size_of_view(depth), depth.texture().sample_count()) != (size, drawn, samples)
        });
        let picture = self.picture.get_or_insert_with(|| OffscreenTargets::new(&self.renderer, size, drawn, samples));
        picture.projection = view.plan.map(|plan| plan.camera.projection).unwrap_or_default();
        let mut encoder = self.renderer.gpu.encoder();
        self.renderer.draw(view, &mut encoder, picture.target())?;
        self.renderer.gpu.queue.submit([encoder.finish()]);
        self.checked(Ok(()))
    }

    /// Waits until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<()> {
        self.checked(wait(&self.renderer.gpu))
    }

    /// The last frame's sRGB pixels as red, green, blue and alpha, top row first.
    pub fn color(&self) -> Result<Vec<[u8; 4]>> {
        let gpu = &self.renderer.gpu;
        let pixels = read_texture(gpu, gpu.encoder(), self.picture()?.color.texture());
        Ok(self.checked(pixels)?.into_iter().map(u32::to_ne_bytes).collect())
    }

    /// The last frame's depth buffer as it is, top row first: reversed, with 0 for sky. It must have one sample a
    /// pixel.
    pub fn depth_buffer(&mut self) -> Result<Vec<f32>> {
        let (gpu, depth) = (&self.renderer.gpu, &self.picture()?.depth);
        require!(depth.texture().sample_count() == 1, "multisampled depth cannot be read back");
        let bits = gpu.texture("depth bits", size_of_view(depth), TextureFormat::R32Uint, READABLE);
        let mut encoder = gpu.encoder();
        let mut recorder = Recorder { gpu, encoder: &mut encoder, timing: &Default::default() };
        recorder.render_pass("copy depth", PassTargets::color(&bits, CLEAR), |gpu, pass| {
            let (shader, attachments) = (Shader::new("debug/copy_depth"), Attachments::color(TextureFormat::R32Uint));
            pass.set_bind_group(0, CachedBindGroup::default().get(gpu, IMAGE_GROUP, &[depth.binding()]), &[]);
            gpu.draw_fullscreen(pass, &Pipeline::fullscreen(shader, attachments, &[IMAGE_GROUP]));
        });
        Ok(self.checked(read_texture(gpu, encoder, bits.texture()))?.into_iter().map(f32::from_bits).collect())
    }

    /// The last frame's distances along the line of sight in metres, top row first, with infinity for sky.
    pub fn depth(&mut self) -> Result<Vec<f32>> {
        let projection = self.picture()?.projection;
        Ok(self.depth_buffer()?.into_iter().map(|value| projection.linear_depth(value)).collect())
    }

    /// The normal and the class of each pixel of the frame that a view last drew, top row first. See
    /// [`Renderer::draw_normals`].
    pub fn normals_and_classes(&mut self, view: &mut View) -> Result<Vec<([f32; 3], Class)>> {
        let (Self { renderer, picture: Some(picture), .. }, format) = (&mut *self, Renderer::NORMALS_FORMAT) else {
            return Err(not_drawn());
        };
        let (image, mut encoder) =
            (renderer.gpu.texture("normals", size_of_view(&picture.depth), format, READABLE), renderer.gpu.encoder());
        renderer.draw_normals(view, &mut encoder, picture.target(), &image)?;
        let words = read_texture(&renderer.gpu, encoder, image.texture());
        let texel = |&halves: &[u16; 4]| {
            let [x, y, z, class] = halves.map(|bits| half::f16::from_bits(bits).to_f32());
            let class = Class::ALL.get(class as usize).copied().unwrap_or(Class::Sky);
            (glam::Vec3::new(x, y, z).normalize_or_zero().into(), class)
        };
        Ok(bytemuck::cast_slice(&self.checked(words)?).iter().map(texel).collect())
    }

    /// For each pixel of the frame that a view last drew, whether two surfaces tie for the nearest depth of a sample. Its
    /// colour then depends on the order of draws. The CPU must have culled that frame.
    #[doc(hidden)]
    pub fn depth_ties(&mut self, view: &mut View) -> Result<Vec<bool>> {
        require!(view.stats.cull != Cull::Gpu, "depth ties are counted in a frame that the CPU has culled");
        let counts = draw_unlit(&mut self.renderer, view, COLOR_FORMAT, &[Output::Flat, Output::CountAtDepth]);
        let samples = f64::from(view.plan.map_or(1, |plan| plan.settings.samples));
        let most_untied = (1.0 + 0.5 / samples) * COUNT_STEP * 255.0;
        Ok(self.checked(counts)?.into_iter().map(|it| f64::from(it.to_ne_bytes()[3]) > most_untied).collect())
    }

    /// Counts the clusters that own a pixel, in an image of cluster numbers drawn with no culling.
    #[doc(hidden)]
    pub fn count_visible(
        &mut self,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<u32> {
        let settings = Settings {
            cull: Cull::None,
            select: Select::Cpu,
            lod: settings.lod,
            render_scale: settings.render_scale,
            shading: Shading::Flat,
            layers: Layers { plants: false, models: false, ..settings.layers },
            ..Settings::default()
        };
        self.renderer.prepare(&mut self.id_view, landscape, camera, size, &settings)?;
        let ids = draw_unlit(&mut self.renderer, &mut self.id_view, TextureFormat::R32Uint, &[Output::ClusterId]);
        let mut ids = self.checked(ids)?;
        ids.dedup();
        ids.sort_unstable();
        ids.dedup();
        Ok(ids.iter().filter(|&&id| id != 0).count() as u32)
    }

    /// Counts the plants whose boxes show past the terrain in any pixel. It draws a frame of the terrain alone.
    #[doc(hidden)]
    pub fn count_visible_plants(
        &mut self,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<u32> {
        let (mut view, mut culler) = (std::mem::take(&mut self.id_view), PlantCuller::default());
        let layers = Layers { plants: false, models: false, ..settings.layers };
        let bare =
            Settings { cull: Cull::Cpu, lod: settings.lod, shading: Shading::Flat, layers, ..Settings::default() };
        let last = self.picture.take();
        let depths =
            self.draw(&mut view, landscape, camera, settings.drawn_size(size), &bare).and_then(|()| self.depth());
        culler.reach = settings.plant_reach as f32;
        culler.follow(landscape, &view.selection);
        let count = depths.map(|depths| culler.count_showing(&view.selection.snapshot.camera, &depths));
        (self.id_view, self.picture) = (view, last);
        count
    }

    fn picture(&self) -> Result<&OffscreenTargets> {
        self.picture.as_ref().ok_or_else(not_drawn)
    }

    /// The driver's own report of a fault says more than whatever failed because of it.
    fn checked<T>(&self, result: Result<T>) -> Result<T> {
        self.fault.get().map_or(result, |fault| Err(Error::Driver(fault.clone())))
    }
}
