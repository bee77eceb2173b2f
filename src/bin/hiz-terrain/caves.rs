//! The cave flags and the caves' row of the figures.

use clap::ValueEnum;
use hiz_terrain::{CaveCulling, FrameStats, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum CaveStageArg {
    /// Nothing after the frustum
    Frustum,
    /// The search through connected air
    Search,
    /// Occluder boxes on the CPU path, Hi-Z on the GPU path
    Occlusion,
}

#[derive(Debug, Clone, clap::Args)]
pub struct CaveArgs {
    /// The stages that cull chunks under --cull gpu and cpu
    #[arg(long, ignore_case = true, value_name = "STAGES", value_delimiter = ',', default_value = "search,occlusion")]
    cave_cull: Vec<CaveStageArg>,
    /// Ends the search through caves after so many steps; approximate, so it can change the picture
    #[arg(long, value_name = "STEPS")]
    cave_budget: Option<u16>,
}

impl CaveArgs {
    pub fn stages(&self) -> CaveCulling {
        let mut stages = CaveCulling::default();
        [stages.search, stages.occlusion] =
            [CaveStageArg::Search, CaveStageArg::Occlusion].map(|stage| self.cave_cull.contains(&stage));
        stages.step_budget = self.cave_budget;
        stages
    }

    /// Cycles the cave search: on, on with a step budget, off.
    pub fn next_search(&self, stages: &mut CaveCulling) {
        (stages.search, stages.step_budget) = match (stages.search, stages.step_budget) {
            (true, None) => (true, self.cave_budget.or(Some(24))),
            (search, _) => (!search, None),
        };
    }
}

/// The chunks that are left after each stage.
pub fn chunks_left(in_frustum: u32, stats: &FrameStats, settings: &Settings) -> String {
    let stages = settings.cave_culling;
    let search = match (stages.search, stages.step_budget) {
        (false, _) => "search off",
        (true, Some(_)) => "budget (approximate)",
        (true, None) => "search",
    };
    let occlusion = if stages.occlusion { "occlusion" } else { "occlusion off" };
    format!("frustum {in_frustum}, {search} {}, {occlusion} {}", stats.chunks.after_search, stats.chunks.drawn)
}
