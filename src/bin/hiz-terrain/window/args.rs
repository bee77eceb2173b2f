//! The window's flags.

use hiz_terrain::Settings;

use super::pilot::Navigation;
use crate::args::{CullArg, DrawArgs, within};
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct WindowArgs {
    /// Where and how far to cull
    #[arg(long, ignore_case = true, default_value = "auto")]
    pub cull: CullArg,
    /// Trade pixel error and render scale for this frame rate; 0 turns that off
    #[arg(long, value_name = "FPS", default_value = "60", value_parser = within(0.0..=1000.0))]
    pub target_fps: f64,
    /// What dragging and the wheel do at first
    #[arg(long = "move", value_name = "HOW", ignore_case = true, default_value = "orbit")]
    pub navigation: Navigation,
    /// Start without the interface; H brings it back
    #[arg(long)]
    pub no_hud: bool,
    /// Hold wind, waves and clouds still
    #[arg(long)]
    pub still: bool,
    #[command(flatten)]
    pub draw: DrawArgs,
}

impl WindowArgs {
    pub fn settings(&self) -> Result<Settings> {
        self.draw.settings(self.cull.into())
    }
}
