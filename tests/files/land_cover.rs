//! Land cover: which product a file holds, and the materials that its classes choose.

use hiz_terrain::{Heightmap, Landscape, LookOptions, MapFrame, Material, Result, Terrain, Threaded};

use crate::support::*;
use crate::tiff_writer::{Sample, Tiff};

/// The materials in the west and the east of a plain in Oregon, under two classes that are given in degrees.
fn materials(classes: [f64; 2], keys: &str) -> Result<[Material; 2]> {
    let map: Heightmap = open("dem.tif", Tiff::utm().write(&Grid::new(41, 31, |_, _| 3000.0)), &no_flags());
    let (frame, folder, mut options) = (MapFrame::from(&map), Folder::new(), LookOptions::default());
    let centre = frame.centre().unwrap();
    let tiff = Tiff { sample: Sample::Unsigned(16), ..Tiff::plain() }.keys(&[(1024, 2), (2048, 4326)]);
    let tiff = tiff.placed([centre.longitude - 0.005, centre.latitude + 0.005], [0.0001; 2]);
    let cover = folder.write("cover.tif", tiff.write(&Grid::new(100, 100, |x, _| classes[usize::from(x >= 50)])));
    options.set_land_cover(&format!("{}{keys}", cover.display()))?;
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map))?);
    landscape.set_look(options.open(frame)?)?;
    Ok([180.0, 220.0].map(|x| landscape.wait_for_material(x, 150.0).unwrap().value.unwrap()))
}

#[test]
fn forest_is_forest_in_every_product() {
    for classes in [[10.0, 70.0], [42.0, 12.0], [312.0, 335.0]] {
        assert_eq!(materials(classes, "").unwrap(), [Material::ForestFloor, Material::Snow], "{classes:?}");
    }
    assert_eq!(materials([24.0, 34.0], "").unwrap(), [Material::ForestFloor, Material::Snow]);
    // These are NLCD's forest and rock, and CORINE's water and rock.
    assert_eq!(materials([41.0, 31.0], "").unwrap(), [Material::ForestFloor, Material::Rock]);
    assert_eq!(materials([41.0, 31.0], ",classes=corine").unwrap(), [Material::Sand, Material::Rock]);
}

#[test]
fn classes_of_no_product_or_of_two_are_refused() {
    assert_refused(materials([10.0, 77.0], ""), &["cover.tif", "10, 77", "not classes"]);
    assert_refused(materials([90.0, 95.0], ""), &["classes=worldcover", "classes=nlcd"]);
    assert_refused(materials([2.0, 7.0], ""), &["not known", "classes=corine"]);
    assert_refused(materials([0.0, 0.0], ""), &["no data"]);
}
