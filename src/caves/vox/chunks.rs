//! Parses the chunks of a `.vox` file. Voxels and lists stay in the file's own bytes.
//!
//! dot_vox's parser cannot serve: it drops the ids of nodes and layers, and any chunk with a name that is not UTF-8.

use std::collections::{HashMap, HashSet};

/// Nodes that a walk of the scene graph may pass, and how deep it may go.
pub(super) const MAX_NODES: usize = 1 << 18;

pub(super) type VoxResult<T> = Result<T, String>;

pub(super) fn damaged(what: &str) -> String {
    format!("the file is damaged: {what}; save it again from MagicaVoxel")
}

const CUT_OFF: &str = "the file is cut off; copy or download it again";

pub(super) struct VoxShape<'a> {
    pub size: [u32; 3],
    /// X, Y, Z and colour. The palette's first colour is 1.
    pub voxels: &'a [[u8; 4]],
}

/// A node of the scene graph, as it is in the first frame.
pub(super) enum VoxNode<'a> {
    Transform {
        child: u32,
        layer: u32,
        is_hidden: bool,
        frame: Attributes<'a>,
    },
    /// The little-endian ids of its children.
    Group(&'a [[u8; 4]]),
    /// The number of its model, if it has one.
    Shape(Option<u32>),
}

/// The values of a dictionary that matter here. Names are skipped, so they may have any encoding.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub rotation: Option<&'a [u8]>,
    pub translation: Option<&'a [u8]>,
    frame: Option<u32>,
    is_hidden: bool,
}

#[derive(Default)]
pub(super) struct Chunks<'a> {
    pub models: Vec<VoxShape<'a>>,
    /// The scene graph's nodes, by id.
    pub nodes: HashMap<u32, VoxNode<'a>>,
    pub hidden_layers: HashSet<u32>,
    /// The palette, as RGBA.
    pub palette: Option<&'a [[u8; 4]]>,
    /// The size of the model whose voxels come next.
    size: Option<[u32; 3]>,
}

/// The bytes that are yet to be read. Each method gives `None` if they run out.
struct ByteReader<'a>(&'a [u8]);

impl<'a> ByteReader<'a> {
    fn bytes(&mut self, count: u32) -> Option<&'a [u8]> {
        self.0.split_off(..count as usize)
    }

    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(*self.bytes(4)?.first_chunk()?))
    }

    /// Reads a count, and then that many items of `N` bytes.
    fn list<const N: usize>(&mut self) -> Option<&'a [[u8; N]]> {
        let length = self.word()?.checked_mul(N as u32)?;
        Some(self.bytes(length)?.as_chunks().0)
    }

    /// A chunk's name, content and children.
    fn chunk(&mut self) -> Option<[&'a [u8]; 3]> {
        let (name, content, children) = (self.bytes(4)?, self.word()?, self.word()?);
        Some([name, self.bytes(content)?, self.bytes(children)?])
    }

    fn attributes(&mut self) -> Option<Attributes<'a>> {
        let mut found = Attributes::default();
        for _ in 0..self.word()? {
            let (key, value) = (self.list::<1>()?.as_flattened(), self.list::<1>()?.as_flattened());
            match key {
                b"_r" => found.rotation = Some(value),
                b"_t" => found.translation = Some(value),
                b"_f" => found.frame = str::from_utf8(value).ok().and_then(|text| text.trim().parse().ok()),
                b"_hidden" => found.is_hidden = value == b"1",
                _ => {}
            }
        }
        Some(found)
    }

    /// Reads a count and that many keyframes, each a value and then its attributes. Gives the earliest, if there is
    /// any.
    fn first_frame<T>(&mut self, value: fn(&mut Self) -> Option<T>) -> Option<Option<(T, Attributes<'a>)>> {
        let mut first: Option<(T, Attributes)> = None;
        for _ in 0..self.word()? {
            let next = (value(self)?, self.attributes()?);
            if first.as_ref().is_none_or(|first| next.1.frame < first.1.frame) {
                first = Some(next);
            }
        }
        Some(first)
    }

    /// Reads a node whose id has already been read.
    fn node(&mut self, name: &[u8]) -> Option<VoxNode<'a>> {
        let is_hidden = self.attributes()?.is_hidden;
        Some(match name {
            b"nTRN" => {
                let (child, _reserved, layer) = (self.word()?, self.word()?, self.word()?);
                let ((), frame) = self.first_frame(|_| Some(()))?.unwrap_or_default();
                VoxNode::Transform { child, layer, is_hidden, frame }
            }
            b"nGRP" => VoxNode::Group(self.list()?),
            _ => VoxNode::Shape(self.first_frame(Self::word)?.map(|(model, _)| model)),
        })
    }
}

impl<'a> Chunks<'a> {
    pub fn parse(bytes: &'a [u8]) -> VoxResult<Self> {
        if !bytes.starts_with(b"VOX ") {
            return Err("it is not a MagicaVoxel file: those begin with `VOX `".into());
        }
        let [name, _, children] = bytes.get(8..).and_then(|rest| ByteReader(rest).chunk()).ok_or(CUT_OFF)?;
        if name != b"MAIN" {
            return Err(damaged("it has no MAIN chunk"));
        }
        let (mut chunks, mut rest) = (Self::default(), ByteReader(children));
        while !rest.0.is_empty() {
            let [name, content, children] = rest.chunk().ok_or_else(|| damaged("a chunk runs past its end"))?;
            if chunks.add(name, ByteReader(content)) != Some(true) || !children.is_empty() {
                return Err(damaged(&format!("its {} chunk is malformed or repeated", name.escape_ascii())));
            }
            if chunks.models.len().max(chunks.nodes.len()).max(chunks.hidden_layers.len()) > MAX_NODES {
                return Err(format!("it has over {MAX_NODES} models, nodes or layers"));
            }
        }
        Ok(chunks)
    }

    /// Reads one chunk, and returns whether it was valid.
    fn add(&mut self, name: &[u8], mut content: ByteReader<'a>) -> Option<bool> {
        Some(match name {
            b"SIZE" => self.size.replace([content.word()?, content.word()?, content.word()?]).is_none(),
            b"XYZI" => {
                self.models.push(VoxShape { size: self.size.take()?, voxels: content.list()? });
                content.0.len() < 4
            }
            b"RGBA" => {
                self.palette = Some(content.bytes(1024)?.as_chunks().0);
                content.0.is_empty()
            }
            b"nTRN" | b"nGRP" | b"nSHP" => self.nodes.insert(content.word()?, content.node(name)?).is_none(),
            b"LAYR" => {
                let id = content.word()?;
                self.hidden_layers.extend(content.attributes()?.is_hidden.then_some(id));
                true
            }
            _ => name.is_ascii(),
        })
    }

    /// The node that is no other's child. If there are several, it is the one with the least id.
    pub fn root(&self) -> Option<u32> {
        let mut parentless: HashSet<_> = self.nodes.keys().copied().collect();
        for node in self.nodes.values() {
            match node {
                VoxNode::Transform { child, .. } => _ = parentless.remove(child),
                VoxNode::Group(children) => {
                    children.iter().for_each(|&id| _ = parentless.remove(&u32::from_le_bytes(id)))
                }
                VoxNode::Shape(_) => {}
            }
        }
        parentless.into_iter().min()
    }
}
