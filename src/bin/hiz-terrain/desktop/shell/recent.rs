//! The terrains and scenes that were last opened or saved. The list lies in the cache folder, so losing it is no fault.

use std::path::PathBuf;

use crate::desktop::output::write_bytes;
use crate::document::Document;

const MAX_ENTRIES: usize = 6;

/// Each entry's inputs, the latest first.
pub struct Recent(pub Vec<Vec<PathBuf>>);

fn file() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("hiz-terrain/recent-1.json"))
}

impl Recent {
    pub fn read() -> Self {
        let read = || serde_json::from_slice(&hiz_terrain::read_file(&file()?, 16).ok()?).ok();
        let mut entries: Vec<Vec<PathBuf>> = read().unwrap_or_default();
        entries.retain(|inputs| inputs.first().is_some_and(|path| path.exists()));
        Self(entries)
    }

    pub fn add(&mut self, inputs: &[PathBuf]) {
        let inputs = Vec::from_iter(inputs.iter().filter_map(|path| std::path::absolute(path).ok()));
        if !inputs.is_empty() {
            // Another window may have added to the list.
            let others = Self::read().0.into_iter().filter(|other| *other != inputs);
            self.0 = [inputs.clone()].into_iter().chain(others).take(MAX_ENTRIES).collect();
            file().zip(serde_json::to_vec(&self.0).ok()).map(|(path, json)| write_bytes(&path, json));
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|inputs| Document { inputs: inputs.clone(), ..Document::default() }.name()).collect()
    }
}
