//! `render`, `verify` and `bench`.

use std::path::Path;

use serde_json::Value;

use crate::hiz_terrain;

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(folder: &Path, line: &str) -> Run {
    let output = hiz_terrain(folder, line).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn json(folder: &Path, line: &str) -> Value {
    let run = run(folder, line);
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

pub fn folder() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

#[test]
fn render_writes_a_picture_a_depth_map_and_counts_for_each_camera() {
    let folder = folder();
    // A plain at 100 m, 1,000 m square.
    std::fs::write(folder.path().join("plain.r32"), 100f32.to_le_bytes().repeat(101 * 101)).unwrap();
    let line = "render plain.r32 --spacing 10 --plants none --size 40x30 --json --count-visible -o out/{}.png --depth {}.pfm \
                --camera 500,+50,500,0,-90 --camera 500,110,900,0,0";
    let report = json(folder.path(), line);
    assert!(["gpu", "cpu"].contains(&report["cull"].as_str().unwrap()));
    assert_eq!(report["frames"][0]["camera"], serde_json::json!([500.0, 150.0, 500.0, 0.0, -90.0]));
    for frame in report["frames"].as_array().unwrap() {
        let counts =
            ["clusters_visible", "clusters_drawn", "clusters_in_frustum"].map(|key| frame[key].as_u64().unwrap());
        assert!(counts[0] > 0 && counts.is_sorted(), "{counts:?}");
    }
    let picture = image::open(folder.path().join("out/1.png")).unwrap().into_rgb8();
    let [sky, ground] = [0, 29].map(|row| picture.get_pixel(20, row).0);
    assert!(sky[2] > sky[1] && ground[1] > ground[2], "{sky:?} {ground:?}");

    let depths = |name| {
        let bytes = std::fs::read(folder.path().join(name)).unwrap();
        bytes
            .strip_prefix(b"Pf\n40 30\n-1.0\n")
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect::<Vec<_>>()
    };
    assert!(depths("0.pfm").iter().all(|depth| (depth - 50.0).abs() < 0.01));
    // The bottom row is first: it looks down by 14.5 pixels in 15 of 30°.
    let level = depths("1.pfm");
    assert!((level[20] - 10.0 / (14.5 / 15.0 * 30f32.to_radians().tan())).abs() < 0.02, "{}", level[20]);
    assert_eq!(level[1199..], [f32::INFINITY]);
}

#[test]
fn verify_passes_and_fails_with_a_pyramid_broken_on_purpose() {
    let line = "verify ISLAND --frames 2 --size 200x120 --shading flat";
    let sound = run(folder().path(), line);
    assert_eq!((sound.code, sound.stdout.lines().last()), (Some(0), Some("0 differing pixels")), "{}", sound.stderr);

    let broken =
        run(folder().path(), "verify ISLAND --camera slope --size 200x120 --shading flat --cull auto --sabotage");
    assert_eq!(broken.code, Some(1));
    assert!(broken.stdout.contains("pixels differ in frame"), "{}", broken.stdout);
}

/// Water has the same depth whether or not its bed is culled.
#[test]
fn verify_fails_on_colour_alone_if_the_bed_of_a_lake_is_culled() {
    let line = "verify ISLAND --camera slope --water-level 60 --size 200x120 --cull auto";
    assert_eq!(run(folder().path(), line).code, Some(0));
    let broken = run(folder().path(), &format!("{line} --sabotage"));
    assert_eq!(broken.code, Some(1));
    assert!(broken.stdout.contains("pixels differ in colour alone in frame"), "{}", broken.stdout);
}

#[test]
fn bench_reports_every_mode_along_a_route_stepped_or_live() {
    let route = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/route_v1.json");
    let folder = folder();
    std::fs::copy(route, folder.path().join("route.json")).unwrap();
    let line = "bench ISLAND --fov 170 --route route.json --size 96x54 --shading flat --frames 3";
    let report = json(folder.path(), &format!("{line} --json --count-visible"));
    for mode in ["cpu", "frustum", "none"] {
        let mode = &report["modes"][mode];
        let xs: Vec<_> =
            mode["frames"].as_array().unwrap().iter().map(|frame| frame["camera"][0].as_f64().unwrap()).collect();
        assert_eq!(xs, [100.0, 200.0, 300.0]);
        assert!(mode["percentiles"]["frame_ms"]["p99"].as_f64() >= mode["percentiles"]["frame_ms"]["p50"].as_f64());
        assert!(mode["percentiles"]["drawn_over_visible"]["p50"].as_f64() >= Some(1.0));
    }
    let table = run(folder.path(), &format!("{line} --live --cull cpu,frustum")).stdout;
    assert!(table.contains("frame rate over frustum") && !table.contains("none"), "{table}");
}

#[test]
fn a_bad_file_gets_one_line_and_exit_1() {
    let folder = folder();
    let island = std::fs::read(crate::ISLAND).unwrap();
    for (name, bytes) in [("empty.tif", &[][..]), ("cut.png", &island[..5000]), ("notes.docx", b"hello")] {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    for line in ["missing.png", "render empty.tif", "verify cut.png", "info notes.docx", "render --route notes.docx"] {
        let run = run(folder.path(), line);
        assert_eq!((run.code, run.stderr.lines().count()), (Some(1), 1), "{line}: {}", run.stderr);
        assert!(run.stderr.contains(line.rsplit(' ').next().unwrap()), "{}", run.stderr);
    }
}

#[test]
fn wrong_usage_exits_2() {
    for line in [
        "--cull fast",
        "render --size 0x0",
        "render --camera 1,2,3",
        "render --fov 180",
        "render -o a.jpg",
        "render --depth survey.tif",
        "ISLAND render",
        "bench --select gpu --cull cpu",
    ] {
        assert_eq!(run(folder().path(), line).code, Some(2), "{line}");
    }
}

#[test]
fn no_output_replaces_an_input_or_a_sidecar_by_any_name() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    let plain = ["1.png", "map.r16", "map.json", "photo.png", "leaf.png", "flight.json", "list", "house", "old.hzt"];
    let texts = [
        ("oak.gltf", r#"{"images": [{"uri": "leaf.png"}]}"#),
        ("a.toml", "version = 1\ninputs = 'map.r16'\ndrape = 'photo.png'\n[[blocks]]\nfile = 'house'\nat = [1, 1]"),
    ];
    let files = || plain.into_iter().map(|name| (name, name)).chain(texts);
    files().for_each(|(name, text)| std::fs::write(path(name), text).unwrap());
    for (name, link) in [("photo.png", "same.png"), ("a.toml", "scene.json"), ("map.r16", "map.hzt")] {
        std::fs::hard_link(path(name), path(link)).unwrap();
    }
    let mut lines = vec![
        "render 1.png -o ./1.png",
        "render 1.png -o new/../1.png",
        "render 1.png -o new/er/../../{}.png --frames 2",
        "render . -o 1.png",
        "render 1.png -o {}.png --camera valley --camera summit",
        "render map.r16 --save-route map.json",
        "render --route flight.json --save-route flight.json",
        "render --drape photo.png -o same.png",
        "render --splat snow=photo.png -o photo.png",
        "render --material rock=1.png,normal=photo.png -o photo.png",
        "render --plants oak.gltf,density=0.01 -o leaf.png",
        "render --plants bush,density=0.01,map=photo.png -o photo.png",
        "render --plants bush,positions=list --depth list",
        "render a.toml --save-route scene.json",
        "render a.toml --save-route map.json",
        "render a.toml --drape 1.png -o photo.png",
        "render a.toml --depth house",
        "bake old.hzt -o new/../old.hzt",
        "bake a.toml -o map.hzt",
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("1.png", path("link.png")).unwrap();
        std::os::unix::fs::symlink(".", path("here")).unwrap();
        lines.extend(["render 1.png -o link.png", "render link.png -o new/../here/1.png"]);
    }
    for line in lines {
        let run = run(folder.path(), line);
        assert!(run.code == Some(2) && run.stderr.contains("would overwrite the input"), "{line}: {}", run.stderr);
    }
    assert!(files().all(|(name, text)| std::fs::read(path(name)).unwrap() == text.as_bytes()) && !path("new").exists());

    std::fs::copy(crate::ISLAND, path("copy.png")).unwrap();
    assert_eq!(run(folder.path(), "render ISLAND --size 8x8 --cull cpu --shading flat -o copy.png").code, Some(0));
}

/// Other systems refuse such a name.
#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_gets_one_file_a_frame() {
    use std::os::unix::ffi::OsStrExt;
    let (folder, name) = (folder(), |bytes: &'static [u8]| std::ffi::OsStr::from_bytes(bytes));
    let mut command = hiz_terrain(folder.path(), "render ISLAND --size 8x8 --cull cpu --shading flat --frames 2 -o");
    assert!(command.arg(name(b"caf\xe9-{}.png")).output().unwrap().status.success());
    let mut written: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    written.sort();
    assert_eq!(written, [name(b"caf\xe9-0.png"), name(b"caf\xe9-1.png")]);
}

#[test]
fn the_first_view_and_the_presets_show_ground_on_maps_of_odd_shapes() {
    let folder = folder();
    let write = |name: &str, [width, height]: [u32; 2], [east, north]: [u32; 2]| {
        let metres =
            |at: u32| 500.0 + 9.0 * (f64::from(at % width) / 17.0).sin() * (f64::from(at / width) / 11.0).cos();
        let heights: String = (0..width * height).map(|at| format!("{:.1} ", metres(at))).collect();
        let header = format!("ncols {width}\nnrows {height}\nxllcorner {east}\nyllcorner {north}\ncellsize 2\n");
        std::fs::write(folder.path().join(name), header + &heights).unwrap();
    };
    write("west.asc", [60, 60], [400_000, 5_000_000]);
    write("east.asc", [60, 60], [430_000, 5_010_000]);
    write("wide.asc", [20_000, 6], [400_000, 5_000_000]);
    write("tall.asc", [2, 9_000], [400_000, 5_000_000]);
    for input in ["west.asc east.asc", "wide.asc", "tall.asc", "ISLAND --exaggerate 100"] {
        for (cameras, frames) in [("", 1), ("--camera valley --camera slope --camera summit", 3)] {
            json(
                folder.path(),
                &format!("render {input} {cameras} --size 48x27 --shading flat --plants none --json --depth {{}}.pfm"),
            );
            for frame in 0..frames {
                let bytes = std::fs::read(folder.path().join(format!("{frame}.pfm"))).unwrap();
                let depths = bytes.as_rchunks().1.iter().rev().take(48 * 27);
                let ground = depths.filter(|&&depth| f32::from_le_bytes(depth).is_finite()).count();
                assert!(ground > 48 * 27 / 10, "{input} {cameras}: {ground} pixels in frame {frame}");
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn outputs_go_through_links_and_into_pipes_and_replace_neither() {
    let folder = folder();
    let [target, link, pipe] = ["target.png", "link.png", "pipe"].map(|name| folder.path().join(name));
    std::fs::write(&target, "old").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || std::fs::read(pipe).unwrap()
    });
    assert_eq!(
        run(folder.path(), "render ISLAND --size 8x8 --cull cpu --shading flat -o link.png --depth pipe").code,
        Some(0)
    );
    assert!(link.is_symlink() && image::open(target).is_ok() && !pipe.is_file());
    assert!(reader.join().unwrap().starts_with(b"Pf"));
}

#[test]
fn every_preset_of_the_smallest_map_shows_ground() {
    let folder = folder();
    std::fs::write(folder.path().join("tiny.r32"), [1f32, 5.0, 2.0, 9.0].map(f32::to_le_bytes).concat()).unwrap();
    let cameras = "--camera valley --camera slope --camera summit --camera aerial";
    let report = json(
        folder.path(),
        &format!("render tiny.r32 --size 32x18 --cull cpu --shading flat --json --count-visible {cameras}"),
    );
    assert!(report["frames"].as_array().unwrap().iter().all(|frame| frame["clusters_visible"] == 1), "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_window_points_to_render() {
    let run = run(folder().path(), "ISLAND");
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("hiz-terrain render"), "{}", run.stderr);
}

/// Mesa's variables hide compute shaders.
#[cfg(target_os = "linux")]
#[test]
fn on_opengl_es_3_0_auto_takes_the_cpu_path_and_gpu_says_why_not() {
    let on_gles = |cull| {
        let variables = [
            ("WGPU_BACKEND", "gl"),
            ("LIBGL_ALWAYS_SOFTWARE", "1"),
            ("MESA_GL_VERSION_OVERRIDE", "3.1"),
            ("MESA_GLES_VERSION_OVERRIDE", "3.0"),
        ];
        hiz_terrain(folder().path().parent().unwrap(), &format!("render ISLAND --size 32x18 --json --cull {cull}"))
            .envs(variables)
            .output()
            .unwrap()
    };
    assert_eq!(serde_json::from_slice::<Value>(&on_gles("auto").stdout).unwrap()["cull"], "cpu");
    let refused = on_gles("gpu");
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no compute shaders"));
}

#[test]
fn a_scenes_plants_grow_by_rules_maps_and_lists() {
    let folder = folder();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    // A plain 100 m square, a map that is white on its western half, and a pane of 2 m as a model.
    write("plain.r32", &100f32.to_le_bytes().repeat(101 * 101));
    image::GrayImage::from_fn(101, 101, |x, _| [if x < 50 { 255 } else { 0 }].into())
        .save(folder.path().join("west.png"))
        .unwrap();
    write("row.csv", b"x;z;yaw\r\n40,5;50;0\r\n50;50;0\r\n60;50;0\r\n");
    write("pane.bin", &[-1f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0].map(f32::to_le_bytes).concat());
    write(
        "pane.gltf",
        br#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, 0, 0], "max": [1, 2, 0]}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "pane.bin", "byteLength": 36}]}"#,
    );
    let line = "render a.toml --shading flat --size 80x60 --camera 50,+1,70,0,0 --json --depth d.pfm";
    let scene = |plants: &str| {
        write("a.toml", format!("version = 1\ninputs = 'plain.r32'\nread.spacing = 1\n{plants}").as_bytes())
    };
    let in_range =
        |flags: &str| json(folder.path(), &format!("{line} {flags}"))["frames"][0]["plants_in_range"].as_u64().unwrap();

    scene("[[plants]]\nmodel = 'pane.gltf'\npositions = 'row.csv'\nshadow = false");
    assert_eq!(in_range(""), 3);
    let depths = std::fs::read(folder.path().join("d.pfm")).unwrap();
    let at_20_metres =
        depths.as_rchunks().1.iter().filter(|&&bytes| (f32::from_le_bytes(bytes) - 20.0).abs() < 0.01).count();
    assert!((40..55).contains(&at_20_metres), "{at_20_metres}");
    assert_eq!((in_range("--plants none"), in_range("--layers terrain")), (0, 0));
    // The long lens keeps all of the grass over two pixels tall.
    assert!((4800..5100).contains(&in_range("--fov 2 --plants grass,density=1,map=west.png")));
    assert_eq!(in_range("--fov 2 --plants grass,density=1,slope=20.."), 0);

    scene("[[plants]]\nmodel = 'spruce'\ndensity = 0.01\non = 'lawn'");
    assert!(run(folder.path(), line).stderr.contains("line 7: on: \"lawn\" is not a material"));
    scene("");
    write("far.csv", b"500000,5000000");
    assert!(run(folder.path(), &format!("{line} --plants bush,positions=far.csv")).stderr.contains("off the map"));
    assert_eq!(run(folder.path(), &format!("{line} --plants spruce,density=5,range=2000")).code, Some(2));
}

#[test]
fn depth_and_counts_do_not_depend_on_antialiasing_and_a_camera_not_on_the_one_before() {
    let folder = folder();
    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    let [plain, temporal, low] = [("none", "--antialias none"), ("temporal", ""), ("low", "--quality LOW")].map(|(name, flags)| {
        let line = format!("render ISLAND --size 64x36 --json {flags} -o {name}{{}}.png --depth {name}{{}}.pfm --camera valley --camera valley+5 --camera valley");
        json(folder.path(), &line)["frames"][0]["triangles_drawn"].as_u64().unwrap()
    });
    assert!(plain == temporal && low < plain);
    assert!(read("none1.pfm") == read("temporal1.pfm") && read("none1.pfm") == read("low1.pfm"));
    assert!(read("none0.png") != read("temporal0.png") && read("temporal0.png") == read("temporal2.png"));
}

#[test]
fn a_scene_has_the_keys_of_the_flags_for_water_and_quality() {
    let folder = folder();
    let keys = "rivers = true\nlake = '3000,+4,3000'\nquality = 'high'\nantialias = 'none'\nrender-scale = 0.5";
    std::fs::write(folder.path().join("scene.toml"), format!("version = 1\ninputs = '{}'\n{keys}", crate::ISLAND))
        .unwrap();
    let flags = "ISLAND --rivers --lake 3000,+4,3000 --quality high --antialias none --render-scale 0.5";
    let [from_scene, from_flags, without] = ["scene.toml", flags, &flags.replace("--rivers", "")].map(|input| {
        let run = run(folder.path(), &format!("render {input} --camera aerial --size 160x90 -o out.png"));
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        std::fs::read(folder.path().join("out.png")).unwrap()
    });
    assert!(from_scene == from_flags && from_flags != without);
    let off_map = run(folder.path(), "render ISLAND --lake -5,100,0 --json");
    assert!(off_map.code == Some(1) && off_map.stderr.contains("off the map"), "{}", off_map.stderr);
}
