//! A file that the window saves. It appears whole, under a name that no other file has.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hiz_terrain::Error;
use tempfile::{TempDir, TempPath};

use crate::error::Result;

/// A file that is written in a hidden folder, and then moved out. Dropping it removes that folder.
pub struct NewFile {
    /// The destination folder. The current folder is the empty path.
    pub folder: PathBuf,
    hidden: TempDir,
    stem: String,
    extension: &'static str,
}

impl NewFile {
    /// Starts a file in a folder. If that is the current one and cannot be written to, it takes the home folder.
    pub fn new(folder: &Path, stem: &str, extension: &'static str) -> Result<Self> {
        Self::in_folder(folder, stem, extension).or_else(|error| {
            if folder != "" {
                return Err(Error::file(folder, format!("cannot write: {}", error.kind())).into());
            }
            let at_home = dirs::home_dir().and_then(|home| Self::in_folder(&home, stem, extension).ok());
            at_home.ok_or_else(|| {
                format!("cannot write to the current folder or the home folder: {}", error.kind()).into()
            })
        })
    }

    fn in_folder(folder: &Path, stem: &str, extension: &'static str) -> std::io::Result<Self> {
        let hidden = tempfile::Builder::new().prefix(".hiz-terrain-").tempdir_in(folder)?;
        Ok(Self { folder: folder.into(), hidden, stem: stem.into(), extension })
    }

    /// The path to write to.
    pub fn temporary(&self) -> PathBuf {
        self.hidden.path().join(&self.stem).with_added_extension(self.extension)
    }

    /// Gives a file that was written the first free name of the form `stem-N.extension`, and returns that. Finding a
    /// name free and taking it is one step of the file system, so two programs never get the same.
    pub fn finish(self, written: Result) -> Result<PathBuf> {
        written.map_err(|error| match error.downcast_ref() {
            Some(Error::File { path, cause, .. }) if *path == self.temporary() => cause.as_str().into(),
            _ => error,
        })?;
        let (mut file, mut number) = (TempPath::try_from_path(self.temporary())?, 1u64);
        loop {
            let path = self.folder.join(format!("{}-{number}.{}", self.stem, self.extension));
            match file.persist_noclobber(&path) {
                Ok(()) => return Ok(path),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.path,
                Err(other) => return Err(Error::file(path, other.error).into()),
            }
            number += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saves_that_overlap_get_a_file_each_and_leave_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let named = |number| folder.path().join(format!("edited-{number}.hzt"));
        let files = ["first", "second", "failed"].map(|text| {
            let file = NewFile::in_folder(folder.path(), "edited", "hzt").unwrap();
            std::fs::write(file.temporary(), text).unwrap();
            file
        });
        std::fs::write(named(1), "other").unwrap();
        let [first, second, failed] = files;
        assert_eq!([first, second].map(|file| file.finish(Ok(())).unwrap()), [named(2), named(3)]);
        let full = Error::file(failed.temporary(), "the disk is full");
        assert_eq!(failed.finish(Err(full.into())).unwrap_err().to_string(), "the disk is full");
        assert_eq!(
            [1, 2, 3].map(|number| std::fs::read_to_string(named(number)).unwrap()),
            ["other", "first", "second"]
        );
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    }
}
