//! DTED, samples that a `.hdr` describes, and kinds of file that are only named.

use hiz_terrain::Heightmap;

use crate::support::*;

/// Half a minute of arc between samples, with its south-west one at 61° N, 7° W.
pub fn dted(grid: &Grid) -> Vec<u8> {
    let header = format!("UHL10070000W0610000N06000300{:19}{:04}{:04}", "", grid.width, grid.height);
    let mut bytes = format!("{header:3428}").into_bytes();
    for x in 0..grid.width {
        let mut record = vec![0xaa, 0, 0, x as u8, 0, x as u8, 0, 0];
        for height in (0..grid.height).rev().map(|y| grid.at(x, y)) {
            let sign = if height < 0.0 { 0x8000 } else { 0 };
            record.extend(if height.is_nan() { 0xffff } else { sign | height.abs() as u16 }.to_be_bytes());
        }
        let checksum: u32 = record.iter().copied().map(u32::from).sum();
        bytes.extend(record.into_iter().chain(checksum.to_be_bytes()));
    }
    bytes
}

#[test]
fn dted_runs_north_in_columns_and_has_a_sign_bit() {
    let grid = Grid::hills(9, 13).map(|height| height - 1300.0).with(f64::NAN, |x, y| (x, y) == (3, 4));
    assert!(grid.values.iter().any(|&height| height < 0.0));
    let mut bytes = dted(&grid);
    let map = open("w007/n61.dt1", &bytes, &no_flags());
    assert_holds(&map, &grid);
    assert_spacing(&map, [900.4, 928.6]);
    bytes[3440] ^= 1;
    assert_refused(try_open("n61.dt1", bytes, &no_flags()), &["column 0", "checksum"]);
}

fn with_header(name: &str, bytes: &[u8], header: &str) -> hiz_terrain::Result<Heightmap> {
    let folder = Folder::new();
    folder.write("a.HDR", header);
    Heightmap::open(&[folder.write(name, bytes)], &no_flags())
}

#[test]
fn a_header_gives_the_layout_however_it_is_written() {
    let grid = Grid::hills(40, 30);
    let big = grid.bytes(|height| (height as i16).to_be_bytes());
    let rows: Vec<u8> = big.chunks(80).flat_map(|row| [row, &[9; 80]].concat()).collect();
    let cases = [
        ("a.dem", big.clone(), "BYTEORDER M\r\nLAYOUT BIL\r\nNBITS 16\r\nXDIM 10\r\nYDIM 10"),
        ("a.bil", big.clone(), "nbits\t16\nxdim 10,0\nydim 10,0"),
        ("a.bil", [&[7; 6], &rows[..]].concat(), "NBANDS 2\nNBITS 16\nBYTEORDER M\nSKIPBYTES 6\nXDIM 10\nYDIM 10"),
        ("a.bsq", [&big[..], &[9; 2400]].concat(), "NBANDS 2\nNBITS 16\nBYTEORDER M\nXDIM 10\nYDIM 10"),
        ("a.flt", grid.r32(), "xllcorner 900\nyllcorner 900\ncellsize 10\nbyteorder LSBFIRST"),
        ("a.bil", grid.r32(), "NBITS 32\nBYTEORDER I\nXDIM 10\nYDIM 10"),
    ];
    for (name, bytes, header) in cases {
        println!("{header}");
        let map = with_header(name, &bytes, &format!("NROWS 30\nNCOLS 40\n{header}")).unwrap();
        assert_holds(&map, &grid);
        assert_spacing(&map, [10.0; 2]);
    }
    assert_refused(with_header("a.bil", &big, "NROWS 30\nNCOLS 40\nNBITS 32"), &["cut off"]);
    assert_refused(with_header("a.bil", &big, "NROWS 30\nNCOLS 40"), &["describes only 1200"]);
    assert_refused(try_open("a.bil", &big, &no_flags()), &[".hdr"]);
}

#[test]
fn a_kind_that_is_not_read_is_named_with_its_conversion() {
    for (name, head, kind, command) in [
        ("a.dem", "MOUNT X", "USGS DEM", "gdal_translate"),
        ("a.nc", "CDF\x01", "netCDF", "gdal_translate"),
        ("a.laz", "LASF", "LAZ", "pdal translate"),
        ("a.mbtiles", "SQLite format 3", "MBTiles", "gdal_translate"),
    ] {
        assert_refused(try_open(name, head, &no_flags()), &[kind, command]);
    }
}

#[cfg(unix)]
#[test]
fn a_name_stays_text_in_a_message_and_in_a_command() {
    let message = try_open("a $(b) \x1b[31m.nc", "CDF\x01", &no_flags()).unwrap_err().to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
    assert_refused(try_open("a $(b).nc", "CDF\x01", &no_flags()), &["gdal_translate '/", "/a $(b).nc' out.tif"]);
}
