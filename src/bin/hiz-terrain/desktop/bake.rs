//! `hiz-terrain bake`: writes a tiled file that opens at once, at any size.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use hiz_terrain::{Heightmap, ReadOptions, TileMaker};
use indicatif::DecimalBytes;
use os_display::Quotable;

use crate::desktop::info::print;
use crate::desktop::input::{self, ReadArgs};
use crate::desktop::overwrite;

#[derive(clap::Args)]
pub struct BakeArgs {
    /// The file to write; it is replaced only when the bake is complete
    #[arg(short, long, value_name = "OUT.hzt")]
    output: PathBuf,
    #[command(flatten)]
    input: ReadArgs,
}

pub fn run(args: &BakeArgs) -> Result<(), Box<dyn Error>> {
    let (started, output) = (Instant::now(), &args.output);
    if !input::is_baked(output) {
        return Err(crate::args::usage(&format!(
            "the output's name must end in .hzt, and {} does not",
            output.maybe_quote()
        )));
    }
    overwrite::check(&args.input.files()?, [("-o", output.clone())])?;
    let (inputs, options) = super::place::inputs_of(&args.input.scene()?)?;
    input::with_progress("baking", |report| match inputs.is_empty() {
        true => Heightmap::save_tiles(&*input::demo(&options)?, &Default::default(), output, report),
        false => Heightmap::bake(&inputs, &options, output, report),
    })?;

    let baked = Heightmap::open(&[output], &ReadOptions::default())?;
    input::tell_warnings(&baked);
    input::tell_assumptions(&baked);
    let (layout, size) = (baked.layout(), DecimalBytes(output.metadata()?.len()));
    let (name, seconds) = (output.maybe_quote(), started.elapsed().as_secs_f64());
    print(&format!("{name}: {} × {} samples, {size}, in {seconds:.1} s\n", layout.width, layout.height))
}
