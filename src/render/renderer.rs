//! The first half of a frame: select tiles, start culling, and upload what the draw will need.

use web_time::Instant;
use wgpu::{TextureFormat, TextureUsages};

use super::atlas::Atlas;
use super::caves::CaveShared;
use super::cluster_list;
use super::gpu::{DEPTH_FORMAT, Gpu};
use super::gpu_cull::{CullKernels, CullTargets, GpuCull};
use super::gpu_select::{GpuSelect, SelectKernels};
use super::host_boxes::BoxKernels;
use super::pipelines::Pipelines;
use super::plants::{PlantRenderer, PlantView, make_room};
use super::settings::{Cull, DebugView, Select, Settings};
use super::surface::{Request, Surface};
use super::tier::{Tier, limits_for};
use super::uniforms::Frame;
use super::view::{Plan, Resources, View};
use crate::cull::culler::{Occluders, Stages};
use crate::cull::plants::PlantStats;
use crate::cull::plants::horizon_map::HorizonMap;
use crate::error::{Error, Result, require};
use crate::geometry::camera::Camera;
use crate::landscape::Landscape;
use crate::terrain::selection::Query;

/// Pixels along a picture's side, at most. The depth pyramid then fits one binding.
const MAX_SIDE: u32 = 16_384;

const FORMATS: [TextureFormat; 5] = [
    TextureFormat::Rgba8Unorm,
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgb10a2Unorm,
    TextureFormat::Rgba16Float,
    TextureFormat::Rg11b10Ufloat,
];

/// Draws one landscape, for any number of views, with the host's device.
///
/// It holds nothing that cannot be made again from the landscape: after a lost device, make a new one and carry on.
pub struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) tier: Tier,
    pub(super) pipelines: Pipelines,
    pub(super) cluster_indices: wgpu::Buffer,
    adapter_name: String,
    /// wgpu's OpenGL back end has no multisampled texture that a shader can read.
    reads_samples: bool,
    pub(super) box_kernels: Option<BoxKernels>,
    cull_kernels: Option<CullKernels>,
    select_kernels: Option<SelectKernels>,
    pub(super) atlas: Option<Atlas>,
    pub(super) caves: CaveShared,
    /// From the first frame that is lit.
    pub(super) surface: Option<Surface>,
    pub(super) plants: PlantRenderer,
}

opaque_debug!(Renderer);

impl Renderer {
    /// The format of the depth target. Z is reversed: 0 is far.
    pub const DEPTH_FORMAT: wgpu::TextureFormat = DEPTH_FORMAT;

