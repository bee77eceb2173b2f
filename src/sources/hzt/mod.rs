//! The baked file, `.hzt`: every tile of every level, each compressed and checksummed on its own.
//! `docs/formats.md` gives the bytes.

mod attachment;
mod read;
mod record;
mod write;

use serde::{Deserialize, Serialize};

pub use self::attachment::{AttachedFile, Attachments};
pub(crate) use self::attachment::{FilePart, attached_to, read_through};
pub(crate) use self::read::{HztReader, read_range};
pub(crate) use self::record::{HoleMask, Record};
pub(crate) use self::write::HztWriter;
use super::fault::{Outcome, ensure};
use super::footprint::StoredFootprint;
use super::options::ReadOptions;
use crate::terrain::layout::{Layout, Relief, TileKey};

pub(crate) const MAGIC: [u8; 8] = *b"\x89HZT\r\n\x1a\n";
/// A file without attachments is written as version 1, which older programs read whole.
const VERSION: u32 = 2;
/// The magic number and the version.
const HEAD_BYTES: u64 = 12;
/// The description's length and checksum, and the magic number again.
const TAIL_BYTES: u64 = 16;
/// A tile's offset, length and checksum.
const ENTRY_BYTES: u64 = 16;

/// All that a baked file says beside its tiles.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    #[serde(flatten, with = "StoredLayout")]
    pub layout: Layout,
    pub footprint: Option<StoredFootprint>,
    /// The format of the files that it was baked from, in words.
    pub source: String,
    /// The factor by which its heights were multiplied, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exaggeration: Option<f64>,
    /// The line of credit that its data asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
    pub nodata_cells: u64,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<AttachedFile>,
    /// Set if it only holds a scene on the demo, whose tiles are generated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_tiles: bool,
}

impl Description {
    pub fn of_generated(layout: Layout) -> Self {
        let (footprint, exaggeration, credit, assumptions, warnings, files) = Default::default();
        let (source, nodata_cells, without_tiles) = ("generated tiles".into(), 0, false);
        Self {
            layout,
            footprint,
            source,
            exaggeration,
            credit,
            nodata_cells,
            assumptions,
            warnings,
            files,
            without_tiles,
        }
    }

    fn tiles(&self) -> u64 {
        if self.without_tiles { 0 } else { tiles_below(&self.layout, self.layout.levels()) }
    }

    /// Applies the reading options that a baked file takes, and refuses the others.
    pub fn rescale(&mut self, options: &ReadOptions) -> Outcome<()> {
        ensure!(!self.without_tiles, "it holds a scene on the demo and no terrain of its own, so open it as a scene");
        let ReadOptions { spacing, exaggerate, max_samples_in_memory, .. } = *options;
        let cache_folder = options.cache_folder.clone();
        ensure!(
            *options == ReadOptions { spacing, exaggerate, max_samples_in_memory, cache_folder, ..Default::default() },
            "a baked file takes only ReadOptions::spacing and ReadOptions::exaggerate; \
             the other options count when it is baked"
        );
        let spaced = Layout { spacing: spacing.unwrap_or(self.layout.spacing), ..self.layout };
        self.layout = spaced.exaggerated(exaggerate.unwrap_or(1.0));
        self.exaggeration = exaggerate.map(|factor| factor * self.exaggeration.unwrap_or(1.0)).or(self.exaggeration);
        // The first release stored its notes with the names of flags.
        let is_of_spacing = |note: &String| note.contains("ReadOptions::spacing") || note.contains("--spacing");
        self.assumptions.retain(|note| spacing.is_none() || !is_of_spacing(note));
        Ok(self.layout.validate()?)
    }
}

/// Keeps serde out of [`Layout`]'s public API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Layout")]
struct StoredLayout {
    width: u32,
    height: u32,
    spacing: [f64; 2],
    height_step: f64,
    height_offset: f64,
    height_range: [i32; 2],
    water_level: Option<f64>,
    root_split_radius: Option<f64>,
    #[serde(skip)]
    has_demo_water: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unedited: Option<Relief>,
}

/// Tiles in the levels below `level`.
fn tiles_below(layout: &Layout, level: u32) -> u64 {
    (0..level).map(|level| layout.tiles_at(level).map(u64::from).iter().product::<u64>()).sum()
}

/// A tile's place in the index: leaves first, each level row by row.
fn entry_number(layout: &Layout, key: TileKey) -> u64 {
    tiles_below(layout, key.level) + u64::from(key.z) * u64::from(layout.tiles_at(key.level)[0]) + u64::from(key.x)
}

/// A record's checksum. It covers the entry's number too, so that a damaged index cannot pass off one tile as another.
fn checksum(entry_number: u64, record: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&entry_number.to_le_bytes());
    hasher.update(record);
    hasher.finalize()
}
