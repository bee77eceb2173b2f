//! What stands between the columns of a table, and the text as the CSV reader needs it for that.

use std::io::{self, Read};

const MAX_ROW_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u8)]
pub(crate) enum Separator {
    Semicolon = b';',
    Tab = b'\t',
    Bar = b'|',
    /// Any run of spaces and tabs. Such a table has no empty fields.
    Blanks = b' ',
    Comma = b',',
}

/// Text with every line ended by one line feed, and without the blanks that would hide a field's opening quote.
pub(super) struct Tidied {
    text: Box<dyn Read>,
    separator: Separator,
    /// The byte before, as it was in the file.
    last: u8,
    at_field_start: bool,
    row_bytes: usize,
}

impl Tidied {
    pub fn new(text: impl Read + 'static, separator: Separator) -> Self {
        Self { text: Box::new(text.chain(&b"\n"[..])), separator, last: 0, at_field_start: true, row_bytes: 0 }
    }

    /// Starts the count towards the limit of a row's length.
    pub fn start_row(&mut self) {
        self.row_bytes = 0;
    }

    fn tidy(&mut self, byte: u8) -> Option<u8> {
        let byte = match (std::mem::replace(&mut self.last, byte), byte) {
            // DOS programs end a file with Ctrl+Z.
            (b'\r', b'\n') | (_, 0x1a) => return None,
            (_, b'\r') => b'\n',
            (_, b'\t') if self.separator != Separator::Tab => b' ',
            _ => byte,
        };
        if byte == b' ' && self.at_field_start {
            return None;
        }
        self.at_field_start = byte == b'\n' || byte == self.separator as u8;
        Some(byte)
    }
}

impl Read for Tidied {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for at in 0..count {
                if let Some(byte) = self.tidy(buffer[at]) {
                    buffer[kept] = byte;
                    kept += 1;
                }
            }
            self.row_bytes += kept;
            if self.row_bytes > MAX_ROW_BYTES {
                return Err(io::Error::other("a line is past the limit of 64 MiB, or a quote is not closed"));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}
