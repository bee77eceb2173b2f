//! Streams a baked file that the page reads by ranges: from a server, or from what the user has dropped.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hiz_terrain::{Error, Layout, RemoteFile, Result, Tile, TileKey, TileSource};

use super::page;
use crate::args::DrawArgs;
use crate::window::Session;
use crate::world::World;

type Answers = Mutex<Vec<(TileKey, Result<Tile>)>>;

struct Remote {
    name: String,
    file: Arc<RemoteFile>,
    answers: Arc<Answers>,
}

/// A file's name without the prefix that `files.js` adds to tell files apart.
fn shown(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

async fn read(name: &str, range: Range<u64>) -> Result<Vec<u8>> {
    let bytes = page::read(name, range.start as f64, range.end as f64).await;
    Ok(js_sys::Uint8Array::from(bytes.map_err(|thrown| Error::file(shown(name), page::message_of(&thrown)))?).to_vec())
}

impl TileSource for Remote {
    fn layout(&self) -> Layout {
        self.file.layout()
    }

    fn request(&mut self, key: TileKey) {
        let (name, file, answers) = (self.name.clone(), self.file.clone(), self.answers.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let tile = file.tile(key, async |range| read(&name, range).await).await;
            answers.lock().map(|mut answers| answers.push((key, tile))).ok();
        });
    }

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        self.answers.lock().ok()?.pop()
    }

    fn can_be_waited_for(&self) -> bool {
        false
    }
}

pub async fn open(name: String) -> Result<World> {
    let length = page::length(&name).await.map_err(|thrown| Error::file(shown(&name), page::message_of(&thrown)))?;
    let length = length.as_f64().unwrap_or_default() as u64;
    let file = Arc::new(RemoteFile::open(shown(&name), length, async |range| read(&name, range).await).await?);
    let (title, info, frame) = (shown(&name).to_owned(), file.info(), (&*file).into());
    let mut world =
        World::new(title, move || Remote { name: name.clone(), file: file.clone(), answers: Arc::default() })?;
    (world.frame, world.credit) = (frame, info.credit);
    world.caveats = [info.warnings, info.assumptions].concat();
    Ok(world)
}

/// Waits for the roots without holding up the page.
pub async fn session(mut world: World, draw: &DrawArgs) -> hiz_terrain::Result<Session> {
    world.damage.tolerate();
    while world.landscape.terrain.is_loading() {
        page::take_turn(false).await;
        world.landscape.terrain.update()?;
    }
    Session::new(world, draw)
}
