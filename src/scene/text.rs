//! A scene file's text and folder, which give errors their line numbers and resolve relative paths.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use crate::error::Result;
use crate::sources::fault::{Fault, Outcome};

#[derive(Clone, Copy)]
pub(super) struct SceneText<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
}

impl SceneText<'_> {
    pub fn parse<T: serde::de::DeserializeOwned>(self) -> Outcome<T> {
        toml::from_str(self.text).map_err(|error| {
            let cause = error.message();
            let hint = if cause.contains("escape") || cause.contains("unicode") { BACKSLASHES } else { "" };
            self.fault(error.span().unwrap_or_default(), format_args!("{cause}{hint}"))
        })
    }

    pub fn fault(self, span: Range<usize>, cause: impl Display) -> Fault {
        Fault::Cause(self.with_line(span, cause))
    }

    pub fn with_line(self, span: Range<usize>, cause: impl Display) -> String {
        format!("line {}: {cause}", 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
    }

    /// Adds the line number of `span` to an error.
    pub fn at<T>(self, span: Range<usize>, result: Result<T>) -> Outcome<T> {
        result.map_err(|error| self.fault(span, error))
    }
}

const BACKSLASHES: &str = "; put a path with backslashes in 'single quotes'";

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected one value of the right type, or a list of them")]
pub(super) enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self::More(Vec::new())
    }
}

impl<T> OneOrMore<T> {
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(value) => vec![value],
            Self::More(values) => values,
        }
    }
}
