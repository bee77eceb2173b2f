//! Files that GDAL wrote, in the formats and codecs that the tests have no writer for. `samples/gdal/make` makes them.

use std::path::{Path, PathBuf};

use hiz_terrain::{Encoding, Heightmap, ReadOptions};

use crate::support::*;

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/gdal").join(name)
}

fn whole() -> Grid {
    Grid::new(24, 20, |x, y| f64::from(300 + 7 * x + 11 * y + x * y % 5))
}

fn holed() -> Grid {
    whole().with(f64::NAN, |x, y| (5..9).contains(&x) && (5..8).contains(&y))
}

fn read(name: &str, options: &ReadOptions) -> hiz_terrain::Result<Heightmap> {
    Heightmap::open(&[sample(name)], options)
}

#[test]
fn every_way_to_store_a_void_gives_the_same_terrain() {
    let declared = ["lerc.tif", "lerc_zstd.tif", "lerc_deflate.tif", "esri.bil", "float.flt", "envi.dat", "mosaic.vrt"];
    for name in declared.into_iter().chain(["inner_mask.tif", "side_mask.tif", "planar_alpha.tif", "baseline.tif"]) {
        println!("{name}");
        let map = read(name, &no_flags()).unwrap();
        assert_holds(&map, &holed());
        assert_spacing(&map, [10.0; 2]);
        assert_eq!(map.info().warnings, [""; 0]);
    }
}

#[test]
fn samples_need_not_be_whole_bytes() {
    assert_holds(&read("twelve_bits.tif", &no_flags()).unwrap(), &whole());
}

#[test]
fn packed_heights_open_from_webp_and_from_planes() {
    let packed = options(|it| it.encoding = Some(Encoding::TerrainRgb));
    for name in ["packed.webp", "packed_webp.tif", "packed_planar.tif"] {
        println!("{name}");
        assert_holds(&read(name, &packed).unwrap(), &holed());
    }
    for name in ["photo.webp", "photo_ycbcr.tif"] {
        assert_refused(read(name, &packed), &["lossy"]);
    }
    let wrong = read("packed.webp", &options(|it| it.encoding = Some(Encoding::Terrarium))).unwrap();
    assert!(wrong.info().warnings[0].contains("other ReadOptions::encoding"));
}

#[test]
fn a_photo_or_a_map_sheet_is_no_heightmap() {
    for name in ["photo.webp", "photo_ycbcr.tif", "photo_jpeg.tif", "palette.tif"] {
        assert_refused(read(name, &no_flags()), &[name, "Look::drape", "ReadOptions::encoding"]);
    }
}

#[test]
fn files_in_memory_bring_their_sidecars_and_sources() {
    let sets: [&[&str]; 4] = [
        &["east.tif", "mosaic.vrt", "west.tif"],
        &["esri.hdr", "esri.bil"],
        &["side_mask.tif.msk", "side_mask.tif"],
        &["baseline.tif.aux.xml", "baseline.tif"],
    ];
    for names in sets {
        let files = names.iter().map(|&name| (name.into(), std::fs::read(sample(name)).unwrap())).collect();
        assert_holds(&open("a.hzt", Heightmap::bake_in_memory(files, &no_flags()).unwrap(), &no_flags()), &holed());
    }
}

#[test]
fn a_vrt_resamples_scales_and_names_what_it_cannot_read() {
    let (folder, text) = (Folder::new(), std::fs::read_to_string(sample("mosaic.vrt")).unwrap());
    let open = |text: &str| Heightmap::open(&[folder.write("a.vrt", text)], &no_flags());
    assert_refused(open(&text), &["west.tif", "not there"]);
    for name in ["west.tif", "east.tif"] {
        folder.write(name, std::fs::read(sample(name)).unwrap());
    }
    assert_eq!(Heightmap::files_read(&[folder.path().join("a.vrt")]).len(), 3);
    let scaled = text.replace("<NODATA>", "<ScaleRatio>0.5</ScaleRatio><ScaleOffset>3</ScaleOffset><NODATA>");
    assert_holds(&open(&scaled).unwrap(), &holed().map(|height| 3.0 + height / 2.0));
    assert_refused(open(&text.replace("ComplexSource", "KernelFilteredSource")), &["KernelFiltered", "gdal_translate"]);
    assert_refused(open(&text.replace("west.tif", "a.vrt")), &["another .vrt"]);
    assert_refused(open(&"<a>".repeat(100_000)), &["limit"]);

    let in_feet = r#"<PAMDataset><PAMRasterBand band="1"><UnitType>ft</UnitType></PAMRasterBand></PAMDataset>"#;
    let units = folder.write("west.tif.aux.xml", in_feet);
    assert_refused(open(&text), &["different units"]);
    let units = [units, folder.write("east.tif.aux.xml", in_feet)];
    assert_holds(&open(&text).unwrap(), &holed().map(|feet| feet * 0.3048));
    units.iter().for_each(|path| std::fs::remove_file(path).unwrap());

    let halved = r#"<VRTDataset rasterXSize="6" rasterYSize="4"><GeoTransform>900,20,0,900,0,-20</GeoTransform>
        <VRTRasterBand dataType="Int16" band="1"><SimpleSource><SourceFilename relativeToVRT="1">east.tif</SourceFilename>
        <SrcRect xOff="2" yOff="4" xSize="12" ySize="8"/><DstRect xOff="0" yOff="0" xSize="6" ySize="4"/>
        </SimpleSource></VRTRasterBand></VRTDataset>"#;
    assert_holds(&open(halved).unwrap(), &Grid::new(6, 4, |x, y| whole().at(13 + 2 * x, 5 + 2 * y)));
}
