use std::io::Write;

use proptest::prelude::*;

use super::*;
use crate::{Heightmap, ReadOptions};

/// 0.02° a side, from 46°N, 9°E, or from another longitude.
fn map_at(west: f64) -> MapFrame {
    let text = format!("ncols 3\nnrows 3\nxllcenter {west}\nyllcenter 46\ncellsize 0.01\n1 2 3 4 5 6 7 8 9");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("map.asc"), text).unwrap();
    (&Heightmap::open(&[folder.path().join("map.asc")], &ReadOptions::default()).unwrap()).into()
}

fn open(bytes: impl AsRef<[u8]>, label: Option<&str>) -> Result<Overlay> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    Overlay::open(file.path(), label, map_at(9.0))
}

/// A hut, and a path that leaves the map.
const GEOJSON: &str = r#"{"type": "FeatureCollection", "name": "walk",
"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}, "features": [
{"type": "Feature", "properties": {"Name": "Hütte <b>", "ele": 2100}, "geometry": {"type": "Point", "coordinates": [9.01, 46.01, 5]}},
{"type": "Feature", "properties": null, "geometry": null},
{"type": "Feature", "properties": {}, "geometry": {"type": "MultiLineString", "coordinates": [[[9, 46], [9.5, 46.25]]]}}]}"#;
const GPX: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="no" ?>
<gpx xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="x" version="1.1"><metadata><link href="x"/></metadata>
<wpt lat="46.01" lon="9.01"><ele>2100</ele><name><![CDATA[Hütte <b>]]></name></wpt><!-- <trk> -->
<trk><trkseg/><trkseg><trkpt lon="9" lat="46"><extensions><g:hr>90</g:hr></extensions></trkpt><trkpt lat="46.25" lon="9.5"/></trkseg></trk></gpx>"#;
const KML: &str = r#"<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="x"><Document><Folder>
<Placemark><name>Hütte &lt;b&gt;</name><description><![CDATA[<table><tr><td><br>]]></description>
<ExtendedData><Data name="ele"><value>2100</value></Data></ExtendedData><Point><coordinates> 9.01, 46.01,0
</coordinates></Point></Placemark>
<Placemark><gx:Track><when/><gx:coord>9 46 1</gx:coord><gx:coord/><gx:coord>9.5 46.25 1</gx:coord></gx:Track></Placemark>
</Folder></Document></kml>"#;

#[test]
fn every_format_gives_the_same_shapes_and_labels() {
    let expected = open(GEOJSON, None).unwrap();
    let (point, text) = &expected.labels[0];
    assert!(point.distance(map_at(9.0).extent() / 2.0) < 1e-6 && text == "Hütte <b>" && expected.labels.len() == 1);
    let mut kmz = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    kmz.start_file("doc.kml", zip::write::SimpleFileOptions::default()).unwrap();
    kmz.write_all(b"<kml><NetworkLink><Link><href>layers/a.kml</href></Link></NetworkLink></kml>").unwrap();
    kmz.start_file("layers/a.kml", zip::write::SimpleFileOptions::default()).unwrap();
    kmz.write_all(KML.as_bytes()).unwrap();
    let utf_16 =
        Vec::from_iter(format!("\u{feff}{}", GPX.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes));
    let latin_1 = Vec::from_iter(GPX.replace("UTF-8", "ISO-8859-1").chars().map(|letter| letter as u8));
    for bytes in [GPX.as_bytes(), &latin_1, KML.as_bytes(), &kmz.finish().unwrap().into_inner(), &utf_16] {
        let found = open(bytes, None).unwrap();
        assert!(found.index.texels == expected.index.texels && found.labels == expected.labels);
        assert_eq!(open(bytes, Some("ELE")).unwrap().labels[0].1, "2100");
    }
    assert!(open(GPX, Some("none")).unwrap().labels.is_empty());
    assert_eq!(open(GEOJSON, Some("title")).unwrap().warnings().count(), 1);
}

