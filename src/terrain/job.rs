//! Background jobs on rayon's thread pool. A frame starts a job and polls it, and never waits for it.

use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;

/// A handle to a background job's result. Dropping it cancels the work, unless that has begun.
#[derive(Debug)]
pub(crate) struct Job<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::in_steps(async { work() })
    }

    /// Starts a long job that yields at each [`step`]. It must await nothing else.
    pub fn in_steps(work: impl Future<Output = T> + Send + 'static) -> Self {
        let job = Self(Arc::default());
        Self::queue(Box::pin(work), Arc::downgrade(&job.0));
        job
    }

    fn queue(mut work: Pin<Box<dyn Future<Output = T> + Send>>, result: Weak<Mutex<Option<T>>>) {
        rayon::spawn_fifo(move || {
            let Some(slot) = result.upgrade() else { return };
            match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(value) => _ = slot.lock().map(|mut slot| *slot = Some(value)),
                Poll::Pending => Self::queue(work, result),
            }
        });
    }

    /// Takes the result if the job has finished. Later calls return `None`.
    pub fn poll(&self) -> Option<T> {
        self.0.try_lock().ok()?.take()
    }

    /// Polls the job in `slot`, and empties the slot if it has finished.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<T> {
        slot.as_ref()?.poll().inspect(|_| *slot = None)
    }
}

/// Where there are no threads, a job goes to the back of the queue here, so that frames can be drawn in between.
pub(crate) async fn step() {
    let mut is_due = cfg!(target_family = "wasm");
    std::future::poll_fn(|_| if std::mem::take(&mut is_due) { Poll::Pending } else { Poll::Ready(()) }).await;
}

/// Maps items on all threads, with a [`step`] after every `batch`.
pub(crate) async fn map_in_steps<I: Sync, T: Send>(items: &[I], batch: usize, work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let mut all = Vec::with_capacity(items.len());
    for items in items.chunks(if cfg!(target_family = "wasm") { batch } else { items.len().max(1) }) {
        all.par_extend(items.par_iter().map(&work));
        step().await;
    }
    all
}

/// Runs a queued job or sleeps briefly. Blocking calls do this between two polls.
pub(crate) fn pause() {
    if !run_job() {
        #[cfg(not(target_family = "wasm"))]
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}

/// Runs one job of the queue on the calling thread, and returns whether there was one.
///
/// Where there are no threads, as in a browser, nothing else does: call it between frames, for as long as there is
/// time. Elsewhere the jobs have threads of their own, and it returns false.
pub fn run_job() -> bool {
    // Asking for the pool's size makes this thread its worker, if it can start none.
    cfg!(target_family = "wasm")
        && rayon::current_num_threads() > 0
        && rayon::yield_now() == Some(rayon::Yield::Executed)
}
