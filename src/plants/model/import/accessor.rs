//! Reads glTF accessors of any component type, with every offset checked. The gltf crate's readers can panic.

use glam::{Mat4, Vec4};
use gltf::Accessor;
use gltf::accessor::sparse::IndexType;
use gltf::accessor::{DataType, Dimensions};
use gltf::buffer::View;

use super::file::{GltfFile, damaged};
use super::limits::MAX_TRIANGLES;
use crate::error::{Result, require};

/// Reads an accessor as four-component vectors. Components that it lacks are `padding`.
pub(super) fn vectors(file: &GltfFile, accessor: &Accessor, padding: f32) -> Result<Vec<Vec4>> {
    let kind = accessor.data_type();
    let scale = match kind {
        DataType::I8 if accessor.normalized() => 127.0,
        DataType::U8 if accessor.normalized() => 255.0,
        DataType::I16 if accessor.normalized() => 32767.0,
        DataType::U16 if accessor.normalized() => 65535.0,
        _ => 1.0,
    };
    require!((2..=4).contains(&accessor.dimensions().multiplicity()), "accessor {} holds no vectors", accessor.index());
    elements(file, accessor, |bytes| {
        let mut components = bytes.chunks(kind.size()).map(|bytes| (number(kind, bytes) / scale) as f32);
        Vec4::from(std::array::from_fn(|_| components.next().unwrap_or(padding)))
    })
}

pub(super) fn matrices(file: &GltfFile, accessor: &Accessor) -> Result<Vec<Mat4>> {
    let is_matrix = accessor.dimensions() == Dimensions::Mat4 && accessor.data_type() == DataType::F32;
    require!(is_matrix, "accessor {} holds no 4×4 matrices of floats", accessor.index());
    elements(file, accessor, |bytes| {
        Mat4::from_cols_array(&std::array::from_fn(|i| f32::from_le_bytes(bytes.as_chunks().0[i])))
    })
}

pub(super) fn indices(file: &GltfFile, accessor: &Accessor) -> Result<Vec<usize>> {
    let kind = accessor.data_type();
    let unsigned = matches!(kind, DataType::U8 | DataType::U16 | DataType::U32);
    require!(unsigned && accessor.size() == kind.size(), "accessor {} holds no indices", accessor.index());
    elements(file, accessor, |bytes| number(kind, bytes) as usize)
}

fn number(kind: DataType, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    match kind {
        DataType::I8 => (bits as i8).into(),
        DataType::I16 => (bits as i16).into(),
        DataType::U8 | DataType::U16 | DataType::U32 => bits.into(),
        DataType::F32 => f32::from_bits(bits).into(),
    }
}

fn elements<T: Clone>(file: &GltfFile, accessor: &Accessor, decode: impl Fn(&[u8]) -> T) -> Result<Vec<T>> {
    let (count, size) = (accessor.count(), accessor.size());
    require!(count <= 3 * MAX_TRIANGLES, "a mesh is past the limit of {} vertices; decimate it", 3 * MAX_TRIANGLES);
    file.count_elements(count)?;
    let slices = |view: View, offset: usize, count: usize, size: usize| {
        let stride = view.stride().unwrap_or(size).max(size);
        let chunks = file.view(&view)?.get(offset..).unwrap_or_default().chunks(stride);
        let slices: Vec<_> = chunks.take(count).filter_map(|chunk| chunk.get(..size)).collect();
        require!(slices.len() == count, "accessor {} runs past the end of its buffer view", accessor.index());
        Ok(slices)
    };
    let mut values = match accessor.view() {
        Some(view) => slices(view, accessor.offset(), count, size)?.into_iter().map(&decode).collect(),
        None => vec![decode(&vec![0; size]); count],
    };
    if let Some(sparse) = accessor.sparse() {
        let (places, changes) = (sparse.indices(), sparse.values());
        let width = IndexType::size(&places.index_type());
        require!(sparse.count() <= count, "accessor {} has more sparse values than elements", accessor.index());
        let places = slices(places.view(), places.offset(), sparse.count(), width)?;
        for (place, change) in places.into_iter().zip(slices(changes.view(), changes.offset(), sparse.count(), size)?) {
            let value = values.get_mut(number(DataType::U32, place) as usize);
            *value.ok_or_else(|| damaged("a sparse index is past the end of its accessor"))? = decode(change);
        }
    }
    Ok(values)
}
