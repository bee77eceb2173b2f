//! The values of a TIFF's tags.

use std::io::BufReader;

use tiff::TiffError;
use tiff::tags::Tag;

use crate::sources::fault::{Fault, Outcome, fault};
use crate::sources::input::OpenedInput;

pub(super) type Decoder = tiff::decoder::Decoder<BufReader<OpenedInput>>;

impl From<TiffError> for Fault {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(what) => fault!("{what}; `gdal_translate -b 1 IN out.tif` converts it"),
            error => fault!("damaged TIFF: {error}"),
        }
    }
}

pub(super) fn shorts(decoder: &mut Decoder, tag: Tag) -> Outcome<Vec<u16>> {
    Ok(decoder.find_tag_unsigned_vec(tag)?.unwrap_or_default())
}

/// The first value of a tag that may have one for each channel.
pub(super) fn first(decoder: &mut Decoder, tag: Tag) -> Outcome<Option<u16>> {
    Ok(shorts(decoder, tag)?.first().copied())
}

pub(super) fn doubles(decoder: &mut Decoder, tag: Tag) -> Outcome<Vec<f64>> {
    Ok(decoder.find_tag(tag)?.map(|value| value.into_f64_vec()).transpose()?.unwrap_or_default())
}

/// Text is read as bytes, since it may be in any code page.
pub(super) fn bytes(decoder: &mut Decoder, tag: Tag) -> Outcome<Vec<u8>> {
    let mut buffer = tiff::tags::ValueBuffer::empty(tiff::tags::Type::BYTE);
    decoder.image_ifd().find_tag_buf(tag, &mut buffer)?;
    Ok(buffer.as_bytes().to_vec())
}

/// A tag's text, or `None` if it is blank.
pub(super) fn text(decoder: &mut Decoder, tag: Tag) -> Outcome<Option<String>> {
    let bytes = bytes(decoder, tag)?;
    let text = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
}
