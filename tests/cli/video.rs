//! Videos and flights. `scripts/test` installs ffmpeg.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::commands::{folder, json, run};
use crate::hiz_terrain;
use crate::sharing::{hill, write_place};

const QUICK: &str = "render map.asc --shading flat --layers terrain";

fn output_of(folder: &Path, line: &str) -> Vec<u8> {
    let mut words = line.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output();
    output.expect("this test needs ffmpeg; scripts/test installs it").stdout
}

#[test]
fn a_video_has_the_size_the_rate_and_the_frames_that_were_asked_for() {
    let folder = folder();
    write_place(folder.path());
    for (flags, name, expected) in [
        ("--size 64x36 --frames 7", "new/a.mp4", "h264,64,36,30/1,7"),
        ("--size 63x35 --fps 0.5 --orbit 640,+0,640", "-b.MP4", "h264,63,35,1/2,12"),
        ("--size 64x36 --fps 24 --frames 5 --route walk.gpx", "c:%d.webm", "vp9,64,36,24/1,5"),
        ("--size 64x36 --fps 2 --camera summit --camera aerial", "d.mp4", "h264,64,36,2/1,10"),
    ] {
        let run = run(folder.path(), &format!("{QUICK} {flags} --output={name}"));
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        let entries = "stream=codec_name,width,height,r_frame_rate,nb_read_frames";
        let probed =
            output_of(folder.path(), &format!("ffprobe -count_frames -show_entries {entries} -of csv=p=0 file:{name}"));
        assert_eq!(String::from_utf8_lossy(&probed).trim(), expected);
    }
}

#[test]
fn clouds_move_in_a_video_whose_first_frame_has_the_colours_of_the_picture() {
    let folder = folder();
    write_place(folder.path());
    let view = "map.asc --plants none --camera 640,2000,640,0,40 --size 96x64 --antialias none --clouds 0.5";
    let still = crate::sharing::picture(folder.path(), view).into_raw();
    assert_eq!(run(folder.path(), &format!("render {view} --fps 0.1 --frames 4 -o sky.mp4")).code, Some(0));
    let frames = output_of(folder.path(), "ffmpeg -i sky.mp4 -f rawvideo -pix_fmt rgb24 -");
    let difference = |frame: &[u8]| {
        frame.iter().zip(&still).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / still.len() as f64
    };
    let differences = Vec::from_iter(frames.chunks(still.len()).map(difference));
    assert!(differences[0] < 4.0 && differences[3] > 2.0 * differences[0], "{differences:?}");
}

#[test]
fn an_orbit_and_a_track_are_flown_above_the_ground_and_padded_names_sort() {
    let folder = folder();
    write_place(folder.path());
    for flight in ["--orbit 300,+0,640 --camera 300,+20,990", "--route walk.gpx"] {
        let report = json(folder.path(), &format!("{QUICK} {flight} --frames 40 --size 8x8 --json -o frames/%03d.png"));
        let eye = |frame: &serde_json::Value| [0, 1, 2].map(|axis| frame["camera"][axis].as_f64().unwrap());
        let eyes = Vec::from_iter(report["frames"].as_array().unwrap().iter().map(eye));
        assert!(eyes.iter().all(|&[x, y, z]| y > hill(x, z) + 40.0), "{flight}: {eyes:?}");
        assert!(eyes.iter().any(|eye| (eye[0] - eyes[0][0]).hypot(eye[2] - eyes[0][2]) > 650.0), "{flight}: {eyes:?}");
    }
    assert!(["000", "039"].iter().all(|name| folder.path().join(format!("frames/{name}.png")).exists()));
}

#[test]
fn a_render_that_is_killed_or_fails_or_lacks_ffmpeg_leaves_the_old_file_and_nothing_else() {
    let (folder, tools) = (folder(), folder());
    write_place(folder.path());
    let out = folder.path().join("out");
    fs::create_dir(&out).unwrap();
    fs::write(out.join("a.mp4"), "old").unwrap();
    let command =
        |frames: u32| hiz_terrain(folder.path(), &format!("{QUICK} --size 320x200 --frames {frames} -o out/a.mp4"));
    let assert_fails = |words: &[&str]| {
        let output = command(9).env("PATH", tools.path()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && words.iter().all(|word| stderr.contains(word)), "{stderr}");
    };
    assert_fails(&["needs ffmpeg", "install ffmpeg", "%04d.png"]);
    fs::write(tools.path().join("ffmpeg"), "#!/bin/sh\necho half; echo Unknown encoder >&2; exit 1").unwrap();
    fs::set_permissions(tools.path().join("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_fails(&["a.mp4: ffmpeg failed", "Unknown encoder"]);

    let mut render = command(100_000).args(["--depth", "{}.pfm"]).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path().join("5.pfm").exists() {
        assert_eq!(render.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    render.kill().and_then(|()| render.wait()).unwrap();
    assert_eq!((fs::read(out.join("a.mp4")).unwrap(), out.read_dir().unwrap().count()), (b"old".to_vec(), 1));
}
