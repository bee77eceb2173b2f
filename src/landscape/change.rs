//! The changes that a game makes to a landscape, and their bytes. `docs/formats.md` describes the format.

use glam::IVec3;
use serde::{Deserialize, Serialize};

use crate::caves::block::Block;
use crate::caves::lattice::Span;
use crate::error::{Error, Result, require};
use crate::terrain::road::RoadPlan;
use crate::terrain::stroke::{Dab, Stroke};

const MAGIC: [u8; 4] = *b"HZTG";
const VERSION: u8 = 1;
pub(super) const MAX_BYTES: u64 = 256 << 20;

/// One change, in units of the terrain's grid, so that it depends on neither the host's origin nor any rounding. The
/// order of the variants and of their fields is part of the format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Change {
    Dab(Dab),
    Road(RoadPlan),
    /// Takes back so many dabs and roads.
    Undo(u64),
    RemovePlant(u128),
    Fill {
        first: IVec3,
        size: IVec3,
        block: u32,
    },
}

impl Change {
    /// Continues the CRC-32 of the changes before this one. That of no changes is 0.
    pub fn checksum(&self, earlier: u32) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(earlier);
        hasher.update(&postcard::to_extend(self, Vec::new()).unwrap_or_default());
        hasher.finalize()
    }
}

impl From<&Stroke> for Change {
    fn from(stroke: &Stroke) -> Self {
        match stroke {
            Stroke::Dab(dab) => Self::Dab(*dab),
            Stroke::Road(road) => Self::Road(road.plan.clone()),
        }
    }
}

impl From<&(Span, Block)> for Change {
    fn from(&(Span { first, size }, block): &(Span, Block)) -> Self {
        Self::Fill { first, size, block: block.to_bits() }
    }
}

/// Changes that follow each other in a landscape's history.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ChangeRun {
    /// The fingerprint of their terrain.
    pub terrain: u32,
    /// How many changes came before them, and the [`checksum`](Change::checksum) of those.
    pub first: u64,
    pub earlier: u32,
    pub changes: Vec<Change>,
}

impl ChangeRun {
    pub fn encode(&self) -> Result<Vec<u8>> {
        let head = [&MAGIC[..], &[VERSION]].concat();
        let mut bytes = postcard::to_extend(self, head).map_err(|error| Error::Invalid(error.to_string()))?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        require!(bytes.len() as u64 <= MAX_BYTES, "the changes are past the limit of 256 MiB");
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Invalid("the changes are cut off or damaged".into());
        require!(bytes.len() as u64 <= MAX_BYTES, "the changes are past the limit of 256 MiB");
        require!(
            MAGIC.starts_with(bytes) || bytes.starts_with(&MAGIC),
            "this is not a saved game or a message of changes"
        );
        let (checked, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let is_whole = crc32fast::hash(checked) == u32::from_le_bytes(*checksum);
        let (&version, body) =
            checked.get(MAGIC.len()..).and_then(<[u8]>::split_first).filter(|_| is_whole).ok_or_else(damaged)?;
        require!(version == VERSION, "the changes have version {version}, and this program reads version {VERSION}");
        postcard::take_from_bytes(body).ok().filter(|(_, rest)| rest.is_empty()).map(|(run, _)| run).ok_or_else(damaged)
    }
}
