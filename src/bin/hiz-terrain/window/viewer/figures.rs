//! The figures: the view's state, what each stage culled, and what each pass cost.

use hiz_terrain::{Cull, Lod, PlantCull, Settings, View};

use super::{Session, Viewer};
use crate::args::{debug_name, milliseconds, mode_name};
use crate::world::World;

/// A group of labelled values.
pub type Section = Vec<(String, String)>;

/// What the cull mode in use has removed of the terrain.
#[derive(Debug, Clone, Copy)]
pub struct CullReport {
    pub mode: Cull,
    /// The share of the selected clusters that is not drawn.
    pub removed: f64,
}

/// What each stage removed, and its CPU time. The GPU's times are among the passes.
fn plant_rows(view: &mut View, settings: &Settings) -> Vec<(&'static str, String)> {
    let (own, cull) = (view.stats().plants, view.stats().cull);
    let is_on_gpu = cull == Cull::Gpu && settings.plant_cull == PlantCull::Pyramid;
    let early = if is_on_gpu { view.plant_census() } else { own };
    if early.resident == 0 {
        return Vec::new();
    }
    let row = |before: u32, after: u32, time| {
        let cost = if is_on_gpu { "GPU".into() } else { format!("{:.2} ms", milliseconds(time)) };
        format!("{}, {cost}", before.saturating_sub(after))
    };
    let last = if settings.plant_cull == PlantCull::Ray { "− ray (approximate)" } else { "− pyramid" };
    let stage = format!("{:?}", settings.plant_cull).to_lowercase();
    let outlined = if settings.outline_hidden_plants { "; hidden outlined" } else { "" };
    let mut rows = vec![
        ("plants", format!("{}, up to {stage}{outlined}", early.resident)),
        ("− distance", row(early.resident, early.in_range, own.distance_time)),
        ("− frustum", row(early.in_range, early.in_frustum, own.frustum_time)),
        (last, row(early.in_frustum, own.over_horizon, own.horizon_time)),
    ];
    rows.extend(is_on_gpu.then(|| ("− Hi-Z", row(own.over_horizon, own.drawn, own.list_time))));
    rows.push(("drawn", own.drawn.to_string()));
    rows
}

/// Shortens an adapter's name and keeps the back end. A browser's full name would stretch the panel too wide.
fn shortened(adapter: &str) -> String {
    let (name, backend) = adapter.rsplit_once(", ").unwrap_or_default();
    name.char_indices().nth(22).map_or(adapter.into(), |(end, _)| format!("{}…, {backend}", &name[..end]))
}

impl Viewer {
    pub fn cull_report(&mut self) -> CullReport {
        let clusters = self.view.selection(&self.session.world.landscape.terrain).census().clusters.max(1);
        let stats = self.view.stats();
        CullReport {
            mode: stats.cull,
            removed: f64::from(clusters.saturating_sub(stats.clusters_drawn)) / f64::from(clusters),
        }
    }

    /// The mean of the last frames' times, over about a second.
    pub fn seconds_per_frame(&self) -> f64 {
        let add = |(sum, count): (f64, f64), seconds: &f64| {
            if sum < 1.0 { (sum + seconds, count + 1.0) } else { (sum, count) }
        };
        let (sum, count) = self.frame_seconds.iter().rev().fold((0.0, 0.0), add);
        sum / count.max(1.0)
    }

