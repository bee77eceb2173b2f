//! The meshes and the texture of a model, as they are drawn.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};

use super::bvh::Bvh;
use super::solid::Solid;
use super::texture::ModelTexture;

/// A vertex as the GPU reads it.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
pub(crate) struct Vertex {
    /// Metres, Y up, from where the model meets the ground. Trunks and rocks reach below 0, to stand on slopes.
    pub position: [f32; 3],
    /// The normal as snorm, then the sway weight from 0 to 127.
    pub normal: [i8; 4],
    /// Texture coordinates, which may lie outside 0 to 1 and repeat.
    pub uv: [f32; 2],
    /// A factor on the texture, encoded like it, then a plant's ambient occlusion with 255 for open, or the
    /// roughness of a [`Model`](crate::Model).
    pub color: [u8; 4],
}

/// A triangle list.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

/// The shape of one kind of plant or rock, or of a host's model.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct MeshSet {
    /// One or two levels of detail, finest first.
    pub meshes: Vec<Mesh>,
    pub picture: ModelTexture,
    /// With `low` and `high`, the upright cylinder that holds every vertex of every mesh, in metres.
    pub radius: f32,
    pub low: f32,
    pub high: f32,
    /// Metres that a vertex of full weight may move in the wind.
    pub sway: f32,
    /// How much light comes through foliage, from 0 to 1.
    pub translucency: f32,
    pub solid: Option<Solid>,
    pub(super) bvh: OnceLock<Bvh>,
}
