//! `hiz-terrain bake`: writes a terrain and its whole scene as one file that opens at once, at any size.

use std::path::{Path, PathBuf};
use std::time::Instant;

use hiz_terrain::{Error, Heightmap, ReadOptions, Scene, TileMaker};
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

/// Whether the scene only says where its heights are and how they are read.
fn is_terrain_alone(Document { scene, .. }: &Document) -> bool {
    let mut bare = Scene::default();
    (bare.inputs, bare.options) = (scene.inputs.clone(), scene.options.clone());
    *scene == bare
}

/// Writes the file, and returns whether it has tiles. A scene on the demo needs none.
fn write(document: Document, output: &Path) -> hiz_terrain::Result<bool> {
    let scene = document.scene.clone();
    let is_on_demo = scene.inputs.is_empty() && scene.place.is_none();
    input::check_files(&scene)?;
    if document.inputs.is_empty() && is_terrain_alone(&document) {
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

/// Writes a file, opens it, and says what it holds. One whose scene does not open is removed.
fn bake(document: Document, output: &Path) -> hiz_terrain::Result<String> {
    if !write(document, output)? {
        return Ok("a scene on the demo".into());
    }
    let (map, baked) = (Heightmap::open(&[output], &ReadOptions::default())?, Document::open(&[output.into()])?);
    input::tell_warnings(&map);
    input::tell_assumptions(&map);
    let samples = format!("{} × {} samples", map.layout().width, map.layout().height);
    if baked.is_bare() {
        return Ok(samples);
    }
    check_scene(baked, map).inspect_err(|_| _ = std::fs::remove_file(output))?;
    Ok(samples + " and their scene")
}

pub fn run(args: &BakeArgs) -> Result {
    let (started, output) = (Instant::now(), &args.output);
    let name = output.maybe_quote();
    if !has_extension(output, &["hzt"]) {
        return Err(usage(&format!("the output's name must end in .hzt, and {name} does not")));
    }
    if args.scene.camera.len() > 1 {
        return Err(usage("a scene has one camera; for a flight through several, give --route"));
    }
    let document = args.input.document(&args.scene)?;
    overwrite::check(&document.files_read(), [("-o", output.clone())])?;
    let content = match output.canonicalize() {
        // The old file stays until the new one's scene has been opened.
        Ok(old) if old.is_file() && !is_terrain_alone(&document) => {
            let failed = |error| Error::file(output, error);
            let mut names = tempfile::Builder::new();
            let beside = names.prefix(".").suffix(".hzt").make_in(old.parent().unwrap_or(&old), |_| Ok(()));
            let new = beside.map_err(failed)?.into_temp_path();
            let content = bake(document, &new)
                .map_err(|error| error.to_string().replace(&*new.to_string_lossy(), &output.to_string_lossy()))?;
            std::fs::set_permissions(&new, old.metadata().map_err(failed)?.permissions()).map_err(failed)?;
            new.persist(&old).map_err(|refused| failed(refused.error))?;
            content
        }
        _ => bake(document, output)?,
    };
    let (size, seconds) = (DecimalBytes(output.metadata()?.len()), started.elapsed().as_secs_f64());
    print(&format!("{name}: {content}, {size}, in {seconds:.1} s\n"))
}
