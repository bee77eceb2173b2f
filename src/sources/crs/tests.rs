use glam::{DVec2, UVec2, dvec2};

use super::*;
use crate::sources::notes::Notes;

const UTM_33: &str = r#"PROJCS["WGS_1984_UTM_Zone_33N",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",15.0],PARAMETER["Scale_Factor",0.9996],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]"#;
const SIZE: UVec2 = UVec2::splat(100);

fn placed(crs: &str, first: DVec2, cell: f64) -> (Georeference, Notes) {
    let mut notes = Notes::default();
    (Georeference::new(first, dvec2(cell, -cell)).in_crs(Crs::from_text(crs), SIZE, &mut notes), notes)
}

#[test]
fn every_spelling_of_a_system_means_the_same_ground() {
    let arcinfo = "Projection UTM\nZone 33\nDatum WGS84\nUnits METERS\nParameters\n";
    for text in [UTM_33, arcinfo, "epsg:32633", "+proj=utm +zone=33 +datum=WGS84", "EPSG:25833"] {
        let (place, notes) = placed(text, dvec2(400_000.0, 5_000_000.0), 10.0);
        assert!(place.agrees_with(&Crs::from_epsg(32633), SIZE), "{text}");
        assert!(!place.agrees_with(&Crs::from_epsg(32634), SIZE), "{text}");
        assert_eq!((place.spacing(SIZE), notes.warnings), (DVec2::splat(10.0), vec![]), "{text}");
    }
}

#[test]
fn spacing_is_the_distance_on_the_ground() {
    // Polar stereographic with true scale at 71° S has a scale of 0.972769 at the pole.
    let (polar, _) = placed("EPSG:3031", dvec2(-4950.0, 4950.0), 100.0);
    assert!(polar.spacing(SIZE).abs_diff_eq(DVec2::splat(100.0 / 0.972_769), 0.01), "{}", polar.spacing(SIZE));
    // At 60° N a degree is 55,800 m of longitude and 111,412 m of latitude.
    let (degrees, _) = placed("EPSG:4326", dvec2(10.0, 60.0495), 0.001);
    assert!(degrees.spacing(SIZE).abs_diff_eq(dvec2(55.8, 111.412), 0.01), "{}", degrees.spacing(SIZE));
}

#[test]
fn a_system_that_is_not_understood_is_named_in_a_warning() {
    let odd = UTM_33.replace("Transverse_Mercator", "Fuller").replace("WGS_1984_UTM_Zone_33N", "World_Fuller");
    for (text, name) in [(odd.as_str(), "World_Fuller"), ("EPSG:65000", "EPSG:65000"), ("Gauss zone 4", "Gauss")] {
        let (place, notes) = placed(text, dvec2(400_000.0, 5_000_000.0), 10.0);
        assert!(notes.warnings[0].contains(name) && notes.warnings[0].contains("not understood"), "{notes:?}");
        assert_eq!(place.spacing(SIZE), DVec2::splat(10.0));
    }
}

#[test]
fn cells_too_small_for_metres_are_degrees() {
    let (place, notes) = placed("EPSG:32633", dvec2(15.0, 45.0), 0.0003);
    assert!(place.crs.system.is_geographic() && notes.warnings[0].contains("degrees"), "{notes:?}");
}

#[test]
fn no_cut_or_nesting_of_well_known_text_panics() {
    let nested = "PROJCS[".repeat(100_000);
    for text in (1..UTM_33.len()).map(|end| &UTM_33[..end]).chain([nested.as_str()]) {
        assert!(placed(text, dvec2(400_000.0, 5_000_000.0), 10.0).0.spacing(SIZE).is_finite(), "{text}");
    }
}

#[test]
fn parameters_in_each_dialect_of_well_known_text_give_gdals_degrees() {
    let lines = include_str!("../../../tests/samples/crs/points.tsv").lines().skip(1);
    for fields in lines.map(|line| line.split('\t').collect::<Vec<_>>()) {
        let [x, y, longitude, latitude] = [0, 1, 2, 3].map(|index| fields[index].parse().unwrap());
        let system = Crs::from_text(fields[4]).unwrap().system;
        let degrees = system.convert(&System::degrees_on("+ellps=WGS84"), dvec2(x, y));
        assert!(degrees.is_some_and(|it| it.abs_diff_eq(dvec2(longitude, latitude), 2e-6)), "{degrees:?}: {fields:?}");
    }
}
