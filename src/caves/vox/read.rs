//! Reads a `.vox` file through dot_vox, and flattens its scene graph.
//!
//! dot_vox passes over a chunk that it cannot parse, which would lose a model or shift every later number in silence.
//! So the chunks are counted first, and the counts must agree.

use std::path::Path;

use dot_vox::{Dict, DotVoxData, SceneNode};
use glam::{I64Vec3, IVec3};

use super::Voxels;
use crate::caves::block::Block;

const MAX_BYTES: u64 = 256 << 20;
const MAX_VOXELS: usize = 1 << 25;
const MAX_SIDE: i64 = 2048;
/// Nodes that a walk of the scene graph may pass, and how deep it may go.
const MAX_NODES: usize = 1 << 18;
const MAX_DEPTH: usize = 256;

type Outcome<T> = Result<T, String>;

const CUT_OFF: &str = "the file is cut off; copy or download it again";

fn damaged(what: &str) -> String {
    format!("the file is damaged: {what}; save it again from MagicaVoxel")
}

pub(super) fn open(path: &Path) -> Outcome<Voxels> {
    let explain = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => "no such file".into(),
        _ => error.to_string(),
    };
    let metadata = std::fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(format!("a .vox model must be a file of at most {} MiB", MAX_BYTES >> 20));
    }
    parse(&std::fs::read(path).map_err(explain)?)
}

/// A chunk's name, content and children, and what follows it.
fn split_chunk(bytes: &[u8]) -> Option<[&[u8]; 4]> {
    let (header, rest) = bytes.split_first_chunk::<12>()?;
    let word = |at: usize| u32::from_le_bytes(header.as_chunks().0[at]) as usize;
    let (content, rest) = rest.split_at_checked(word(1))?;
    let (children, rest) = rest.split_at_checked(word(2))?;
    Some([&header[..4], content, children, rest])
}

/// How many models, scene nodes and layers the file's chunks promise.
fn count_chunks(bytes: &[u8]) -> Outcome<[usize; 3]> {
    if !bytes.starts_with(b"VOX ") {
        return Err("it is not a MagicaVoxel file: those begin with `VOX `".into());
    }
    let [name, _, mut chunks, _] = bytes.get(8..).and_then(split_chunk).ok_or(CUT_OFF)?;
    let (mut sizes, mut models, mut nodes, mut layers) = (0, 0, 0, 0);
    while !chunks.is_empty() {
        let [name, content, children, rest] =
            split_chunk(chunks).ok_or_else(|| damaged("a chunk runs past its end"))?;
        let number = content.first_chunk().map(|&word| u32::from_le_bytes(word) as usize);
        let in_turn = |count: &mut usize| number == Some(std::mem::replace(count, *count + 1));
        let is_sound = match name {
            b"SIZE" => content.len() >= 12 && std::mem::replace(&mut sizes, models + 1) == models,
            b"XYZI" => {
                std::mem::replace(&mut models, sizes) + 1 == sizes
                    && number == Some(content.len().saturating_sub(4) / 4)
            }
            b"RGBA" => content.len() == 1024,
            b"nTRN" | b"nGRP" | b"nSHP" => in_turn(&mut nodes),
            b"LAYR" => in_turn(&mut layers),
            _ => name.is_ascii(),
        };
        if !is_sound || !children.is_empty() {
            return Err(damaged(&format!("its {} chunk is malformed or out of order", name.escape_ascii())));
        }
        chunks = rest;
    }
    if name == b"MAIN" { Ok([models, nodes, layers]) } else { Err(damaged("it has no MAIN chunk")) }
}

/// A turn or mirroring, by its rows, and then a shift.
#[derive(Clone, Copy)]
struct Transform {
    rows: [I64Vec3; 3],
    shift: I64Vec3,
}

impl Transform {
    const IDENTITY: Self = Self { rows: I64Vec3::AXES, shift: I64Vec3::ZERO };

    /// dot_vox's own accessors panic on a bad rotation and ignore a bad shift.
    fn of_frame(frame: &Dict) -> Option<Self> {
        let bits: u8 = frame.get("_r").map_or(Some(4), |text| text.trim().parse().ok())?;
        let [first, second] = [bits & 3, bits >> 2 & 3].map(usize::from);
        let third = (0..3).find(|&axis| axis != first && axis != second).filter(|_| first != second)?;
        let row = |nth: u8, axis: usize| Some(I64Vec3::AXES.get(axis)? * (1 - 2 * i64::from(bits >> (4 + nth) & 1)));
        let shift = frame.get("_t").map_or("0 0 0", String::as_str).split_whitespace();
        let shift: [i32; 3] = shift.map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self { rows: [row(0, first)?, row(1, second)?, row(2, third)?], shift: IVec3::from(shift).into() })
    }

    fn turn(&self, point: I64Vec3) -> I64Vec3 {
        self.rows.map(|row| row.dot(point)).into()
    }

    fn after(&self, inner: &Self) -> Self {
        let rows = self.rows.map(|row| row.x * inner.rows[0] + row.y * inner.rows[1] + row.z * inner.rows[2]);
        Self { rows, shift: self.turn(inner.shift) + self.shift }
    }
}

