//! A headless Bevy with one camera and all optional work turned off, stepped one frame at a time.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::camera::RenderTarget;
use bevy::camera::primitives::Aabb;
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::cluster::{ClusterConfig, GlobalClusterSettings};
use bevy::log::{Level, LogPlugin};
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::GpuPreprocessingSupport;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache, PollType, TextureFormat};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::view::NoIndirectDrawing;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;

use crate::args::{Args, Look};
use crate::export::Export;
use crate::material::{self, Bare};
use crate::mesh::tile_mesh;

/// Occlusion culling needs one frame to learn a view, and its buffers one more to settle.
const WARM_UP_FRAMES: usize = 2;
/// Frames after which something that Bevy does in the background counts as failed.
const PATIENCE: usize = 100;

pub struct FrameTime {
    /// Until Bevy has submitted the frame.
    pub submit: Duration,
    /// Until the GPU has finished it.
    pub finish: Duration,
}

pub struct Stage {
    app: App,
    camera: Entity,
    target: Handle<Image>,
    tiles: Vec<Entity>,
}

fn headless_app() -> App {
    let plugins = DefaultPlugins
        .set(LogPlugin { level: Level::WARN, ..default() })
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .set(PbrPlugin { add_default_deferred_lighting_plugin: false, ..default() })
        // A frame is timed from its start to its last pixel, as `hiz-terrain bench` times it.
        .disable::<PipelinedRenderingPlugin>()
        // It only asks Bevy's own loop to end, and that is not running.
        .disable::<TerminalCtrlCHandlerPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, material::plugin));
    app.finish();
    app.cleanup();
    app.world_mut().resource_mut::<GlobalClusterSettings>().gpu_clustering = None;
    app
}

impl Stage {
    pub fn new(args: &Args, export: &Export) -> Result<Self> {
        let mut app = headless_app();
        let support = app.sub_app(RenderApp).world().resource::<GpuPreprocessingSupport>();
        if args.occlusion && (args.direct || !support.is_culling_supported()) {
            return Err("--occlusion needs indirect drawing, on an adapter where Bevy can cull".into());
        }
        let world = app.world_mut();
        let [width, height] = export.size;
        // Not sRGB, which a software driver would pay to encode.
        let target =
            world.add_asset::<Image>(Image::new_target_texture(width, height, TextureFormat::Rgba8Unorm, None));
        // Bevy's final copy to the target stays on: without it, Bevy skips the main pass too.
        let mut camera = world.spawn((
            Camera3d::default(),
            RenderTarget::from(target.clone()),
            // Bevy's projection has no far plane, but its frustum culling has.
            Projection::from(PerspectiveProjection { fov: export.fov_degrees.to_radians(), far: 1e9, ..default() }),
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
            ClusterConfig::None,
        ));
        if args.occlusion {
            camera.insert((DepthPrepass, OcclusionCulling));
        }
        if args.direct {
            camera.insert(NoIndirectDrawing);
        }
        let camera = camera.id();
        Ok(Self { app, camera, target, tiles: Vec::new() })
    }

    pub fn adapter_name(&self) -> &str {
        &self.app.world().resource::<RenderAdapterInfo>().name
    }

    /// Replaces the tiles, and draws until every pipeline that they need is ready.
    pub fn show(&mut self, args: &Args, tiles: &[Vec<Vec3>]) -> Result {
        for tile in self.tiles.drain(..) {
            self.app.world_mut().despawn(tile);
        }
        match args.material {
            Look::Bare => self.spawn(args, tiles, Bare { contours: false }),
            Look::Contours => self.spawn(args, tiles, Bare { contours: true }),
            Look::Standard => {
                self.spawn(args, tiles, StandardMaterial { unlit: true, fog_enabled: false, ..default() })
            }
        }
        // Bevy silently skips a draw whose pipeline is missing, which would look fast.
        for frame in 0..PATIENCE {
            self.draw()?;
            let cache = self.app.sub_app(RenderApp).world().resource::<PipelineCache>();
            if frame > 0 && cache.pipelines().all(|pipeline| matches!(pipeline.state, CachedPipelineState::Ok(_))) {
                return Ok(());
            }
        }
        Err("some pipelines did not compile".into())
    }

    fn spawn<M: Material>(&mut self, args: &Args, tiles: &[Vec<Vec3>], material: M) {
        let world = self.app.world_mut();
        let material = MeshMaterial3d::<M>(world.add_asset(material));
        for positions in tiles {
            let mesh = Mesh3d(world.add_asset(tile_mesh(positions, args.band.get(), args.strip)));
            let aabb = Aabb::enclosing(positions).unwrap_or_default();
            self.tiles.push(world.spawn((mesh, material.clone(), aabb)).id());
        }
    }

    /// Turns the camera, and draws until frames are steady.
    pub fn turn(&mut self, rotation: Quat) -> Result {
        self.app.world_mut().entity_mut(self.camera).insert(Transform::from_rotation(rotation));
        (0..WARM_UP_FRAMES).try_for_each(|_| self.draw().map(drop))
    }

    pub fn draw(&mut self) -> Result<FrameTime> {
        let start = Instant::now();
        self.app.update();
        let submit = start.elapsed();
        self.app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
        let finish = start.elapsed();
        // This is how Bevy reports an error of the device.
        if self.app.should_exit().is_some() {
            return Err("Bevy stopped rendering".into());
        }
        Ok(FrameTime { submit, finish })
    }

    pub fn save(&mut self, path: &Path) -> Result {
        let (sender, receiver) = mpsc::channel();
        let deliver = move |shot: On<ScreenshotCaptured>| drop(sender.send(shot.image.clone()));
        self.app.world_mut().spawn(Screenshot::image(self.target.clone())).observe(deliver);
        for _ in 0..PATIENCE {
            self.draw()?;
            if let Ok(mut image) = receiver.try_recv() {
                // The same bytes, under the only RGBA format that Bevy converts.
                image.texture_descriptor.format = TextureFormat::Rgba8UnormSrgb;
                return Ok(image.try_into_dynamic()?.to_rgb8().save(path)?);
            }
        }
        Err("the picture never arrived".into())
    }
}
