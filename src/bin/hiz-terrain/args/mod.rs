//! The flags that the window, the page's address and the subcommands share. Those here say how a scene is drawn.

mod input;
mod look;
mod scene;

use std::ops::RangeInclusive;

use clap::ValueEnum;
use hiz_terrain::{Cull, DebugView, Lens, Lod, PlantCull, Select, Settings, Shading};

pub use self::input::InputArgs;
#[cfg(not(target_family = "wasm"))]
pub use self::input::ReadArgs;
pub use self::scene::SceneArgs;
use crate::caves::CaveArgs;
use crate::flight::spot::{NEEDS_ANGLES, Spot};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CullArg {
    /// gpu where it works, else cpu
    Auto,
    /// Hi-Z in compute shaders
    Gpu,
    /// Occlusion in software
    Cpu,
    /// No occlusion culling
    Frustum,
    /// No visibility stage at all
    None,
}

impl From<CullArg> for Cull {
    fn from(arg: CullArg) -> Self {
        match arg {
            CullArg::Auto => Self::Auto,
            CullArg::Gpu => Self::Gpu,
            CullArg::Cpu => Self::Cpu,
            CullArg::Frustum => Self::Frustum,
            CullArg::None => Self::None,
        }
    }
}

/// The size of a picture unless `--size` gives another.
pub const FULL_HD: [u32; 2] = [1920, 1080];

/// The modes that `auto` can stand for and the two that they are compared with.
pub const MODES: [Cull; 4] = [Cull::Gpu, Cull::Cpu, Cull::Frustum, Cull::None];

/// A mode as `--cull` spells it.
pub fn mode_name(cull: Cull) -> String {
    format!("{cull:?}").to_lowercase()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LodArg {
    /// Split while the geometric error exceeds --pixel-error
    Error,
    /// Split within 1.5 times a tile's side
    Distance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum SelectArg {
    Cpu,
    Gpu,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OccludersArg {
    /// A horizon sweep where that is valid, else boxes
    Sweep,
    /// Boxes in a software depth buffer
    Boxes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum PlantCullArg {
    /// Only what is out of range
    Distance,
    /// Also what is outside the frustum
    Frustum,
    /// Also by 24 heights on the line to each plant; approximate
    Ray,
    /// Also what the height pyramid proves hidden
    Pyramid,
}

/// The plant cull stages, in the order of [`PlantCullArg`].
pub const PLANT_STAGES: [PlantCull; 4] = [PlantCull::Distance, PlantCull::Frustum, PlantCull::Ray, PlantCull::Pyramid];

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ShadingArg {
    /// Materials from the virtual texture, under sun and sky
    Full,
    /// The same materials, blended for every pixel
    Direct,
    /// One lit colour
    Flat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Samples {
    #[value(name = "1")]
    One = 1,
    #[value(name = "4")]
    Four = 4,
}

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Drawing")]
pub struct DrawArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// How many frames to take along the flight
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub frames: Option<u32>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// A pinhole camera in the pixels of --size, or else of 1920x1080; as in OpenCV, the top left pixel's centre is 0,0
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = intrinsics, conflicts_with_all = ["fov", "ortho"])]
    intrinsics: Option<[f64; 4]>,
    /// The rule for the level of detail
    #[arg(long, ignore_case = true, default_value = "error")]
    lod: LodArg,
    /// Where tiles are selected; gpu needs --cull gpu
    #[arg(long, ignore_case = true, default_value = "cpu")]
    select: SelectArg,
    /// How --cull cpu finds what is hidden
    #[arg(long, ignore_case = true, default_value = "sweep")]
    occluders: OccludersArg,
    /// The last stage that culls plants on the CPU; any but pyramid takes the place of the GPU's
    #[arg(long, ignore_case = true, default_value = "pyramid")]
    plant_cull: PlantCullArg,
    /// Outline in red the cells of plants that the ground hides
    #[arg(long)]
    outline_hidden: bool,
    #[command(flatten)]
    pub caves: CaveArgs,
    /// How the ground is coloured
    #[arg(long, ignore_case = true, default_value = "full")]
    shading: ShadingArg,
    /// Samples per pixel; 4 takes the place of temporal antialiasing
    #[arg(long, default_value = "1")]
    msaa: Samples,
    /// A debug view: lod, clusters, wireframe, pages, cpu-buffer, cave-search, or a level as in pyramid:2 or
    /// cave-boxes:0
    #[arg(long, value_name = "VIEW", value_parser = debug_view)]
    debug: Option<DebugView>,
}

impl DrawArgs {
    pub fn settings(&self, cull: Cull) -> crate::error::Result<Settings> {
        if self.select == SelectArg::Gpu && !matches!(cull, Cull::Auto | Cull::Gpu) {
            return Err(usage("--select gpu needs --cull gpu"));
        }
        let SceneArgs { camera, look_at, orbit, .. } = &self.scene;
        if look_at.or(*orbit).is_none() && camera.iter().any(|spot| matches!(spot, Spot::At { angles: None, .. })) {
            return Err(usage(NEEDS_ANGLES));
        }
        self.pinhole().transpose().map_err(|error| usage(&format!("--intrinsics: {error}")))?;
        let mut settings = Settings::default();
        settings.select = if self.select == SelectArg::Gpu { Select::Gpu } else { Select::Cpu };
        settings.cull = if settings.select == Select::Gpu { Cull::Gpu } else { cull };
        settings.lod = if self.lod == LodArg::Distance { Lod::Distance } else { Lod::default() };
        settings.shading = match self.shading {
            ShadingArg::Full => Shading::Full,
            ShadingArg::Direct => Shading::Direct,
            ShadingArg::Flat => Shading::Flat,
        };
        (settings.plant_cull, settings.outline_hidden_plants) =
            (PLANT_STAGES[self.plant_cull as usize], self.outline_hidden);
        settings.samples = self.msaa as u32;
        settings.occluder_boxes = self.occluders == OccludersArg::Boxes;
        settings.cave_culling = self.caves.stages();
        settings.debug = self.debug;
        Ok(settings)
    }

    pub fn pinhole(&self) -> Option<hiz_terrain::Result<Lens>> {
        self.intrinsics.map(|numbers| Lens::from_intrinsics(numbers, self.size.unwrap_or(FULL_HD)))
    }
}

/// Returns the settings with another cull mode. Only the GPU path can select on the GPU.
pub fn in_mode(mut settings: Settings, cull: Cull) -> Settings {
    settings.cull = cull;
    if cull != Cull::Gpu {
        settings.select = Select::Cpu;
    }
    settings
}

pub fn milliseconds(time: std::time::Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// A usage error, which exits with status 2.
pub fn usage(message: &str) -> Box<dyn std::error::Error> {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}

pub fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = text.trim().parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&pixels| pixels > 0);
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("expected a width and a height in pixels, as in 1920x1080")
}

fn intrinsics(text: &str) -> Result<[f64; 4], &'static str> {
    let numbers: Option<Vec<_>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("expected four numbers of pixels, as in 800,800,959.5,539.5")
}

