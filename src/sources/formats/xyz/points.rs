//! One pass over a table of points, from its titles to its footer.

use glam::{DVec3, Vec3Swizzles};

use super::columns::{XyzColumns, has_names};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::notes::Notes;
use crate::sources::table::{MAX_TITLE_LINES, Separator, Table, Title, parse_number};

/// What a pass has learnt of a table.
pub(super) struct TableScan {
    pub columns: XyzColumns,
    /// How many fields the first point fills.
    pub fields: usize,
    pub notes: Notes,
}

/// Advances to the first point, and returns the columns that the lines above it describe.
fn find_columns(table: &mut Table, flat: Option<usize>, notes: &mut Notes) -> Outcome<XyzColumns> {
    let (mut header, mut above): (Option<XyzColumns>, _) = (None, Vec::new());
    loop {
        ensure!(
            table.advance()? && table.line <= MAX_TITLE_LINES,
            "it has neither an ESRI header (ncols, nrows, cellsize) nor lines of x y z in plain numbers, with no \
             thousands mark"
        );
        let has_coordinate = |it: &XyzColumns| it.fit(table) && it.fields[..2].iter().any(|&at| table.is_number(at));
        // A first point with a fault in it must not pass for a title.
        if (table.numbers() >= 2 && is_mostly_numbers(table)) || header.as_ref().is_some_and(has_coordinate) {
            break;
        }
        above = table.titles();
        match (XyzColumns::from_header(above.clone(), flat), &mut header) {
            (Some(columns), _) => header = Some(columns),
            (None, Some(header)) => header.add_units(&above),
            (None, None) if (0..3).all(|field| table.is_number(field)) => break,
            (None, None) => {}
        }
    }
    let comment = XyzColumns::from_header(table.comment.clone(), flat);
    let comment = comment.filter(|columns| columns.needed() == 3 || columns.titles.len() == table.used());
    let header = header.map(|header| header.with_row_numbers(table, flat));
    if let Some(header) = header.or(comment).filter(|header| header.fit(table)) {
        return header.settled(table);
    }

    let columns = XyzColumns::without_header(table);
    let is_text = |title: &Title| parse_number(title.text.as_bytes()).is_none();
    if above.len() == table.used() && above.iter().all(is_text) && has_names(&above) {
        let first = above[columns.fields[0]..].iter().take(3).map(|title| format!("{:?}", title.text));
        notes.warnings.push(format!(
            "the names in its header are unknown, so {} are taken as x, y and z; name them so, or in their true order",
            first.collect::<Vec<_>>().join(", ")
        ));
    }
    // pandas numbers the columns that have no names.
    let is_numbering =
        table.filled().zip(0_usize..).all(|(at, number)| table.field(at) == number.to_string().as_bytes());
    if table.line == 1 && is_numbering {
        notes.assumptions.push("line 1 numbers its columns, and is no point".into());
        ensure!(table.advance()?, "it has a header and no points");
    }
    Ok(columns)
}

fn is_mostly_numbers(table: &Table) -> bool {
    let fields = table.filled().map(|field| table.field(field));
    let words = fields.flat_map(|field| field.split(|&byte| byte == b' '));
    words.map(|word| if parse_number(word).is_some() { 1_i64 } else { -1 }).sum::<i64>() > 0
}

/// Fails if the fields of a row may have slipped into the wrong columns. `first` is the first point's count of them.
fn check_width(table: &Table, columns: &XyzColumns, first: usize) -> Outcome<()> {
    let (line, used, titles) = (table.line, table.used(), columns.titles.len());
    ensure!(table.width() >= columns.needed(), "line {line}: x, y and z are not all there");
    let is_sound = match table.separator {
        // Blanks cannot mark an empty field, and they may stand within a name.
        Separator::Blanks if columns.needed() > 3 => used == titles,
        Separator::Blanks => used == 3 || first.max(titles) > 3 || !table.is_number(3),
        // Here a decimal comma makes one field more.
        Separator::Comma if titles > 0 => (titles..used).all(|field| !table.is_number(field)),
        _ => used <= columns.needed() || first.max(titles) > columns.needed(),
    };
    ensure!(
        is_sound,
        "line {line} has {used} columns, not {}; a field with a separator in it needs quotes",
        titles.max(columns.needed())
    );
    Ok(())
}

/// Blanks cannot mark an empty field. So where numbers follow Z, a short row may have one of those in its place.
#[derive(Default)]
struct ShortRows {
    first: Option<u64>,
    has_numbers_after_z: bool,
}

impl ShortRows {
    fn check(&mut self, table: &Table, columns: &XyzColumns) -> Outcome<()> {
        if table.separator == Separator::Blanks {
            let full = if columns.are_named() { columns.titles.len() } else { 4 };
            self.first = self.first.or((table.used() < full).then_some(table.line));
            self.has_numbers_after_z |= (columns.needed()..table.used()).any(|field| table.is_number(field));
        }
        let Some(line) = self.first.filter(|_| self.has_numbers_after_z) else { return Ok(()) };
        Err(fault!("line {line} lacks a field, and blanks do not show which; write NaN in its place"))
    }
}

/// Passes each point to `take`. `flat` is a field that holds one value throughout, and so is not the height.
pub(super) fn read_points(
    input: &Input,
    flat: Option<usize>,
    mut take: impl FnMut(DVec3) -> Outcome<()>,
) -> Outcome<TableScan> {
    let (mut table, mut notes) = (Table::open(input)?, Notes::default());
    let columns = find_columns(&mut table, flat, &mut notes)?;
    let north = if columns.are_indices() { -1.0 } else { 1.0 };
    let (first, fields, mut footer) = (table.used(), table.filled().count(), None);
    let mut short_rows = ShortRows::default();
    loop {
        let is_number = columns.fields.map(|field| table.is_number(field));
        if is_number[0] || (is_number[1] && is_number[2]) {
            if let Some(footer) = footer {
                return Err(footer);
            }
            check_width(&table, &columns, first)?;
            short_rows.check(&table, &columns)?;
            let [x, y, z] = columns.fields.map(|field| table.value(field));
            let point = DVec3::new(x?, north * y?, z?);
            ensure!(point.xy().is_finite(), "line {}: x and y must be finite numbers", table.line);
            take(point)?;
        } else if XyzColumns::from_header(table.titles(), flat).is_none_or(|again| again.titles != columns.titles) {
            // Words may follow the last point, and files that were joined repeat their header. Nothing else may.
            let fault = table.fault("expected the numbers x, y and z");
            // A point that is written in another way is an error, not a footer.
            let line = table.lower_case();
            let words = line.split([' ', '\t', ',', ';', '|']).filter(|word| !word.is_empty());
            if words.filter(|word| word.parse::<f64>().is_ok()).count() >= 3 && !line.contains(char::is_alphabetic) {
                return Err(fault);
            }
            footer = footer.or(Some(fault));
        }
        if !table.advance()? {
            table.finish()?;
            notes.assumptions.extend(table.note());
            return Ok(TableScan { columns, fields, notes });
        }
    }
}
