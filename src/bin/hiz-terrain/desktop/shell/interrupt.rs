//! Turns Ctrl+C and a request to terminate into the question about edits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// A signal ends the program as usual if there is nothing to lose, or if it is the second in a row.
pub struct Interrupt {
    ends_at_once: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
    /// Whether the open question was raised by a signal.
    is_asking: bool,
}

impl Interrupt {
    pub fn new() -> std::io::Result<Self> {
        let (ends_at_once, has_come) = (Arc::new(AtomicBool::new(true)), Arc::<AtomicBool>::default());
        for signal in [SIGINT, SIGTERM] {
            // These run in order. The handler itself prepares for the second signal, in case the window hangs.
            flag::register_conditional_default(signal, ends_at_once.clone())?;
            flag::register(signal, ends_at_once.clone())?;
            flag::register(signal, has_come.clone())?;
        }
        Ok(Self { ends_at_once, has_come, is_asking: false })
    }

    /// Returns whether a signal has come since the last call.
    pub fn poll(&mut self, has_work_to_lose: bool, is_leaving: bool) -> bool {
        let has_come = self.has_come.swap(false, Ordering::SeqCst);
        self.is_asking = has_come || (self.is_asking && is_leaving);
        self.ends_at_once.store(self.is_asking || !has_work_to_lose, Ordering::SeqCst);
        has_come
    }
}