    pub fn figures(&mut self, settings: &Settings, [width, height]: [u32; 2]) -> Vec<Section> {
        let (is_loading, seconds, moment) =
            (self.is_loading(), self.seconds_per_frame(), self.session.world.document.scene.moment);
        let Session { world: World { landscape, frame, .. }, pilot, .. } = &self.session;
        let terrain = &landscape.terrain;
        let census = self.view.selection(terrain).census();
        let chunks = self.view.selection(terrain).chunks_in_frustum();
        let plants = plant_rows(&mut self.view, settings);
        let stats = self.view.stats();
        let [x, y, z] = pilot.camera.position;
        let states = [
            (pilot.is_touring, ", tour"),
            (pilot.is_ghost, ", through ground"),
            (self.recording.is_some(), ", RECORDING"),
        ];
        let states: String = states.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect();
        let lod =
            if let Lod::Error(pixels) = settings.lod { format!("error {pixels:.1} px") } else { "distance".into() };
        let governed = self.governor.target_fps().map_or("off".into(), |fps| {
            format!("{:.0}% scale for {fps:.0} fps", 100.0 * self.governor.quality().scale)
        });
        let mut general = vec![
            ("adapter", shortened(&self.adapter)),
            ("cull", mode_name(stats.cull) + if settings.cull_from.is_some() { ", FROZEN" } else { "" }),
            ("frame", format!("{:.1} ms, {:.0} fps", 1000.0 * seconds, 1.0 / seconds.max(1e-4))),
            ("quality", format!("{lod}, {width}×{height}")),
            ("governor", governed),
            ("camera", format!("{x:.0}, {y:.0}, {z:.0}; {:.0} m/s{states}", pilot.speed)),
        ];
        general.extend(frame.lat_lon_at(x, z).map(|point| ("place", point.to_string())));
        if stats.pages_in_view > 0 {
            let minutes = (60.0 * settings.sun.hour()).round() as u32;
            general.push(("time", moment.map_or(format!("{}:{:02}", minutes / 60, minutes % 60), |it| it.to_string())));
            let (pages, missing, density) = (stats.pages_in_view, stats.pages_missing, stats.texels_per_cm);
            general.push(("pages", format!("{pages}, {missing} to come; {density:.2} texels/cm")));
        }
        general.extend(settings.debug.map(|view| ("debug view", debug_name(view))));

        let culls = u32::from(stats.cull != Cull::None);
        let facing = census.clusters_in_frustum - census.clusters_back_facing;
        let occluded =
            if matches!(stats.cull, Cull::Gpu | Cull::Cpu) { facing.saturating_sub(stats.clusters_drawn) } else { 0 };
        let late = if stats.cull == Cull::Gpu {
            format!(", {} in phase two", stats.clusters_drawn_late)
        } else {
            String::new()
        };
        let mut counts = vec![
            (
                "tiles",
                format!(
                    "{} in view of {}, {} resident{}",
                    census.tiles_in_frustum,
                    census.tiles,
                    terrain.resident_tiles(),
                    if is_loading { "+" } else { "" }
                ),
            ),
            ("clusters", census.clusters.to_string()),
            ("− frustum", (culls * (census.clusters - census.clusters_in_frustum)).to_string()),
            ("− back-facing", (culls * census.clusters_back_facing).to_string()),
            ("− occluded", occluded.to_string()),
            ("drawn", format!("{}{late}", stats.clusters_drawn)),
        ];
        counts.extend((chunks > 0).then(|| ("chunks left", crate::caves::chunks_left(chunks, stats, settings))));
        let time = |time| format!("{:.2} ms", milliseconds(time));
        let mut times =
            vec![("CPU select".into(), time(stats.select_time)), ("CPU cull".into(), time(stats.cull_time))];
        // The two phases of a pass share a row.
        for (pass, took) in &stats.passes {
            let label = format!("GPU {}", pass.trim_end_matches(['1', '2', ' ']));
            match times.iter_mut().find(|(other, _)| *other == label) {
                Some((_, sum)) => *sum += &format!(" + {}", time(*took)),
                None => times.push((label, time(*took))),
            }
        }
        if stats.passes.is_empty() {
            times.push(("GPU passes".into(), "unavailable".into()));
        }
        let owned =
            |rows: Vec<(&str, String)>| rows.into_iter().map(|(label, value)| (label.to_owned(), value)).collect();
        [owned(general), owned(counts), owned(plants), times]
            .into_iter()
            .filter(|rows: &Vec<_>| !rows.is_empty())
            .collect()
    }
}
