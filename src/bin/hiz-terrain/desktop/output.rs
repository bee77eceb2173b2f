//! Writes pictures and other files, each whole or not at all.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hiz_terrain::{Error, Result};
use image::{ExtendedColorType, ImageEncoder};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::flags::with_flags;

/// Prints a line to stderr. A closed stderr is no reason to stop.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{}", with_flags(line)).ok();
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

pub fn write_png(path: &Path, size: [u32; 2], pixels: &[[u8; 4]]) -> Result<()> {
    let rgb: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    write_samples(path, size, &rgb, ExtendedColorType::Rgb8)
}

/// Writes a PNG of any kind of pixel.
pub fn write_samples(path: &Path, [width, height]: [u32; 2], samples: &[u8], kind: ExtendedColorType) -> Result<()> {
    write_whole(path, |out| {
        image::codecs::png::PngEncoder::new(out).write_image(samples, width, height, kind).map_err(io::Error::other)
    })
}

/// Writes a little-endian PFM of one channel or three. `pixels` has the top row first; the file has the bottom row first.
pub fn write_pfm<const CHANNELS: usize>(
    path: &Path,
    [width, height]: [u32; 2],
    pixels: &[[f32; CHANNELS]],
) -> Result<()> {
    write_whole(path, |out| {
        write!(out, "{}\n{width} {height}\n-1.0\n", if CHANNELS == 1 { "Pf" } else { "PF" })?;
        pixels
            .chunks(width as usize)
            .rev()
            .flatten()
            .flatten()
            .try_for_each(|value| out.write_all(&value.to_le_bytes()))
    })
}

pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, |out| out.write_all(bytes.as_ref()))
}

/// A progress bar on stderr, if that is a terminal.
pub fn progress(frames: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("drawing [{bar:40}] frame {pos} of {len}, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(frames as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}
