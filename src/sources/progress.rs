//! Turns work done on many threads into one rising fraction.

use std::ops::Range;
use std::sync::Mutex;

/// A callback that is told how much of a long job is done, from 0 to 1.
pub(crate) type ProgressFn<'a> = &'a (dyn Fn(f64) + Sync);

/// One stage of a job, which takes up `span` of the whole.
pub(crate) struct ProgressStage<'a> {
    report: ProgressFn<'a>,
    span: Range<f64>,
    total: u64,
    done: Mutex<u64>,
}

impl<'a> ProgressStage<'a> {
    pub fn new(report: ProgressFn<'a>, span: Range<f64>, total: u64) -> Self {
        Self { report, span, total: total.max(1), done: Mutex::new(0) }
    }

    pub fn advance(&self, work: u64) {
        const TICKS: u64 = 256;
        let Ok(mut done) = self.done.lock() else { return };
        let before = *done * TICKS / self.total;
        *done = (*done + work).min(self.total);
        let now = *done * TICKS / self.total;
        if now > before {
            let part = now as f64 / TICKS as f64;
            (self.report)(self.span.start * (1.0 - part) + self.span.end * part);
        }
    }
}
