//! Pipes frames to ffmpeg. It writes to a temporary file, and the output appears only once that is complete.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hiz_terrain::{Error, Result};

use super::output::{tell, write_whole};
use crate::document::has_extension;

pub const EXTENSIONS: [&str; 2] = ["mp4", "webm"];
const MP4: &str = "-c:v libx264 -crf 18 -movflags +faststart -f mp4";
const WEBM: &str = "-c:v libvpx-vp9 -crf 28 -b:v 0 -row-mt 1 -cpu-used 3 -f webm";
/// Players guess the colours of a video that does not name them.
const COLORS: &str =
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
const NO_FFMPEG: &str = "a video needs ffmpeg, which is not on the PATH. Install it (apt install ffmpeg, brew install \
                         ffmpeg, or winget install ffmpeg), or write frames instead: --frames 300 -o frames/%04d.png";

pub struct Video {
    path: PathBuf,
    ffmpeg: Child,
    /// What ffmpeg writes, and what it prints.
    encoded: File,
    log: File,
    _name: Option<tempfile::TempPath>,
}

impl Video {
    pub fn start(path: &Path, [width, height]: [u32; 2], fps: f64) -> Result<Self> {
        let cannot_write = |error: io::Error| Error::file(path, format!("cannot write: {error}"));
        let mut command = Command::new("ffmpeg");
        let is_even = (width | height) % 2 == 0;
        let (pixels, codec) =
            (if is_even { "yuv420p" } else { "yuv444p" }, if has_extension(path, &["mp4"]) { MP4 } else { WEBM });
        let input = format!("-f rawvideo -pix_fmt rgba -video_size {width}x{height} -framerate {fps} -i pipe:0");
        command.args(format!("-y -loglevel error {input} {COLORS} -pix_fmt {pixels} {codec}").split(' '));
        // A folder that cannot be written to is found before any frame is drawn.
        let folder = std::path::absolute(path).map_err(cannot_write)?;
        let folder = folder.ancestors().skip(1).find(|it| it.exists()).unwrap_or(&folder);
        let (log, nameless) = (tempfile::tempfile_in(folder), tempfile::tempfile_in(folder));
        let (log, nameless) = (log.map_err(cannot_write)?, nameless.map_err(cannot_write)?);
        // Linux lets ffmpeg open a file that has no name, so nothing is left however the two programs end.
        let (encoded, name) = if cfg!(target_os = "linux") {
            command.arg("/dev/stdout").stdout(nameless.try_clone().map_err(cannot_write)?);
            (nameless, None)
        } else {
            let (file, name) = tempfile::NamedTempFile::new().map_err(cannot_write)?.into_parts();
            command.arg(&name).stdout(Stdio::null());
            (file, Some(name))
        };
        let ffmpeg = command.stdin(Stdio::piped()).stderr(log.try_clone().map_err(cannot_write)?).spawn();
        let ffmpeg = ffmpeg.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Unsupported(NO_FFMPEG.into()),
            _ => Error::Unsupported(format!("ffmpeg does not start: {error}")),
        })?;
        if !is_even {
            tell("warning: with an odd width or height the video has full colour resolution, which some players lack");
        }
        Ok(Self { path: path.into(), ffmpeg, encoded, log, _name: name })
    }

    pub fn add(&mut self, pixels: &[[u8; 4]]) -> Result<()> {
        match self.ffmpeg.stdin.as_mut().map(|pipe| pipe.write_all(pixels.as_flattened())) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.failure()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        // Waiting closes the pipe.
        if !self.ffmpeg.wait().is_ok_and(|status| status.success()) {
            return Err(self.failure());
        }
        write_whole(&self.path, |out| self.encoded.rewind().and_then(|()| io::copy(&mut self.encoded, out)).map(drop))
    }

    /// Waits for ffmpeg to end, and gives the start of what it printed.
    fn failure(&mut self) -> Error {
        let (status, mut said) = (self.ffmpeg.wait(), Vec::new());
        self.log.rewind().and_then(|()| (&self.log).take(400).read_to_end(&mut said)).ok();
        let said = Vec::from_iter(String::from_utf8_lossy(&said).lines().map(String::from)).join("; ");
        let cause = if said.is_empty() { status.map_or_else(|it| it.to_string(), |it| it.to_string()) } else { said };
        Error::file(&self.path, format!("ffmpeg failed, so nothing was written: {cause}"))
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait()).ok();
    }
}
