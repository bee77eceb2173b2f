//! The program on a desktop: its subcommands, and the window's files.

mod bake;
mod bench;
mod info;
mod input;
mod labels;
mod loading;
mod numbered;
mod output;
mod overwrite;
mod place;
mod render;
mod report;
mod shell;
mod system;
mod verify;
mod video;
mod window;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use self::loading::{Task, load_assets, load_session};
pub use self::output::tell;
pub use self::shell::Shell;
pub use self::system::{KEYS, NO_ADAPTER, Pending, display_hertz, instance, is_context_lost, text_field};
use crate::args::InputArgs;
use crate::window::WindowArgs;

const EXAMPLES: &str = "\
Examples:
  hiz-terrain                                      fly over the 16 km demo
  hiz-terrain canyon.tif                           fly over your own elevation file
  hiz-terrain --place 46.56N,7.98E                 download the terrain round a point, and fly there
  hiz-terrain render --camera summit -o view.png   one picture, with no display
  hiz-terrain render -o flight.mp4                 a video of the tour
  hiz-terrain verify                               check that culling changes no pixel here";

/// A GPU-driven terrain renderer whose culling never changes the picture.
///
/// With no subcommand it opens a window; with no input, on the 16 km demo.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Subcommands>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    window: WindowArgs,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Print what was read and what was assumed
    #[command(after_help = "Example:\n  hiz-terrain info canyon.tif --probe 10,20 --json")]
    Info(info::InfoArgs),
    /// Draw pictures or a video, with no display
    #[command(
        after_help = "Examples:\n  hiz-terrain render canyon.tif --camera valley --camera summit --time dusk -o view-{}.png\n  hiz-terrain render alps.tif --route walk.gpx --overlay walk.gpx -o walk.mp4"
    )]
    Render(render::RenderArgs),
    /// Check that culling changes no pixel on this machine's driver
    #[command(after_help = "Example:\n  hiz-terrain verify canyon.tif --msaa 4")]
    Verify(verify::VerifyArgs),
    /// Time a flight in each cull mode
    #[command(after_help = "Example:\n  hiz-terrain bench --cull gpu,frustum --camera valley --json")]
    Bench(bench::BenchArgs),
    /// Write a terrain and its whole scene as one file that opens at once, at any size
    #[command(
        after_help = "Examples:\n  hiz-terrain bake tiles/ -o alps.hzt\n  hiz-terrain bake scene.toml -o scene.hzt"
    )]
    Bake(bake::BakeArgs),
    /// Print a script that completes this command's words in a shell
    #[command(
        after_help = "Example:\n  hiz-terrain completions bash > ~/.local/share/bash-completion/completions/hiz-terrain"
    )]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or("hiz_terrain=warn"))
        .format(|out, record| {
            let level = record.level().as_str().to_lowercase().replace("warn", "warning");
            writeln!(out, "{level}: {}", crate::flags::with_flags(record.args()))
        })
        .init();
    let result = match &cli.command {
        None => window::run(&cli.window, &cli.input, Subcommands::has_subcommand),
        Some(Subcommands::Info(args)) => info::run(args),
        Some(Subcommands::Render(args)) => render::run(args),
        Some(Subcommands::Verify(args)) => verify::run(args),
        Some(Subcommands::Bench(args)) => bench::run(args),
        Some(Subcommands::Bake(args)) => bake::run(args),
        Some(Subcommands::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "hiz-terrain", &mut script);
            std::io::stdout().write_all(&script).map_err(Into::into)
        }
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    // The reader closed the pipe, so there is nothing to report.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::FAILURE;
    }
    output::tell(format_args!("error: {error}"));
    ExitCode::FAILURE
}