const DEBUG_VIEWS: [(&str, DebugView); 8] = [
    ("lod", DebugView::Lod),
    ("clusters", DebugView::Clusters),
    ("wireframe", DebugView::Wireframe),
    ("pages", DebugView::Pages),
    ("cpu-buffer", DebugView::CpuBuffer),
    ("pyramid", DebugView::Pyramid(0)),
    ("cave-search", DebugView::CaveSearch),
    ("cave-boxes", DebugView::CaveBoxes(0)),
];

fn debug_view(text: &str) -> Result<DebugView, &'static str> {
    let text = text.to_lowercase();
    let named = DEBUG_VIEWS.into_iter().find_map(|(name, view)| (name == text).then_some(view));
    let level = || text.strip_prefix("pyramid:")?.parse().ok().filter(|&level| level < 16).map(DebugView::Pyramid);
    let boxes = || text.strip_prefix("cave-boxes:")?.parse().ok().filter(|&level| level < 5).map(DebugView::CaveBoxes);
    named.or_else(level).or_else(boxes).ok_or(
        "expected lod, clusters, wireframe, pages, cpu-buffer, cave-search, pyramid:0 to 15, or cave-boxes:0 to 4",
    )
}

/// A view as `--debug` spells it.
pub fn debug_name(view: DebugView) -> String {
    match view {
        DebugView::CaveBoxes(level) => format!("cave-boxes:{level}"),
        DebugView::Pyramid(level) => format!("pyramid:{level}"),
        _ => DEBUG_VIEWS.into_iter().filter_map(|(name, known)| (known == view).then_some(name)).collect(),
    }
}

/// The flags for those settings that no scene holds. One that is as usual has no value.
pub fn view_flags(settings: &Settings) -> [(&'static str, Option<String>); 9] {
    let (usual, caves) = (Settings::default(), settings.cave_culling);
    let name = |variant: &dyn std::fmt::Debug| format!("{variant:?}").to_lowercase();
    let cave_stages = match (caves.search, caves.occlusion) {
        (true, true) => None,
        (true, false) => Some("search"),
        (false, true) => Some("occlusion"),
        (false, false) => Some("frustum"),
    };
    [
        ("select", (settings.select != usual.select).then(|| name(&settings.select))),
        ("lod", (settings.lod == Lod::Distance).then(|| "distance".into())),
        ("shading", (settings.shading != usual.shading).then(|| name(&settings.shading))),
        ("msaa", (settings.samples > 1).then(|| settings.samples.to_string())),
        ("debug", settings.debug.map(debug_name)),
        ("plant-cull", (settings.plant_cull != usual.plant_cull).then(|| name(&settings.plant_cull))),
        ("outline-hidden", settings.outline_hidden_plants.then(String::new)),
        ("cave-cull", cave_stages.map(Into::into)),
        ("cave-budget", caves.step_budget.map(|steps| steps.to_string())),
    ]
}
