//! Errors on their way out of a reader, before they are given the name of their file.

use std::io;
use std::path::Path;

use crate::error::Error;

#[derive(Debug)]
pub(crate) enum Fault {
    /// What is wrong with the file at hand.
    Cause(String),
    /// An error that already names its file, such as a full disk under the output.
    Named(Error),
}

pub(crate) type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub const CUT_OFF: &str = "the file is cut off; copy or download it again";

    /// What is wrong, for a reader that names the file itself.
    pub fn into_cause(self) -> String {
        match self {
            Self::Cause(cause) => cause,
            Self::Named(error) => error.to_string(),
        }
    }

    pub fn in_file(self, path: &Path) -> Error {
        match self {
            // Some decoders break their messages over lines.
            Self::Cause(cause) => Error::file(path, cause.replace(['\n', '\r'], " ").trim_end()),
            Self::Named(error) => error,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Cause(match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CUT_OFF.into(),
            io::ErrorKind::NotFound => "no such file or folder".into(),
            _ => error.to_string(),
        })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(cause) => Self::Cause(cause),
            named => Self::Named(named),
        }
    }
}

pub(crate) trait InFile<T> {
    /// Names the file that a failure is about.
    fn in_file(self, path: &Path) -> Result<T, Error>;
}

impl<T, F: Into<Fault>> InFile<T> for Result<T, F> {
    fn in_file(self, path: &Path) -> Result<T, Error> {
        self.map_err(|fault| fault.into().in_file(path))
    }
}

/// A [`Fault::Cause`] with a formatted message.
macro_rules! fault {
    ($($message:tt)+) => { $crate::sources::fault::Fault::Cause(format!($($message)+)) };
}

/// Returns a [`Fault::Cause`] unless the condition holds. A comparison with NaN fails it.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::sources::fault::fault!($($message)+));
        }
    };
}
pub(crate) use {ensure, fault};
