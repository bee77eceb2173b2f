//! Lists of places for plants, and the text files that hold them.

use std::path::Path;

use glam::dvec2;

use crate::error::{Result, require};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::map_frame::{Locator, MapFrame, NO_PLACE};
use crate::sources::table::{LATITUDE, LONGITUDE, MAX_TITLE_LINES, Separator, Table, Title, Unit};

/// The least and greatest scale that a packed instance can hold.
pub(crate) const SCALES: [f64; 2] = [0.07, 15.0];

const MAX_BYTES: u64 = 512 << 20;

/// Where one plant stands. Its height is the ground's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PlantPosition {
    /// Metres east.
    pub x: f64,
    /// Metres south.
    pub z: f64,
    /// Degrees clockwise, seen from above. `None` gives a random yaw.
    pub yaw: Option<f64>,
    /// A factor on the kind's own scale.
    pub scale: Option<f64>,
}

const NEEDS_HEADER: &str =
    "a header must name the columns lat and lon, or x and z: metres east and south of the map's north-west corner";

/// A field of each row, and the factor that turns its numbers into metres or degrees.
#[derive(Clone, Copy)]
struct PositionColumn {
    field: usize,
    factor: f64,
}

struct PositionColumns {
    /// The columns that hold X, Z, yaw and scale.
    wanted: [Option<PositionColumn>; 4],
    width: usize,
    /// Whether the first two are the longitude and the latitude instead.
    has_degrees: bool,
}

impl PositionColumns {
    /// Finds the columns by their titles. Returns `None` for a line that is not a header.
    fn from_header(titles: &[Title]) -> Outcome<Option<Self>> {
        let has = |names: &[&str]| titles.iter().any(|title| title.is(names));
        let has_degrees = !has(&["x"]) || !has(&["z"]);
        if has_degrees && !(has(LATITUDE) && has(LONGITUDE)) {
            return Ok(None);
        }
        if has(&["y"]) && !has_degrees {
            log::warn!("a list of plants has a column y, which is left out: its z is metres south");
        }
        let [across, down]: [&[&str]; 2] = if has_degrees { [LONGITUDE, LATITUDE] } else { [&["x"], &["z"]] };
        let [x, z, yaw, scale] = [across, down, &["yaw"], &["scale"]].map(|names| {
            let (name, mut found) = (names[0], titles.iter().enumerate().filter(|(_, title)| title.is(names)));
            let Some((field, title)) = found.next() else { return Ok(None) };
            ensure!(found.next().is_none(), "its header has two columns named {name}");
            let factor = match (name, &title.unit) {
                (_, None) | ("yaw" | "lat" | "lon", Some(Unit::Degrees)) => 1.0,
                ("x" | "z", Some(Unit::Length(metres))) => *metres,
                ("yaw", Some(Unit::Radians)) => 1.0_f64.to_degrees(),
                ("scale", Some(Unit::Unknown(unit))) if unit == "%" => 0.01,
                _ => return Err(fault!("the unit of its column {:?} is not one that {name} can have", title.text)),
            };
            Ok(Some(PositionColumn { field, factor }))
        });
        Ok(Some(Self { wanted: [x?, z?, yaw?, scale?], width: titles.len(), has_degrees }))
    }

    /// Advances to the first plant, and returns the columns that the lines above it describe.
    fn find(table: &mut Table) -> Outcome<Self> {
        let mut has_other_header = false;
        loop {
            ensure!(table.advance()? && table.line <= MAX_TITLE_LINES, "it lists no plant");
            if table.numbers() >= 2 {
                break;
            }
            if let Some(columns) = Self::from_header(&table.titles())? {
                ensure!(table.advance()?, "it lists no plant");
                return Ok(columns);
            }
            has_other_header = table.filled().count() == 2;
        }
        if let Some(columns) = Self::from_header(&table.comment)?.filter(|columns| columns.width == table.used()) {
            return Ok(columns);
        }
        ensure!(!has_other_header && table.filled().count() == 2, "above line {}, {NEEDS_HEADER}", table.line);
        let mut columns = table.filled().map(|field| PositionColumn { field, factor: 1.0 });
        Ok(Self { wanted: std::array::from_fn(|_| columns.next()), width: table.used(), has_degrees: false })
    }

    fn read(&self, table: &mut Table, earth: Option<&Locator>) -> Outcome<PlantPosition> {
        let (line, used) = (table.line, table.used());
        // Blanks cannot mark an empty field, so only the last columns may be missing.
        let is_whole = used == self.width
            || table.separator != Separator::Blanks
            || self.wanted.iter().flatten().count() == self.width;
        ensure!(used <= self.width && is_whole, "line {line} has {used} columns, not {}", self.width);
        let [x, z, yaw, scale] = self.wanted.map(|column| -> Outcome<_> {
            let Some(PositionColumn { field, factor }) = column else { return Ok(None) };
            Ok(Some(table.value(field)? * factor).filter(|value| !value.is_nan()))
        });
        let (x, z) = x?.zip(z?).ok_or_else(|| table.fault("it lacks its position"))?;
        let [x, z] = match (self.has_degrees, earth) {
            (false, _) => [x, z],
            (true, None) => return Err(fault!("it has latitudes and longitudes, and {NO_PLACE}")),
            (true, Some(earth)) => {
                earth.to_map_if_sound(dvec2(x, z)).ok_or_else(|| table.fault("it is far off the map"))?.into()
            }
        };
        let position = PlantPosition { x, z, yaw: yaw?, scale: scale? };
        position.validate().map_err(|error| table.fault(error))?;
        Ok(position)
    }
}

impl PlantPosition {
    /// A position with a random yaw.
    pub fn new(x: f64, z: f64) -> Self {
        Self { x, z, yaw: None, scale: None }
    }

    /// Reads a text file with a plant on each line, in columns that commas, semicolons, tabs or spaces divide.
    ///
    /// A header names them: `x`, `z`, and if wanted `yaw` and `scale`; others are left out. A name may have a
    /// unit, as in `x (ft)`. Without a header there must be two, X and Z, since more could mean several things.
    pub fn read_list(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Self::read_located(path.as_ref(), None)
    }

    /// As [`read_list`](Self::read_list), for a file that may have the columns `lat` and `lon` in place of `x` and `z`.
    pub fn read_list_on(path: impl AsRef<Path>, map: impl Into<MapFrame>) -> Result<Vec<Self>> {
        Self::read_located(path.as_ref(), map.into().earth_locator().as_ref())
    }

    fn read_located(path: &Path, earth: Option<&Locator>) -> Result<Vec<Self>> {
        let read = || {
            ensure!(Input::at(path).length()? <= MAX_BYTES, "it is past the limit of 512 MiB for a list of plants");
            Self::parse_list(&Input::at(path), earth)
        };
        read().in_file(path)
    }

    fn parse_list(input: &Input, earth: Option<&Locator>) -> Outcome<Vec<Self>> {
        let mut table = Table::open(input)?;
        let columns = PositionColumns::find(&mut table)?;
        let mut positions = vec![columns.read(&mut table, earth)?];
        while table.advance()? {
            positions.push(columns.read(&mut table, earth)?);
        }
        table.finish()?;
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
