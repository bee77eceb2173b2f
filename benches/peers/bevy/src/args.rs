//! The command line.

use std::num::NonZero;
use std::path::PathBuf;

use argh::{FromArgValue, FromArgs};

#[derive(Clone, Copy, FromArgValue)]
pub enum Look {
    Bare,
    Standard,
    Contours,
}

/// Times Bevy on exported views, and prints the medians as JSON.
#[derive(FromArgs)]
pub struct Args {
    /// a file from export_views
    #[argh(positional)]
    pub export: PathBuf,
    /// only the views whose name starts so, as in valley or valley+90
    #[argh(option, default = "String::new()")]
    pub views: String,
    /// timed frames for each view (5)
    #[argh(option, default = "NonZero::new(5).unwrap()")]
    pub frames: NonZero<usize>,
    /// use Bevy's occlusion culling, with the depth prepass that it needs
    #[argh(switch)]
    pub occlusion: bool,
    /// draw directly, and not from lists built on the GPU; this rules out --occlusion
    #[argh(switch)]
    pub direct: bool,
    /// bare (one constant colour), standard (an unlit StandardMaterial) or contours (of depth, for checking)
    #[argh(option, default = "Look::Bare")]
    pub material: Look,
    /// quads across each band of the index order; 128 is plain rows (16)
    #[argh(option, default = "NonZero::new(16).unwrap()")]
    pub band: NonZero<u16>,
    /// index each tile as one triangle strip, and not as a list
    #[argh(switch)]
    pub strip: bool,
    /// save each view as a PNG in this folder
    #[argh(option)]
    pub pictures: Option<PathBuf>,
}
