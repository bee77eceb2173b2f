//! A ball rolls down a mountainside of the demo on rapier's heightfield, which follows it as a patch. It needs no GPU.

use hiz_terrain::{Demo, HeightPatch, Terrain, Threaded, Viewpoint};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::*;

const RADIUS: f32 = 1.0;
/// Metres from the middle of a patch to its edges.
const REACH: f64 = 12.0;

fn collider_of(patch: &HeightPatch) -> ColliderBuilder {
    let [columns, rows] = patch.size.map(|samples| samples as usize);
    let extent = [0, 1].map(|axis| f64::from(patch.size[axis] - 1) * patch.spacing[axis]);
    let heights = Array2::from_fn(rows, columns, |row, column| patch.heights[row * columns + column]);
    let scale = Vector::new(extent[0] as f32, 1.0, extent[1] as f32);
    let mut field = HeightField::with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES);
    for (quad, &is_hole) in patch.holes.iter().enumerate() {
        // Zigzag is rapier's name for the diagonal along which the terrain's quads are split.
        let status =
            if is_hole { HeightFieldCellStatus::CELL_REMOVED } else { HeightFieldCellStatus::ZIGZAG_SUBDIVISION };
        field.set_cell_status(quad / (columns - 1), quad % (columns - 1), status);
    }
    let [x, z] = [0, 1].map(|axis| (patch.corner[axis] + extent[axis] / 2.0) as f32);
    ColliderBuilder::new(SharedShape::new(field)).translation(Vector::new(x, 0.0, z))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut terrain = Terrain::new(Threaded::new(Demo::new()?))?;
    // Physics runs in f32, so the origin goes to where the ball starts.
    let [x, _, z] = terrain.viewpoint(Viewpoint::Slope, None)?.position;
    let ground = terrain.wait_for_ground(x, z)?.ok_or("there is no ground")?;
    terrain.set_origin([x, ground, z])?;

    let mut world = PhysicsWorld::new();
    let body = RigidBodyBuilder::dynamic().translation(Vector::Y * 3.0 * RADIUS).angular_damping(2.0);
    let (ball, _) = world.insert(body, ColliderBuilder::ball(RADIUS).friction(1.0));
    let (mut floor, mut middle, mut lowest) = (None, Vector::INFINITY, f64::INFINITY);
    for step in 0..=300 {
        let position = world.bodies[ball].translation();
        let [x, y, z] = position.to_array().map(f64::from);
        if f64::from(position.distance(middle)) > REACH / 2.0 {
            // A game would call `height_patch` a little ahead of time, and take it once it is exact.
            let patch = terrain.wait_for_patch([x - REACH, z - REACH], [x + REACH, z + REACH])?.value;
            if let Some(old) = floor.replace(world.insert_collider(collider_of(&patch), None)) {
                world.remove_collider(old);
            }
            middle = position;
        }
        let above = y - terrain.ground(x, z).value.ok_or("the ball has left the map")?.height;
        lowest = lowest.min(above);
        if step % 60 == 0 {
            println!("after {} s: at {x:.1}, {y:.1}, {z:.1}, and {above:.2} m above the ground", step / 60);
        }
        world.step();
    }
    assert!(world.bodies[ball].translation().y < -5.0 && lowest > 0.6, "it should roll down, and not sink in");
    Ok(())
}
