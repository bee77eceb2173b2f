//! Block models as a scene file places them, before any is read.

use std::path::PathBuf;

use toml::Spanned;

use super::settings::{Entry, Head, KeyValues, number, numbers};
use super::text::SceneText;
use crate::caves::sites::Caves;
use crate::caves::vox::{VoxModel, VoxPlacement};
use crate::error::{Error, Result, require};
use crate::sources::fault::Outcome;

/// A MagicaVoxel file, and where it goes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct VoxFile {
    /// The `.vox` file.
    pub path: PathBuf,
    /// Where the model stands on the map.
    pub placement: VoxPlacement,
}

impl VoxFile {
    /// Reads the file, and adds its model.
    pub fn add_to(&self, caves: &mut Caves) -> Result<()> {
        caves.add_model(&VoxModel::open(&self.path)?, self.placement).map_err(|error| Error::file(&self.path, error))
    }

    pub(super) fn from_scene(entry: &Spanned<Entry>, scene: SceneText) -> Outcome<Self> {
        let mut settings = KeyValues::from_scene(entry, Head::One("file"), scene)?;
        let path = settings.take_path("file")?;
        let at = settings.take("at", |text| {
            let cause = "it is X and Z in metres, as in [1200, 800]; `lift` sets the height";
            <[f64; 2]>::try_from(numbers(text)?).map_err(|_| Error::Invalid(cause.into()))
        })?;
        let lift = settings.take("lift", number)?;
        let quarter_turns = settings.take("yaw", |text| {
            let degrees = number(text)?;
            require!(degrees % 90.0 == 0.0, "blocks turn by multiples of 90°, not {degrees}°");
            Ok((degrees % 360.0 / 90.0) as i32)
        })?;
        let digs = settings.take("place", |text| match text.to_lowercase().as_str() {
            "on" => Ok(false),
            "in" => Ok(true),
            _ => Err(Error::Invalid(format!("it is \"on\" or \"in\", not {text:?}"))),
        })?;
        Ok(settings.finish(|| {
            let lacks = |key: &str| Error::Invalid(format!("a model needs `{key}`"));
            let (path, at) = (path.ok_or_else(|| lacks("file"))?, at.ok_or_else(|| lacks("at"))?);
            let (lift, quarter_turns) = (lift.unwrap_or_default(), quarter_turns.unwrap_or_default());
            Ok(Self { path, placement: VoxPlacement { at, lift, quarter_turns, digs: digs.unwrap_or_default() } })
        })?)
    }
}
