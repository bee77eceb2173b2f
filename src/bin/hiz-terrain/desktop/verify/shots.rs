//! The hard frames that `verify` draws.

use hiz_terrain::{Block, Camera, Caves, Edit, InstanceId, Landscape, Lens, Model, Pose, Road, Tool};

use crate::args::DrawArgs;
use crate::flight::spot::Spot;
use crate::world::World;

const TURBINE: &[u8] = include_bytes!("../../../../../data/turbine.gltf");
/// Instances of it that stand round the camera.
const TURBINES: u32 = 48;

pub enum Change {
    /// Between two corners.
    Blocks([f64; 3], [f64; 3], Block),
    Ground(Edit),
    Road(Road),
    Undo,
    /// Puts turbines there, and takes away those of the last such change.
    Turbines(Vec<Pose>),
}

impl Change {
    pub fn make(&self, landscape: &mut Landscape, turbines: &mut Vec<InstanceId>) -> hiz_terrain::Result<()> {
        match self {
            &Self::Blocks(from, to, block) => {
                landscape.caves.iter_mut().try_for_each(|caves| caves.fill(&landscape.terrain, from, to, block))
            }
            Self::Ground(edit) => landscape.edit(edit),
            Self::Road(road) => landscape.add_road(road),
            Self::Undo => landscape.undo(1).map(drop),
            Self::Turbines(poses) => {
                let model = Model::from_bytes(TURBINE)?;
                turbines.drain(..).try_for_each(|id| landscape.remove_instance(id))?;
                poses.iter().try_for_each(|pose| landscape.add_instance(&model, pose).map(|id| turbines.push(id)))
            }
        }
    }
}

pub struct Shot {
    pub what: &'static str,
    pub camera: Camera,
    pub size: [u32; 2],
    /// To be made before it.
    pub change: Option<Change>,
}

/// `models` are X and Z of the block models.
pub fn shots(world: &mut World, args: &DrawArgs, models: &[[f64; 2]]) -> hiz_terrain::Result<Vec<Shot>> {
    let size = args.size.unwrap_or([640, 360]);
    let mut shots = Vec::new();
    let mut add = |what, camera, size| shots.push(Shot { what, camera, size, change: None });
    if !args.scene.camera.is_empty() && args.scene.orbit.is_none() {
        // Twice each: once after a jump, and once with the pyramid of the same view.
        world
            .cameras(&args.scene, false)?
            .into_iter()
            .flat_map(|camera| [camera; 2])
            .for_each(|camera| add("--camera", camera, size));
        return Ok(shots);
    }

    // Frames come in pairs: a jump along the flight, then a step that can use the pyramid.
    let route = world.route()?;
    let frames = args.frames.unwrap_or(16);
    let moments = route.moments(frames.div_ceil(2)).flat_map(|seconds| [seconds - 0.1, seconds + 0.1]);
    moments.take(frames as usize).for_each(|seconds| add("flight", world.framed(route.at(seconds)), size));

    let [valley, slope, summit, aerial] =
        Spot::PRESETS.map(|(_, kind)| world.camera_at(Spot::Preset { kind, turn: 0.0 }));
    let [valley, slope, summit, aerial] = [valley?, slope?, summit?, aerial?].map(|camera| world.fitted(camera));
    let changed = |mut camera: Camera, change: &dyn Fn(&mut Camera)| {
        change(&mut camera);
        camera
    };
    [summit, aerial, slope, valley].into_iter().for_each(|camera| add("teleport", camera, size));
    add("held still", valley, size);
    add("half turn", changed(valley, &|camera| camera.yaw += 180.0), size);
    add("wide view", changed(valley, &|camera| camera.lens = Lens::Perspective(120.0)), size);
    add("narrow view", changed(valley, &|camera| camera.lens = Lens::Perspective(25.0)), size);
    for (what, intrinsics) in
        [("off centre", [500.0, 380.0, 90.0, 250.0]), ("axis outside the picture", [700.0, 700.0, -300.0, 150.0])]
    {
        let lens = Lens::from_intrinsics(intrinsics, [640, 360])?;
        add(what, changed(slope, &|camera| camera.lens = lens), size);
    }
    add("rolled", changed(slope, &|camera| camera.roll = 35.0), size);
    for size in [[1279, 719], [1279, 719], [513, 511], [3, 3], [1, 1]] {
        add("odd size", slope, size);
    }

    let layout = *world.landscape.terrain.layout();
    let ([east, south], [lowest, highest]) = (layout.extent(), layout.height_range.map(|steps| layout.metres(steps)));
    let (middle, [x, _, z]) = ([east / 2.0, lowest, south / 2.0], slope.position);
    let ground = world.ground_at(x, z)?.unwrap_or(lowest);
    let at = |position| changed(slope, &|camera| camera.position = position);
    add("5 cm above the ground", at([x, ground + 0.05, z]), size);
    add("under the ground", at([x, (ground + lowest) / 2.0, z]), size);
    add("beside the map", at([-east / 8.0, (lowest + highest) / 2.0, south / 3.0]).looking_at(middle), size);
    add(
        "below the map",
        at([east / 4.0, lowest - (highest - lowest) - east / 8.0, south * 1.1]).looking_at(middle),
        size,
    );
    add("orthographic", changed(aerial, &|camera| camera.lens = Lens::Orthographic(south / 2.0)), size);
    add(
        "orthographic from above",
        changed(slope, &|camera| {
            (camera.lens, camera.pitch, camera.position[1]) = (Lens::Orthographic(south / 40.0), -90.0, highest + 1.0)
        }),
        size,
    );
    add("orthographic, level", changed(valley, &|camera| camera.lens = Lens::Orthographic(south / 20.0)), size);
    add("a host's near plane", changed(valley, &|camera| camera.near = Some(0.1)), size);
    for &[x, z] in models.iter().take(4) {
        let ground = world.ground_at(x, z)?.unwrap_or(lowest);
        add("above a model", at([x - 40.0, ground + 60.0, z + 50.0]).looking_at([x, ground, z]), size);
        add("in a model", at([x, ground + 2.0, z]), size);
    }
    for &(_, [x, y, z]) in world.instances.iter().take(4) {
        add("at a --model", at([x - 40.0, y + 30.0, z + 50.0]).looking_at([x, y, z]), size);
    }
    for (what, camera, turn) in
        [("among models", valley, 0.0), ("after moving models", valley, 0.3), ("above models", aerial, 0.3)]
    {
        let change = Some(Change::Turbines(turbines(world, valley, turn)?));
        shots.push(Shot { what, camera, size, change });
    }
    if world.has_demo_caves && world.document.scene.layers.is_none_or(|layers| layers.caves) {
        shots.extend(in_caves().into_iter().map(|(what, camera, change)| Shot { what, camera, size, change }));
    }
    shots.extend(after_edits(valley, 24.0 * layout.spacing[0].max(layout.spacing[1])).map(|(what, change)| Shot {
        what,
        camera: valley,
        size,
        change: Some(change),
    }));
    Ok(shots)
}

