//! Lists of places for plants, and the text files that hold them.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::kind::SCALES;
use crate::error::{Result, require};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::formats::text;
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

fn header(fields: &[&str]) -> Outcome<Vec<Column>> {
    let column = |name: &&str| match name.to_lowercase().as_str() {
        "x" => Column::X,
        "z" => Column::Z,
        "yaw" => Column::Yaw,
        "scale" => Column::Scale,
        _ => Column::Other,
    };
    let columns: Vec<_> = fields.iter().map(column).collect();
    ensure!(
        columns.contains(&Column::X) && columns.contains(&Column::Z),
        "a header must name the columns x and z: metres east and south of the map's north-west corner"
    );
    Ok(columns)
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
            Self::parse_list(text::open(&Input::on_disk(path))?)
        };
        read().in_file(path)
    }

    pub(super) fn parse_list(text: impl Read) -> Outcome<Vec<Self>> {
        let (mut columns, mut positions) = (None, Vec::new());
        for (number, line) in (1u64..).zip(BufReader::new(text).split(b'\n')) {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            if line.trim_matches([' ', '\t', '\r', ',', ';']).is_empty() || line.trim_start().starts_with('#') {
                continue;
            }
            let fields: Vec<&str> = match [';', '\t', ','].into_iter().find(|&mark| line.contains(mark)) {
                Some(mark) => line.split(mark).map(|field| field.trim().trim_matches('"')).collect(),
                None => line.split_whitespace().collect(),
            };
            // Where commas do not divide the columns, they are decimal commas.
            let value = |field: &str| field.replace(',', ".").parse::<f64>();
            let columns = match &columns {
                Some(known) => known,
                None if fields.iter().all(|field| value(field).is_err()) => {
                    columns = Some(header(&fields)?);
                    continue;
                }
                None => &*columns.insert(vec![Column::X, Column::Z]),
            };
            ensure!(
                fields.len() == columns.len(),
                "line {number} has {} columns, not {}; more than X and Z need a header, such as x,z,yaw,scale",
                fields.len(),
                columns.len()
            );
            let get = |wanted: Column| {
                let field = columns.iter().position(|&column| column == wanted).map(|index| fields[index]);
                let parse = |field| value(field).map_err(|_| fault!("line {number}: {field:?} is not a number"));
                field.filter(|field| !field.is_empty()).map(parse).transpose()
            };
            let (Some(x), Some(z)) = (get(Column::X)?, get(Column::Z)?) else {
                return Err(fault!("line {number} lacks its x or z"));
            };
            let position = Self { x, z, yaw: get(Column::Yaw)?, scale: get(Column::Scale)? };
            position.validate().map_err(|error| fault!("line {number}: {error}"))?;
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
