//! Where tiles come from. All threads and file access of the terrain sit behind [`TileSource`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use super::layout::{Layout, TileKey};
use super::tile::Tile;
use crate::error::{Error, Result};

/// Delivers tiles without blocking: it is asked, then polled.
///
/// The terrain asks for the most needed tiles first and keeps few requests open, so a source may serve them in order.
pub trait TileSource: Send + Sync {
    /// The terrain's grid. It is read once.
    fn layout(&self) -> Layout;
    /// Starts making or loading a tile.
    fn request(&mut self, key: TileKey);
    /// Returns the answer to any one open request, if one is ready. Every request is answered exactly once.
    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)>;
    /// Whether answers go on arriving while the calling thread blocks. In a browser network answers do not, and calls
    /// that would wait then use the tiles that are resident.
    fn can_be_waited_for(&self) -> bool {
        true
    }
}

impl<S: TileSource + ?Sized> TileSource for Box<S> {
    fn layout(&self) -> Layout {
        S::layout(self)
    }

    fn request(&mut self, key: TileKey) {
        S::request(self, key);
    }

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        S::poll(self)
    }

    fn can_be_waited_for(&self) -> bool {
        S::can_be_waited_for(self)
    }
}

/// Makes a tile while the caller waits. [`Threaded`] turns one into a [`TileSource`].
pub trait TileMaker: Send + Sync + 'static {
    /// The terrain's grid.
    fn layout(&self) -> Layout;
    /// Makes or loads a tile. Several threads call this at once.
    fn make(&self, key: TileKey) -> Result<Tile>;
}

impl<M: TileMaker + ?Sized> TileMaker for Arc<M> {
    fn layout(&self) -> Layout {
        M::layout(self)
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        M::make(self, key)
    }
}

/// Makes a tile. A panic in a host's maker would abort the process on the job queue, so it becomes an error.
fn make_without_panic(maker: &dyn TileMaker, key: TileKey) -> Result<Tile> {
    catch_unwind(AssertUnwindSafe(|| maker.make(key)))
        .unwrap_or_else(|_| Err(Error::Source(format!("the tile maker panicked on {key:?}"))))
}

/// The same, and a tile that is not the one asked for, or was built for another layout, is an error too.
pub(crate) fn make_checked(maker: &dyn TileMaker, key: TileKey) -> Result<Tile> {
    let (tile, layout) = (make_without_panic(maker, key)?, maker.layout());
    let ([low, high], [lowest, highest]) = (tile.clusters.range, layout.height_range);
    if tile.key() != key {
        Err(Error::Source(format!("the tile maker answered {key:?} with {:?}", tile.key())))
    } else if tile.last_sample != layout.last_sample() || low < lowest || high > highest {
        Err(Error::Source(format!("the tile maker built {key:?} for another layout than its own")))
    } else {
        Ok(tile)
    }
}

/// Runs a [`TileMaker`] on the job queue, which is rayon's pool.
pub struct Threaded {
    maker: Arc<dyn TileMaker>,
    done: mpsc::Sender<(TileKey, Result<Tile>)>,
    /// The lock is never taken: it only makes the receiver `Sync`.
    answers: std::sync::Mutex<mpsc::Receiver<(TileKey, Result<Tile>)>>,
}

opaque_debug!(Threaded);

impl Threaded {
    /// A source that makes its tiles on worker threads.
    pub fn new(maker: impl TileMaker) -> Self {
        let (done, answers) = mpsc::channel();
        Self { maker: Arc::new(maker), done, answers: answers.into() }
    }
}

impl TileSource for Threaded {
    fn layout(&self) -> Layout {
        self.maker.layout()
    }

    fn request(&mut self, key: TileKey) {
        let (maker, done) = (Arc::downgrade(&self.maker), self.done.clone());
        rayon::spawn_fifo(move || {
            let Some(maker) = maker.upgrade() else { return };
            // Nobody listens once the source is dropped.
            done.send((key, make_without_panic(&*maker, key))).ok();
        });
    }

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        self.answers.get_mut().ok()?.try_recv().ok()
    }
}
