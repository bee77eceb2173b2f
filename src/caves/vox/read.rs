//! Reads a `.vox` file, and flattens its scene graph.

use std::path::Path;

use glam::{I64Vec3, IVec3};

use super::chunks::{Attributes, Chunks, MAX_NODES, VoxNode, VoxResult, VoxShape, damaged};
use crate::caves::block::Block;
use crate::sources::fault::Fault;
use crate::sources::input::Input;

#[derive(Debug, PartialEq)]
pub(super) struct Voxels {
    /// Each voxel's position from the corner of the bounding box, and its palette index.
    pub cells: Vec<([u16; 3], u8)>,
    pub size: IVec3,
    pub palette: Vec<Block>,
}

const MAX_MIB: u64 = 256;
const MAX_VOXELS: usize = 1 << 25;
const MAX_SIDE: i64 = 2048;
const MAX_DEPTH: usize = 256;

pub(super) fn open(path: &Path) -> VoxResult<Voxels> {
    parse(&Input::at(path).bytes_within(MAX_MIB).map_err(Fault::into_cause)?)
}

/// A rotation or reflection, stored by rows, followed by a translation.
#[derive(Clone, Copy)]
struct Transform {
    rows: [I64Vec3; 3],
    shift: I64Vec3,
}

impl Transform {
    const IDENTITY: Self = Self { rows: I64Vec3::AXES, shift: I64Vec3::ZERO };

    fn of_frame(frame: &Attributes) -> Option<Self> {
        let bits: u8 = str::from_utf8(frame.rotation.unwrap_or(b"4")).ok()?.trim().parse().ok()?;
        let [first, second] = [bits & 3, bits >> 2 & 3].map(usize::from);
        let third = (0..3).find(|&axis| axis != first && axis != second).filter(|_| first != second)?;
        let row = |nth: u8, axis: usize| Some(I64Vec3::AXES.get(axis)? * (1 - 2 * i64::from(bits >> (4 + nth) & 1)));
        let shift = str::from_utf8(frame.translation.unwrap_or(b"0 0 0")).ok()?.split_whitespace();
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
fn instances(file: &Chunks) -> VoxResult<Vec<(usize, Transform)>> {
    if file.nodes.is_empty() {
        // Before there were scenes, several models were the frames of an animation.
        return Ok(file.models.iter().take(1).map(|_| (0, Transform::IDENTITY)).collect());
    }
    let too_large = || format!("its scene loops, or has over {MAX_NODES} nodes or {MAX_DEPTH} levels");
    let (mut found, mut passed) = (Vec::new(), 0);
    let mut stack = vec![(file.root().ok_or_else(too_large)?, Transform::IDENTITY, 0)];
    while let Some((id, outer, depth)) = stack.pop() {
        let node = file.nodes.get(&id).ok_or_else(|| damaged("its scene names a node that it lacks"))?;
        passed += 1;
        let children = if let VoxNode::Group(children) = node { children.len() } else { 0 };
        if depth > MAX_DEPTH || passed + stack.len() + children > MAX_NODES {
            return Err(too_large());
        }
        match node {
            VoxNode::Transform { child, layer, is_hidden, frame } => {
                let own = Transform::of_frame(frame);
                let own = own.ok_or_else(|| damaged("an object's rotation or position is malformed"))?;
                let shows = !is_hidden && !file.hidden_layers.contains(layer);
                stack.extend(shows.then(|| (*child, outer.after(&own), depth + 1)));
            }
            VoxNode::Group(children) => {
                stack.extend(children.iter().rev().map(|&child| (u32::from_le_bytes(child), outer, depth + 1)))
            }
            VoxNode::Shape(model) => found.extend(model.map(|model| (model as usize, outer))),
        }
    }
    Ok(found)
}

pub(super) fn parse(bytes: &[u8]) -> VoxResult<Voxels> {
    let file = Chunks::parse(bytes)?;
    let with_model = |(number, transform)| file.models.get(number).map(|model: &VoxShape| (model, transform));
    let instances: Option<Vec<_>> = instances(&file)?.into_iter().map(with_model).collect();
    let mut instances = instances.ok_or_else(|| damaged("its scene names a model that it lacks"))?;
    instances.retain(|(model, _)| !model.voxels.is_empty());
    let count = instances.iter().fold(0, |count, (model, _)| model.voxels.len().saturating_add(count));
    if !(1..=MAX_VOXELS).contains(&count) {
        return Err(format!("a model must show 1 to {MAX_VOXELS} voxels, and this shows {count}"));
    }

    // A model turns about the corner nearest its middle. Doubling keeps the centres of voxels whole.
    let place = |model: &VoxShape, transform: &Transform, [x, y, z, _]: [u8; 4]| {
        let pivot = I64Vec3::from(model.size.map(|side| i64::from(side / 2)));
        let centre = 2 * (I64Vec3::from([x, y, z].map(i64::from)) - pivot) + 1;
        let cell = (transform.turn(centre) >> 1_i32) + transform.shift;
        I64Vec3::new(cell.x, cell.z, -cell.y)
    };
    let cells = instances.iter().flat_map(|(model, transform)| {
        model.voxels.iter().map(move |&voxel| (place(model, transform, voxel), voxel[3]))
    });
    let [min, max] = cells.clone().fold([I64Vec3::MAX, I64Vec3::MIN], |[min, max], (at, _)| [min.min(at), max.max(at)]);
    let size = max - min + 1;
    if size.max_element() > MAX_SIDE {
        return Err(format!(
            "a model may be {MAX_SIDE} voxels a side, and this is {} by {} by {}",
            size.x, size.z, size.y
        ));
    }
    let cells = cells.map(|(at, colour)| ((at - min).as_u16vec3().into(), colour.saturating_sub(1))).collect();
    let usual: Vec<[u8; 4]> = dot_vox::DEFAULT_PALETTE.iter().map(Into::into).collect();
    let colours = file.palette.unwrap_or(&usual);
    let palette =
        (0..256).map(|index| colours.get(index).map_or(Block::ROCK, |&[r, g, b, _]| Block::painted([r, g, b])));
    Ok(Voxels { cells, size: size.as_ivec3(), palette: palette.collect() })
}
