//! Decodes the parts of a file on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::sources::fault::Outcome;

/// Runs `jobs` numbered jobs roughly in order, on as many threads as fit a fixed budget of memory.
/// Each thread has a `state` of its own and needs `bytes_each`.
pub(super) fn in_parallel<State>(
    jobs: usize,
    bytes_each: u64,
    state: impl Fn() -> Outcome<State> + Sync,
    job: impl Fn(&mut State, usize) -> Outcome<()> + Sync,
) -> Outcome<()> {
    const BUDGET_BYTES: u64 = 512 << 20;
    let threads = ((BUDGET_BYTES / bytes_each.max(1)) as usize).min(jobs).clamp(1, rayon::current_num_threads());
    let next = AtomicUsize::new(0);
    (0..threads).into_par_iter().try_for_each(|_| {
        let mut state = state()?;
        let mut numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&n| n < jobs);
        // A failure leaves no jobs for the other threads.
        numbers.try_for_each(|number| job(&mut state, number)).inspect_err(|_| next.store(jobs, Ordering::Relaxed))
    })
}
