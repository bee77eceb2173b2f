//! The files that the library reads by their paths. A page has no disk, so it holds them in memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiz_terrain::{Result, Scene};
use os_display::Quotable;

use super::page;

thread_local!(static FILES: RefCell<BTreeMap<PathBuf, Arc<[u8]>>> = const { RefCell::new(BTreeMap::new()) });

/// Whether a path is that of a file which the user has chosen. `files.js` starts those with `#`, a number and `/`.
pub fn is_local(path: &str) -> bool {
    path.strip_prefix('#')
        .and_then(|rest| rest.split_once('/'))
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// A text without those starts, which say nothing to the user.
pub fn without_prefixes(text: &str) -> String {
    let mut pieces = text.split('#');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.map(|piece| format!("#{piece}")).fold(first, |all, piece| {
        let Some((_, rest)) = piece.split_once('/').filter(|_| is_local(&piece)) else { return all + &piece };
        match (all.strip_suffix('\''), rest.split_once('\'')) {
            // The name was quoted only for its start.
            (Some(before), Some((name, after))) if name.maybe_quote().to_string() == name => {
                [before, name, after].concat()
            }
            _ => all + rest,
        }
    })
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

fn change(edit: impl FnOnce(&mut BTreeMap<PathBuf, Arc<[u8]>>)) {
    FILES.with_borrow_mut(|files| {
        edit(files);
        hiz_terrain::set_files_in_memory(files.clone());
    });
}

/// The page keeps a copy, so that a scene can be saved even after the viewer has failed.
pub fn add(path: PathBuf, bytes: Vec<u8>) {
    page::remember(&text(&path), Some(bytes.clone()));
    change(|files| _ = files.insert(path, bytes.into()));
}

/// Reads a file that the page knows, with its sidecars, unless that has been done.
pub async fn fetch(path: &Path) -> Result<()> {
    let failed = |thrown| page::failure(path, &thrown);
    let is_there = |path: &Path| FILES.with_borrow(|files| files.contains_key(path));
    if !is_there(path) {
        for name in page::with_companions(&text(path)).map_err(failed)?.into_iter().filter(|it| !is_there(it.as_ref()))
        {
            add(name.clone().into(), js_sys::Uint8Array::from(page::whole(&name).await.map_err(failed)?).to_vec());
        }
    }
    Ok(())
}

/// Drops the user's files that were not chosen together with one of this scene's.
pub fn keep_only(scene: &Scene) {
    let used = Vec::from_iter(scene.files().into_iter().chain(scene.inputs.clone()));
    let is_unused = |path: &Path| is_local(&text(path)) && used.iter().all(|it| it.iter().next() != path.iter().next());
    change(|files| {
        files.extract_if(.., |path, _| is_unused(path)).for_each(|(path, _)| page::remember(&text(&path), None))
    });
}
