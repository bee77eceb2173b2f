//! Text grids, as GIS programs, spreadsheets and people save them.

use hiz_terrain::TileMaker;

use crate::support::*;

fn grid() -> Grid {
    Grid::hills(9, 7).map(|value| value / 4.0 - 320.0).with(f64::NAN, |x, y| (x, y) == (4, 3))
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// The same table in other clothes.
fn variants(text: &str) -> Vec<Vec<u8>> {
    let separated = |separator: &str| text.replace(' ', separator);
    let decimal_commas = |separator: &str| separated(separator).replace('.', ",");
    let texts = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n"),
        text.trim_end().into(),
        format!("\u{feff}{text}"),
        format!("# exported today\n{text}\x1a"),
        format!("Survey of 2024, sheet 3\n\n{text}\nEnd of data\n"),
        text.to_uppercase(),
        text.to_lowercase(),
        separated(","),
        separated(", "),
        separated(";"),
        separated("\t"),
        separated("   "),
        decimal_commas(";"),
        decimal_commas(" "),
        decimal_commas("\t"),
        each_line(&separated(","), |line| format!("{line},,")) + ",,,\n",
        each_line(text, |line| format!("  {line} ")),
        each_line(&separated("\",\""), |line| format!("\"{line}\"")),
        each_line(&decimal_commas("\"|\"").replace('|', ","), |line| format!("\"{line}\"")),
    ];
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1_title = [b"H\xf6henmodell\n", text.as_bytes()].concat();
    texts.into_iter().map(String::into_bytes).chain([utf16, latin1_title]).collect()
}

#[track_caller]
fn assert_reads(name: &str, bytes: impl AsRef<[u8]>) {
    println!("{}", String::from_utf8_lossy(bytes.as_ref()));
    let map = open(name, bytes, &no_flags());
    assert_holds(&map, &grid());
    assert_spacing(&map, [10.0; 2]);
}

#[test]
fn an_esri_grid_reads_the_same_however_it_is_saved() {
    let text = grid().asc();
    variants(&text).into_iter().for_each(|bytes| assert_reads("a.asc", bytes));
    assert_reads("a.txt", &text);
    assert_reads("a.asc", text.replace("cellsize 10", "dx 10\ndy 10").replace("llcorner", "llcenter"));

    let (header, samples) = text.split_once("-9999\n").unwrap();
    let words: Vec<_> = samples.split_whitespace().collect();
    assert_reads("a.asc", format!("{header}-9999\n{}", words.join("\n")));
    for per_line in [2, 4, 62, 63] {
        let wrapped = words.chunks(per_line).map(|words| words.join(" ") + "\n").collect::<String>();
        assert_reads("a.asc", format!("{header}-9999\n{wrapped}"));
        assert_reads("a.asc", format!("{header}-9999\n{}", wrapped.replace('.', ",")));
    }
}

#[test]
fn points_read_the_same_however_they_are_saved() {
    let text = grid().xyz();
    for header in ["", "X Y Z\n", "easting northing top\n"] {
        variants(&format!("{header}{text}")).into_iter().for_each(|bytes| assert_reads("a.xyz", bytes));
    }
    let mut lines: Vec<_> = text.lines().collect();
    lines.reverse();
    assert_reads("a.csv", lines.join("\n"));
    lines.sort_unstable();
    assert_reads("a.txt", lines.join("\n"));

    let reordered = each_line(&text, |line| format!("p1,{}", line.rsplit(' ').collect::<Vec<_>>().join(",")));
    assert_reads("a.csv", format!("Name,Height (m),Northing,Easting\n{reordered}"));
    let swapped = each_line(&text, |line| line.rsplit(' ').collect::<Vec<_>>().join(" "));
    assert_reads("a.xyz", format!("# z y x\n{swapped}"));
    assert_assumes(&open("a.xyz", format!("z y x\n{swapped}"), &no_flags()), "columns 3, 2 and 1");
    for missing in ["", "NaN", "NA", "-9999"] {
        assert_reads("a.csv", format!("{}500040,4999970,{missing}\n", text.replace(' ', ",")));
    }
}

#[test]
fn rounded_degrees_still_make_a_grid() {
    let grid = Grid::hills(3000, 3);
    let line = |at: u32| {
        let [x, y] = [at % 3000, at / 3000];
        format!("{:.6},{:.6},{}\n", 60.0 - f64::from(y) / 3600.0, 10.0 + f64::from(x) / 3600.0, grid.at(x, y))
    };
    let map = open("a.csv", format!("lat,lon,elevation\n{}", (0..9000).map(line).collect::<String>()), &no_flags());
    assert_holds(&map, &grid);
    assert!((map.layout().spacing[0] - 15.5).abs() < 0.01 && (map.layout().spacing[1] - 30.95).abs() < 0.1);
}

