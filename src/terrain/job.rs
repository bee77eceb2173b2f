//! Work for the job queue, which is rayon's pool. A frame starts it and polls it, and never waits.

use std::sync::{Arc, Mutex};

/// A result that is on its way. Dropping it cancels the work, unless that has begun.
#[derive(Debug)]
pub(crate) struct Job<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let job = Self(Arc::default());
        let result = Arc::downgrade(&job.0);
        rayon::spawn_fifo(move || {
            if let Some(result) = result.upgrade() {
                let value = work();
                result.lock().map(|mut result| *result = Some(value)).ok();
            }
        });
        job
    }

    /// The result, the first time that it is there.
    pub fn poll(&self) -> Option<T> {
        self.0.try_lock().ok()?.take()
    }

    /// Polls the job in `slot`, and empties the slot if it has finished.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<T> {
        slot.as_ref()?.poll().inspect(|_| *slot = None)
    }
}

/// What a tool does between two polls.
pub(crate) fn pause() {
    std::thread::sleep(std::time::Duration::from_micros(200));
}
