//! `--model`, `--intrinsics`, `--normals` and `--classes`.

use crate::commands::{folder, json, run};

/// A plain at 100 m, 1,000 m square, and a cube of one metre.
fn plain() -> tempfile::TempDir {
    let folder = folder();
    std::fs::write(folder.path().join("plain.r32"), 100f32.to_le_bytes().repeat(101 * 101)).unwrap();
    std::fs::write(folder.path().join("cube.gltf"), include_bytes!("../../data/crate.gltf")).unwrap();
    folder
}

const RENDER: &str = "render plain.r32 --spacing 10 --plants none --antialias none --size 200x120 --json";

#[test]
fn a_known_point_is_within_a_tenth_of_a_pixel_of_the_pinhole_formula() {
    let folder = plain();
    let ([fx, fy, cx, cy], [column, row]) = ([310.0, 270.0, 71.3, 80.6], [150_u32, 30]);
    // The cube's near upper left corner is 50 m ahead. Each camera puts it just beside the middle of one pixel.
    let camera = |[right, down]: [f64; 2]| {
        let (x, y) = ((f64::from(column) + right - cx) / fx * 50.0, (f64::from(row) + down - cy) / fy * 50.0);
        format!(" --camera {},{},555,0,0", 495.0 - x, 155.0 + y)
    };
    let cameras = [[-0.09, -0.09], [0.09, -0.09], [-0.09, 0.09]].map(camera).concat();
    let flags = format!("--intrinsics {fx},{fy},{cx},{cy} --model cube.gltf,at=500,+50,500,scale=10");
    let report = json(folder.path(), &format!("{RENDER} {flags} --depth {{}}.pfm{cameras}"));
    assert_eq!(report["frames"][0]["instances_drawn"], 1);
    let is_on_the_face = |frame: usize| {
        let bytes = std::fs::read(folder.path().join(format!("{frame}.pfm"))).unwrap();
        let depth = bytes.as_rchunks().1.iter().rev().nth((row * 200 + 199 - column) as usize).unwrap();
        (f32::from_le_bytes(*depth) - 50.0).abs() < 0.001
    };
    assert_eq!([0, 1, 2].map(is_on_the_face), [true, false, false]);
}

#[test]
fn a_scenes_model_has_the_normals_and_classes_of_the_flags_one() {
    let folder = plain();
    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    let scene =
        "version = 1\ninputs = 'plain.r32'\n[[model]]\nfile = 'cube.gltf'\nat = '500,+5,500'\nyaw = 30\nscale = 10";
    std::fs::write(folder.path().join("a.toml"), scene).unwrap();
    let outputs = |name: &str| format!("--camera 500,+5,540,0,0 --normals {name}.pfm --classes {name}.png");
    json(folder.path(), &format!("{RENDER} --model cube.gltf,at=500,+5,500,yaw=30,scale=10 {}", outputs("flag")));
    json(folder.path(), &format!("{} {}", RENDER.replace("plain.r32", "a.toml"), outputs("scene")));
    assert!(read("flag.pfm") == read("scene.pfm") && read("flag.png") == read("scene.png"));

    let (classes, normals) = (image::load_from_memory(&read("flag.png")).unwrap(), read("flag.pfm"));
    let normals = normals.strip_prefix(b"PF\n200 120\n-1.0\n").unwrap().as_chunks().0;
    for (row, class, normal) in [(5, 0, [0.0; 3]), (60, 5, [-0.5, 0.0, 0.866]), (115, 1, [0.0, 1.0, 0.0])] {
        assert_eq!(classes.as_luma8().unwrap().get_pixel(100, row).0, [class]);
        let found = [0, 1, 2].map(|axis| f32::from_le_bytes(normals[3 * ((119 - row as usize) * 200 + 100) + axis]));
        assert!((0..3).all(|axis| (found[axis] - normal[axis]).abs() < 0.02), "{found:?}");
    }
}

#[test]
fn a_mistake_in_a_model_or_a_lens_is_named() {
    let folder = plain();
    for (flags, code, words) in [
        ("--model cube.gltf", 2, "needs a position"),
        ("--model cube.gltf,at=5,5,5,scale=0", 2, "scale"),
        ("--model none.glb,at=5,5,5", 1, "none.glb"),
        ("--model cube.gltf,at=-50,+0,5", 1, "no ground at X -50"),
        ("--intrinsics 0,100,50,50", 2, "focal"),
        ("--intrinsics 90,90,50,50 --fov 40", 2, "--fov"),
        ("--model cube.gltf,at=5,5,5 --normals cube.gltf", 2, ".pfm"),
        ("--model cube.gltf,at=5,-50,5 --shading flat", 0, "under the ground"),
    ] {
        let run = run(folder.path(), &format!("{RENDER} {flags}"));
        assert!(run.code == Some(code) && run.stderr.contains(words), "{flags}: {:?} {}", run.code, run.stderr);
    }
}
