//! `info` and `bake`, as a user runs them.
#![cfg(feature = "viewer")]

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;
use crate::tiff_writer::Tiff;

fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hiz-terrain"));
    command.current_dir(folder.path()).args(arguments.split_whitespace());
    command
}

/// The exit code, stdout and stderr.
fn run(folder: &Folder, arguments: &str) -> (i32, String, String) {
    let output = command(folder, arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[track_caller]
fn info(folder: &Folder, arguments: &str) -> Value {
    let (code, stdout, stderr) = run(folder, &format!("info --json {arguments}"));
    assert_eq!(code, 0, "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

fn with_map() -> Folder {
    let folder = Folder::new();
    let grid = Grid::new(4, 3, |x, y| f64::from(x) * 0.25 - f64::from(y)).with(-77.0, |x, y| (x, y) == (1, 1));
    folder.write("a.tif", Tiff::utm().write(&grid));
    folder
}

#[test]
fn info_describes_the_data_before_voids_are_filled() {
    let folder = with_map();
    for arguments in ["a.tif --nodata -77", "--nodata=-77 a.tif"] {
        let found = info(&folder, &format!("--probe 3,2 --probe=1,1 {arguments}"));
        let expected = json!({"width": 4, "height": 3, "spacing": [10.0, 10.0], "min": -2.0, "max": 0.75,
            "nodata_cells": 1, "probes": [-1.25, null], "assumptions": []});
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found[key], value, "{key}"));
    }
    assert_eq!(info(&folder, "a.tif --height-range -10000,10000")["max"], 5000.0);
    assert_eq!(info(&folder, "a.tif --height-scale -2 --height-offset -1 --spacing 2,3")["max"], 153.0);
    let (_, text, _) = run(&folder, "info a.tif --probe 3,2");
    assert!(text.contains("4 × 3 samples") && text.contains("3,2: -1.25 m"), "{text}");
}

#[test]
fn info_with_no_input_describes_the_demo() {
    let folder = Folder::new();
    let [plain, doubled] = ["", "--exaggerate 2"].map(|flags| info(&folder, &format!("--probe 32768,0 {flags}")));
    assert_eq!((&plain["width"], &plain["spacing"]), (&json!(32_769), &json!([0.5, 0.5])));
    assert_eq!(doubled["probes"][0].as_f64().unwrap(), 2.0 * plain["probes"][0].as_f64().unwrap());
}

#[test]
fn a_bad_flag_is_a_usage_error() {
    let folder = with_map();
    let flags = [
        "--spacing 0",
        "--spacing -1",
        "--spacing 1,2,3",
        "--spacing nan",
        "--height-range 5",
        "--height-range 1,1",
        "--height-range 0,inf",
        "--height-scale 0",
        "--height-offset nan",
        "--height-range 0,1 --height-scale 2",
        "--encoding rgb",
        "--raw 4x4",
        "--raw 4x4:u9",
        "--nodata none",
        "--exaggerate 0",
        "--probe 1",
        "--probe=-1,0",
    ];
    for flag in flags {
        assert_eq!(run(&folder, &format!("info a.tif {flag}")).0, 2, "{flag}");
    }
}

#[test]
fn a_bad_file_gets_one_line_and_exit_1() {
    let folder = with_map();
    folder.write("empty.png", "");
    folder.write("cut.png", &Grid::hills(50, 50).png16()[..400]);
    folder.write("photo.jpg", b"\xff\xd8\xff\xe0 and so on");
    folder.write("page.tif", "<html>Not found</html>");
    folder.write("outer.toml", "version = 1\ninputs = 'outer.toml'");
    let cases = [
        ("outer.toml", "a scene cannot be an input"),
        ("missing.tif", "no such file"),
        ("missing.hzt", "no such file"),
        ("missing.toml", "no such file"),
        ("empty.png", "is empty"),
        ("cut.png", "cut off"),
        ("photo.jpg", "cut off"),
        ("page.tif", "does not begin as one"),
    ];
    for (name, cause) in cases {
        let (code, stdout, stderr) = run(&folder, &format!("info {name}"));
        assert_eq!((code, stdout.len(), stderr.lines().count()), (1, 0, 1), "{stderr}");
        assert!(stderr.contains(name) && stderr.contains(cause), "{stderr}");
    }
    assert_eq!(run(&folder, "info a.tif --probe 4,0").0, 1);
}

#[test]
fn a_closed_stdout_is_no_failure() {
    let (folder, (reader, writer)) = (with_map(), std::io::pipe().unwrap());
    drop(reader);
    let output = command(&folder, "info a.tif").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn flags_override_a_scene_and_bake_keeps_the_result() {
    let folder = with_map();
    folder.write("scenes/a.toml", "version = 1\ninputs = ['../a.tif']\n[read]\nspacing = 2\nheight-range = [0, 8]");
    assert_eq!(info(&folder, "scenes/a.toml")["max"], 6.0);
    let mut direct = info(&folder, "scenes/a.toml --height-scale 4 --probe 3,0");
    assert_eq!((&direct["max"], &direct["spacing"]), (&json!(3.0), &json!([2.0, 2.0])));
    let (code, stdout, _) = run(&folder, "bake scenes/a.toml --height-scale 4 -o out.hzt");
    assert!(code == 0 && stdout.contains(" B, in "), "{stdout}");
    assert_eq!(std::mem::replace(&mut direct["baked"], json!(true)), false);
    assert!(run(&folder, "info out.hzt").1.starts_with("out.hzt: baked from GeoTIFF"));
    assert_eq!(info(&folder, "out.hzt --probe 3,0"), direct);
    assert_eq!(run(&folder, "bake a.tif").0, 2);
    assert_eq!(run(&folder, "bake a.tif -o out.png").0, 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_bake_that_is_killed_or_runs_out_of_room_leaves_only_the_old_output() {
    let folder = Folder::new();
    let old = folder.write("out.hzt", "as it was");
    std::fs::File::create(folder.path().join("flat.r16")).unwrap().set_len(2 * 30_000 * 30_000).unwrap();
    let mut child = command(&folder, "bake flat.r16 -o out.hzt").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());

    // A limit on the size of files fails a write just as a full disk does.
    folder.write("hills.r16", Grid::hills(500, 500).r16());
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" bake hills.r16 -o out.hzt";
    let shell =
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_hiz-terrain")]).current_dir(folder.path()).output();
    let output = shell.unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("out.hzt"),
        "{output:?}"
    );
    assert_eq!(folder.names(), ["flat.r16", "hills.r16", "out.hzt"]);
    assert_eq!(std::fs::read_to_string(old).unwrap(), "as it was");
}
