//! One frame's figures, as `render --json` and `bench` print them.

use std::time::Instant;

use cpu_time::ThreadTime;
use hiz_terrain::{Camera, Landscape, Offscreen, Settings, View};
use serde::Serialize;

use crate::args::milliseconds;
use crate::flight::route::Key;

/// One frame's figures. Scripts rely on the keys: see `docs/cli.md`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FrameReport {
    pub camera: [f64; 5],
    /// Its azimuth from true north, and its elevation.
    pub sun: [f64; 2],
    pub tiles_in_frustum: u32,
    pub tile_bytes_in_frustum: u64,
    pub clusters_in_frustum: u32,
    pub clusters_drawn: u32,
    pub clusters_visible: Option<u32>,
    pub triangles_drawn: u32,
    pub plants_in_range: u32,
    pub plants_in_frustum: u32,
    pub plants_drawn: u32,
    pub plants_visible: Option<u32>,
    pub chunks_in_frustum: u32,
    pub chunks_after_search: u32,
    pub chunks_drawn: u32,
    pub instances_drawn: u32,
    pub texels_per_cm: f64,
    pub pages_in_view: u32,
    pub pages_baked: u32,
    pub texture_bytes: u64,
    pub gpu_bytes: u64,
    pub select_cpu_ms: f64,
    pub cull_cpu_ms: f64,
    pub render_cpu_ms: f64,
    pub frame_ms: f64,
    /// Each pass's GPU time, in the order in which the passes ran.
    #[serde(serialize_with = "as_map")]
    pub passes_ms: Vec<(String, f64)>,
}

impl FrameReport {
    /// Counts the sun's azimuth from true north, which lies at that yaw.
    pub fn with_true_north(self, yaw: f64) -> Self {
        Self { sun: [(self.sun[0] - yaw).rem_euclid(360.0), self.sun[1]], ..self }
    }
}

pub fn as_map<S: serde::Serializer, T: Serialize>(pairs: &[(String, T)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

/// Draws one frame from what is resident, and measures it.
pub fn draw(
    offscreen: &mut Offscreen,
    view: &mut View,
    landscape: &mut Landscape,
    camera: &Camera,
    size: [u32; 2],
    settings: &Settings,
) -> hiz_terrain::Result<FrameReport> {
    let (start, thread) = (Instant::now(), ThreadTime::now());
    offscreen.submit(view, landscape, camera, size, settings)?;
    let own_work = thread.elapsed();
    offscreen.wait()?;
    let finished = start.elapsed();

    // The first call starts the readback of the timestamps.
    view.stats();
    offscreen.wait()?;
    let census = view.selection(&landscape.terrain).census();
    let chunks_in_frustum = view.selection(&landscape.terrain).chunks_in_frustum();
    let plants = view.plant_census();
    let stats = view.stats();
    Ok(FrameReport {
        camera: Key::new(0.0, camera).camera,
        sun: [settings.sun.azimuth, settings.sun.elevation],
        tiles_in_frustum: census.tiles_in_frustum,
        tile_bytes_in_frustum: census.tile_bytes_in_frustum,
        clusters_in_frustum: census.clusters_in_frustum,
        clusters_drawn: stats.clusters_drawn,
        triangles_drawn: stats.triangles_drawn,
        plants_in_range: plants.in_range,
        plants_in_frustum: plants.in_frustum,
        plants_drawn: stats.plants.drawn,
        chunks_in_frustum,
        chunks_after_search: stats.chunks.after_search,
        chunks_drawn: stats.chunks.drawn,
        instances_drawn: stats.instances_drawn,
        texels_per_cm: stats.texels_per_cm,
        pages_in_view: stats.pages_in_view,
        pages_baked: stats.pages_baked,
        texture_bytes: stats.texture_bytes,
        gpu_bytes: stats.gpu_bytes,
        select_cpu_ms: milliseconds(stats.select_time),
        cull_cpu_ms: milliseconds(stats.cull_time),
        render_cpu_ms: milliseconds(own_work),
        frame_ms: milliseconds(finished),
        passes_ms: stats.passes.iter().map(|(pass, time)| (pass.clone(), milliseconds(*time))).collect(),
        ..FrameReport::default()
    })
}

pub fn visible_plants(
    offscreen: &mut Offscreen,
    landscape: &mut Landscape,
    camera: &Camera,
    size: [u32; 2],
    settings: &Settings,
) -> hiz_terrain::Result<u32> {
    let has_plants = settings.layers.plants && !landscape.plants().is_empty();
    if has_plants { offscreen.count_visible_plants(landscape, camera, size, settings) } else { Ok(0) }
}

pub fn print_json(value: &impl Serialize) -> crate::error::Result {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string(value)?)?)
}