/// Poses on a spiral from beside a camera out over the map. Some lean and are stretched.
fn turbines(world: &mut World, camera: Camera, turn: f64) -> hiz_terrain::Result<Vec<Pose>> {
    let ([x, y, z], [east, south]) = (camera.position, world.landscape.terrain.layout().extent());
    let (mut poses, size) = (Vec::new(), (east.max(south) / 8000.0).clamp(0.01, 1.0));
    for nth in (0..TURBINES).map(f64::from) {
        let (angle, distance) = (2.4 * nth + turn, size * (8.0 + 1.5 * nth * nth));
        let (x, z) = (x + distance * angle.sin(), z - distance * angle.cos());
        let mut pose = Pose::new([x, world.landscape.terrain.coarse_ground_height(x, z).unwrap_or(y), z], 50.0 * nth);
        pose.rotation[0] = 0.1 * (nth % 3.0) as f32;
        pose.scale = [1.0 + nth % 4.0, 0.5, 1.0].map(|factor| (factor * size) as f32);
        poses.push(pose);
    }
    Ok(poses)
}

/// Each changes the ground before a camera that holds still, so that the last frame's depth is wrong.
fn after_edits(camera: Camera, radius: f64) -> impl Iterator<Item = (&'static str, Change)> {
    let ([x, y, z], [east, _, south]) = (camera.position, Camera::new(camera.position, camera.yaw, 0.0).axes()[2]);
    let ahead = |tool, radii: f64| {
        Change::Ground(Edit::new(tool, [x + east * radii * radius, z + south * radii * radius], radius))
    };
    [
        ("after raising", ahead(Tool::Raise(radius), 2.0)),
        ("after cutting a hole", ahead(Tool::Hole, 1.6)),
        ("after undoing", Change::Undo),
        ("after flattening", ahead(Tool::Flatten(y - radius / 8.0), 2.0)),
        ("after lowering", ahead(Tool::Lower(radius), 1.2)),
        (
            "after laying a road",
            Change::Road(Road::new(
                [[x, y - 2.0, z], [x + 9.0 * radius * east, y, z + 9.0 * radius * south]],
                (radius / 2.0).clamp(0.1, 100.0),
            )),
        ),
    ]
    .into_iter()
}

/// Hard frames in the demo's caves, each with the edit to make before it.
fn in_caves() -> Vec<(&'static str, Camera, Option<Change>)> {
    let (flight, tunnel) = (Caves::demo_flight(), Caves::demo_viewpoint());
    let changed = |mut camera: Camera, change: fn(&mut Camera)| {
        change(&mut camera);
        camera
    };
    let back = |camera| changed(camera, |camera| (camera.yaw, camera.pitch) = (camera.yaw + 180.0, -camera.pitch));
    let ravine = flight.len() * 3 / 4;
    let [x, y, z] = tunnel.position;
    let window = Change::Blocks([x - 2.0, y - 1.0, z - 14.0], [x + 2.0, y + 150.0, z - 6.0], Block::AIR);
    let wall = Change::Blocks([x - 9.0, y - 6.0, z - 4.0], [x + 9.0, y - 1.0, z - 4.0], Block::painted([200, 60, 40]));
    vec![
        ("into a mouth", flight[20], None),
        ("into a mouth", flight[21], None),
        ("out of a mouth", back(flight[38]), None),
        ("along the ravine", flight[ravine], None),
        ("along the ravine", back(flight[ravine + 1]), None),
        (
            "above the ravine",
            changed(flight[ravine], |camera| (camera.position[1], camera.pitch) = (camera.position[1] + 90.0, -45.0)),
            None,
        ),
        (
            "orthographic ravine",
            changed(flight[ravine], |camera| {
                (camera.position[1], camera.pitch, camera.lens) = (700.0, -80.0, Lens::Orthographic(150.0))
            }),
            None,
        ),
        ("inside rock", changed(tunnel, |camera| camera.position[1] -= 12.0), None),
        ("in a tunnel", tunnel, None),
        ("after digging", changed(tunnel, |camera| camera.pitch += 25.0), Some(window)),
        ("after building", tunnel, Some(wall)),
    ]
}
