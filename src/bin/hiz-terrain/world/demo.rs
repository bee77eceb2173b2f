//! The demo's tiles under the one reading flag that it takes.

use std::sync::Arc;

use hiz_terrain::{Demo, Error, Layout, ReadOptions, Result, Tile, TileKey, TileMaker};

/// The demo's tiles under another layout. Their heights are in steps, so they need no change.
struct Rescaled(Demo, Layout);

impl TileMaker for Rescaled {
    fn layout(&self) -> Layout {
        self.1
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        self.0.make(key)
    }
}

/// Whether the demo takes these options.
pub fn takes(options: &ReadOptions) -> bool {
    let mut allowed = ReadOptions::default();
    allowed.exaggerate = options.exaggerate;
    *options == allowed
}

pub fn tiles(options: &ReadOptions) -> Result<Arc<dyn TileMaker>> {
    if !takes(options) {
        return Err(Error::Invalid("of the reading flags, the demo takes only --exaggerate; name a file".into()));
    }
    let demo = Demo::new()?;
    let layout = demo.layout().exaggerated(options.exaggerate.unwrap_or(1.0));
    Ok(Arc::new(Rescaled(demo, layout)))
}
