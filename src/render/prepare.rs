//! The first half of a frame, which is the CPU's: select tiles, start culling, and upload what the passes will need.

use glam::Mat4;
use web_time::Instant;

use super::debug::boxes::{BoxStyle, DebugBox};
use super::debug::caves::cave_boxes;
use super::gpu::capabilities::Tier;
use super::gpu::device::Gpu;
use super::gpu::errors::ErrorScope;
use super::history::FrameStep;
use super::landscapes::LandscapeResources;
use super::layers::layer::LayerInput;
use super::layers::plants::models::PlantModels;
use super::layers::plants::plant_frame::position_of;
use super::occlusion::two_phase::Occlusion;
use super::plan::{Plan, WaterInView};
use super::precompile::precompile;
use super::renderer::Renderer;
use super::settings::{Cull, DebugView, GroundSource, Select, Settings};
use super::shading::images::FrameImages;
use super::shading::landscape::LandscapeShading;
use super::shading::view::ShadingInput;
use super::target::FrameFormat;
use super::uniforms::FrameUniform;
use super::view::{View, ViewResources};
use crate::cull::culler::{Occluders, Stages};
use crate::cull::plants::PlantStats;
use crate::cull::plants::horizon_map::HorizonMap;
use crate::cull::worker::CullJob;
use crate::error::{Error, Result};
use crate::geometry::camera::Camera;
use crate::landscape::Landscape;
use crate::models::placed::PlacedModels;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::Query;

impl Renderer {
    /// Begins a frame of `size` pixels: selects tiles, starts the CPU cull on its thread, and uploads.
    ///
    /// Do the rest of the frame's CPU work next, then call [`Renderer::draw`]. Submit each frame's encoder before the
    /// landscape is updated or the same view is prepared again. An encoder that is dropped instead does no harm.
    ///
    /// The first call with each of [`Settings::samples`] compiles every pipeline, so make it while the host is loading.
    /// Outside a browser it fails with [`Error::Driver`] if the device reports an error, as for a lack of memory.
    pub fn prepare(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        let scope = ErrorScope::push(&self.gpu.device);
        let prepared = self.plan_and_upload(view, landscape, camera, size, settings);
        self.close(scope, view).and(prepared)
    }

    fn plan_and_upload(
        &mut self,
        view: &mut View,
        landscape: &mut Landscape,
        camera: &Camera,
        size: [u32; 2],
        settings: &Settings,
    ) -> Result<()> {
        view.plan = None;
        let settings = self.effective_settings(settings, size)?;
        let (gpu, format) = (&self.gpu, self.frame_format(settings.samples, size));
        let shared = self.landscapes.for_terrain(gpu, &landscape.terrain)?;
        view.switch_to(shared);
        view.collect_reports();
        (view.plan, view.has_culled_for_host) = (None, false);
        view.timing.enable(gpu, settings.time_passes);

        let mut plan = select(view, landscape, camera, size, settings, format)?;
        start_cpu_cull(view, &settings);

        let has_compute = self.capabilities.tier == Tier::Compute;
        let mut own = view.resources.take().unwrap_or_else(|| ViewResources::new(gpu, shared, has_compute));
        if !self.postpones_precompile && self.to_precompile.contains(&format.samples) {
            self.to_precompile.retain(|&samples| samples != format.samples);
            precompile(gpu, &self.capabilities, format, &own.layers.all());
        }
        let uploaded = Uploads { gpu, plan: &mut plan, view, own: &mut own, shared, landscape }.run();
        (view.resources, view.plan) = (Some(own), uploaded.is_ok().then_some(plan));
        if settings.cull_from.is_some() {
            // The red boxes are made from the selection.
            view.selection(&landscape.terrain);
        }
        uploaded
    }
}

