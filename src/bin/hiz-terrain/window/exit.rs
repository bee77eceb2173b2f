//! The ways to leave a terrain, and whether one may be taken.

use super::opener::ChosenFiles;
use super::session::Session;

/// A way to leave a terrain. Each drops its edits, so each needs
/// [`Shell::may_leave`](crate::platform::Shell::may_leave).
pub enum Exit {
    Quit,
    /// Another terrain, and the files to add to it.
    Open(Box<Session>, ChosenFiles),
    /// Nothing more can be drawn, for this reason.
    Fail(#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page is told at once"))] String),
}

/// Whether an [`Exit`] may be taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExitDecision {
    Go,
    Stay,
    /// The user has yet to answer, or a save to finish.
    Wait,
}
