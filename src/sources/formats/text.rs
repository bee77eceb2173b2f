//! Lines and fields of text grids, however a GIS program, a spreadsheet or a person separated them.

use std::io::{BufRead, BufReader};
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;

const MAX_LINE_BYTES: usize = 64 << 20;

/// A file's text, without its byte-order mark.
pub(crate) fn open(input: &Input) -> Outcome<Box<dyn BufRead>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.open()?);
    Ok(Box::new(BufReader::with_capacity(1 << 16, text)))
}

pub(crate) struct Lines {
    reader: Box<dyn BufRead>,
    line: Vec<u8>,
    /// Whether the last line ended in a carriage return, so that a line feed may still belong to it.
    after_return: bool,
    fields: Vec<Range<usize>>,
    /// Whether a line of numbers has had something other than commas between them. A comma is then a decimal mark.
    commas_are_decimal: bool,
    pub saw_decimal_comma: bool,
    pub saw_decimal_point: bool,
    /// The last comment, without its `#`.
    pub comment: Vec<u8>,
    /// Of the current line, from 1.
    pub number: u64,
}

impl Lines {
    pub fn new(input: &Input) -> Outcome<Self> {
        Ok(Self {
            reader: open(input)?,
            line: Vec::new(),
            after_return: false,
            fields: Vec::new(),
            commas_are_decimal: false,
            saw_decimal_comma: false,
            saw_decimal_point: false,
            comment: Vec::new(),
            number: 0,
        })
    }

    /// Moves to the next line that has fields and is no `#` comment. False at the end of the file.
    pub fn advance(&mut self) -> Outcome<bool> {
        while self.read_line()? {
            // A spreadsheet's `#VALUE!` is a fault in the data.
            let line = self.line.trim_ascii_start();
            let is_error = [&b"#VALUE!"[..], b"#REF!", b"#DIV/0!", b"#NUM!", b"#NAME?", b"#N/A"]
                .iter()
                .any(|it| line.starts_with(it));
            if let Some(comment) = line.strip_prefix(b"#").filter(|_| !is_error) {
                comment.clone_into(&mut self.comment);
            } else {
                self.split();
                if !self.fields.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn read_line(&mut self) -> Outcome<bool> {
        self.line.clear();
        self.number += 1;
        if std::mem::take(&mut self.after_return) && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.consume(1);
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.line.is_empty());
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let taken = end.unwrap_or(buffer.len());
            self.line.extend(&buffer[..taken]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.reader.consume(taken + usize::from(end.is_some()));
            ensure!(self.line.len() <= MAX_LINE_BYTES, "line {} is past the limit of 64 MiB", self.number);
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    /// Blanks and quotes only pad. Two separators with nothing between them make an empty field, except at the ends
    /// of a line, where a spreadsheet leaves them.
    fn split(&mut self) {
        let is_padding = |byte: u8| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | 0x1a);
        let line = &self.line;
        let mut words = line.split(|&byte| is_padding(byte) || matches!(byte, b';' | b'|')).filter(|w| !w.is_empty());
        let has_commas_between = words.clone().any(|word| word.ends_with(b",") || word.starts_with(b","));
        let is_spaced = !has_commas_between && words.nth(1).is_some();
        let splits_at_commas = has_commas_between || !(is_spaced || self.commas_are_decimal);

        self.fields.clear();
        let (mut start, mut is_quoted, mut follows_separator) = (0, false, false);
        for (at, &byte) in line.iter().chain(b" ").enumerate() {
            let is_separator = matches!(byte, b';' | b'|') || (byte == b',' && splits_at_commas && !is_quoted);
            is_quoted ^= byte == b'"';
            if is_separator || is_padding(byte) {
                if start < at || (is_separator && follows_separator && !self.fields.is_empty()) {
                    self.fields.push(start..at);
                    follows_separator = false;
                }
                follows_separator |= is_separator;
                start = at + 1;
            }
        }
        while self.fields.pop_if(|field| field.start == field.end).is_some() {}
        self.commas_are_decimal = self.commas_are_decimal || (is_spaced && self.is_numbers());
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn field(&self, index: usize) -> &[u8] {
        self.fields.get(index).map_or(&[], |field| &self.line[field.clone()])
    }

    /// The line's text, in lower case.
    pub fn lower_case(&self) -> String {
        String::from_utf8_lossy(&self.line).to_lowercase()
    }

    /// The empty columns before the first field.
    pub fn margin(&self) -> usize {
        let before = &self.line[..self.fields.first().map_or(0, |field| field.start)];
        before.iter().filter(|byte| b",;|\t".contains(byte)).count()
    }

    /// Whether the line ends in a separator, so that its last field is empty rather than cut off.
    pub fn ends_open(&self) -> bool {
        self.line.iter().rev().find(|byte| !b" \"".contains(byte)).is_some_and(|byte| b",;|\t".contains(byte))
    }

    /// Whether the line begins with a number and another, or with a number alone.
    pub fn is_numbers(&self) -> bool {
        (0..self.len().min(2)).all(|index| self.is_number(index))
    }

    pub fn is_number(&self, index: usize) -> bool {
        !self.field(index).is_empty() && parse(self.field(index)).is_some()
    }

    /// A field as a number. An empty one is NaN.
    pub fn value(&mut self, index: usize) -> Outcome<f64> {
        let field = self.field(index);
        let value = parse(field).ok_or_else(|| {
            self.fault(format_args!("{:?} is not a number", String::from_utf8_lossy(&field[..field.len().min(40)])))
        })?;
        let (comma, point) = (field.contains(&b','), field.contains(&b'.'));
        self.saw_decimal_comma |= comma;
        self.saw_decimal_point |= point;
        Ok(value)
    }

    /// Fails if some numbers have had a comma and others a point: one of the two then groups thousands.
    pub fn check_marks(&self) -> Outcome<()> {
        let mixed = self.saw_decimal_comma && self.saw_decimal_point;
        ensure!(!mixed, "line {}: numbers hold both commas and points; save them with no thousands mark", self.number);
        Ok(())
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        fault!("line {}: {cause}", self.number)
    }
}

pub(super) const DECIMAL_COMMA_NOTE: &str = "a comma in a number is a decimal mark, not a thousands mark";

fn parse(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    text.parse().ok().or_else(|| match text.to_ascii_lowercase().as_str() {
        "" | "*" | "na" | "n/a" | "#n/a" | "null" | "none" | "nodata" => Some(f64::NAN),
        text => text.replacen(',', ".", 1).replacen('−', "-", 1).parse().ok(),
    })
}
