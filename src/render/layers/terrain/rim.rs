//! Gathers the walls, floors and cut clusters of a frame into one vertex buffer.

use glam::{IVec3, Vec3};

use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::rim::RimVertex;
use crate::terrain::slot::Slot;
use crate::terrain::stitch::Side;
use crate::terrain::tile::Tile;

/// The floor of a map full of holes could outgrow a buffer; past this it is left open.
const MAX_VERTICES: usize = 1 << 24;

#[derive(Debug)]
pub struct RimBatch {
    vertices: Vec<RimVertex>,
    pub buffer: GrowableBuffer,
}

impl RimBatch {
    pub fn new(gpu: &Gpu) -> Self {
        Self { vertices: Vec::new(), buffer: GrowableBuffer::new(gpu, "rim", wgpu::BufferUsages::VERTEX) }
    }

    /// `tiles` may include some that are not selected: the vertex shader drops those.
    ///
    /// A flat face that is turned away is no part of the scene in any mode, just as a tile that is not selected.
    pub fn upload<'a>(
        &mut self,
        gpu: &Gpu,
        camera: &GridCamera,
        cull: bool,
        tiles: impl Iterator<Item = (Slot, &'a Tile)>,
    ) {
        let last = camera.last_sample.as_ivec2();
        let map = camera.eye.aabb(IVec3::new(0, camera.floor, 0), IVec3::new(last.x, 0, last.y));
        let faces = |outwards: Vec3, point: Vec3| outwards.dot(camera.towards_viewer(point)) > 0.0;
        let walls = Side::ALL.map(|side| {
            let step = side.step().as_vec2();
            faces(Vec3::new(step.x, 0.0, step.y), if step.element_sum() < 0.0 { map.min } else { map.max })
        });
        let floor = faces(Vec3::NEG_Y, map.min - Vec3::Y * camera.frustum.curvature.drops(&map)[0]);

        self.vertices.clear();
        for (slot, tile) in tiles {
            let rim = &tile.rim;
            let parts = rim.walls.iter().zip(walls).filter_map(|(wall, shows)| shows.then_some(&**wall));
            let parts = parts.chain([&*rim.cut]).chain(rim.lids(camera.open));
            if (!floor && parts.clone().all(|part| part.is_empty()))
                || (cull && !camera.frustum.touches(&camera.column_aabb(tile)))
            {
                continue;
            }
            self.vertices.extend(parts.flatten().map(|vertex| vertex.in_slot(slot)));
            if floor && self.vertices.len() < MAX_VERTICES {
                rim.floor(|vertex| self.vertices.push(vertex.in_slot(slot)));
            }
        }
        self.buffer.write(gpu, &self.vertices);
    }
}
