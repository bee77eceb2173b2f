//! A calibrated camera, as a simulator has: colour, depth, normals and classes, checked against the pinhole formula.

use hiz_terrain::{Camera, Class, Demo, Landscape, Lens, Model, Offscreen, Pose, Settings, Terrain, Threaded, View};

const SIZE: [u32; 2] = [320, 200];
/// The focal lengths and the principal point, in pixels.
const INTRINSICS: [f64; 4] = [300.0, 280.0, 140.0, 110.0];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    let turbine = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/data/turbine.gltf"))?;
    landscape.add_instance(&turbine, &Pose::new([9210.0, 27.0, 10_100.0], 180.0))?;
    // It looks north, so its right is east.
    let mut camera = Camera::new([9200.0, 60.0, 10_300.0], 0.0, 0.0);
    camera.lens = Lens::from_intrinsics(INTRINSICS, SIZE)?;

    let (mut offscreen, mut view) = (Offscreen::new()?, View::default());
    offscreen.draw_still(&mut view, &mut landscape, &camera, SIZE, &Settings::default())?;
    let (color, depth, surfaces) = (offscreen.color()?, offscreen.depth()?, offscreen.normals_and_classes(&mut view)?);

    // The tower is 10 m to the right and 200 m ahead.
    let [fx, _, cx, cy] = INTRINSICS;
    let pixel = cy as usize * SIZE[0] as usize + (cx + fx * 10.0 / 200.0).round() as usize;
    let (normal, class) = surfaces[pixel];
    println!("{class:?} at {:.1} m, with the colour {:?} and the normal {normal:.2?}", depth[pixel], color[pixel]);
    assert!(class == Class::Model && (depth[pixel] - 198.0).abs() < 1.0 && normal[2] > 0.9);

    let classes: Vec<_> = surfaces.iter().map(|&(_, class)| 50 * class as u8).collect();
    let path = std::env::args().nth(1).unwrap_or("sensors.png".into());
    image::save_buffer(&path, &classes, SIZE[0], SIZE[1], image::ColorType::L8)?;
    println!("wrote the classes to {path}");
    Ok(())
}
