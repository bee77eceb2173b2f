//! Drives the real window under Xvfb with xdotool. `scripts/test` installs both.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::hiz_terrain;

/// Ends a process even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn the_window_obeys_keys_and_the_mouse_and_survives_resizes_and_a_lost_device() {
    let xvfb = Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"])
        .stdout(Stdio::piped())
        .spawn();
    let mut xvfb = Running(xvfb.expect("this test needs Xvfb; scripts/test installs it"));
    let display = format!(":{}", BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let xdotool = |line: &str| {
        let output = Command::new("xdotool").env("DISPLAY", &display).args(line.split(' ')).output();
        String::from_utf8(output.expect("this test needs xdotool; scripts/test installs it").stdout)
            .unwrap()
            .trim()
            .to_owned()
    };
    let folder = tempfile::tempdir().unwrap();
    let mut command = hiz_terrain(folder.path(), "ISLAND --size 320x200 --cull cpu --shading flat");
    let mut viewer = Running(command.env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").spawn().unwrap());

    let window = eventually("the first frame", || xdotool("search --name cull.cpu").lines().next().map(str::to_owned));
    xdotool(&format!("windowmove {window} 0 0 windowfocus --sync {window} mousemove 100 100"));
    // The title changes once a frame has been drawn in the new mode.
    let next_mode = || {
        let title = || xdotool(&format!("getwindowname {window}"));
        let before = title();
        xdotool("key c");
        eventually("another cull mode", || Some(title()).filter(|title| *title != before && !title.is_empty()))
    };
    let mut screenshots = 0;
    let mut screenshot = || {
        screenshots += 1;
        xdotool("key p");
        let path = folder.path().join(format!("screenshot-{screenshots}.png"));
        eventually("a screenshot", || image::open(&path).ok()).into_rgb8()
    };

    xdotool("key 3");
    let summit = screenshot();
    assert_eq!(summit.dimensions(), (320, 200));
    assert!(next_mode().contains("cull frustum"));
    assert!(next_mode().contains("cull none"));
    assert!(screenshot() == summit, "the cull mode changed the picture");
    next_mode();

    xdotool("key F9");
    std::thread::sleep(Duration::from_millis(500));
    next_mode();
    assert!(screenshot() == summit, "the picture changed with the device");

    xdotool("key r keydown w mousedown 1 mousemove 200 100");
    next_mode();
    xdotool("sleep 0.3 mouseup 1 keyup w");
    next_mode();
    xdotool("sleep 0.2");
    next_mode();
    xdotool("key r");
    let route = eventually("a route", || std::fs::read(folder.path().join("route-1.json")).ok());
    let route: serde_json::Value = serde_json::from_slice(&route).unwrap();
    let keys = route["keys"].as_array().unwrap();
    let change = |part: usize| {
        keys[keys.len() - 1]["camera"][part].as_f64().unwrap() - keys[0]["camera"][part].as_f64().unwrap()
    };
    assert!(change(0).hypot(change(2)) > 0.1, "W did not move the camera");
    assert!((change(3).rem_euclid(360.0) - 15.0).abs() < 0.1, "dragging turned it by {}°", change(3));

    for [width, height] in [[1, 1], [20_000, 40], [401, 233]] {
        xdotool(&format!("windowsize --sync {window} {width} {height} key v"));
        next_mode();
    }
    xdotool(&format!(
        "windowunmap --sync {window} sleep 0.3 windowmap --sync {window} windowfocus --sync {window} key f"
    ));
    next_mode();
    assert_eq!(screenshot().dimensions(), (401, 233));

    xdotool("key Escape");
    assert!(eventually("the end", || viewer.0.try_wait().unwrap()).success());
}
