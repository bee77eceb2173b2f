//! A host's own models: their meshes, the instances in a landscape, and the table of those that a view draws from.

pub(crate) mod cascades;
pub(crate) mod placed;
pub(crate) mod pose;
pub(crate) mod table;

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use crate::error::Result;
use crate::plants::model::MeshSet;

/// A rigid glTF model, of which a [`Landscape`](crate::Landscape) can have many instances. Clones share it.
///
/// It keeps the file's origin, axes and metres, and is drawn with its base colour, alpha test and roughness factor.
#[derive(Clone)]
pub struct Model {
    pub(crate) shape: Arc<MeshSet>,
    /// The middle of the box round every vertex, and half its size.
    pub(crate) centre: Vec3,
    pub(crate) half_size: Vec3,
}

opaque_debug!(Model);

impl Model {
    /// Reads a `.gltf` or `.glb` file of up to 500,000 triangles.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        MeshSet::open_rigid(path.as_ref()).map(Self::new)
    }

    /// Reads the bytes of a `.glb` file, or of a `.gltf` file that names no other.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        MeshSet::parse_rigid(bytes).map(Self::new)
    }

    fn new(shape: MeshSet) -> Self {
        let corners = shape.meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| Vec3::from(vertex.position));
        let [min, max] = corners.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
        Self { shape: Arc::new(shape), centre: min.midpoint(max), half_size: (max - min) / 2.0 }
    }
}
