//! A file to read: on disk, attached to a baked file, or in memory. A browser has no disk.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fault::{InFile, Outcome, ensure};
use super::hzt::{self, FilePart};

pub(crate) trait Medium: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Medium for T {}

pub(crate) type OpenedInput = Box<dyn Medium>;

/// The bytes of a file that is not on disk under its own name.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    InMemory(Arc<[u8]>),
    Attached(FilePart),
}

/// Such files, by their [`normalised`] names.
pub(crate) type Folder = Arc<[(PathBuf, Content)]>;

#[cfg(target_family = "wasm")]
thread_local!(static DISK: std::cell::RefCell<Folder> = Default::default());

/// Sets the files that paths name in a browser, where there is no disk.
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub fn set_files_in_memory(files: impl IntoIterator<Item = (PathBuf, Arc<[u8]>)>) {
    DISK.set(in_memory(files));
}

pub(crate) fn in_memory(files: impl IntoIterator<Item = (PathBuf, Arc<[u8]>)>) -> Folder {
    files.into_iter().map(|(name, bytes)| (normalised(&name), Content::InMemory(bytes))).collect()
}

#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub name: PathBuf,
    /// The files that are read in place of the disk. Nothing that one of them names is looked for elsewhere.
    pub folder: Option<Folder>,
}

impl Input {
    /// The file at a path. One that is attached to a baked file is named as if that were a folder.
    pub fn at(path: &Path) -> Self {
        let baked = path.ancestors().skip(1).find(|it| extension(it) == "hzt" && it.is_file());
        let folder = baked.map(hzt::attached_to);
        #[cfg(target_family = "wasm")]
        let folder = folder.or_else(|| Some(DISK.with_borrow(Clone::clone)));
        Self { name: path.into(), folder }
    }

    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), folder: Some(in_memory([(name.into(), bytes.into())])) }
    }

    /// Its content, or `None` if it is a file of its own on disk.
    pub fn content(&self) -> io::Result<Option<&Content>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let wanted = normalised(&self.name);
        let found = folder.iter().find(|(name, _)| *name == wanted).ok_or(io::ErrorKind::NotFound)?;
        Ok(Some(&found.1))
    }

    /// The file on disk that holds its bytes.
    pub fn holder(&self) -> &Path {
        if let Ok(Some(Content::Attached(part))) = self.content() { &part.file } else { &self.name }
    }

    /// Opens a regular file. A pipe would block for ever, and could not be read twice.
    pub fn open(&self) -> Outcome<OpenedInput> {
        Ok(match self.content()? {
            Some(Content::InMemory(bytes)) => Box::new(Cursor::new(bytes.clone())),
            Some(Content::Attached(part)) => Box::new(part.open()?),
            None => {
                ensure!(self.name.metadata()?.is_file(), "this is not a regular file");
                Box::new(File::open(&self.name)?)
            }
        })
    }

    /// The whole file, unless it is past a limit.
    pub fn bytes_within(&self, mebibytes: u64) -> Outcome<Vec<u8>> {
        let (length, mut bytes) = (self.length()?, Vec::new());
        let limit = if mebibytes == 1024 { "1 GiB".into() } else { format!("{mebibytes} MiB") };
        ensure!(length <= mebibytes << 20, "it is past the limit of {limit} for such a file");
        bytes.reserve_exact(length as usize);
        self.open()?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The file's text, without a byte-order mark.
    pub fn text(&self) -> Outcome<impl Read + use<>> {
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.open()?))
    }

    /// The file's length in bytes.
    pub fn length(&self) -> Outcome<u64> {
        Ok(match self.content()? {
            Some(Content::InMemory(bytes)) => bytes.len() as u64,
            Some(Content::Attached(part)) => part.length,
            None => self.name.metadata()?.len(),
        })
    }

    /// Stretches from all over the file, since its corners are often flat sea. Each starts at a multiple of 8 bytes.
    pub fn excerpt(&self) -> Outcome<Vec<u8>> {
        const STRETCH_BYTES: u64 = 4096;
        let (mut file, length, mut bytes) = (self.open()?, self.length()?, Vec::new());
        for start in (0..length).step_by((length / 32).max(STRETCH_BYTES).next_multiple_of(8) as usize) {
            file.seek(SeekFrom::Start(start))?;
            (&mut file).take(STRETCH_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    pub fn is_there(&self) -> bool {
        self.content().is_ok_and(|content| content.is_some() || self.name.is_file())
    }

    /// Another file from the same place, if it is there.
    pub fn beside(&self, name: PathBuf) -> Option<Self> {
        Some(Self { name, folder: self.folder.clone() }).filter(Self::is_there)
    }
}

/// A whole file of up to so many MiB. It may be attached to a baked file.
#[doc(hidden)]
pub fn read_file(path: &Path, mebibytes: u64) -> crate::Result<Vec<u8>> {
    Input::at(path).bytes_within(mebibytes).in_file(path)
}

/// A path without `.`, and with each `..` taking away the name before it.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components().filter(|it| *it != Component::CurDir) {
        if component == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// A path as a command takes it: one that starts with a dash would be a flag.
pub(crate) fn as_argument(path: &Path) -> PathBuf {
    Path::new(if path.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" }).join(path)
}

/// A path's extension, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
