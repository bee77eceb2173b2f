//! How long one update may spend on placing plants, so that a tile's split causes no hitch.

use std::time::Duration;

use web_time::Instant;

/// Cells whose ground has changed, and cells that have just arrived, each get the time since the last update divided
/// by this. Plants then appear after the same number of seconds at any frame rate.
const PARTS: u32 = 128;
const LEAST: Duration = Duration::from_micros(400);
const MOST: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    /// `None` if there is no limit.
    deadline: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Self = Self { deadline: None };

    pub fn since(last_update: Option<Instant>) -> Self {
        let allowed = last_update.map_or(MOST, |then| (then.elapsed() / PARTS).clamp(LEAST, MOST));
        Self { deadline: Some(Instant::now() + allowed) }
    }

    pub fn is_spent(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}