#[test]
fn the_unit_of_a_grid_comes_from_its_prj_or_is_guessed_aloud() {
    let (grid, folder) = (Grid::hills(10, 10), Folder::new());
    let degrees =
        grid.asc().replace("500000\n", "10\n").replace("5000000", "59.995").replace("cellsize 10", "cellsize 0.001");
    let map = open("a.asc", degrees, &no_flags());
    assert_spacing(&map, [55.8, 111.412]);
    assert_assumes(&map, "degrees");
    assert_assumes(&open("a.asc", grid.asc(), &no_flags()), "metres");

    folder.write("a.asc", grid.asc());
    let globe =
        r#"GEOGCS["GCS",DATUM["D",SPHEROID["GRS_1980",6378137.0,298.257222101]],UNIT["Degree",0.0174532925199433]]"#;
    let plane = |unit: &str| format!(r#"PROJCS["Zone",{globe},PROJECTION["Transverse_Mercator"],UNIT["u",{unit}]]"#);
    let cases = [
        (plane("0.3048"), 0.3048, 0.3048),
        (plane("0.3048") + r#",VERTCS["NAVD",VDATUM["N"],UNIT["Meter",1.0]]"#, 0.3048, 1.0),
        (plane("1.0"), 1.0, 1.0),
        ("Projection    UTM\nZunits        FEET\nUnits         METERS\n".into(), 1.0, 0.3048),
    ];
    for (prj, plan, height) in cases {
        folder.write("a.prj", prj);
        let map = folder.open(&no_flags()).unwrap();
        assert_spacing(&map, [10.0 * plan; 2]);
        assert_holds(&map, &grid.map(|value| value * height));
    }
}

#[test]
fn what_cannot_be_read_for_certain_is_refused_with_its_line() {
    let (asc, xyz) = (grid().asc(), grid().xyz());
    let refused = |name: &str, text: String, words: &[&str]| assert_refused(try_open(name, text, &no_flags()), words);
    refused("a.asc", asc.replace("nrows 7", "nrows 8"), &["a.asc", "63 of", "cut off"]);
    refused("a.asc", asc.replace("nrows 7", "nrows 6"), &["line 13", "more samples"]);
    refused("a.asc", asc.replace("nrows 7", "nrows 200000"), &["promises"]);
    refused("a.asc", asc.replace("nrows 7", "nrows 2000000"), &["limit"]);
    refused("a.asc", asc.replace("cellsize", "celsize"), &["line 5", "cellsize"]);
    refused("a.asc", asc.replace(" -9999 ", " 12x "), &["line 10", "12x"]);
    refused("a.asc", asc.replace(" -9999 ", " 1,234 "), &["line 10", "thousands"]);
    refused("a.asc", asc.replace("\n", "\r\n").replace(" -9999 ", " 1,234.5 "), &["line 10", "1,234.5"]);
    refused("a.xyz", format!("{xyz}500040 49"), &["line 63", "not all there"]);
    for first in ["", "#VALUE!", "about 500000"] {
        refused("a.csv", format!("x,y,z\n{}", xyz.replace(' ', ",").replacen("500000", first, 1)), &["line 2"]);
    }
    refused("a.xyz", format!("{xyz}oops\n{xyz}"), &["line 63"]);
    refused("a.xyz", format!("{xyz}500043.21 4999977.77 5\n"), &["regular grid", "gdal_grid"]);
    refused("a.xyz", "Dear reader,\nthese are no heights.\n".into(), &["x y z"]);
    refused("a.csv", each_line(&xyz, |line| line.replace([' ', '.'], ",")), &["a.csv"]);
    refused("a.csv", asc.split_once("-9999\n").unwrap().1.replace(' ', ","), &["9 columns"]);
}

#[test]
fn a_header_finds_the_columns_among_indices_and_labels() {
    let table = |header: &str, row: &str| {
        let points = grid().xyz() + "500040 4999970 \n";
        let rows = points.lines().rev().enumerate().map(|(index, line)| {
            let values = [index.to_string()].into_iter().chain(line.split(' ').map(String::from));
            ["I", "X", "Y", "Z"].iter().zip(values).fold(row.to_owned(), |row, (key, value)| row.replace(key, &value))
        });
        format!("{header}\n{}\n", rows.collect::<Vec<_>>().join("\n"))
    };
    let cases = [
        (",x,y,z", "I,X,Y,Z", "2, 3 and 4"),
        ("\tx\ty\tz", "I\tX\tY\tZ", "2, 3 and 4"),
        (",,x,y,z", "I,I,X,Y,Z", "3, 4 and 5"),
        (r#""","x","y","top""#, r#""I",X,Y,Z"#, "2, 3 and 4"),
        ("VALUE,X,Y", "Z,X,Y", r#"2, 3 and 1 ("x", "y", "value")"#),
        ("fid,top,X,Y", "I,Z,X,Y", "3, 4 and 2"),
        ("X,Y,id,top", "X,Y,I,Z", "1, 2 and 4"),
        ("OBJECTID,pointid,grid_code,POINT_X,POINT_Y", "I,I,Z,X,Y", "4, 5 and 3"),
    ];
    for (header, row, columns) in cases {
        let map = open("a.csv", table(header, row), &no_flags());
        assert_holds(&map, &grid());
        assert_assumes(&map, columns);
    }
    assert_reads("a.csv", table(",x,y,z", ",X,Y,Z"));
    assert_reads("a.xyz", format!("Heights of the survey by x y\n{}", grid().xyz()));
    let refused = |header, row, words| assert_refused(try_open("a.csv", table(header, row), &no_flags()), words);
    refused("top,base,x,y", "Z,Z,X,Y", &[r#""top", "base""#, "name that one z"]);
    refused("x,y,z", "I,Z1,X", &["columns 1, 2 and 3", "regular grid"]);
}
