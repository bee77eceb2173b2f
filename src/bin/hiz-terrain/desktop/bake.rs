//! `hiz-terrain bake`: writes a terrain and its whole scene as one file that opens at once, at any size.

use std::path::{Path, PathBuf};
use std::time::Instant;

use hiz_terrain::{Heightmap, ReadOptions, Scene, TileMaker};
use indicatif::DecimalBytes;
use os_display::Quotable;

use super::info::print;
use super::input::{self, with_progress};
use super::{overwrite, place};
use crate::args::{InputArgs, SceneArgs, usage};
use crate::document::{Document, has_extension};
use crate::error::Result;
use crate::saved_scene::SavedScene;
use crate::world::{World, demo};

#[derive(clap::Args)]
pub struct BakeArgs {
    /// The file to write; it is replaced only when the bake is complete
    #[arg(short, long, value_name = "OUT.hzt")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    scene: SceneArgs,
}

/// Writes the file, and returns whether it has tiles. A scene on the demo needs none.
fn write(document: Document, output: &Path) -> hiz_terrain::Result<bool> {
    let (scene, mut bare) = (document.scene.clone(), Scene::default());
    let is_on_demo = scene.inputs.is_empty() && scene.place.is_none();
    bare.options.clone_from(&scene.options);
    input::check_files(&scene)?;
    if document.inputs.is_empty() && scene == bare {
        let demo = demo::tiles(&scene.options)?;
        with_progress("baking", &|_| (), |report| Heightmap::save_tiles(&*demo, &Default::default(), output, report))?;
        return Ok(true);
    }
    if is_on_demo || scene.edits.is_some() {
        let mut world = input::read_world(document, &|_| ())?;
        world.apply()?;
        let saved = SavedScene::new(&mut world, scene)?;
        let (files, edits) = saved.packed()?;
        with_progress("baking", &|_| (), |report| files.save(saved.heightmap.as_deref(), &edits, output, report))?;
    } else {
        let (files, (inputs, options)) = (scene.pack(None)?, place::inputs_of(&scene, &|_| ())?);
        with_progress("baking", &|_| (), |report| {
            Heightmap::bake_with(&inputs, &options, Some(&files), output, report)
        })?;
    }
    Ok(!is_on_demo)
}

/// Opens a baked file's scene as a viewer would, so that a fault in it is found before the file is handed on.
fn check_scene(document: Document, map: Heightmap) -> hiz_terrain::Result<()> {
    let mut world = World::of_heightmap(document, map.into())?;
    world.assets = with_progress("tiling the drape", &|_| (), |report| {
        world.assets.changed_for(&world.document.scene, world.frame, report)
    })?;
    world.apply()?;
    world.start()?.map(|spot| world.camera_at(spot)).transpose()?;
    if world.has_own_flight() { world.route().map(drop) } else { Ok(()) }
}

pub fn run(args: &BakeArgs) -> Result {
    let (started, output) = (Instant::now(), &args.output);
    let name = output.maybe_quote();
    if !has_extension(output, &["hzt"]) {
        return Err(usage(&format!("the output's name must end in .hzt, and {name} does not")));
    }
    let document = args.input.document(&args.scene)?;
    overwrite::check(&document.files_read(), [("-o", output.clone())])?;
    let mut content = "a scene on the demo".to_owned();
    if write(document, output)? {
        let (map, baked) =
            (Heightmap::open(&[output], &ReadOptions::default())?, Document::open(std::slice::from_ref(output))?);
        input::tell_warnings(&map);
        input::tell_assumptions(&map);
        content = format!("{} × {} samples", map.layout().width, map.layout().height);
        if !baked.is_bare() {
            content += " and their scene";
            check_scene(baked, map)
                .map_err(|error| format!("{name} was written, but its scene does not open: {error}"))?;
        }
    }
    let (size, seconds) = (DecimalBytes(output.metadata()?.len()), started.elapsed().as_secs_f64());
    print(&format!("{name}: {content}, {size}, in {seconds:.1} s\n"))
}
