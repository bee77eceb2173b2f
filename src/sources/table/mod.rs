//! Rows and fields of text tables, however a GIS program, a spreadsheet or a person saved them.

mod numbers;
mod separator;
mod title;

use std::fmt::Display;
use std::io::{Cursor, Read};
use std::ops::Range;

use csv::ByteRecord;

use self::numbers::Marks;
pub(crate) use self::numbers::parse_number;
pub(crate) use self::separator::Separator;
use self::separator::Tidied;
pub(crate) use self::title::{LATITUDE, LONGITUDE, Title, Unit};
use super::fault::{Fault, Outcome, ensure, fault};
use super::input::Input;

/// The most lines of titles and comments above a header or the first row of numbers.
pub(crate) const MAX_TITLE_LINES: u64 = 1000;
/// How much of a file the choice of its separator looks at.
const SAMPLE_BYTES: u64 = 256 << 10;
/// The choice of a separator stops after this many rows.
const SAMPLE_ROWS: usize = 200;
/// What a spreadsheet leaves in a cell whose formula failed. A line that starts with one is no comment.
const SPREADSHEET_ERRORS: [&str; 6] = ["#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#N/A"];

/// A table that is read one row at a time.
pub(crate) struct Table {
    reader: csv::Reader<Tidied>,
    record: ByteRecord,
    /// The current row's fields within `record`, without their padding.
    fields: Vec<Range<usize>>,
    marks: Marks,
    pub separator: Separator,
    /// The last comment, read as a header. NumPy and GMT write theirs so.
    pub comment: Vec<Title>,
    /// The current row's line number, from 1.
    pub line: u64,
}

impl Table {
    pub fn open(input: &Input) -> Outcome<Self> {
        let (mut text, mut sample) = (input.text()?, Vec::new());
        text.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let separator = Separator::of(&sample);
        Ok(Self::new(Cursor::new(sample).chain(text), separator))
    }

    fn new(text: impl Read + 'static, separator: Separator) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator as u8)
            .terminator(csv::Terminator::Any(b'\n'))
            .from_reader(Tidied::new(text, separator));
        let (record, marks) = Default::default();
        Self { reader, record, fields: Vec::new(), marks, separator, comment: Vec::new(), line: 0 }
    }

    /// Moves to the next row that is neither empty nor a `#` comment. False at the end of the file.
    pub fn advance(&mut self) -> Outcome<bool> {
        loop {
            self.reader.get_mut().start_row();
            if !self.reader.read_byte_record(&mut self.record).map_err(std::io::Error::from)? {
                return Ok(false);
            }
            self.line = self.reader.position().line() - 1;
            self.check_quotes()?;
            self.find_fields();
            let first = self.field(0);
            if first.starts_with(b"#") && !SPREADSHEET_ERRORS.iter().any(|it| first.starts_with(it.as_bytes())) {
                // A spreadsheet may call its index column `#`.
                if first == b"#" && self.separator != Separator::Blanks {
                    return Ok(true);
                }
                self.comment = if self.line <= MAX_TITLE_LINES { self.titles() } else { Vec::new() };
            } else if self.used() > 0 {
                return Ok(true);
            }
        }
    }

    /// A quoted note may hold line ends, but one that holds rows of numbers has lost its closing quote.
    fn check_quotes(&self) -> Outcome<()> {
        let is_row = |line: &[u8]| {
            let fields = line.split(|&byte| byte == self.separator as u8);
            fields.filter_map(|field| parse_number(field.trim_ascii())).filter(|it| !it.is_nan()).nth(1).is_some()
        };
        let text = self.record.as_slice();
        if text.contains(&b'\n') {
            let first = self.line - text.iter().filter(|&&byte| byte == b'\n').count() as u64;
            let holds_rows = self.record.iter().any(|field| field.split(|&byte| byte == b'\n').skip(1).any(is_row));
            ensure!(!holds_rows, "line {}: a quote is opened and not closed", first.max(1));
        }
        Ok(())
    }

    fn find_fields(&mut self) {
        let text = self.record.as_slice();
        let is_content = |at: &usize| !matches!(text[*at], b' ' | b'\t' | b'\n' | b'\'');
        self.fields.clear();
        for mut range in (0..self.record.len()).filter_map(|index| self.record.range(index)) {
            match range.find(is_content) {
                Some(start) => self.fields.push(start..range.rfind(is_content).unwrap_or(start) + 1),
                None if self.separator == Separator::Blanks => {}
                None => self.fields.push(0..0),
            }
        }
    }

    /// The number of fields in the row, empty ones included.
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// The number of fields up to the last that is not empty.
    pub fn used(&self) -> usize {
        self.filled().next_back().map_or(0, |last| last + 1)
    }

    /// Which fields are not empty.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.width()).filter(|&index| !self.fields[index].is_empty())
    }

    pub fn field(&self, index: usize) -> &[u8] {
        self.fields.get(index).map_or(&[], |field| &self.record.as_slice()[field.clone()])
    }

    /// The row as a line of text, in lower case.
    pub fn lower_case(&self) -> String {
        let fields: Vec<_> = (0..self.width()).map(|index| self.field(index)).collect();
        String::from_utf8_lossy(&fields.join(&(self.separator as u8))).to_lowercase()
    }

    /// The row, read as a header.
    pub fn titles(&self) -> Vec<Title> {
        title::of_row((0..self.used()).map(|index| self.field(index)), self.separator)
    }

    /// Whether a field is a number or a word for a missing one, such as `NA`.
    pub fn is_number(&self, index: usize) -> bool {
        !self.field(index).is_empty() && parse_number(self.field(index)).is_some()
    }

    /// How many of the row's fields are numbers.
    pub fn numbers(&self) -> usize {
        (0..self.width()).filter(|&index| self.is_number(index)).count()
    }

    /// A field as a number. An empty one is NaN.
    pub fn value(&mut self, index: usize) -> Outcome<f64> {
        let field = self.fields.get(index).map_or(&[][..], |field| &self.record.as_slice()[field.clone()]);
        let Some(value) = parse_number(field) else {
            let shown = String::from_utf8_lossy(&field[..field.len().min(40)]);
            return Err(self.fault(format_args!("{shown:?} is not a number")));
        };
        self.marks.add(index, field).map_err(|cause| self.fault(cause))?;
        Ok(value)
    }

    /// Whether the values so far have had a decimal mark of either kind.
    pub fn has_fractions(&self) -> bool {
        self.marks.has_comma || self.marks.has_point
    }

    /// What was assumed of the values so far.
    pub fn note(&self) -> Option<String> {
        self.marks.has_comma.then(|| "a comma in a number is a decimal mark, not a thousands mark".into())
    }

    /// Fails, after the last value, if the commas in the values may as well group thousands.
    pub fn finish(&self) -> Outcome<()> {
        // Programs that write decimal commas put something else between columns, unless they are told not to.
        let may_group = self.marks.has_comma && !self.marks.has_decimal_comma;
        let is_doubtful = may_group && (self.separator == Separator::Comma || self.marks.passes_a_thousand());
        ensure!(!is_doubtful, "its numbers hold commas; save them with no thousands mark, or with a decimal point");
        Ok(())
    }

    pub fn fault(&self, cause: impl Display) -> Fault {
        fault!("line {}: {cause}", self.line)
    }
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
    /// The separator that divides the start of a file best. A tie goes to the one that is least likely to be part of a
    /// field: a comma may be a decimal mark, and a blank part of a name.
    fn of(sample: &[u8]) -> Self {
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
            rows += usize::from(first.is_some() || table.line > MAX_TITLE_LINES);
        }
        fit
    }
}
