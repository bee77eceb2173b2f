//! One grid as a table in many spellings. Each gives the same heights, or an error that names the cause.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::damage::config;
use crate::support::*;

const NOTES: &[&str] =
    &["", "ridge", "north ridge", "12, 14", "a;b", "plot 7", "5", "say \"x\"", "two\nlines", "a\tb", "O'Neill", "é|"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Column {
    X,
    Y,
    Z,
    Id,
    Note,
    Error,
    Empty,
}

#[derive(Debug, Clone)]
struct Spelling {
    columns: Vec<Column>,
    names: [&'static str; 3],
    /// How a title gives the unit, and its length in metres.
    map_unit: (&'static str, f64),
    height_unit: (&'static str, f64),
    separator: &'static str,
    line_end: &'static str,
    quotes_all: bool,
    decimal_comma: bool,
    above: &'static str,
    missing: &'static str,
    notes: Vec<&'static str>,
}

fn spelling() -> impl Strategy<Value = Spelling> {
    use Column::*;
    let columns = subsequence(vec![Id, Note, Error, Empty], 0..=4).prop_map(|extra| [vec![X, Y, Z], extra].concat());
    let names = &[["x", "y", "z"], ["Easting", "Northing", "Elevation"], ["POINT_X", "POINT_Y", "Height"]][..];
    let units = &[("", 1.0), (" (m)", 1.0), (" [ft]", 0.3048), ("_ft", 0.3048), (" (cm)", 0.01)][..];
    let marks = (select(&[",", ", ", ";", "\t", "|", " ", "   "][..]), select(&["\n", "\r\n", "\r", "\n\n"][..]));
    let words = (select(&["", "Survey of 2024\n", "# made by hand\n\n"][..]), select(&["", "NA", "-9999"][..]));
    let notes = prop::collection::vec(select(NOTES), 1..6);
    (columns.prop_shuffle(), select(names), select(units), select(units), marks, any::<[bool; 2]>(), words, notes)
        .prop_map(|(columns, names, map_unit, height_unit, marks, [quotes_all, decimal_comma], words, notes)| {
            let ((separator, line_end), (above, missing)) = (marks, words);
            Spelling {
                columns,
                names,
                map_unit,
                height_unit,
                separator,
                line_end,
                quotes_all,
                decimal_comma,
                above,
                missing,
                notes,
            }
        })
}

impl Spelling {
    fn is_spaced(&self) -> bool {
        self.separator.trim_matches(' ').is_empty()
    }

    fn line(&self, field: impl Fn(Column) -> String) -> String {
        let mark = self.separator.chars().next().unwrap();
        let quoted = |text: String| match self.quotes_all || text.contains([mark, '"', '\n', '\t']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text,
        };
        let fields: Vec<_> = self.columns.iter().map(|&column| quoted(field(column))).collect();
        fields.join(self.separator) + self.line_end
    }

    fn write(&self, grid: &Grid) -> String {
        let header = self.line(|column| match column {
            Column::X => format!("{}{}", self.names[0], self.map_unit.0),
            Column::Y => format!("{}{}", self.names[1], self.map_unit.0),
            Column::Z => format!("{}{}", self.names[2], self.height_unit.0),
            Column::Id => "id".into(),
            Column::Note => "site name".into(),
            Column::Error => "h_error".into(),
            Column::Empty => String::new(),
        });
        let number = |value: f64| format!("{value:.4}").replace('.', if self.decimal_comma { "," } else { "." });
        // Heights with no unit are in feet if the map is.
        let is_like_map = self.height_unit.0.is_empty() && self.map_unit.1 == 0.3048;
        let height_unit = if is_like_map { 0.3048 } else { self.height_unit.1 };
        let rows = grid.values.iter().zip(0..).map(|(&height, at)| {
            self.line(|column| match column {
                Column::X => number(f64::from(500_000 + 10 * (at % grid.width)) / self.map_unit.1),
                Column::Y => number(f64::from(5_000_000 - 10 * (at / grid.width)) / self.map_unit.1),
                Column::Z if height.is_nan() => self.missing.into(),
                Column::Z => number(height / height_unit),
                Column::Id => at.to_string(),
                Column::Note => self.notes[at as usize % self.notes.len()].into(),
                Column::Error => number(0.25),
                Column::Empty => String::new(),
            })
        });
        format!("{}{header}{}", self.above, rows.collect::<String>())
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_table_gives_its_heights_or_names_the_cause(spelling in spelling(), void in 0..20_u32) {
        let grid = Grid::hills(5, 4).map(|height| height / 4.0).with(f64::NAN, |x, y| x + 5 * y == void);
        let text = spelling.write(&grid);
        match try_open("a.csv", &text, &no_flags()) {
            Ok(map) => {
                assert_holds(&map, &grid);
                assert_spacing(&map, [10.0; 2]);
            }
            // Only blanks cannot mark an empty field.
            Err(error) => {
                let has_gap = spelling.missing.is_empty()
                    || (spelling.columns.contains(&Column::Note) && spelling.notes.contains(&""));
                prop_assert!(spelling.is_spaced() && has_gap && error.to_string().contains("line "), "{error}\n{text}");
            }
        }
    }
}

fn rows(header: &str, row: impl Fn(u32, u32, f64) -> String) -> String {
    let grid = Grid::hills(5, 4);
    let rows = (0..20).map(|at| row(500 + 10 * (at % 5), 900 - 10 * (at / 5), grid.values[at as usize]) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn a_row_of_units_and_a_depth_are_followed() {
    let in_feet = rows("x,y,z\nm,m,ft", |x, y, z| format!("{x},{y},{z}"));
    assert_holds(&open("a.csv", in_feet, &no_flags()), &Grid::hills(5, 4).map(|feet| feet * 0.3048));
    let map = open("a.csv", rows("x;y;depth", |x, y, z| format!("{x};{y};{z}")), &no_flags());
    assert_holds(&map, &Grid::hills(5, 4).map(|depth| -depth));
    assert_assumes(&map, "downwards");
    let unknown = open("a.csv", rows("x,y,z (varas)", |x, y, z| format!("{x},{y},{z}")), &no_flags());
    assert!(unknown.info().warnings[0].contains("varas"));
}

#[test]
fn fields_that_may_have_slipped_are_refused() {
    let unclosed = rows("x,y,z,note", |x, y, z| format!("{x},{y},{z},{}", if x == 510 { "\"5 inch" } else { "" }));
    let unquoted = rows("name x y z", |x, y, z| format!("plot {} {x} {y} {z}", x / 10));
    let grouped = rows("x,y,z", |x, y, z| format!("{x},{y},\"1,{}\"", z - 1000.0));
    let two_heights = rows("x,y,z,z", |x, y, z| format!("{x},{y},{z},0"));
    for (text, cause) in [(unclosed, "quote"), (unquoted, "5 columns"), (grouped, "thousands"), (two_heights, "which")]
    {
        assert_refused(try_open("a.csv", text, &no_flags()), &[cause]);
    }
}

#[test]
fn whole_degrees_show_in_the_relief() {
    let text = rows("", |x, y, z| format!("{} {} {}", x / 10, y / 10 - 50, 20.0 * z));
    let map = open("a.xyz", text, &no_flags());
    assert_assumes(&map, "degrees");
    assert_spacing(&map, [87_232.0, 111_006.0]);
}

#[test]
fn headers_are_understood_as_programs_and_people_write_them() {
    let (metres, feet) = (Grid::hills(5, 4), Grid::hills(5, 4).map(|feet| feet * 0.3048));
    let north_first = |header| rows(header, |x, y, z| format!("{y},{x},{z}"));
    let with_a_constant = |header| rows(header, |x, y, z| format!("{y},{x},1,{z}"));
    let number = |x, y| (x - 500) / 10 + (900 - y) / 2 + 1;
    let cases = [
        (north_first("UTMN,UTME,Elev"), &metres),
        (north_first("Hochwert,Rechtswert,Höhe"), &metres),
        (north_first("YCoord,XCoord,ELEVFT"), &feet),
        (north_first("yPos,xPos,topoFeet"), &feet),
        (with_a_constant("y,x,band,topo"), &metres),
        (with_a_constant("y,x,spatial_ref,band_data"), &metres),
        (with_a_constant("Y,X,Z,elevation"), &metres),
        (with_a_constant("y,x,elem,height"), &metres),
        (rows(r#""x" "y" "z""#, |x, y, z| format!("\"{}\" {x} {y} {z}", number(x, y))), &metres),
        (rows("0,1,2", |x, y, z| format!("{x},{y},{z}")), &metres),
        (rows(",0,1,2", |x, y, z| format!("{},{x},{y},{z}", number(x, y) - 1)), &metres),
        (rows("V1,V2,V3", |x, y, z| format!("{x},{y},{z}")), &metres),
    ];
    for (text, grid) in cases {
        let map = try_open("a.csv", &text, &no_flags()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_holds(&map, grid);
        assert_spacing(&map, [10.0; 2]);
        assert!(map.info().warnings.is_empty(), "{text}");
    }
    assert_holds(&open("a.csv", north_first("y,x,WaterDepth"), &no_flags()), &metres.map(|depth| -depth));
    let indexed = rows("row,col,z", |x, y, z| format!("{},{},{z}", (900 - y) / 10, (x - 500) / 10));
    assert_holds(&open("a.csv", indexed, &no_flags()), &metres);
    assert!(open("a.csv", north_first("pohjoinen,itä,korkeus"), &no_flags()).info().warnings[0].contains("pohjoinen"));
}

#[test]
fn latitude_may_come_first_only_under_its_name() {
    let table = |header| rows(header, |x, y, z| format!("36.0{y},-112.0{},{z}", 1000 - x));
    for header in ["decimalLatitude,decimalLongitude,z", "LATDD,LONGDD,z"] {
        assert_holds(&open("a.csv", table(header), &no_flags()), &Grid::hills(5, 4));
    }
    assert_refused(try_open("a.csv", table(""), &no_flags()), &["latitude", "header"]);
}

#[test]
fn thousands_marks_and_row_names_are_not_misread() {
    let grouped = rows("x\ty\tz", |x, y, _| format!("{x}\t{y}\t{}", if x > 510 { "1,002" } else { "994" }));
    assert_refused(try_open("a.txt", grouped, &no_flags()), &["thousands"]);
    let named = rows("x y z", |x, y, z| format!("{} {x} {y} {z}", x / 10 + (900 - y) / 2));
    assert_refused(try_open("a.txt", named, &no_flags()), &["regular grid"]);
}
