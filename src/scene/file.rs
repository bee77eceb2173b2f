//! The keys of a scene file, as they are parsed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::read::ReadTable;
use super::settings::Entry;
use super::text::OneOrMore;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SceneFile {
    pub version: Option<i64>,
    pub inputs: OneOrMore<PathBuf>,
    pub camera: Option<String>,
    pub fov: Option<Spanned<Value>>,
    pub ortho: Option<Spanned<Value>>,
    pub far: Option<Spanned<Value>>,
    pub orbit: Option<String>,
    pub route: Option<PathBuf>,
    pub edits: Option<PathBuf>,
    pub credit: Option<String>,
    pub clock: Option<Spanned<Value>>,
    pub pixel_error: Option<Spanned<Value>>,
    pub layers: Option<Spanned<Value>>,
    pub read: ReadTable,
    pub time: Option<Spanned<Value>>,
    pub haze: Option<Spanned<Value>>,
    pub clouds: Option<Spanned<Value>>,
    pub quality: Option<Spanned<Value>>,
    pub antialias: Option<Spanned<Value>>,
    pub render_scale: Option<Spanned<Value>>,
    pub water_level: Option<Spanned<Value>>,
    pub lake: Option<Spanned<Value>>,
    pub rivers: Option<Spanned<Value>>,
    pub materials: BTreeMap<Spanned<String>, Spanned<Entry>>,
    pub rules: Option<Vec<Spanned<Entry>>>,
    pub splats: Vec<Spanned<Entry>>,
    pub blocks: Vec<Spanned<Entry>>,
    pub look: Option<Spanned<Value>>,
    pub look_at: Option<String>,
    pub flat_earth: bool,
    pub contours: Option<Spanned<Value>>,
    pub place: Option<Spanned<Value>>,
    pub radius: Option<Spanned<Value>>,
    pub tiles: Option<String>,
    pub land_cover: Option<Spanned<Entry>>,
    pub overlay: Option<Spanned<Entry>>,
    pub model: Option<Spanned<Entry>>,
    pub drape: Option<Spanned<Entry>>,
    pub plants: Option<Vec<Spanned<Entry>>>,
}
