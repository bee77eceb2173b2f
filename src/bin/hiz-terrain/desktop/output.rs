//! Writes pictures and other files, each whole or not at all.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hiz_terrain::{Error, Result};
use image::ImageEncoder;

use crate::flight::route::{Key, VERSION};

/// Prints a line to stderr. A closed stderr is no reason to stop.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

/// Writes beside `path` and then renames, making its folder if need be. A link is followed, and a device or a pipe is
/// written to, not replaced.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let mut stream = BufWriter::new(std::fs::OpenOptions::new().write(true).open(path)?);
            return write(&mut stream).and_then(|()| stream.flush());
        }
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let mut file = BufWriter::new(atomic_write_file::AtomicWriteFile::open(target)?);
        write(&mut file)?;
        file.into_inner()?.commit()
    };
    attempt().map_err(|error: io::Error| Error::file(path, format!("cannot write: {error}")))
}

pub fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[[u8; 4]]) -> Result<()> {
    let rgb: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    write_whole(path, |out| {
        image::codecs::png::PngEncoder::new(out)
            .write_image(&rgb, width, height, image::ExtendedColorType::Rgb8)
            .map_err(io::Error::other)
    })
}

/// Writes a grey, little-endian PFM. `depths` has the top row first; the file has the bottom row first.
pub fn write_pfm(path: &Path, [width, height]: [u32; 2], depths: &[f32]) -> Result<()> {
    write_whole(path, |out| {
        write!(out, "Pf\n{width} {height}\n-1.0\n")?;
        depths.chunks(width as usize).rev().flatten().try_for_each(|depth| out.write_all(&depth.to_le_bytes()))
    })
}

pub fn write_route(path: &Path, keys: &[Key]) -> Result<()> {
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    write_whole(path, |out| {
        write!(out, "{{\"version\": {VERSION}, \"keys\": [")?;
        for (index, key) in keys.iter().enumerate() {
            writeln!(out, "{}", if index == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut *out, &Key { time: rounded(key.time), camera: key.camera.map(rounded) })?;
        }
        writeln!(out, "\n]}}")
    })
}

/// A progress bar on stderr, if that is a terminal.
pub fn progress(frames: usize) -> indicatif::ProgressBar {
    indicatif::ProgressBar::new(frames as u64).with_finish(indicatif::ProgressFinish::AndClear)
}
