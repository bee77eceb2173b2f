//! The `hiz-terrain` command: a window to fly in, and subcommands that need no display.

mod args;
mod bake;
mod bench;
mod caves;
mod flight;
mod info;
mod input;
mod look;
mod output;
mod render;
mod report;
mod verify;
mod window;
mod world;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const EXAMPLES: &str = "\
Examples:
  hiz-terrain                                      fly over the 16 km demo
  hiz-terrain canyon.tif                           fly over your own elevation file
  hiz-terrain render --camera summit -o view.png   one picture, with no display
  hiz-terrain verify                               check that culling changes no pixel here";

/// A GPU-driven terrain renderer whose culling never changes the picture.
///
/// With no subcommand it opens a window; with no input, on the 16 km demo.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::WindowArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Print what was read and what was assumed
    Info(info::InfoArgs),
    /// Draw frames to image files, with no display
    Render(render::RenderArgs),
    /// Check that culling changes no pixel on this machine's driver
    Verify(verify::VerifyArgs),
    /// Time a flight in each cull mode
    Bench(bench::BenchArgs),
    /// Write a tiled file that opens at once, at any size
    Bake(bake::BakeArgs),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or("hiz_terrain=warn"))
        .format(|out, record| {
            let level = record.level().as_str().to_lowercase().replace("warn", "warning");
            writeln!(out, "{level}: {}", record.args())
        })
        .init();
    let result = match &cli.command {
        None => window::run(cli.window),
        Some(Command::Info(args)) => info::run(args),
        Some(Command::Render(args)) => render::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Bench(args)) => bench::run(args),
        Some(Command::Bake(args)) => bake::run(args),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    // Whoever was reading has seen enough.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::FAILURE;
    }
    output::tell(format_args!("error: {error}"));
    ExitCode::FAILURE
}