    /// A device that suits the renderer: modest limits at the adapter's full texture size, and timestamps if it has them.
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
        let gpu = Gpu { device: device.clone(), queue: queue.clone() };
        let info = adapter.get_info();
        Self {
            tier: Tier::detect(adapter, &gpu),
            pipelines: Pipelines::new(&gpu, format),
            cluster_indices: cluster_list::index_buffer(&gpu),
            adapter_name: match info.backend {
                // A browser does not name it.
                wgpu::Backend::BrowserWebGpu => "WebGPU".into(),
                wgpu::Backend::Gl if cfg!(target_family = "wasm") => format!("{}, WebGL2", info.name),
                backend => format!("{}, {backend:?}", info.name),
            },
            reads_samples: info.backend != wgpu::Backend::Gl,
            box_kernels: None,
            cull_kernels: None,
            select_kernels: None,
            atlas: None,
            caves: CaveShared::new(&gpu),
            surface: None,
            plants: PlantRenderer::new(&gpu),
            gpu,
        }
    }

    /// The adapter and its back end, for people to read.
    pub fn adapter_name(&self) -> &str {
        &self.adapter_name
    }

    /// The largest [`Terrain::with_capacity`](crate::Terrain::with_capacity) that this device can draw.
    pub fn max_tiles(&self) -> u32 {
        Atlas::max_slots(&self.gpu)
    }

    /// The most pixels that a picture may have along a side.
    pub fn max_side(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d.min(MAX_SIDE)
    }

    /// What a depth target with so many samples must allow.
    pub fn depth_usage(&self, samples: u32) -> TextureUsages {
        let is_read = samples == 1 || self.reads_samples;
        TextureUsages::RENDER_ATTACHMENT | if is_read { TextureUsages::TEXTURE_BINDING } else { TextureUsages::empty() }
    }

    /// Makes a colour target in the renderer's format, for a host that has none of its own. With one sample it can be
    /// sampled, and copied from and to.
    pub fn color_target(&self, size: [u32; 2], samples: u32) -> wgpu::TextureView {
        let further = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let usage = TextureUsages::RENDER_ATTACHMENT | if samples == 1 { further } else { TextureUsages::empty() };
        self.gpu.multisampled("colour", size.into(), self.pipelines.format, usage, samples)
    }

    /// Makes a depth target that suits the renderer, for a host that has none of its own.
    pub fn depth_target(&self, size: [u32; 2], samples: u32) -> wgpu::TextureView {
        self.gpu.multisampled("depth", size.into(), DEPTH_FORMAT, self.depth_usage(samples), samples)
    }

    /// The mode that the settings' cull mode stands for here, or why it cannot run.
    pub fn resolve(&self, settings: &Settings) -> Result<Cull> {
        let obstacle = match self.tier {
            Tier::Raster(reason) => Some(reason),
            Tier::Compute if settings.samples > 1 && !self.reads_samples => Some("it cannot read multisampled depth"),
            Tier::Compute => None,
        };
        match (settings.cull, obstacle) {
            (Cull::Auto, None) => Ok(Cull::Gpu),
            (Cull::Auto, Some(_)) => Ok(Cull::Cpu),
            (Cull::Gpu, Some(reason)) => Err(Error::Unsupported(format!(
                "GPU culling cannot run on {}: {reason}; use `--cull cpu`",
                self.adapter_name
            ))),
            (cull, _) => Ok(cull),
        }
    }

    /// The settings as they will be carried out for a picture of this size.
    fn settle(&self, settings: &Settings, size: [u32; 2]) -> Result<Settings> {
        let ([width, height], most) = (size, self.max_side());
        require!(width.max(height) <= most, "{width}×{height} is past this adapter's limit of {most} pixels a side");
        settings.validate()?;
        let cull = self.resolve(settings)?;
        let format = self.pipelines.format;
        require!(FORMATS.contains(&format.remove_srgb_suffix()), "cannot draw to {format:?}; take one of {FORMATS:?}");
        require!(settings.select == Select::Cpu || cull == Cull::Gpu, "`--select gpu` needs `--cull gpu`");
        let debug = settings.debug.filter(|view| match view {
            DebugView::Pyramid(_) => cull == Cull::Gpu,
            DebugView::CpuBuffer => cull == Cull::Cpu,
            _ => true,
        });
        Ok(Settings { cull, debug, ..*settings })
    }

    /// Starts on the materials before the first frame asks for them.
    pub(super) fn start_shading(&mut self, landscape: &Landscape) {
        self.surface.get_or_insert_with(|| Surface::new(&self.gpu)).start(landscape);
    }

    /// Begins a frame of `size` pixels: selects tiles, starts the CPU cull on its thread, and uploads.
    ///
    /// Do the rest of the frame's CPU work next, then call [`Renderer::draw`]. Submit each frame's encoder before the
    /// landscape is updated or the same view is prepared again.
    pub fn prepare(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        view.stats();
        (view.plan, view.has_culled_for_host) = (None, false);
        let has_plants = settings.layers.plants && !view.is_scout && !landscape.plants().is_empty();
        let water_level = landscape.look().water_level.or(landscape.terrain.layout().water_level);
        let terrain = &mut landscape.terrain;
        let mut settings = self.settle(settings, size)?;
        let water_level = water_level.filter(|_| settings.layers.water && settings.shade().is_some());
        let query_of = |camera: &Camera| {
            let mut query = Query::new(terrain, camera, size, settings.lod)?.showing_caves(settings.layers.caves);
            query.viewport.is_multisampled = settings.samples > 1;
            query.to_water =
                water_level.map_or(f64::INFINITY, |level| (level - query.position.y - terrain.origin.y).abs());
            Ok::<_, Error>(query)
        };
        let query = query_of(settings.cull_from.as_ref().unwrap_or(camera))?;
        let watcher = settings.cull_from.map(|_| query_of(camera)).transpose()?;
        if let Some(caves) = landscape.caves.as_mut().filter(|_| settings.layers.caves) {
            caves.want(query.position + terrain.origin);
        }

        let start = Instant::now();
        match settings.select {
            Select::Cpu => view.selection.run(terrain, &query),
            // Plants stand on the selected tiles.
            Select::Gpu if has_plants => view.selection.choose(terrain, &query),
            Select::Gpu => view.selection.place(terrain, &query),
        }
        // Shading goes by the distance to the ground, so it gets the camera before plants move its near plane.
        let mut over_ground = view.selection.snapshot.camera;
        if has_plants {
            view.plants.follow(landscape, &view.selection);
            make_room(&mut view.selection.snapshot.camera, &view.plants.instances, &over_ground);
        } else {
            view.plants.instances.clear();
        }
        let terrain = &mut landscape.terrain;
        view.stats.select_time = start.elapsed();
        view.stats.cull = settings.cull;
        let stages = match settings.cull {
            Cull::Auto | Cull::Gpu => None,
            Cull::Cpu => Some(Stages::All),
            Cull::Frustum => Some(Stages::Frustum),
            Cull::None => Some(Stages::None),
        };
        if let Some(stages) = stages {
            view.worker.start(&view.selection.snapshot, stages, |culler| {
                culler.sabotaged = settings.sabotage;
                culler.cave_stages = settings.cave_stages();
                culler.fills_buffer = settings.occluder_boxes || settings.debug == Some(DebugView::CpuBuffer);
            });
        }

        let gpu = &self.gpu;
        let atlas = Atlas::for_terrain(&mut self.atlas, gpu, terrain)?;
        view.resources.take_if(|resources| resources.gpu.device != gpu.device || resources.heights != atlas.heights);
        let resources = view
            .resources
            .get_or_insert_with(|| Resources::new(gpu, &self.pipelines, atlas, self.tier == Tier::Compute));
        resources.timing.enable(gpu, settings.time_passes);

        let snapshot = &view.selection.snapshot;
        if settings.cull == Cull::Gpu {
            let bounds = &atlas.bounds(gpu, terrain);
            let kernels = self.cull_kernels.get_or_insert_with(|| CullKernels::new(gpu));
            let gpu_cull = resources.gpu_cull.get_or_insert_with(|| GpuCull::new(gpu, atlas.slots));
            let targets = CullTargets {
                heights: atlas.heights.clone(),
                bounds,
                tile_table: &resources.tile_table.texture,
                lists: resources.lists.each_ref(),
            };
            let start = Instant::now();
            resources.caves.search(snapshot, &settings, gpu_cull);
            gpu_cull.prepare(gpu, kernels, &targets, &snapshot.camera, &settings);
            view.stats.cull_time = start.elapsed();
            if let (Some(DebugView::Pyramid(level)), Some(pyramid)) = (&mut settings.debug, gpu_cull.pyramid()) {
                *level = (*level).min(pyramid.levels.len() as u32 - 1);
            }

            if settings.select == Select::Gpu {
                let kernels = self.select_kernels.get_or_insert_with(|| SelectKernels::new(gpu));
                let table = &resources.tile_table.texture;
                let gpu_select = resources
                    .gpu_select
                    .get_or_insert_with(|| GpuSelect::new(gpu, kernels, terrain, &gpu_cull.selected, table));
                let start = Instant::now();
                gpu_select.prepare(gpu, atlas, terrain, &query);
                gpu_select.wish(terrain, &query, &snapshot.camera);
                view.stats.select_time += start.elapsed();
            } else {
                gpu_cull.upload_selection(gpu, snapshot);
            }
        }

        let cull_rim = settings.cull != Cull::None;
        if settings.select == Select::Gpu {
            resources.tile_table.give_to_gpu();
            resources.rim.upload(
                gpu,
                &snapshot.camera,
                cull_rim,
                terrain.cache.iter().map(|(slot, node)| (slot, &*node.tile)),
            );
        } else {
            resources.tile_table.upload(gpu, atlas, snapshot);
            resources.rim.upload(
                gpu,
                &snapshot.camera,
                cull_rim,
                snapshot.tiles.iter().map(|selected| (selected.slot, &*selected.tile)),
            );
        }

        let encode_srgb = self.pipelines.encodes_srgb();
        let frame = |sight| [Frame::new(sight, terrain.layout(), encode_srgb, &settings)];
        gpu.write(&resources.culling.uniform, &frame(&snapshot.camera));
        let mut sight = snapshot.camera;
        if let Some(watcher) = watcher {
            view.observer.place(terrain, &watcher);
            (sight, over_ground) = (view.observer.snapshot.camera, view.observer.snapshot.camera);
            make_room(&mut sight, &view.plants.instances, &snapshot.camera);
            gpu.write(&resources.watching.uniform, &frame(&sight));
        }

        view.stats.plants = if has_plants {
            let (own, held) = (
                resources.plants.get_or_insert_with(|| PlantView::new(gpu)),
                (&mut view.plants, &mut resources.plant_shadow),
            );
            let cover = match settings.cull {
                Cull::Gpu if resources.caves.is_shut_in() => Occluders::All,
                // Only here do the plants wait for the terrain's cull.
                Cull::Cpu if !HorizonMap::suits(&snapshot.camera) => view.worker.finish().culler.occluders_for_plants(),
                _ => Occluders::None,
            };
            own.prepare((gpu, &mut self.plants), held, ([&snapshot.camera, &sight], cover), &settings)?
        } else {
            resources.plants = None;
            resources.plant_shadow.turn_off(gpu);
            PlantStats::default()
        };
        if settings.outline_hidden_plants {
            resources.hidden_cells.outline(
                gpu,
                view.plants.hidden_cells(&snapshot.camera, settings.plant_cull),
                &snapshot.camera,
                &sight,
            );
        }

        resources.caves.prepare(&mut self.caves, &view.selection.snapshot, &sight, &settings)?;

        let stats = &mut view.stats;
        (stats.pages_missing, stats.pages_baked, stats.is_settled) = (0, 0, true);
        let shade = settings.shade().filter(|_| {
            let request = Request { sight: &over_ground, settings: &settings, is_scout: view.is_scout };
            self.surface.get_or_insert_with(|| Surface::new(gpu)).prepare(
                landscape,
                &mut resources.surface,
                request,
                stats,
            )
        });
        let is_building = landscape.caves.as_ref().is_some_and(|caves| caves.is_building());
        view.stats.is_settled &=
            !(has_plants && landscape.plants.is_missed() || is_building || landscape.terrain.has_requests());
        view.plan =
            Some(Plan { settings, query, sight, position: watcher.unwrap_or(query).position, shade, is_drawn: false });
        if watcher.is_some() {
            // The red boxes are made from the selection.
            view.selection(&landscape.terrain);
        }
        Ok(())
    }
}
