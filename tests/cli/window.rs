//! Drives the real window under Xvfb with xdotool. `scripts/test` installs both.

mod desk;
mod interface;
mod leaving;

use self::desk::{Desk, eventually};

#[test]
fn the_window_obeys_keys_and_the_mouse_and_survives_resizes_and_a_lost_device() {
    let folder = tempfile::tempdir().unwrap();
    let desk = Desk::start(folder.path(), "ISLAND --plants none --size 320x200 --cull cpu --shading flat --move fly");
    let (window, xdotool, next_mode) = (desk.window, |line: &str| desk.xdotool(line), || desk.next_mode());
    let mut screenshots = 0;
    let mut screenshot = || {
        screenshots += 1;
        xdotool("key p");
        let path = folder.path().join(format!("screenshot-{screenshots}.png"));
        eventually("a screenshot", || image::open(&path).ok()).into_rgb8()
    };

    xdotool("key 3 key Return");
    let summit = screenshot();
    assert_eq!(summit.dimensions(), (320, 200));
    assert!(next_mode().contains("cull frustum"));
    assert!(next_mode().contains("cull none"));
    assert!(screenshot() == summit, "the cull mode changed the picture");
    next_mode();

    xdotool("key F9");
    desk.catch_up();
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
    assert!(desk.end().success());
}