#[test]
fn geojson_may_name_another_system_and_a_track_may_cross_the_antimeridian() {
    let swiss = r#"{"type": "Feature", "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2056"}},
        "properties": {"name": "a"}, "geometry": {"type": "Point", "coordinates": [2721709.2, 1096601.4]}}"#;
    assert!(open(swiss, None).unwrap().labels[0].0.distance(map_at(9.0).extent() / 2.0) < 2.0);
    let track =
        r#"<gpx><rte><name>a</name><rtept lat="46.01" lon="179.995"/><rtept lat="46.01" lon="-179.995"/></rte></gpx>"#;
    let map = map_at(179.99);
    assert!(
        Overlay::parse(&[track.into()], Some("name"), &map).unwrap().labels[0].0.distance(map.extent() / 2.0) < 0.01
    );
}

#[test]
fn a_file_that_is_broken_or_misplaced_says_so() {
    let point = |coordinates: &str| format!(r#"{{"type": "Point", "coordinates": {coordinates}}}"#);
    for (text, words) in [
        (String::new(), "empty"),
        ("lat,lon".into(), "not GeoJSON, GPX or KML"),
        (GEOJSON[..200].into(), "damaged"),
        (GPX[..300].into(), "damaged"),
        (GPX.replace("46.25", "46,25"), "line 4"),
        (r#"{"type": "Topology", "arcs": []}"#.into(), "ogr2ogr"),
        (point("[46.01, 9.01]"), "latitude first"),
        (point("[500000, 5094000]"), "not a longitude and a latitude"),
        (point("[[9, 46]]"), "not two numbers"),
        (point(&"[".repeat(9999)), "recursion"),
        ("<kml>".repeat(9999), "100 elements"),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]><kml/>".into(), "DOCTYPE"),
        ("<kml><NetworkLink/></kml>".into(), "no point, line or area"),
    ] {
        let error = open(text, None).unwrap_err().to_string();
        assert!(error.contains(words), "{error} lacks {words}");
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(65 << 20).unwrap();
    assert!(Overlay::open(huge.path(), None, map_at(9.0)).unwrap_err().to_string().contains("64 MiB"));
    assert_eq!(plain_text(" a\u{1b}[2J\n\u{202e}b "), "a [2J b");
}

/// The winding number at a point, from the node at most `depth` levels down, as the shader finds it.
fn winding(index: &ShapeIndex, point: DVec2, depth: u32) -> i32 {
    let (mut node, mut own) = (index.texels[0], point / index.side);
    for _ in 0..depth {
        if node[0] != 0 {
            node = index.texels[node[0] as usize + (2.0 * own).floor().dot(dvec2(1.0, 2.0)) as usize];
            own = (2.0 * own).fract();
        }
    }
    let crossings = index.texels[node[1] as usize..][..node[2] as usize].iter().map(|item| {
        let [a, b] =
            [0, 2].map(|at| dvec2((item[at] >> 8).into(), (item[at + 1] >> 8).into()) / 8_388_608.0 - 0.5 - own);
        let crosses = (a.y < 0.0) != (b.y < 0.0) && (a.perp_dot(b) > 0.0) == (b.y > a.y);
        ((item[1] & 255) as i32 - 128) * if b.y > a.y { 1 } else { -1 } * i32::from(crosses)
    });
    crossings.sum()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_level_of_the_index_knows_the_inside_of_a_ring_with_a_hole(count in 40..2000_u32, middle in 0.0..1000.0, angle in 0.0..6.3) {
        let at = |radius: f64, angle: f64| middle + radius * DVec2::from_angle(angle);
        let circle = |radius| (0..count).map(|nth| at(radius, std::f64::consts::TAU * f64::from(nth) / f64::from(count))).collect();
        let index = ShapeIndex::new(vec![Shape::ring(circle(400.0), false), Shape::ring(circle(150.0), true)], DVec2::splat(1000.0));
        for (radius, expected) in [(60.0, 0), (270.0, 1), (500.0, 0)] {
            let point = at(radius, angle);
            if point.min_element() >= 0.0 && point.max_element() < 1000.0 {
                prop_assert!((0..12).all(|depth| winding(&index, point, depth) == expected));
            }
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_opens(nth in 0..3_usize, at in 0..330_usize, cut in 0..4_usize, text in "[-0-9e.,<>/\\[\\]{}\"]{0,4}") {
        let whole = [GEOJSON, GPX, KML][nth].replace('ü', "u");
        if let Ok(overlay) = open(format!("{}{text}{}", &whole[..at], &whole[at + cut..]), None) {
            prop_assert!(overlay.labels.iter().all(|(point, _)| point.is_finite()));
        }
    }
}
