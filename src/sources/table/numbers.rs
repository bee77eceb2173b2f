//! Numbers in the fields of a table.

/// Parses a field. An empty one, or a word that programs write for a missing number, gives NaN.
pub(crate) fn parse_number(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    text.parse().ok().or_else(|| match text.to_ascii_lowercase().as_str() {
        "" | "*" | "na" | "n/a" | "#n/a" | "null" | "none" | "nodata" => Some(f64::NAN),
        text if text.starts_with(',') || text.ends_with(',') => None,
        text => text.replacen(',', ".", 1).replacen('−', "-", 1).parse().ok(),
    })
}

/// The commas and points that the numbers of a table have held.
#[derive(Debug, Default)]
pub(super) struct Marks {
    pub has_point: bool,
    pub has_comma: bool,
    /// Whether some comma stood where a thousands mark cannot.
    pub has_decimal_comma: bool,
    /// One bit for each column that has held a comma.
    with_comma: u64,
    /// One bit for each column that has held a whole number of three digits, which is too short for a thousands mark.
    with_hundreds: u64,
}

impl Marks {
    /// Fails once some numbers have had a comma and others a point, since one of the two then groups thousands.
    pub fn add(&mut self, column: usize, number: &[u8]) -> Result<(), &'static str> {
        let (digits, bit) = (number.strip_prefix(b"-").unwrap_or(number), 1 << (column % 64));
        self.has_point |= number.contains(&b'.');
        if let Some(comma) = number.iter().position(|&byte| byte == b',') {
            let digits_before = number[..comma].iter().filter(|byte| byte.is_ascii_digit()).count();
            self.has_comma = true;
            self.has_decimal_comma |= digits_before > 3 || number.len() != comma + 4 || digits.starts_with(b"0");
            self.with_comma |= bit;
        } else if digits.len() == 3 && digits.iter().all(u8::is_ascii_digit) {
            self.with_hundreds |= bit;
        }
        match self.has_comma && self.has_point {
            true => Err("numbers hold both commas and points; save them with no thousands mark"),
            false => Ok(()),
        }
    }

    /// Whether one column has held numbers like both `994` and `1,002`.
    pub fn passes_a_thousand(&self) -> bool {
        self.with_comma & self.with_hundreds != 0
    }
}
