//! TIFF and BigTIFF: the full-size image of a file, its mask, and what its tags say of them.

mod codecs;
mod geotiff;
mod image;
mod keys;
mod tags;
mod whole_codecs;

use std::io::BufReader;

use ::image::metadata::Orientation;
use tiff::tags::Tag;

use self::image::TiffImage;
use self::tags::{Decoder, first};
use super::dataset::{Colors, Dataset};
use crate::sources::fault::{Outcome, fault};
use crate::sources::input::Input;

/// The bits of an image's subfile type.
const OVERVIEW: u32 = 1;
const MASK: u32 = 4;
/// A mask is looked for among this many images.
const MAX_IMAGES: usize = 64;

fn subfile_type(decoder: &mut Decoder) -> Outcome<u32> {
    Ok(decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & (OVERVIEW | MASK))
}

pub(super) fn open(input: &Input) -> Outcome<Dataset> {
    let decoder = &mut Decoder::new(BufReader::new(input.open()?))?;
    while subfile_type(decoder)? != 0 && decoder.more_images() {
        decoder.next_image()?;
    }
    let mut dataset = samples(input, decoder)?;
    dataset.metadata = geotiff::metadata(decoder)?;
    if dataset.metadata.place.is_some() {
        dataset.format = "GeoTIFF";
    }
    dataset.colors = colors(decoder, dataset.bands)?;
    let extras = tags::shorts(decoder, Tag::ExtraSamples)?;
    let alpha = extras.iter().rposition(|kind| matches!(kind, 1 | 2));
    dataset.alpha = alpha.and_then(|at| (dataset.bands + at).checked_sub(extras.len())).filter(|&band| band > 0);
    if extras.is_empty() && dataset.colors == Colors::Rgb && dataset.bands == 4 {
        // Some writers leave the tag out.
        dataset.alpha = Some(3);
    }
    let orientation = first(decoder, Tag::Orientation)?.and_then(|code| Orientation::from_exif(code.try_into().ok()?));
    dataset.orientation = orientation.unwrap_or(Orientation::NoTransforms);

    for _ in 0..MAX_IMAGES {
        if !decoder.more_images() {
            break;
        } else if decoder.next_image().is_err() {
            dataset.notes.warnings.push("its later images are damaged; if one was a mask, what it hid shows".into());
            break;
        } else if subfile_type(decoder)? == MASK && decoder.dimensions()? == dataset.size.into() {
            dataset.mask = Some(Box::new(samples(input, decoder)?));
            break;
        }
    }
    Ok(dataset)
}

/// The dataset of the decoder's current image.
fn samples(input: &Input, decoder: &mut Decoder) -> Outcome<Dataset> {
    let image = TiffImage::new(input, decoder)?;
    let (size, bands, is_lossy) = (image.bounds.max, (image.kind, image.bands), image.is_lossy()?);
    let mut dataset = Dataset::new(input, "TIFF", size, bands, move |bands, emit| image.stream(bands, emit));
    dataset.is_lossy = is_lossy;
    Ok(dataset)
}

fn colors(decoder: &mut Decoder, bands: usize) -> Outcome<Colors> {
    let is_jpeg = first(decoder, Tag::Compression)? == Some(whole_codecs::JPEG);
    Ok(match first(decoder, Tag::PhotometricInterpretation)? {
        Some(0) => Colors::InvertedGrey,
        Some(2) if bands >= 3 => Colors::Rgb,
        // The codec turns YCbCr into RGB.
        Some(6) if bands == 3 && is_jpeg => Colors::Rgb,
        Some(3) => {
            let map = tags::shorts(decoder, Tag::ColorMap)?;
            if map.len() < 3 {
                return Ok(Colors::Grey);
            }
            // Some old writers keep to 8 bits, where the format has 16.
            let (count, shift) = (map.len() / 3, if map.iter().all(|&value| value < 256) { 0 } else { 8 });
            Colors::Palette((0..count).map(|at| [0, 1, 2].map(|it| (map[it * count + at] >> shift) as u8)).collect())
        }
        Some(5..) => return Err(fault!("its colours are not RGB but CMYK, Lab or YCbCr; save it as RGB")),
        _ => Colors::Grey,
    })
}
