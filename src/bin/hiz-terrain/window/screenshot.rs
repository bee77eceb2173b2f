//! A screenshot's PNG, and the command in it that draws the same picture again.

use std::path::PathBuf;

use hiz_terrain::Lens;
use os_display::Quotable;

use super::Viewer;
use crate::args::view_flags;
use crate::document::Flag;
use crate::flight::route::Key;

/// The words of a command after `render`, for inputs and flags.
pub fn words(inputs: &[PathBuf], flags: &[Flag]) -> Vec<String> {
    let inputs = inputs.iter().map(|path| path.to_string_lossy());
    let mut words =
        Vec::from_iter(inputs.map(|path| if path.starts_with('-') { format!("./{path}") } else { path.into() }));
    for (key, value) in flags {
        match value {
            Some(value) if key == "rivers" || value.starts_with('-') => words.push(format!("--{key}={value}")),
            _ => words.extend([format!("--{key}")].into_iter().chain(value.clone())),
        }
    }
    words
}

/// The whole command. `words` give the scene, and the viewer adds how it is drawn.
pub fn command(mut all: Vec<String>, viewer: &Viewer, [width, height]: [u32; 2]) -> String {
    let mut flags = view_flags(&viewer.settings).to_vec();
    flags.push(("cull-from", viewer.settings.cull_from.map(|camera| Key::new(0.0, &camera).as_flag())));
    flags.push(("cull", viewer.settings.cull_from.map(|_| crate::args::mode_name(viewer.settings.cull))));
    if let Lens::OffCentre { min, max, .. } = viewer.camera().lens {
        let [fx, fy] = [f64::from(width) / (max[0] - min[0]), f64::from(height) / (max[1] - min[1])];
        flags.push(("intrinsics", Some(format!("{fx},{fy},{},{}", -min[0] * fx - 0.5, max[1] * fy - 0.5))));
    }
    flags.push(("size", Some(format!("{width}x{height}"))));
    let given =
        flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), Some(value?).filter(|it| !it.is_empty()))));
    all.extend(words(&[], &Vec::from_iter(given)));
    // An address of tiles may hold a key, which must not travel with a picture.
    let has_key = |word: &str| word.contains("://") && word.contains(['?', '@']);
    let quoted =
        all.iter().map(|word| if has_key(word) { "\"$TILES\"".into() } else { word.maybe_quote().to_string() });
    format!("hiz-terrain render {} -o again.png", Vec::from_iter(quoted).join(" "))
}

/// A PNG with the command as its comment.
pub fn encode([width, height]: [u32; 2], pixels: &[[u8; 4]], command: &str) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    // More programs read the older kind of text, which cannot hold every name.
    if command.is_ascii() {
        encoder.add_text_chunk("Comment".into(), command.into())?;
    } else {
        encoder.add_itxt_chunk("Comment".into(), command.into())?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue])))?;
    writer.finish().map(|()| bytes)
}
