//! Which columns of a table of points are X, Y and Z.

use crate::sources::fault::{Outcome, ensure};
use crate::sources::table::{LATITUDE, LONGITUDE, Separator, Table, Title, Unit};

const ROW: &[&str] = &["row"];
/// The names of X and Y. A header may have several of these pairs, and the first counts.
const PAIRS: [[&[&str]; 2]; 5] = [
    [&["x"], &["y"]],
    [
        &["easting", "east", "eastings", "rechtswert", "ostwert", "ost", "est", "este"],
        &["northing", "north", "northings", "hochwert", "nordwert", "nord", "norte"],
    ],
    [LONGITUDE, LATITUDE],
    [&["e"], &["n"]],
    [&["col", "column"], ROW],
];
const DEPTH: &[&str] = &["depth", "waterdepth", "tiefe", "profondeur", "profundidad"];
/// The names of Z, the surest first. The last are what GIS programs call the value of a cell, whatever it measures.
const HEIGHTS: [&[&str]; 6] = [
    &["z"],
    &["elevation", "elev", "ele", "elevación", "elevacion"],
    &["height", "altitude", "alt", "höhe", "hoehe", "altitud", "cota", "quota"],
    &["h"],
    DEPTH,
    &["value", "val", "gridcode", "rastervalu", "band", "banddata", "dem", "dtm", "dsm"],
];
/// Columns that only tell the points apart.
const LABELS: &[&str] = &[
    "",
    "id",
    "fid",
    "gid",
    "oid",
    "objectid",
    "pointid",
    "cat",
    "index",
    "unnamed",
    "name",
    "no",
    "nr",
    "spatialref",
];
/// What programs call columns that have no names, before their numbers.
const PLACEHOLDERS: &[&str] = &["", "v", "x", "var", "field", "col", "column", "a", "b", "c"];

/// xarray writes the band's number under `band`, and GIS programs write its values under `band 1`.
fn is_label(title: &Title) -> bool {
    title.is(LABELS) || title.text == "band" || PAIRS.as_flattened().iter().any(|names| title.is(names))
}

/// Whether a header that was not understood may have said something of its columns.
pub(super) fn has_names(titles: &[Title]) -> bool {
    !titles.iter().all(|title| title.is(PLACEHOLDERS))
}

#[derive(Debug, Clone)]
pub(super) struct XyzColumns {
    /// The indices of the fields that hold X, Y and Z.
    pub fields: [usize; 3],
    /// The header's titles. The list is empty if there is no header.
    pub titles: Vec<Title>,
    /// The fields that could be Z. There are several if the header does not settle it.
    rivals: Vec<usize>,
}

impl XyzColumns {
    /// Takes the first three fields that a row fills as X, Y and Z.
    pub fn without_header(first: &Table) -> Self {
        let x = first.filled().next().unwrap_or_default();
        let mut filled = first.filled().skip(1);
        let y = filled.next().unwrap_or(x + 1);
        // A gap before Z is a missing height, unless the same gap stands before Y.
        let z = y + (y - x);
        Self { fields: [x, y, z], titles: Vec::new(), rivals: Vec::new() }
    }

    /// Finds the columns from titles such as `id,Lat,Lon,Height (m)`. If none has a known name for a height, Z is the
    /// one column that is not a label. The field `flat` is not taken for Z.
    pub fn from_header(titles: Vec<Title>, flat: Option<usize>) -> Option<Self> {
        let names = || PAIRS.as_flattened().iter().chain(&HEIGHTS).flat_map(|names| names.iter().copied());
        let titles: Vec<_> = titles.into_iter().map(|title| title.with_name_among(names())).collect();
        let find = |names: &[&str]| titles.iter().position(|title| title.is(names));
        let pair = PAIRS.iter().find_map(|[x, y]| find(x).zip(find(y)));
        // A row or a column counts only beside the other.
        let any = |axis: usize| PAIRS.iter().filter(|pair| pair[1] != ROW).find_map(|pair| find(pair[axis]));
        let (x, y) = pair.or_else(|| any(0).zip(any(1)))?;

        let others = |keep: &dyn Fn(&Title) -> bool| {
            let is_free = |field: usize| field != x && field != y && Some(field) != flat;
            let fields = (0..titles.len()).filter(|&field| is_free(field) && keep(&titles[field]));
            Some(fields.collect::<Vec<_>>()).filter(|fields| !fields.is_empty())
        };
        let rivals = (HEIGHTS.iter().find_map(|names| others(&|title| title.is(names) && !is_label(title))))
            .or_else(|| others(&|title| !is_label(title)))
            .or_else(|| others(&|title| !title.text.is_empty()))?;
        Some(Self { fields: [x, y, rivals[0]], titles, rivals })
    }

