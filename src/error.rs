//! The library's one error type.

use std::path::PathBuf;

use os_display::Quotable;

/// What can go wrong. Each message is one line that names the cause and, where there is one, the cure.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, damaged, of an unknown kind or past a limit.
    #[error("{}: {}", path.maybe_quote(), printable(cause))]
    #[non_exhaustive]
    File {
        /// The file, as the caller named it.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A value that the caller passed is out of range.
    #[error("{}", printable(.0))]
    Invalid(String),
    /// A tile source could not deliver a tile.
    #[error("{}", printable(.0))]
    Source(String),
    /// The adapter lacks something that was asked for.
    #[error("{}", printable(.0))]
    Unsupported(String),
    /// The driver failed or the device was lost.
    #[error("graphics driver: {0}")]
    Driver(String),
}

/// Escapes control characters, which text from a file may hold and a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    let escaped = |letter: char| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() };
    text.chars().map(escaped).collect()
}

impl Error {
    /// An [`Error::File`].
    pub fn file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

/// A result with this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds. A comparison with NaN fails it.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
