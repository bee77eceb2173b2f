//! Scene files: the inputs, the reading flags and the start camera, saved as TOML.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::fault::{Fault, InFile, Outcome, ensure, fault};
use super::formats::small_text;
use super::options::ReadOptions;
use crate::error::{Error, Result};

const VERSION: i64 = 1;

/// The content of a scene file.
///
/// ```toml
/// version = 1
/// inputs = ["tiles/alps.png"]
/// camera = "summit"
///
/// [read]
/// spacing = 30
/// height-range = [454, 4810]
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// Files and folders for [`crate::Heightmap::open`], joined to the scene's own folder. None means the demo.
    pub inputs: Vec<PathBuf>,
    /// How to read them.
    pub options: ReadOptions,
    /// Where to start: `X,Y,Z,YAW,PITCH` or the name of a preset.
    pub camera: Option<String>,
}

/// Read on its own first, so that a newer file is refused for its version and not for a key that it added.
#[derive(Deserialize)]
struct Versioned {
    version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneFile {
    version: Option<i64>,
    #[serde(default)]
    inputs: OneOrMore<PathBuf>,
    camera: Option<String>,
    #[serde(default)]
    read: ReadTable,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ReadTable {
    spacing: Option<Spanned<OneOrMore<f64>>>,
    height_range: Option<Spanned<Vec<f64>>>,
    height_scale: Option<Spanned<f64>>,
    height_offset: Option<Spanned<f64>>,
    encoding: Option<Spanned<String>>,
    raw: Option<Spanned<String>>,
    nodata: Option<f64>,
    #[serde(default)]
    flip_rows: bool,
    exaggerate: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected one value of the right type, or a list of them")]
enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self::More(Vec::new())
    }
}

impl<T> OneOrMore<T> {
    fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(value) => vec![value],
            Self::More(values) => values,
        }
    }
}

impl Scene {
    /// Reads a scene file. An unknown key or a bad value is an error that gives its line.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        small_text(path).and_then(|text| Self::parse(&text, path.parent().unwrap_or(path))).in_file(path)
    }

    fn parse(text: &str, folder: &Path) -> Outcome<Self> {
        let at = |span: Range<usize>, cause: &str| -> Fault {
            fault!("line {}: {cause}", 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
        };
        let located = |error: toml::de::Error| at(error.span().unwrap_or_default(), error.message());
        if let Some(version) = toml::from_str::<Versioned>(text).map_err(located)?.version {
            ensure!(version == VERSION, "it has version {version}, and this program reads version {VERSION}");
        }
        let SceneFile { version, inputs, camera, read } = toml::from_str(text).map_err(located)?;
        ensure!(version.is_some(), "a scene begins with `version = {VERSION}`");

        let mut options = ReadOptions { nodata: read.nodata, flip_rows: read.flip_rows, ..ReadOptions::default() };
        // Checking after each key finds the line at fault.
        macro_rules! set {
            ($key:ident, $convert:expr) => {
                if let Some(value) = read.$key {
                    let span = value.span();
                    let converted: Result<_> = $convert(value.into_inner());
                    let checked = converted.and_then(|value| {
                        options.$key = Some(value);
                        options.validate()
                    });
                    checked.map_err(|error| at(span, &error.to_string().replace("--", "")))?;
                }
            };
        }
        set!(spacing, |metres: OneOrMore<f64>| match metres.into_vec()[..] {
            [both] => Ok([both; 2]),
            [x, z] => Ok([x, z]),
            _ => Err(Error::Invalid("spacing is one number or two".into())),
        });
        set!(height_range, |metres: Vec<f64>| {
            metres.try_into().map_err(|_| Error::Invalid("height-range is two numbers".into()))
        });
        set!(height_scale, Ok);
        set!(height_offset, Ok);
        set!(encoding, |text: String| text.parse());
        set!(raw, |text: String| text.parse());
        set!(exaggerate, Ok);
        Ok(Self { inputs: inputs.into_vec().iter().map(|input| folder.join(input)).collect(), options, camera })
    }
}
