//! A display of a test's own, and the program running on it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::hiz_terrain;

const PATIENCE: Duration = Duration::from_secs(120);

/// Ends a process even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// What the program has logged of its frames.
#[derive(Default)]
struct Frames {
    count: u64,
    /// The left, top, right and bottom edge of each control in the last one.
    controls: HashMap<String, [f64; 4]>,
}

pub struct Desk {
    viewer: Running,
    stderr: Receiver<String>,
    frames: Arc<Mutex<Frames>>,
    /// The window's id.
    pub window: u32,
    server: RustConnection,
    display: String,
    _xvfb: Running,
    _cache: tempfile::TempDir,
}

impl Desk {
    /// Runs the program in a folder that is its home too, and waits for its first frame. It must cull on the CPU.
    pub fn start(folder: &Path, line: &str) -> Self {
        let xvfb = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"])
            .stdout(Stdio::piped())
            .spawn();
        let mut xvfb = Running(xvfb.expect("this test needs Xvfb; scripts/test installs it"));
        let display = format!(":{}", BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let server = RustConnection::connect(Some(&display)).unwrap().0;

        let mut command = hiz_terrain(folder, line);
        command.env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").env("HOME", folder);
        // Mesa would keep its shaders in that home, and the program its recent files.
        let cache = tempfile::tempdir().unwrap();
        command.env("MESA_SHADER_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")).env("XDG_CACHE_HOME", cache.path());
        command.env("RUST_LOG", "hiz_terrain=warn,controls=debug");
        let mut viewer = Running(command.stderr(Stdio::piped()).spawn().unwrap());
        let (lines, (sender, stderr)) = (BufReader::new(viewer.0.stderr.take().unwrap()).lines(), channel());
        let frames = Arc::<Mutex<Frames>>::default();
        let shared = frames.clone();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                match line.strip_prefix("debug: ") {
                    Some(json) => {
                        let mut frames = shared.lock().unwrap();
                        *frames = Frames { count: frames.count + 1, controls: serde_json::from_str(json).unwrap() };
                    }
                    None => _ = sender.send(line.clone()).map(|()| eprintln!("{line}")),
                }
            }
        });
        let mut desk = Self { viewer, stderr, frames, window: 0, server, display, _xvfb: xvfb, _cache: cache };
        desk.window = eventually("the first frame", || {
            assert_eq!(desk.viewer.0.try_wait().unwrap(), None);
            desk.xdotool("search --name cull.cpu").lines().next()?.parse().ok()
        });
        desk.xdotool(&format!("windowmove {0} 0 0 windowfocus --sync {0} mousemove 100 100", desk.window));
        desk
    }

    pub fn xdotool(&self, line: &str) -> String {
        let output = Command::new("xdotool").env("DISPLAY", &self.display).args(line.split(' ')).output();
        let output = output.expect("this test needs xdotool; scripts/test installs it");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn title(&self) -> String {
        self.xdotool(&format!("getwindowname {}", self.window))
    }

    /// Changes the cull mode, and returns the title once a frame has been drawn in that.
    pub fn next_mode(&self) -> String {
        let mode = |title: &str| title.split_once("cull").map(|(_, mode)| mode.to_owned());
        let before = mode(&self.title());
        self.xdotool("key c");
        eventually("another cull mode", || Some(self.title()).filter(|it| mode(it).is_some() && mode(it) != before))
    }

    /// Waits for the next line on stderr that holds these words.
    #[track_caller]
    pub fn says(&self, words: &str) {
        let mut lines = std::iter::from_fn(|| self.stderr.recv_timeout(PATIENCE).ok());
        assert!(lines.any(|line| line.contains(words)), "it never said {words:?}");
    }

    /// Sends the program a signal, such as `INT` for Ctrl+C.
    pub fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.viewer.0.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    pub fn end(mut self) -> ExitStatus {
        eventually("the end", || self.viewer.0.try_wait().unwrap())
    }

    pub fn shows(&self, control: &str) -> bool {
        self.frames.lock().unwrap().controls.contains_key(control)
    }

    /// Waits for a frame that shows the outcome of all input so far, however slow frames are. The first of the three
    /// may have begun before the input, and the second may take it and leave a command to be obeyed afterwards.
    #[track_caller]
    pub fn catch_up(&self) {
        let count = || self.frames.lock().unwrap().count;
        let start = count();
        eventually("three frames", || (count() >= start + 3).then_some(()));
    }

    /// Clicks on the middle of each control in turn.
    #[track_caller]
    pub fn click(&self, names: &[&str]) {
        for &name in names {
            self.catch_up();
            let [left, top, right, bottom] =
                eventually(name, || self.frames.lock().unwrap().controls.get(name).copied());
            self.xdotool(&format!("mousemove {:.0} {:.0} click 1", left.midpoint(right), top.midpoint(bottom)));
        }
    }

    fn atom(&self, name: &str) -> u32 {
        self.server.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    fn send(&self, kind: &str, data: [u32; 5]) {
        let message = ClientMessageEvent::new(32, self.window, self.atom(kind), data);
        self.server.send_event(false, self.window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }

    /// Sends what a window manager does for the close button.
    pub fn close(&self) {
        self.send("WM_PROTOCOLS", [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
    }

    /// Drops a file on the window by the XDND protocol, as a file manager does.
    pub fn drop_file(&self, path: &Path) {
        let (server, source, uri_list) = (&self.server, self.server.generate_id().unwrap(), self.atom("text/uri-list"));
        let root = server.setup().roots[0].root;
        server.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default()).unwrap();
        server.set_selection_owner(source, self.atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        self.send("XdndEnter", [source, 5 << 24, uri_list, 0, 0]);
        self.send("XdndPosition", [source, 0, 0, x11rb::CURRENT_TIME, self.atom("XdndActionCopy")]);
        let asked = eventually("a request for the file's name", || {
            std::iter::from_fn(|| server.poll_for_event().unwrap())
                .find_map(|event| if let Event::SelectionRequest(asked) = event { Some(asked) } else { None })
        });
        let uri = format!("file://{}\r\n", path.display());
        server.change_property8(PropMode::REPLACE, self.window, asked.property, uri_list, uri.as_bytes()).unwrap();
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: asked.time,
            requestor: self.window,
            selection: asked.selection,
            target: uri_list,
            property: asked.property,
        };
        server.send_event(false, self.window, EventMask::NO_EVENT, answer).unwrap();
        self.send("XdndDrop", [source, 0, x11rb::CURRENT_TIME, 0, 0]);
    }
}