    /// R leaves the column of row numbers out of its header. This gives it an empty title.
    pub fn with_row_numbers(self, first: &Table, flat: Option<usize>) -> Self {
        // Between commas, one field more may be a decimal comma.
        let is_numbered = first.separator != Separator::Comma
            && first.field(0) == b"1"
            && first.used() == self.titles.len() + 1
            && self.fields.iter().all(|field| first.is_number(field + 1));
        let titles = || [Title::default()].into_iter().chain(self.titles.clone()).collect();
        is_numbered.then(|| Self::from_header(titles(), flat)).flatten().unwrap_or(self)
    }

    /// Takes the units from a row that lies between the header and the points.
    pub fn add_units(&mut self, row: &[Title]) {
        for (title, unit) in self.titles.iter_mut().zip(row) {
            title.unit = title.unit.take().or_else(|| Unit::named(unit.text.trim_matches(['(', ')', '[', ']'])));
        }
    }

    /// Whether these are the titles of the first point's columns, and not a sentence that happens to hold "x y".
    pub fn fit(&self, first: &Table) -> bool {
        let [x, y, z] = self.fields;
        match first.separator {
            Separator::Blanks => !(first.width() == 3 && x > 0 && y == x + 1 && y.max(z) >= 3),
            _ => x.max(y) < first.width(),
        }
    }

    /// Settles, by the first point, what the header left open: a column of words is no height.
    pub fn settled(mut self, first: &Table) -> Outcome<Self> {
        let could_be = |field: &usize| first.field(*field).is_empty() || first.is_number(*field);
        if self.rivals.iter().any(could_be) {
            self.rivals.retain(could_be);
            self.fields[2] = self.rivals[0];
        }
        ensure!(
            self.rivals.len() < 2,
            "its header does not say which of the columns {} is the height; name that one z",
            self.titles_of(&self.rivals)
        );
        Ok(self)
    }

    pub fn are_named(&self) -> bool {
        !self.titles.is_empty()
    }

    /// The fields that a row must have.
    pub fn needed(&self) -> usize {
        self.fields.into_iter().max().unwrap_or_default() + 1
    }

    /// The unit of X, Y or Z, if the header gives it.
    pub fn unit(&self, axis: usize) -> Option<&Unit> {
        self.titles.get(self.fields[axis])?.unit.as_ref()
    }

    pub fn are_degrees(&self) -> bool {
        self.unit(1).map_or(self.is(1, LATITUDE), |unit| match unit {
            Unit::Length(_) => false,
            Unit::Degrees => true,
            _ => self.is(1, LATITUDE),
        })
    }

    /// Whether X and Y count columns and rows, from the top.
    pub fn are_indices(&self) -> bool {
        self.is(1, ROW)
    }

    /// Whether Z has one of the names of a height.
    pub fn is_height(&self) -> bool {
        HEIGHTS.iter().any(|names| self.is(2, names))
    }

    /// Whether some column besides Z has the name of a height.
    pub fn has_other_height(&self) -> bool {
        Self::from_header(self.titles.clone(), Some(self.fields[2])).is_some_and(|other| other.is_height())
    }

    pub fn is_depth(&self) -> bool {
        self.is(2, DEPTH)
    }

    fn is(&self, axis: usize, names: &[&str]) -> bool {
        self.titles.get(self.fields[axis]).is_some_and(|title| title.is(names))
    }

    fn titles_of(&self, fields: &[usize]) -> String {
        let titles = fields.iter().filter_map(|&field| self.titles.get(field));
        titles.map(|title| format!("{:?}", title.text)).collect::<Vec<_>>().join(", ")
    }

    /// Which columns were taken, for a message.
    pub fn choice(&self) -> String {
        let [x, y, z] = self.fields.map(|field| field + 1);
        format!("by its header, x, y and z are columns {x}, {y} and {z} ({})", self.titles_of(&self.fields))
    }
}