/// Selects the tiles, takes in the plants on them and the models, and places the cameras.
fn select(
    view: &mut View,
    landscape: &mut Landscape,
    camera: &Camera,
    size: [u32; 2],
    settings: Settings,
    format: FrameFormat,
) -> Result<Plan> {
    let has_plants = settings.layers.plants && !landscape.plants().is_empty();
    let water_level = landscape.look().water_level.or(landscape.terrain.layout().water_level);
    let shows_water = settings.layers.water && settings.ground_source().is_some();
    let (water_level, inland) =
        (water_level.filter(|_| shows_water), shows_water.then(|| landscape.placement()).flatten());
    let lakes = inland.as_ref().map_or(&[][..], |placement| &placement.analysis.water.lakes);
    let terrain = &mut landscape.terrain;
    // A view without resources is new, or has lost its history with the device.
    let last = view.last_frame.filter(|_| view.resources.is_some());
    let step = FrameStep::new(last.as_ref(), terrain, camera, size.into(), &settings);
    let size = settings.drawn_size(size);
    let query_of = |camera: &Camera| {
        let mut query = Query::new(terrain, camera, size, settings.lod)?.showing_caves(settings.layers.caves);
        (query.viewport.is_multisampled, query.has_plants) = (settings.samples > 1, has_plants);
        (query.viewport.jitter, query.viewport.extra_detail) =
            (step.jitter(), settings.held_detail.unwrap_or(1.0) - 1.0);
        let eye = query.position + terrain.origin;
        let to_lakes = lakes.iter().map(|lake| lake.distance_to(eye));
        query.to_water = to_lakes.chain(water_level.map(|level| (level - eye.y).abs())).fold(f64::INFINITY, f64::min);
        Ok::<_, Error>(query)
    };
    let mut query = query_of(settings.cull_from.as_ref().unwrap_or(camera))?;
    let mut display_query = settings.cull_from.map(|_| query_of(camera)).transpose()?;
    if let Some(caves) = landscape.caves.as_mut().filter(|_| settings.layers.caves) {
        caves.want(query.position + terrain.origin);
    }

    let start = Instant::now();
    let no_models = PlacedModels::default();
    let models = if settings.layers.models { &landscape.models } else { &no_models };
    view.models.update(models, query.position + terrain.origin, &query.viewport, settings.sun.direction());
    query.least_depth = view.models.table.deepest.into();
    display_query.iter_mut().for_each(|display| display.least_depth = query.least_depth);
    match settings.select {
        // This selects the tiles, and requests those that are missing.
        Select::Cpu => view.selection.run(terrain, &query),
        // Plants stand on the selected tiles, so the CPU selects them too, and leaves the requests to the GPU.
        Select::Gpu if has_plants => view.selection.choose(terrain, &query),
        // This only places the camera.
        Select::Gpu => view.selection.place(terrain, &query),
    }
    let culling = view.selection.snapshot.camera;
    if has_plants {
        let reach = settings.plant_reach as f32;
        view.plants.instances.update(&mut landscape.plants, &landscape.terrain, &view.selection.snapshot, reach, true);
    } else {
        view.plants.instances.clear();
    }
    let (plants, models) = (&view.plants.instances, &view.models.table);
    let bring_near_plane_in = |camera: &mut GridCamera| {
        let (among_plants, offset) = (position_of(camera, plants, &culling), camera.offset_from(&culling).as_vec3());
        camera.bring_near_plane_before(|limit| models.clearance(offset, plants.clearance(among_plants, limit)));
    };
    if has_plants || !models.sections.is_empty() {
        bring_near_plane_in(&mut view.selection.snapshot.camera);
    }
    (view.stats.select_time, view.stats.cull) = (start.elapsed(), settings.cull);

    let (mut camera, mut shading_camera) = (view.selection.snapshot.camera, culling);
    if let Some(display_query) = display_query {
        view.observer.place(&landscape.terrain, &display_query);
        (camera, shading_camera) = (view.observer.snapshot.camera, view.observer.snapshot.camera);
        bring_near_plane_in(&mut camera);
    }
    Ok(Plan {
        settings,
        format,
        query,
        camera,
        position: display_query.unwrap_or(query).position,
        shading_camera,
        step,
        reprojection: last.map_or(Mat4::IDENTITY, |last| last.reprojection(&camera)),
        has_plants,
        water: WaterInView::default(),
        ground_source: None,
        is_drawn: false,
    })
}

fn start_cpu_cull(view: &mut View, settings: &Settings) {
    let stages = match settings.cull {
        Cull::Auto | Cull::Gpu => return,
        Cull::Cpu => Stages::All,
        Cull::Frustum => Stages::Frustum,
        Cull::None => Stages::None,
    };
    view.worker.start(&view.selection.snapshot, stages, |CullJob { culler, models, .. }| {
        (models.table, models.has_ground) = (Some(view.models.table.clone()), settings.layers.terrain);
        culler.sabotaged = settings.sabotage;
        culler.cave_stages = settings.cave_stages();
        culler.fills_buffer = settings.occluder_boxes || settings.debug == Some(DebugView::CpuBuffer);
    });
}

/// Brings the GPU's resources up to date for a plan.
struct Uploads<'a> {
    gpu: &'a Gpu,
    plan: &'a mut Plan,
    view: &'a mut View,
    own: &'a mut ViewResources,
    shared: &'a mut LandscapeResources,
    landscape: &'a mut Landscape,
}

