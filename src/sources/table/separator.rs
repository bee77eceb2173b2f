//! What stands between the columns of a table, and the text as the CSV reader needs it for that.

use std::io::{self, Cursor, Read};

use super::Table;

const MAX_ROW_BYTES: usize = 64 << 20;
/// The choice of a separator stops after so many rows.
const SAMPLE_ROWS: usize = 200;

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

/// How well a separator divides a sample. The first field matters most.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// Rows with two numbers or more. The other counts are of these rows.
    rows: usize,
    as_wide_as_header: usize,
    numbers: usize,
    as_wide_as_first: usize,
}

impl Separator {
    /// The one that divides the start of a file best. Of equals, the one wins that is least likely to be part of a
    /// field: a comma may be a decimal mark, and a blank part of a name.
    pub(super) fn of(sample: &[u8]) -> Self {
        let all = [Self::Comma, Self::Blanks, Self::Bar, Self::Tab, Self::Semicolon];
        let present = all.into_iter().filter(|&it| it == Self::Blanks || sample.contains(&(it as u8)));
        present.max_by_key(|it| it.fit(sample)).unwrap_or(Self::Blanks)
    }

    fn fit(self, sample: &[u8]) -> Fit {
        let (mut table, mut fit) = (Table::new(Cursor::new(sample.to_vec()), self), Fit::default());
        let (mut header, mut first, mut rows) = (None, None, 0);
        while rows < SAMPLE_ROWS && table.advance().unwrap_or(false) {
            let numbers = table.numbers();
            if numbers >= 2 {
                fit.rows += 1;
                fit.as_wide_as_header += usize::from(header == Some(table.width()));
                fit.numbers += numbers;
                fit.as_wide_as_first += usize::from(*first.get_or_insert(table.width()) == table.width());
            } else if first.is_none() {
                header = (numbers == 0 && table.filled().nth(1).is_some()).then(|| table.width());
            }
            // A wrong separator may find no numbers at all, so the titles that a file may have end the search too.
            rows += usize::from(first.is_some() || table.line > super::MAX_TITLE_LINES);
        }
        fit
    }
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
