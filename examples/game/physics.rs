//! The landscape in rapier: colliders for the ground, the blocks and the plants round the player.

use hiz_terrain::{Answer, Bounds, Collider as Shape, HeightPatch, Landscape, Plant};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;

/// Metres from the player to the edges of what has colliders.
pub const REACH: f64 = 12.0;
/// Lower plants and stones are stepped over.
const LEAST_HEIGHT: f64 = 0.8;

pub fn vector(point: [f64; 3]) -> Vector {
    Vector::from_array(point.map(|metres| metres as f32))
}

fn heightfield(patch: &HeightPatch) -> ColliderBuilder {
    let [columns, rows] = patch.size.map(|samples| samples as usize);
    let extent = [0, 1].map(|axis| f64::from(patch.size[axis] - 1) * patch.spacing[axis]);
    let heights = Array2::from_fn(rows, columns, |row, column| patch.heights[row * columns + column]);
    let mut field =
        HeightField::with_flags(heights, vector([extent[0], 1.0, extent[1]]), HeightFieldFlags::FIX_INTERNAL_EDGES);
    for (quad, &is_hole) in patch.holes.iter().enumerate() {
        // Zigzag is rapier's name for the diagonal along which the terrain's quads are split.
        let status =
            if is_hole { HeightFieldCellStatus::CELL_REMOVED } else { HeightFieldCellStatus::ZIGZAG_SUBDIVISION };
        field.set_cell_status(quad / (columns - 1), quad % (columns - 1), status);
    }
    let [x, z] = [0, 1].map(|axis| patch.corner[axis] + extent[axis] / 2.0);
    ColliderBuilder::new(SharedShape::new(field)).translation(vector([x, 0.0, z]))
}

fn block(bounds: &Bounds) -> ColliderBuilder {
    let [min, max] = [bounds.min, bounds.max].map(vector);
    let half = (max - min) / 2.0;
    ColliderBuilder::cuboid(half.x, half.y, half.z).translation(min + half)
}

fn plant(plant: &Plant) -> Option<ColliderBuilder> {
    let (collider, centre) = match plant.collider? {
        Shape::Cylinder { centre, radius, half_height, .. } => {
            (ColliderBuilder::cylinder(half_height as f32, radius as f32), centre)
        }
        Shape::Ball { centre, radius, .. } => (ColliderBuilder::ball(radius as f32), centre),
        _ => return None,
    };
    Some(collider.translation(vector(centre)).user_data(plant.id.into()))
}

/// The colliders round a point, or `None` off the map. It never blocks, and is exact once all has arrived.
pub fn colliders_round(landscape: &Landscape, [x, y, z]: [f64; 3]) -> Answer<Option<Vec<ColliderBuilder>>> {
    let (min, max) = ([x - REACH, z - REACH], [x + REACH, z + REACH]);
    let bounds = Bounds::new([min[0], y - REACH, min[1]], [max[0], y + REACH, max[1]]);
    let terrain = &landscape.terrain;
    match (terrain.height_patch(min, max), terrain.blocks_in(&bounds), landscape.plants_in(min, max, LEAST_HEIGHT)) {
        (Ok(patch), Ok(blocks), Ok(plants)) => patch.and(blocks).and(plants).map(|((patch, blocks), plants)| {
            Some(
                [heightfield(&patch)]
                    .into_iter()
                    .chain(blocks.iter().map(block))
                    .chain(plants.iter().filter_map(plant))
                    .collect(),
            )
        }),
        _ => terrain.ground(x, z).map(|_| None),
    }
}
