//! Reads files on other threads, so that the window goes on meanwhile.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;

use hiz_terrain::{Error, MapFrame, Result, Scene};

use super::input::{check_files, read_world};
use crate::args::SceneArgs;
use crate::window::{Opening, Session};
use crate::world::Assets;

/// Work on another thread. Dropping it lets the thread run on unheard.
pub struct Task<T> {
    thread: Option<std::io::Result<JoinHandle<Result<T>>>>,
    /// The bits of the share that is done.
    done: Arc<AtomicU64>,
}

impl<T: Send + 'static> Task<T> {
    pub fn new(work: impl FnOnce(&(dyn Fn(f64) + Sync)) -> Result<T> + Send + 'static) -> Self {
        let done = Arc::<AtomicU64>::default();
        let shared = done.clone();
        let thread =
            std::thread::Builder::new().spawn(move || work(&|share| shared.store(share.to_bits(), Ordering::Relaxed)));
        Self { thread: Some(thread), done }
    }

    pub fn progress(&self) -> f64 {
        f64::from_bits(self.done.load(Ordering::Relaxed))
    }

    pub fn is_finished(&self) -> bool {
        !matches!(&self.thread, Some(Ok(thread)) if !thread.is_finished())
    }

    /// The result, once and if it is there.
    pub fn take(&mut self) -> Option<Result<T>> {
        self.is_finished().then(|| self.wait())
    }

    pub fn wait(&mut self) -> Result<T> {
        let result = self.thread.take().and_then(|thread| thread.ok()?.join().ok());
        result.unwrap_or_else(|| Err(Error::Source("the file could not be read or written".into())))
    }
}

pub fn load_session(opening: Opening, flags: SceneArgs) -> Task<Session> {
    Task::new(move |progress| {
        let continues = matches!(opening, Opening::Again(_));
        let mut session = Session::new(read_world(opening.document(&flags)?, progress)?, false)?;
        session.continues = continues;
        Ok(session)
    })
}

pub fn load_assets(assets: Assets, scene: Scene, frame: MapFrame) -> Task<Assets> {
    Task::new(move |progress| check_files(&scene).and_then(|()| assets.changed_for(&scene, frame, progress)))
}
