//! Every way out of a terrain with unsaved edits asks first, and no save costs another file.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use hiz_terrain::{Heightmap, ReadOptions, TileKey, TileMaker};

use super::desk::{Desk, eventually};

const QUIT: &str = "Save your edits before quitting?";
const SIDE: u32 = 257;

/// Writes ground of two by two tiles, 10 m high.
fn write_plain(path: &Path) {
    let plain = Heightmap::from_metres(SIDE, SIDE, [1.0; 2], &vec![10.0; SIDE.pow(2) as usize]).unwrap();
    plain.save(&Default::default(), path, |_| ()).unwrap();
}

/// Looks down at X 200, Z 200, with the cursor there and the brush that raises in hand.
fn start(folder: &Path, flags: &str) -> Desk {
    let view = "--size 340x340 --cull cpu --shading flat --no-hud --camera 200,60,200,0,-90";
    let desk = Desk::start(folder, &format!("plain.hzt {view} {flags}"));
    desk.xdotool("mousemove 170 170 key x");
    desk
}

fn sculpt(desk: &Desk) {
    desk.xdotool("mousemove 170 170 key space");
    eventually("the mark of unsaved edits", || desk.title().starts_with('*').then_some(()));
}

fn open(path: &Path) -> Heightmap {
    Heightmap::open(&[path], &ReadOptions::default()).unwrap()
}

fn is_raised(path: &Path) -> bool {
    open(path).metres_at(200, 200).unwrap() > Some(10.0)
}

fn names(folder: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn escape_the_close_button_and_a_drop_ask_each_time_until_the_edits_are_saved() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_plain(&folder.join("plain.hzt"));
    std::fs::write(folder.join("edited-1.hzt"), "another's").unwrap();
    let desk = start(folder, "");
    sculpt(&desk);

    // An answer of cancel never counts as a first warning.
    for _ in 0..2 {
        desk.xdotool("key Escape");
        desk.says(QUIT);
        desk.xdotool("key Escape");
    }
    desk.next_mode();
    desk.close();
    desk.says(QUIT);
    desk.click(&["Cancel"]);
    assert!(desk.next_mode().starts_with("*plain.hzt"));

    // There are then as many edits as at the save, but other ones.
    desk.xdotool("key F2");
    desk.says("saved edited-2.hzt");
    desk.xdotool("key z");
    assert!(desk.next_mode().starts_with("plain.hzt"));
    sculpt(&desk);
    desk.drop_file(&folder.join("edited-2.hzt"));
    desk.says("Save your edits before opening edited-2.hzt?");
    desk.xdotool("key Escape");
    assert!(desk.next_mode().starts_with("*plain.hzt"));
    desk.drop_file(&folder.join("edited-2.hzt"));
    desk.says("Save your edits before opening edited-2.hzt?");
    desk.xdotool("key Return");
    desk.says("saved edited-3.hzt");
    desk.says("opened edited-2.hzt");

    desk.close();
    assert!(desk.end().success());
    assert_eq!(names(folder), ["edited-1.hzt", "edited-2.hzt", "edited-3.hzt", "plain.hzt"]);
    assert_eq!(std::fs::read(folder.join("edited-1.hzt")).unwrap(), b"another's");
    assert_eq!(
        ["edited-2.hzt", "edited-3.hzt", "plain.hzt"].map(|it| is_raised(&folder.join(it))),
        [true, true, false]
    );
}

#[test]
fn a_save_that_fails_leaves_the_question_open() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = &temporary.path().join("gone");
    write_plain(&folder.join("plain.hzt"));
    let desk = start(folder, "");
    sculpt(&desk);
    std::fs::remove_dir_all(folder).unwrap();
    desk.xdotool("key F2");
    desk.says("the terrain was not saved");
    desk.xdotool("key Escape");
    desk.says(QUIT);
    desk.xdotool("key Return key Escape");
    assert!(desk.next_mode().starts_with('*'));
    desk.xdotool("key Escape");
    desk.click(&["Discard"]);
    assert!(desk.end().success());
    assert_eq!(names(temporary.path()), [""; 0]);
}

#[test]
fn the_last_of_the_frames_asks_and_a_destroyed_window_saves() {
    let folder = tempfile::tempdir().unwrap();
    write_plain(&folder.path().join("plain.hzt"));
    let desk = start(folder.path(), "--frames 1000");
    sculpt(&desk);
    desk.says(QUIT);
    desk.xdotool("key Escape");
    desk.next_mode();
    desk.xdotool(&format!("windowclose {}", desk.window));
    desk.says("saved edited-1.hzt");
    assert!(is_raised(&folder.path().join("edited-1.hzt")));
}

#[test]
fn a_signal_asks_unless_it_is_the_second_or_nothing_would_be_lost() {
    let folder = tempfile::tempdir().unwrap();
    write_plain(&folder.path().join("plain.hzt"));
    let desk = start(folder.path(), "");
    desk.signal("TERM");
    assert_eq!(desk.end().signal(), Some(15));

    let desk = start(folder.path(), "");
    sculpt(&desk);
    desk.next_mode();
    desk.signal("TERM");
    desk.says(QUIT);
    desk.xdotool("key Escape");
    desk.next_mode();
    desk.signal("INT");
    desk.says(QUIT);
    desk.signal("INT");
    assert_eq!(desk.end().signal(), Some(2));
}

#[test]
fn two_windows_that_save_at_once_write_two_files() {
    let folder = tempfile::tempdir().unwrap();
    write_plain(&folder.path().join("plain.hzt"));
    let desks = [start(folder.path(), ""), start(folder.path(), "")];
    // The second window lowers the ground.
    desks[1].xdotool("key x");
    desks.iter().for_each(sculpt);
    std::thread::scope(|scope| {
        for desk in desks {
            scope.spawn(move || {
                desk.xdotool("key Escape key Return");
                assert!(desk.end().success());
            });
        }
    });
    assert_eq!(names(folder.path()), ["edited-1.hzt", "edited-2.hzt", "plain.hzt"]);
    assert_ne!(is_raised(&folder.path().join("edited-1.hzt")), is_raised(&folder.path().join("edited-2.hzt")));
}

#[test]
fn a_damaged_tile_is_a_warning_and_does_not_cost_the_edits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plain.hzt");
    write_plain(&path);
    let mut bytes = std::fs::read(&path).unwrap();
    // The first tile follows the twelve bytes of the head.
    bytes[14] ^= 1;
    std::fs::write(&path, bytes).unwrap();

    let desk = start(folder.path(), "");
    desk.says("warning: plain.hzt: tile 0,0 of level 0 is damaged");
    desk.click(&["Messages"]);
    eventually("the message to go", || (!desk.shows("Messages")).then_some(()));
    sculpt(&desk);
    desk.xdotool("key Escape key Return");
    assert!(desk.end().success());
    let saved = folder.path().join("edited-1.hzt");
    assert!(is_raised(&saved));
    assert!(open(&saved).make(TileKey::new(0, 0, 0)).unwrap_err().to_string().contains("is damaged"));
}
