//! Models as flags and scene files place them: `turbine.glb,at=46.81N,9.84E,+0,yaw=90,scale=2`.

use std::path::PathBuf;
use std::str::FromStr;

use super::look::FILE_HEAD;
use super::settings::{KeyValues, number};
use crate::error::{Error, Result, require};

/// An instance of a [`Model`](crate::Model) that is still a file. It parses from the syntax of `--model`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ModelOptions {
    /// The `.gltf` or `.glb` file.
    pub path: PathBuf,
    /// Where its origin goes, as `X,Y,Z` or `LAT,LON,Y`. A Y that begins with `+` is above the ground.
    pub at: String,
    /// Degrees clockwise, as seen from above.
    pub yaw: f64,
    /// A factor on its size.
    pub scale: f32,
}

impl FromStr for ModelOptions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(KeyValues::from_flag(text, FILE_HEAD))
    }
}

impl ModelOptions {
    /// A file at a position, neither turned nor scaled.
    pub fn of_file(path: impl Into<PathBuf>, at: impl Into<String>) -> Self {
        Self { path: path.into(), at: at.into(), yaw: 0.0, scale: 1.0 }
    }

    pub(super) fn new(mut settings: KeyValues) -> Result<Self> {
        let (path, at) = (settings.take_path("file")?, settings.take("at", |text| Ok(text.to_owned()))?);
        let within = |text: &str, [least, most]: [f64; 2]| {
            let value = number(text)?;
            require!((least..=most).contains(&value), "expected {least} to {most}, not {value}");
            Ok(value)
        };
        let yaw = settings.take("yaw", |text| within(text.trim_end_matches('°'), [-1e9, 1e9]))?.unwrap_or(0.0);
        let scale = settings.take("scale", |text| within(text, [1e-6, 1e6]))?.unwrap_or(1.0) as f32;
        settings.finish(|| {
            let lacks = |what: &str| Error::Invalid(format!("a model needs {what}"));
            let at = at.ok_or_else(|| lacks("a position, as in at=1200,+0,800"))?;
            Ok(Self { path: path.ok_or_else(|| lacks("a file"))?, at, yaw, scale })
        })
    }
}