impl Uploads<'_> {
    fn run(mut self) -> Result<()> {
        self.cameras();
        self.layers()?;
        self.own.shadow_map.upload(self.gpu);
        self.overlays();
        self.shading();
        self.own.post.prepare(self.gpu, self.plan);
        self.own.ground_overlays.prepare(self.gpu, self.plan, &self.landscape.overlays)?;
        let Landscape { terrain, caves, plants, .. } = &*self.landscape;
        let lacks_tiles = terrain.has_requests() || !self.own.layers.terrain.has_made_requests();
        let lacks_plants = self.plan.has_plants
            && (plants.is_missed() || plants.is_regrowing() || self.view.plants.instances.is_behind);
        let lacks_caves = caves.as_ref().is_some_and(|caves| caves.is_building());
        self.view.stats.is_settled &= !(lacks_tiles || lacks_plants || lacks_caves);
        self.view.stats.gpu_bytes = self.gpu.memory.bytes();
        Ok(())
    }

    fn cameras(&mut self) {
        let (Plan { settings, .. }, culling) = (&mut *self.plan, &self.view.selection.snapshot.camera);
        self.own.occlusion.take_if(|_| settings.cull != Cull::Gpu);
        if settings.cull == Cull::Gpu {
            let occlusion = Occlusion::prepare(&mut self.own.occlusion, self.gpu, culling, settings);
            if let Some(DebugView::Pyramid(level)) = &mut settings.debug {
                *level = (*level).min(occlusion.pyramid.levels.len() as u32 - 1);
            }
        }
        for (uniform, camera) in self.own.frame_uniforms.iter().zip([culling, &self.plan.camera]) {
            let layout = self.landscape.terrain.layout();
            self.gpu.write(uniform, &[FrameUniform::new(camera, layout, self.plan)]);
        }
    }

    fn layers(&mut self) -> Result<()> {
        let Self { gpu, plan, view, own: ViewResources { layers, occlusion, shadow_map, .. }, shared, landscape } =
            self;
        let (settings, snapshot) = (&plan.settings, &view.selection.snapshot);
        let input = LayerInput {
            gpu,
            settings,
            snapshot,
            display_camera: &plan.camera,
            elapsed: plan.step.elapsed,
            reprojection: plan.reprojection,
            occlusion: occlusion.as_ref(),
        };
        shared.heights.upload_heights(gpu, &landscape.terrain);
        layers.terrain.prepare(input, &mut shared.heights, &mut landscape.terrain, &plan.query)?;
        let start = Instant::now();
        layers.caves.prepare(input, &mut shared.triangles)?;
        view.stats.cull_time = start.elapsed();

        let (models, is_lit) = (&view.models.table, settings.ground_source().is_some());
        shadow_map.begin(gpu, is_lit && plan.has_plants, is_lit && !models.sections.is_empty());
        layers.models.prepare(input, &mut shared.model_meshes, models, shadow_map);

        view.stats.plants = PlantStats::default();
        if !plan.has_plants {
            layers.plants.clear();
            return Ok(());
        }
        let occluders = match settings.cull {
            Cull::Gpu if layers.caves.is_shut_in() => Occluders::All,
            // Only here do the plants wait for the terrain's cull.
            Cull::Cpu if !HorizonMap::suits(&snapshot.camera) => view.worker.finish().culler.occluders_for_plants(),
            _ => Occluders::None,
        };
        PlantModels::follow(&mut shared.plant_models, gpu, &view.plants.instances.lod_models);
        view.stats.plants =
            layers.plants.prepare(input, &shared.plant_models, &mut view.plants, occluders, shadow_map)?;
        Ok(())
    }

    fn overlays(&mut self) {
        let (Plan { settings, camera: display, .. }, snapshot) = (&*self.plan, &self.view.selection.snapshot);
        let overlays = &mut self.own.overlays;
        overlays.clear_boxes();
        if settings.outline_hidden_plants {
            let cells = self.view.plants.hidden_cells(&snapshot.camera, settings.plant_cull);
            overlays.hidden_cells.upload(
                self.gpu,
                BoxStyle::OutlinesOnTop,
                &DebugBox::red(cells, &snapshot.camera, display),
            );
        }
        if let Some((style, boxes)) = cave_boxes(snapshot, display, settings) {
            overlays.cave_boxes.upload(self.gpu, style, &boxes);
        }
    }

    fn shading(&mut self) {
        let Self { gpu, plan, view: View { stats, is_prefetch, .. }, own, shared, landscape } = self;
        (stats.pages_missing, stats.pages_baked, stats.is_settled) = (0, 0, true);
        let Some(source) = plan.settings.ground_source() else { return };
        let shading = shared.shading.get_or_insert_with(|| LandscapeShading::new(gpu));
        stats.is_settled = shading.follow(gpu, landscape, source != GroundSource::Direct);
        let input = ShadingInput {
            gpu,
            camera: &plan.shading_camera,
            settings: &plan.settings,
            is_prefetch: *is_prefetch,
            has_cloud_volume: plan.has_cloud_volume(),
        };
        if let Some(water) = own.shading.prepare(input, shading, &mut landscape.terrain, stats) {
            (plan.ground_source, plan.water) = (Some(source), water);
            let has_hdr = !plan.format.is_forward && !*is_prefetch;
            FrameImages::fit(&mut own.images, gpu, plan.camera.projection.viewport.size, has_hdr)
                .keep_mirror_image(gpu, has_hdr && water.is_any() && plan.settings.quality.reflection_steps() > 0);
        }
    }
}
