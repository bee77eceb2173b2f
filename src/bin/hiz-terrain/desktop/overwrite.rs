//! The one check that no output of a command replaces a file that it reads.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use os_display::Quotable;

use crate::args::usage;

/// Refuses an output that is the same file as an input, by whatever name or link. Each output comes with its flag.
pub fn check<'a>(inputs: &[PathBuf], outputs: impl IntoIterator<Item = (&'a str, PathBuf)>) -> crate::error::Result {
    // A comparison opens both files, and there may be thousands of each, so only those of one length are compared.
    let mut by_length: HashMap<_, Vec<_>> = HashMap::new();
    for (length, input) in inputs.iter().filter_map(|input| Some((length(input)?, input))) {
        by_length.entry(length).or_default().push(input);
    }
    for (flag, output) in outputs {
        let target = once_its_folders_are_made(&output);
        let mut alike = length(&target).and_then(|length| by_length.get(&length)).into_iter().flatten();
        if let Some(input) = alike.find(|input| same_file::is_same_file(input, &target).unwrap_or(false)) {
            let (output, input) = (output.maybe_quote(), input.maybe_quote());
            return Err(usage(&format!("{flag} {output} would overwrite the input {input}; choose another name")));
        }
    }
    Ok(())
}

/// The length of a regular file. No other kind is ever replaced, and opening a pipe would block.
fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

/// Resolves a path as it will be once its folders are made: `new/../a.png` leads nowhere now, and to `a.png` then.
fn once_its_folders_are_made(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && resolved.file_name().is_some() && !resolved.exists() {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}
