//! Opens terrains and scenes between frames. Heightmaps and places are baked by a worker, and then stream as any baked
//! file does.

use std::cell::Cell;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hiz_terrain::{Error, Heightmap, MapFrame, ReadOptions, RemoteFile, Result, Scene};
use wasm_bindgen::closure::Closure;

use super::address::{AWAITED, SceneFlags};
use super::remote::{OpenFile, Remote};
use super::system::Pending;
use super::{disk, page};
use crate::args::SceneArgs;
use crate::document::{Document, has_extension};
use crate::place;
use crate::window::{Opening, Session};
use crate::world::{Assets, World};

/// A tile lies under at most so many coarser ones, each of which takes a round of requests.
const MAX_ROUNDS: usize = 24;

pub type Progress = Rc<dyn Fn(f64)>;

/// Work that goes on between frames.
pub struct Task<T> {
    result: Pending<Result<T>>,
    done: Rc<Cell<f64>>,
}

impl<T: 'static> Task<T> {
    fn new(work: impl AsyncFnOnce(Progress) -> Result<T> + 'static) -> Self {
        let done = Rc::<Cell<f64>>::default();
        let shared = done.clone();
        Self { result: Pending::new(async move { work(Rc::new(move |share| shared.set(share))).await }), done }
    }

    pub fn progress(&self) -> f64 {
        self.done.get()
    }

    pub fn take(&mut self) -> Option<Result<T>> {
        self.result.take()
    }
}

pub fn load_session(opening: Opening, flags: SceneArgs) -> Task<Session> {
    Task::new(async move |progress| open(opening, &flags, None, progress).await)
}

pub fn load_assets(assets: Assets, scene: Scene, frame: MapFrame) -> Task<Assets> {
    Task::new(async move |_| read_assets(&assets, &scene, frame).await)
}

async fn read_assets(assets: &Assets, scene: &Scene, frame: MapFrame) -> Result<Assets> {
    for path in scene.files() {
        disk::fetch(&path).await?;
    }
    assets.changed_for(scene, frame, |_| ())
}

fn only_baked(inputs: &[PathBuf]) -> Option<&Path> {
    if let [only] = inputs { Some(&**only).filter(|path| has_extension(path, &["hzt"])) } else { None }
}

/// Of a scene's reading options, those that are still to be applied to the baked file that the page has of it.
pub fn options_of_bake(scene: &Scene) -> ReadOptions {
    match only_baked(&scene.inputs) {
        Some(_) => scene.options.clone(),
        None if scene.place.is_some() => place::options_of_bake(scene),
        None => ReadOptions::default(),
    }
}

/// Has a worker bake a scene's heightmaps or its place.
async fn bake(document: &Document, progress: &Progress) -> Result<OpenFile> {
    let (scene, progress) = (&document.scene, progress.clone());
    let report = Closure::<dyn Fn(f64)>::new(move |share| progress(share));
    let inputs = scene.inputs.iter().map(|path| disk::text(path)).collect();
    let handle = page::bake(&scene.to_toml()?, inputs, scene.tiles.as_deref(), &report).await;
    let handle = handle.map_err(|thrown| Error::Source(page::message_of(&thrown)))?.as_f64().unwrap_or_default();
    Ok(OpenFile { handle: handle as u32, path: document.name().into() })
}

/// `first` is the baked file that has been opened for its scene.
async fn read_terrain(document: Document, first: Option<(OpenFile, RemoteFile)>, progress: &Progress) -> Result<World> {
    let scene = &document.scene;
    if scene.inputs.is_empty() && scene.place.is_none() {
        return World::demo(document);
    }
    let (open, file) = match first {
        Some(first) => first,
        None => {
            let open = match only_baked(&scene.inputs) {
                Some(path) => OpenFile::at(path)?,
                None => bake(&document, progress).await?,
            };
            let file = open.baked(&**progress).await?;
            (open, file)
        }
    };
    let (open, options) = (Arc::new(open), options_of_bake(scene));
    let mut world = if scene.blocks.is_empty() && scene.edits.is_none() {
        let (file, own) = (Arc::new(file.with_options(&options)?), open.clone());
        let (frame, info) = ((&*file).into(), file.info());
        let mut world = World::new(document, move || Remote::new(own.clone(), file.clone()))?;
        (world.frame, world.warnings, world.info) = (frame, info.warnings.clone(), info);
        world
    } else {
        // Blocks are built from tiles that must be at hand.
        World::of_heightmap(
            document,
            Heightmap::from_reader(&open.path, Cursor::new(open.whole().await?), &options)?.into(),
        )?
    };
    world.file = Some(open);
    Ok(world)
}

/// Waits for the roots, and for the ground under the scene's positions, without holding up the page.
async fn wait_for_ground(world: &mut World) -> Result<()> {
    world.damage.tolerate();
    for round in 0..MAX_ROUNDS {
        if round > 0 && world.has_ground_for_scene() {
            break;
        }
        world.landscape.terrain.update()?;
        while world.landscape.terrain.is_loading() {
            page::take_turn(false).await;
            world.has_ground_for_scene();
            world.landscape.terrain.update()?;
        }
    }
    Ok(())
}

/// `own` are the flags of the address, if that asks for this very terrain.
pub async fn open(opening: Opening, flags: &SceneArgs, own: Option<SceneFlags>, progress: Progress) -> Result<Session> {
    let (continues, mut first) = (matches!(opening, Opening::Again(_)), None);
    let inputs = if let Opening::Files(inputs) = &opening { inputs.clone() } else { Vec::new() };
    let scene_file = inputs.iter().find(|path| has_extension(path, &["toml"]));
    if let Some(path) = only_baked(&inputs) {
        let open = OpenFile::at(path)?;
        let file = open.baked(&*progress).await?;
        first = Some((open, file));
    } else if let Some(path) = scene_file {
        disk::fetch(path).await?;
    }
    let mut document = opening.document(flags)?;
    // The files that were chosen with a scene file have lost their folders.
    for scene in [&mut document.as_opened, &mut document.scene] {
        let find = |path: &mut PathBuf| {
            scene_file.into_iter().for_each(|by| *path = page::find(&disk::text(path), &disk::text(by)).into())
        };
        scene.files_mut().for_each(find);
        scene.inputs.iter_mut().for_each(find);
    }
    let is_awaited = |(name, _): &mut (Option<String>, _)| {
        !inputs.is_empty() && name.as_ref().is_none_or(|it| *it == document.name())
    };
    let own = own.or_else(|| Some(AWAITED.with_borrow_mut(|awaited| awaited.take_if(is_awaited))?.1));
    if let Some(flags) = &own {
        flags.lay_over(&mut document.scene)?;
        document
            .scene
            .files()
            .difference(&document.as_opened.files())
            .for_each(|path| page::add_on_server(&disk::text(path)));
    }
    let mut world = read_terrain(document, first, &progress).await?;
    world.assets = read_assets(&world.assets, &world.document.scene, world.frame).await?;
    wait_for_ground(&mut world).await?;
    let mut session = Session::new(world, false)?;
    session.continues = continues;
    Ok(session)
}
