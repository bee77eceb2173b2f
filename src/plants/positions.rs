//! Lists of places for plants, and the text files that hold them.

use std::path::Path;

use super::kind::SCALES;
use crate::error::{Result, require};
use crate::sources::fault::{InFile, Outcome, ensure};
use crate::sources::formats::text::Lines;
use crate::sources::input::Input;

const MAX_BYTES: u64 = 512 << 20;

/// Where one plant stands. Its height is the ground's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PlantPosition {
    /// Metres east.
    pub x: f64,
    /// Metres south.
    pub z: f64,
    /// Degrees clockwise, seen from above. At random if there is none.
    pub yaw: Option<f64>,
    /// A factor on the kind's own scale.
    pub scale: Option<f64>,
}

/// What a column of a file holds.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    X,
    Z,
    Yaw,
    Scale,
    Other,
}

const NEEDS_HEADER: &str =
    "a header must name the columns x and z: metres east and south of the map's north-west corner";

/// What divides a line, unless blanks do. The header's mark comes first, since a name may hold one of the others.
fn mark(line: &str, of_header: Option<char>) -> Option<char> {
    let unquoted: String = line.split('"').step_by(2).collect();
    let is_spaced = unquoted.split_whitespace().nth(1).is_some()
        && unquoted
            .split_whitespace()
            .all(|word| !word.starts_with(',') && !word.ends_with(',') && number(word).is_some());
    let mut marks = of_header.into_iter().chain([';', '\t', '|', ',']);
    marks.find(|&mark| unquoted.contains(mark) && !(mark == ',' && is_spaced))
}

/// Unlike a grid's, a field may hold blanks, as the name of a species does.
fn fields(line: &str, mark: Option<char>) -> Vec<&str> {
    let mut is_quoted = false;
    let divides = |letter| {
        is_quoted ^= letter == '"';
        !is_quoted && letter == mark.unwrap_or(' ')
    };
    let all = line.split(divides).map(|field| field.trim().trim_matches('"').trim());
    all.filter(|field| mark.is_some() || !field.is_empty()).collect()
}

/// Where a comma does not divide the columns, it is a decimal comma.
fn number(field: &str) -> Option<f64> {
    field.replace(',', ".").replace('−', "-").parse().ok()
}

/// `None` for a line that is no header, such as a title. A unit may follow a name.
fn header(fields: &[&str]) -> Option<Vec<Column>> {
    let column = |name: &&str| match name.split(['(', '[']).next().map(str::trim) {
        Some("x") => Column::X,
        Some("z") => Column::Z,
        Some("yaw") => Column::Yaw,
        Some("scale") => Column::Scale,
        _ => Column::Other,
    };
    let columns: Vec<_> = fields.iter().map(column).collect();
    (columns.contains(&Column::X) && columns.contains(&Column::Z)).then_some(columns)
}

impl PlantPosition {
    /// A place, with a yaw at random.
    pub fn new(x: f64, z: f64) -> Self {
        Self { x, z, yaw: None, scale: None }
    }

    /// Reads a text file with a plant on each line, in columns that commas, semicolons, tabs or spaces divide.
    ///
    /// A header names them: `x`, `z`, and if wanted `yaw` and `scale`; others are left out. Without a header there
    /// must be two, X and Z, since more could mean several things.
    pub fn read_list(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let read = || {
            ensure!(path.metadata()?.len() <= MAX_BYTES, "it is past the limit of 512 MiB for a list of plants");
            Self::parse_list(&Input::on_disk(path))
        };
        read().in_file(path)
    }

    fn parse_list(input: &Input) -> Outcome<Vec<Self>> {
        let (mut lines, mut positions) = (Lines::new(input)?, Vec::new());
        let (mut columns, mut header_mark, mut has_other_header) = (None, None, false);
        while lines.advance()? {
            let line = lines.lower_case();
            let mark = mark(&line, header_mark);
            let fields = fields(&line, mark);
            let filled = || fields.iter().filter(|field| !field.is_empty());
            let columns: &Vec<_> = match &columns {
                Some(known) => known,
                None if filled().filter_map(|field| number(field)).count() < 2 => {
                    (columns, has_other_header) = (header(&fields), filled().count() == 2);
                    header_mark = mark.filter(|_| columns.is_some());
                    if columns.is_some() && fields.contains(&"y") {
                        log::warn!("a list of plants has a column y, which is left out: its z is metres south");
                    }
                    continue;
                }
                None => {
                    ensure!(!has_other_header && filled().count() == 2, "above line {}, {NEEDS_HEADER}", lines.number);
                    let mut both = [Column::X, Column::Z].into_iter();
                    let mut column = |field: &&str| (!field.is_empty()).then(|| both.next()).flatten();
                    columns.insert(fields.iter().map(|field| column(field).unwrap_or(Column::Other)).collect())
                }
            };
            let used = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
            ensure!(used <= columns.len(), "line {} has {used} columns, not {}", lines.number, columns.len());
            let mut get = |wanted: Column| {
                let field = columns.iter().position(|&column| column == wanted).and_then(|index| fields.get(index));
                let Some(field) = field.filter(|field| !field.is_empty()) else { return Ok(None) };
                let is_quoted_among_commas = line.contains(&format!("\"{field}\"")) && matches!(mark, None | Some(','));
                let may_be_thousands =
                    is_quoted_among_commas && field.split_once(',').is_some_and(|it| it.1.len() == 3);
                ensure!(
                    !may_be_thousands,
                    "line {}: save {field:?} with no thousands mark, or with a decimal point",
                    lines.number
                );
                lines.saw_decimal_comma |= field.contains(',');
                lines.saw_decimal_point |= field.contains('.');
                number(field).map(Some).ok_or_else(|| lines.fault(format_args!("{field:?} is not a number")))
            };
            let (x, z, yaw, scale) = (get(Column::X)?, get(Column::Z)?, get(Column::Yaw)?, get(Column::Scale)?);
            let (x, z) = x.zip(z).ok_or_else(|| lines.fault("it lacks its x or z"))?;
            lines.check_marks()?;
            let position = Self { x, z, yaw, scale };
            position.validate().map_err(|error| lines.fault(error))?;
            positions.push(position);
        }
        ensure!(!positions.is_empty(), "it lists no plant");
        Ok(positions)
    }

    pub(super) fn validate(&self) -> Result<()> {
        require!(self.x.is_finite() && self.z.is_finite(), "a plant's position must be finite");
        require!(self.yaw.is_none_or(f64::is_finite), "a plant's yaw must be finite");
        let [least, most] = SCALES;
        require!(self.scale.is_none_or(|it| (least..=most).contains(&it)), "a plant's scale must be {least} to {most}");
        Ok(())
    }
}