/// Each model that shows, with its place.
fn instances(file: &DotVoxData) -> Outcome<Vec<(usize, Transform)>> {
    if file.scenes.is_empty() {
        // Before there were scenes, several models were the frames of an animation.
        return Ok(file.models.iter().take(1).map(|_| (0, Transform::IDENTITY)).collect());
    }
    let (mut found, mut stack, mut passed) = (Vec::new(), vec![(0, Transform::IDENTITY, 0)], 0);
    while let Some((node, outer, depth)) = stack.pop() {
        passed += 1;
        if depth > MAX_DEPTH || passed + stack.len() > MAX_NODES {
            return Err(format!("its scene loops, or has over {MAX_NODES} nodes or {MAX_DEPTH} levels"));
        }
        match file.scenes.get(node as usize).ok_or_else(|| damaged("its scene names a node that it lacks"))? {
            SceneNode::Transform { attributes, frames, child, layer_id } => {
                let is_hidden = attributes.get("_hidden").is_some_and(|value| value == "1")
                    || file.layers.get(*layer_id as usize).is_some_and(dot_vox::Layer::hidden);
                let first = frames.iter().min_by_key(|frame| frame.frame_index());
                let own = first.map_or(Some(Transform::IDENTITY), |frame| Transform::of_frame(&frame.attributes));
                let own = own.ok_or_else(|| damaged("an object's rotation or position is malformed"))?;
                stack.extend((!is_hidden).then(|| (*child, outer.after(&own), depth + 1)));
            }
            SceneNode::Group { children, .. } => {
                stack.extend(children.iter().rev().map(|&child| (child, outer, depth + 1)))
            }
            SceneNode::Shape { models, .. } => {
                found.extend(
                    models.iter().min_by_key(|model| model.frame_index()).map(|model| (model.model_id as usize, outer)),
                );
            }
        }
    }
    Ok(found)
}

pub(super) fn parse(bytes: &[u8]) -> Outcome<Voxels> {
    let promised = count_chunks(bytes)?;
    let file = dot_vox::load_bytes(bytes).map_err(damaged)?;
    if promised != [file.models.len(), file.scenes.len(), file.layers.len()] {
        return Err(damaged("a model, node or layer is malformed"));
    }
    let with_model = |(number, transform)| file.models.get(number).map(|model: &dot_vox::Model| (model, transform));
    let instances: Option<Vec<_>> = instances(&file)?.into_iter().map(with_model).collect();
    let mut instances = instances.ok_or_else(|| damaged("its scene names a model that it lacks"))?;
    instances.retain(|(model, _)| !model.voxels.is_empty());
    let count = instances.iter().fold(0, |count, (model, _)| model.voxels.len().saturating_add(count));
    if !(1..=MAX_VOXELS).contains(&count) {
        return Err(format!("a model must show 1 to {MAX_VOXELS} voxels, and this shows {count}"));
    }

    // A model turns about the corner nearest its middle. Doubling keeps the centres of voxels whole.
    let place = |model: &dot_vox::Model, transform: &Transform, voxel: &dot_vox::Voxel| {
        let pivot = I64Vec3::from([model.size.x, model.size.y, model.size.z].map(|side| i64::from(side / 2)));
        let centre = 2 * (I64Vec3::from([voxel.x, voxel.y, voxel.z].map(i64::from)) - pivot) + 1;
        let cell = (transform.turn(centre) >> 1_i32) + transform.shift;
        I64Vec3::new(cell.x, cell.z, -cell.y)
    };
    let cells = instances
        .iter()
        .flat_map(|(model, transform)| model.voxels.iter().map(move |voxel| (place(model, transform, voxel), voxel.i)));
    let [min, max] = cells.clone().fold([I64Vec3::MAX, I64Vec3::MIN], |[min, max], (at, _)| [min.min(at), max.max(at)]);
    let size = max - min + 1;
    if size.max_element() > MAX_SIDE {
        return Err(format!(
            "a model may be {MAX_SIDE} voxels a side, and this is {} by {} by {}",
            size.x, size.z, size.y
        ));
    }
    let cells = cells.map(|(at, colour)| ((at - min).as_u16vec3().into(), colour)).collect();
    let palette = (0..256).map(|index| {
        file.palette.get(index).map_or(Block::ROCK, |colour| Block::painted([colour.r, colour.g, colour.b]))
    });
    Ok(Voxels { cells, size: size.as_ivec3(), palette: palette.collect() })
}
