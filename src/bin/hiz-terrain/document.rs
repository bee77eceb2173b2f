//! A scene as it is now, and what it was opened from.

use std::path::{Path, PathBuf};

use hiz_terrain::{Error, Result, Scene, Time};
use os_display::Quotable;

/// A flag's name, and its value unless it is a switch.
pub type Flag = (String, Option<String>);

#[derive(Debug, Clone, Default)]
pub struct Document {
    /// A scene file, a baked file or heightmaps. The demo and a place have none.
    pub inputs: Vec<PathBuf>,
    /// The scene that the inputs give with no flag.
    pub as_opened: Scene,
    /// The scene with the flags, and with all that the user has changed since.
    pub scene: Scene,
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).maybe_quote().to_string()
}

pub fn set_time(scene: &mut Scene, time: Time) {
    (scene.time, scene.moment) = match time {
        Time::OfDay(sun) => (Some(sun), None),
        Time::Real(moment) => (None, Some(moment)),
    };
}

impl Document {
    pub fn open(inputs: &[PathBuf]) -> Result<Self> {
        let mut scene = Scene::default();
        match inputs {
            [only] if has_extension(only, &["toml", "hzt"]) => scene = Scene::open(only)?,
            _ if let Some(path) = inputs.iter().find(|path| has_extension(path, &["toml"])) => {
                return Err(Error::file(path, "a scene opens on its own; list other inputs inside it"));
            }
            _ => scene.inputs = inputs.to_vec(),
        }
        Ok(Self { inputs: inputs.to_vec(), as_opened: scene.clone(), scene })
    }

    /// Whether its inputs gave a terrain and nothing else.
    pub fn is_bare(&self) -> bool {
        let mut bare = Scene::default();
        bare.inputs.clone_from(&self.inputs);
        self.as_opened == bare
    }

    /// A short name for the window's title.
    pub fn name(&self) -> String {
        match &self.inputs[..] {
            [] => self.scene.place.map_or("demo".into(), |point| point.to_string()),
            [only] => file_name(only),
            [first, more @ ..] => format!("{} and {} more", file_name(first), more.len()),
        }
    }

    /// A name for the files that are saved of it, without a number or an extension.
    pub fn stem(&self) -> String {
        let Some(stem) = self.inputs.first().and_then(|path| path.file_stem()) else {
            return if self.scene.place.is_some() { "place" } else { "demo" }.into();
        };
        let stem = stem.to_string_lossy();
        let is_count =
            |tail: &str| matches!(tail, "edited" | "scene") || (tail.len() < 4 && tail.parse::<u32>().is_ok());
        stem.rsplit_once('-').filter(|(head, tail)| !head.is_empty() && is_count(tail)).map_or(&*stem, |it| it.0).into()
    }

    /// Every file that opening it may read, even one that a flag overrides, so that no output replaces one.
    #[cfg(not(target_family = "wasm"))]
    pub fn files_read(&self) -> Vec<PathBuf> {
        [self.inputs.clone(), self.as_opened.files_read(), self.scene.files_read()].concat()
    }
}

/// The flags that make one scene of another, as far as flags can.
pub fn flags_between(before: &Scene, after: &Scene) -> Vec<Flag> {
    let (old, new) = (before.flags(), after.flags());
    let of = |flags: &[Flag], key: &str| Vec::from_iter(flags.iter().filter(|flag| flag.0 == key).cloned());
    let differs = |key: &str| of(&old, key) != of(&new, key);
    // These flags also reset another key, which must then be given again.
    let is_reset = |key: &str| match key {
        "render-scale" => differs("quality"),
        "camera" => differs("route") || differs("orbit"),
        _ => false,
    };
    // Lakes are added to those of a scene, where other lists replace its own.
    let is_needed =
        |flag: &&Flag| if flag.0 == "lake" { !old.contains(flag) } else { differs(&flag.0) || is_reset(&flag.0) };
    let ended =
        [("contours", "0"), ("look", "auto")].into_iter().filter(|(key, _)| differs(key) && of(&new, key).is_empty());
    new.iter().filter(is_needed).cloned().chain(ended.map(|(key, value)| (key.into(), Some(value.into())))).collect()
}
