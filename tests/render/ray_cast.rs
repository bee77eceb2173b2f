//! Rendered depth against a ray cast that shares no code with the renderer.

use glam::DVec3;
use hiz_terrain::{Camera, Lod};

use crate::rig::{Rig, hills, terrain};

const SAMPLES: [u32; 2] = [1100, 300];
const SPACING: f64 = 1.5;

/// The heightfield at a point in metres, with quads split along (x, z)–(x+1, z+1).
fn ground(x: f64, z: f64) -> Option<f64> {
    let (column, row) = (x / SPACING, z / SPACING);
    let on_map = (0.0..f64::from(SAMPLES[0] - 1)).contains(&column) && (0.0..f64::from(SAMPLES[1] - 1)).contains(&row);
    let (u, v, corner) = (column.fract(), row.fract(), |i, j| hills(column.floor() + i, row.floor() + j));
    on_map.then(|| match u > v {
        true => (1.0 - u) * corner(0.0, 0.0) + (u - v) * corner(1.0, 0.0) + v * corner(1.0, 1.0),
        false => (1.0 - v) * corner(0.0, 0.0) + (v - u) * corner(0.0, 1.0) + u * corner(1.0, 1.0),
    })
}

/// The multiple of `ray` at which it first goes under the ground.
fn cast(eye: DVec3, ray: DVec3) -> f64 {
    let above = |depth: f64| {
        let point = eye + ray * depth;
        ground(point.x, point.z).filter(|_| point.y < 200.0).map(|ground| point.y - ground)
    };
    let mut depth = 0.0;
    // No slope is steeper than 2, so these steps cannot pass through the ground.
    while let Some(height) = above(depth) {
        if height < 1e-4 {
            return depth;
        }
        depth += height / (3.0 * ray.length());
    }
    f64::INFINITY
}

#[test]
fn rendered_depth_agrees_with_a_ray_cast_of_the_heightfield() {
    let [width, height] = [120, 80];
    let mut rig = Rig::new(terrain(SAMPLES, SPACING, hills), Lod::Error(0.001));
    for (eye, yaw, pitch) in [([300.0, 130.0, 200.0], 70.0f64, -20.0f64), ([1600.0, 110.0, 400.0], 290.0, -8.0)] {
        let depths = rig.check(&Camera::new(eye, yaw, pitch), [width, height]);
        let (yaw, pitch) = (yaw.to_radians(), pitch.to_radians());
        let forward = DVec3::new(yaw.sin() * pitch.cos(), pitch.sin(), -yaw.cos() * pitch.cos());
        let right = forward.cross(DVec3::Y).normalize();
        let pixel = 2.0 * 30f64.to_radians().tan() / f64::from(height);
        let (mut hits, mut wrong) = (0, 0);
        for (index, &depth) in (0..).zip(&depths) {
            let [x, y] = [(index % width, width), (index / width, height)]
                .map(|(at, side)| (f64::from(at) + 0.5 - f64::from(side) / 2.0) * pixel);
            let truth = cast(eye.into(), forward + right * x - right.cross(forward) * y);
            hits += u32::from(truth.is_finite());
            wrong += u32::from(f64::from(depth) != truth && !(0.998..1.002).contains(&(f64::from(depth) / truth)));
        }
        // A few rays graze an outline.
        assert!(hits > 3000 && wrong < hits / 200, "{wrong} of {hits} pixels are wrong");
    }
}
