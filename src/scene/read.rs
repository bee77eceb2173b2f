//! The `[read]` table: the reading flags.

use serde::Deserialize;
use toml::Spanned;

use super::text::{OneOrMore, SceneText};
use crate::error::{Error, Result};
use crate::sources::fault::Outcome;
use crate::sources::options::ReadOptions;

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ReadTable {
    spacing: Option<Spanned<OneOrMore<f64>>>,
    height_range: Option<Spanned<Vec<f64>>>,
    height_scale: Option<Spanned<f64>>,
    height_offset: Option<Spanned<f64>>,
    encoding: Option<Spanned<String>>,
    raw: Option<Spanned<String>>,
    nodata: Option<f64>,
    #[serde(default)]
    flip_rows: bool,
    #[serde(default)]
    despike: bool,
    exaggerate: Option<Spanned<f64>>,
}

impl ReadTable {
    pub fn options(self, scene: SceneText) -> Outcome<ReadOptions> {
        let mut options = ReadOptions {
            nodata: self.nodata,
            flip_rows: self.flip_rows,
            despike: self.despike,
            ..ReadOptions::default()
        };
        // Checking after each key finds the line at fault.
        macro_rules! set {
            ($key:ident, $convert:expr) => {
                if let Some(value) = self.$key {
                    let span = value.span();
                    let converted: Result<_> = $convert(value.into_inner());
                    let checked = converted.and_then(|value| {
                        options.$key = Some(value);
                        options.validate()
                    });
                    checked.map_err(|error| scene.fault(span, error.to_string().replace("--", "")))?;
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
        Ok(options)
    }
}
