//! `--place`, against a server of the test's own that is slow, drops connections and lacks tiles.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::Folder;

/// The ground rises to the north and the east, so that a misplaced tile shows.
fn metres_at(latitude: f64, longitude: f64) -> f64 {
    2000.0 + 8000.0 * (latitude - 46.56) + 5000.0 * (longitude - 7.98)
}

fn tile([zoom, x, y]: [u32; 3]) -> Vec<u8> {
    let picture = image::RgbImage::from_fn(256, 256, |i, j| {
        let share = |tile: u32, pixel: u32| (f64::from(tile) + (f64::from(pixel) + 0.5) / 256.0) / f64::from(1 << zoom);
        let metres =
            metres_at((PI * (1.0 - 2.0 * share(y, j))).sinh().atan().to_degrees(), 360.0 * share(x, i) - 180.0);
        let [_, red, green, blue] = ((256.0 * (metres + 32_768.0)) as u32).to_be_bytes();
        image::Rgb([red, green, blue])
    });
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

enum Reply {
    Tile,
    CutOff,
    Nothing,
    Status(&'static str),
}

/// How often each tile has been asked for.
type Asked = Arc<Mutex<HashMap<[u32; 3], u32>>>;

/// Serves tiles, and returns their address. `reply` gets the tile, and how often it was asked for before.
fn serve(reply: impl Fn([u32; 3], u32) -> Reply + Send + 'static) -> (String, Asked) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Asked::default());
    let (address, counts) =
        (format!("http://{}/{{z}}/{{x}}/{{y}}.png?key=secret", listener.local_addr().unwrap()), asked.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head =
                Vec::from_iter(BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()));
            let numbers = Vec::from_iter(head[0].split(['/', '.']).filter_map(|part| part.parse().ok()));
            let key = [numbers[0], numbers[1], numbers[2]];
            let before = *counts.lock().unwrap().entry(key).and_modify(|count| *count += 1).or_insert(1) - 1;
            let (status, body, share) = match reply(key, before) {
                Reply::Tile => ("200 OK", tile(key), 1),
                Reply::CutOff => ("200 OK", tile(key), 2),
                Reply::Status(status) => (status, Vec::new(), 1),
                Reply::Nothing => continue,
            };
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body[..body.len() / share]].concat()).ok();
        }
    });
    (address, asked)
}

/// What `info` prints of 2 km round the point, or its errors.
fn info(cache: &Folder, tiles: &str, flags: &[&str]) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hiz-terrain"));
    command
        .args("info --json --place 46.56N,7.98E --radius 1 --probe 250,250 --probe 250,0 --probe 500,250".split(' '));
    command.args(["--tiles", tiles]).args(flags).env("XDG_CACHE_HOME", cache.path()).env("HOME", cache.path());
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8(output.stderr).unwrap())
}

/// The centre, and 1 km north and east of it, where a degree is 111,162 m and 76,681 m.
#[track_caller]
fn assert_right_heights(info: &Value) {
    for (nth, [north, east]) in
        [[0.0, 0.0], [1000.0 / 111_162.0, 0.0], [0.0, 1000.0 / 76_681.0]].into_iter().enumerate()
    {
        let (found, expected) = (info["probes"][nth].as_f64().unwrap(), metres_at(46.56 + north, 7.98 + east));
        assert!((found - expected).abs() < 0.05, "{found} for {expected}");
    }
}

#[test]
fn a_server_that_is_slow_and_drops_connections_gives_right_heights_and_is_then_not_needed() {
    let (address, asked) = serve(|[_, x, y], before| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        match (before, (x + y) % 3) {
            (0, 0) => Reply::CutOff,
            (0, 1) => Reply::Nothing,
            (0, _) => Reply::Status("503 Slow Down\r\nRetry-After: 0"),
            _ => Reply::Tile,
        }
    });
    let cache = Folder::new();
    let first = info(&cache, &address, &[]).unwrap();
    assert_right_heights(&first);
    assert_eq!(first["warnings"], serde_json::json!([]));
    let zooms = std::collections::BTreeSet::from_iter(asked.lock().unwrap().drain().map(|(tile, _)| tile[0]));
    assert_eq!(Vec::from_iter(zooms), [13, 14, 15]);
    assert!(info(&cache, &address, &[]).unwrap() == first && asked.lock().unwrap().is_empty());
}

#[test]
fn a_failed_download_names_its_cause_and_goes_on_where_it_stopped() {
    let (address, asked) = serve(|[zoom, ..], before| match (zoom, before) {
        (13, 0) => Reply::Status("403 Forbidden"),
        _ => Reply::Tile,
    });
    let cache = Folder::new();
    let error = info(&cache, &address, &[]).unwrap_err();
    assert!(error.contains("403 Forbidden") && !error.contains("secret"), "{error}");
    assert_right_heights(&(0..9).find_map(|_| info(&cache, &address, &[]).ok()).unwrap());
    assert!(asked.lock().unwrap().iter().all(|(tile, &count)| tile[0] == 13 || count == 1));
}

#[test]
fn a_missing_tile_is_made_up_for_with_a_warning_or_is_an_error() {
    let missing = || Reply::Status("404 Not Found");
    let (address, _) = serve(move |[zoom, ..], _| if zoom > 12 { missing() } else { Reply::Tile });
    let found = info(&Folder::new(), &address, &[]).unwrap();
    assert_right_heights(&found);
    assert!(found["warnings"][0].as_str().unwrap().contains("down to zoom 12"));
    let error = info(&Folder::new(), &address, &["--encoding", "terrain-rgb"]).unwrap_err();
    assert!(error.contains("--encoding"), "{error}");

    assert!(info(&Folder::new(), &serve(move |_, _| missing()).0, &[]).unwrap_err().contains("no elevation at 46.56"));
    let moved = serve(|_, _| Reply::Status("302 Found\r\nLocation: //another")).0;
    assert!(info(&Folder::new(), &moved, &[]).unwrap_err().contains("another address"));
}

#[test]
fn tiles_come_from_a_folder_of_one_zoom_and_from_pmtiles() {
    let folder = Folder::new();
    for [x, y] in [[2138, 1447], [2139, 1447], [2138, 1448], [2139, 1448]] {
        std::fs::create_dir_all(folder.path().join(format!("12/{x}"))).unwrap();
        folder.write(&format!("12/{x}/{y}.png"), tile([12, x, y]));
    }
    assert_right_heights(&info(&Folder::new(), folder.path().to_str().unwrap(), &[]).unwrap());
    let found = info(&Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/slope.pmtiles"), &[]).unwrap();
    assert_right_heights(&found);
    assert_eq!(found["credit"], "© A test");
}
