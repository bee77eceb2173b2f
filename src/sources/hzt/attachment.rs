//! The files that a baked file holds beside its tiles: its scene, and all that the scene names.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::HztReader;
use crate::sources::fault::{Outcome, ensure};
use crate::sources::input::{Content, Folder, Input, normalised};

const DAMAGED: &str = "it is damaged; copy the baked file or bake it again";

/// Where in a baked file another file lies.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[doc(hidden)]
pub struct AttachedFile {
    /// A relative path, with `/` between its parts.
    pub name: String,
    offset: u64,
    length: u64,
    checksum: u32,
}

impl AttachedFile {
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.length
    }

    /// Fails unless these are its bytes.
    pub fn check(&self, bytes: &[u8]) -> crate::Result<()> {
        if crc32fast::hash(bytes) == self.checksum { Ok(()) } else { Err(crate::Error::file(&self.name, DAMAGED)) }
    }

    /// Whether it lies before `end`, under a name that leads nowhere else.
    pub(super) fn is_sound(&self, end: u64) -> bool {
        let is_plain = Path::new(&self.name).components().all(|it| matches!(it, Component::Normal(_)));
        is_plain && self.offset.saturating_add(self.length) <= end
    }

    /// Copies a file to `out`, which is at `offset`. The outer error is that of `out`.
    pub(super) fn write(name: &str, input: &Input, offset: u64, out: &mut dyn Write) -> io::Result<Outcome<Self>> {
        let mut written = Ok(());
        let copied = read_through(input, |bytes| {
            written = out.write_all(bytes);
            written.is_ok()
        });
        written.map(|()| copied.map(|(length, checksum)| Self { name: name.into(), offset, length, checksum }))
    }
}

/// Hands a file to `take` piece by piece, for as long as that returns true. Returns its length and its checksum. It
/// fails if the file is attached to another, and is damaged there.
pub(crate) fn read_through(input: &Input, mut take: impl FnMut(&[u8]) -> bool) -> Outcome<(u64, u32)> {
    let (mut file, mut piece, mut hasher, mut length) = (input.open()?, vec![0; 1 << 16], crc32fast::Hasher::new(), 0);
    while let count @ 1.. = file.read(&mut piece)?
        && take(&piece[..count])
    {
        hasher.update(&piece[..count]);
        length += count as u64;
    }
    let checksum = hasher.finalize();
    ensure!(!matches!(input.content()?, Some(Content::Attached(part)) if part.checksum != checksum), "{DAMAGED}");
    Ok((length, checksum))
}

/// Files to be attached to a baked file, each with the name that it gets there.
#[derive(Debug, Clone, Default)]
#[doc(hidden)]
pub struct Attachments(pub(crate) Vec<(String, Input)>);

/// The files that are attached to a baked file on disk. A damaged file has none; its reader reports the damage.
pub(crate) fn attached_to(path: &Path) -> Folder {
    let list = || -> Outcome<_> {
        let file = std::sync::Mutex::new(Input { name: path.into(), folder: None }.open()?);
        Ok(HztReader::of_medium(&file)?.description.files)
    };
    let entry = |AttachedFile { name, offset, length, checksum }| {
        (normalised(&path.join(name)), Content::Attached(FilePart { file: path.into(), offset, length, checksum }))
    };
    list().unwrap_or_default().into_iter().map(entry).collect()
}

/// Some bytes of a file on disk.
#[derive(Debug, Clone)]
pub(crate) struct FilePart {
    pub file: PathBuf,
    offset: u64,
    pub length: u64,
    checksum: u32,
}

impl FilePart {
    pub fn open(&self) -> io::Result<io::Take<File>> {
        let mut file = File::open(&self.file)?;
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(file.take(self.length))
    }
}
