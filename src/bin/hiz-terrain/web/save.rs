//! Writes a terrain with its edits, in a worker. The edits come to it from the viewer as a list of numbers.

use std::io::{BufWriter, Write};
use std::ops::Range;

use hiz_terrain::{
    Demo, Edit, Edits, Error, Heightmap, Landscape, Layout, Material, RemoteFile, Result, Road, Terrain, Tile, TileKey,
    TileMaker, TileSource, Tool,
};
use wasm_bindgen::prelude::*;

use super::page::message_of;

/// How many numbers encode one edit.
pub const NUMBERS: usize = 7;

// These are defined by `web/worker.js`.
#[wasm_bindgen]
extern "C" {
    /// Reads from the terrain's file.
    #[wasm_bindgen(js_namespace = page, js_name = readNow, catch)]
    fn read_now(start: f64, end: f64) -> std::result::Result<Vec<u8>, JsValue>;

    /// Appends to the new file.
    #[wasm_bindgen(js_namespace = page)]
    fn append(bytes: &[u8]);

    #[wasm_bindgen(js_namespace = page)]
    fn progress(fraction: f64);
}

pub fn encode(edit: &Edit) -> [f64; NUMBERS] {
    let (tool, value) = match edit.tool {
        Tool::Raise(metres) => (0.0, metres),
        Tool::Lower(metres) => (1.0, metres),
        Tool::Flatten(y) => (2.0, y),
        Tool::Paint(material) => (3.0, material as usize as f64),
        Tool::Hole => (4.0, 0.0),
        _ => (-1.0, 0.0),
    };
    [tool, value, edit.centre[0], edit.centre[1], edit.radius, edit.hardness, edit.strength]
}

fn decode(&[tool, value, x, z, radius, hardness, strength]: &[f64; NUMBERS]) -> Option<Edit> {
    let tool = match tool as i32 {
        0 => Tool::Raise(value),
        1 => Tool::Lower(value),
        2 => Tool::Flatten(value),
        3 => Tool::Paint(*Material::ALL.get(value as usize)?),
        4 => Tool::Hole,
        _ => return None,
    };
    let mut edit = Edit::new(tool, [x, z], radius);
    (edit.hardness, edit.strength) = (hardness, strength);
    Some(edit)
}

/// A source that never answers. An edit needs only the layout.
struct NoTiles(Layout);

impl TileSource for NoTiles {
    fn layout(&self) -> Layout {
        self.0
    }

    fn request(&mut self, _: TileKey) {}

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        None
    }
}

/// The demo has its road before any edit.
fn replay(layout: Layout, road: Option<Road>, numbers: &[f64]) -> Result<Edits> {
    let mut landscape = Landscape::new(Terrain::new(NoTiles(layout))?);
    road.iter().try_for_each(|road| landscape.add_road(road))?;
    for numbers in numbers.as_chunks().0 {
        landscape.edit(&decode(numbers).ok_or_else(|| Error::Invalid("an edit is of an unknown kind".into()))?)?;
    }
    Ok(landscape.terrain.edits().clone())
}

struct Download;

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Writes the baked file that has a name and a length, or else the demo, with edits.
#[wasm_bindgen]
pub fn save(name: Option<String>, length: f64, edits: &[f64]) -> std::result::Result<(), JsError> {
    let out = BufWriter::with_capacity(8 << 20, Download);
    let Some(name) = name else {
        let demo = Demo::new()?;
        return Ok(Heightmap::save_tiles_to(&demo, &replay(demo.layout(), Some(Road::demo()), edits)?, out, progress)?);
    };
    let read = |range: Range<u64>| {
        read_now(range.start as f64, range.end as f64).map_err(|thrown| Error::file(&name, message_of(&thrown)))
    };
    let file = pollster::block_on(RemoteFile::open(&name, length as u64, async |range| read(range)))?;
    Ok(file.save_to(&replay(file.layout(), None, edits)?, read, out, progress)?)
}
