//! Writes a file whole or not at all.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use os_display::Quotable;

use super::fault::{InFile, Outcome, ensure, fault};
use super::input::extension;
use super::pyramid::Scratch;
use crate::error::{Error, Result};

/// Replaces a file once `write` has succeeded, and not before. `write` gets scratch room on the same disk.
pub(super) fn write_whole(path: &Path, write: impl FnOnce(&Scratch, &mut dyn Write) -> Result<()>) -> Result<()> {
    let target = output_file(path).in_file(path)?;
    let folder = target.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).map_err(|error| Error::file(path, format!("cannot make its folder: {error}")))?;
    let mut file = AtomicWriteFile::open(&target).in_file(path)?;
    write(&Scratch::beside(&target), &mut BufWriter::with_capacity(1 << 20, &mut file))?;
    file.commit().in_file(path)
}

/// The file that an output path leads to, through any links. It is a regular file, or is not there yet.
pub(super) fn output_file(path: &Path) -> Outcome<PathBuf> {
    const MAX_LINKS: usize = 40;
    // This keeps a slip of the hand from replacing an input.
    ensure!(extension(path) == "hzt", "the output must be a file whose name ends in .hzt");
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    ensure!(!is_special, "this is not a regular file, so a bake cannot replace it");
    // Unlike `canonicalize`, this follows a link whose target is yet to be made.
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !target.is_symlink() {
            let name = target.maybe_quote();
            ensure!(extension(&target) == "hzt", "it is a link to {name}, whose name does not end in .hzt");
            return Ok(target);
        }
        target = target.with_file_name(target.read_link()?);
    }
    Err(fault!("its links go round in a circle"))
}
