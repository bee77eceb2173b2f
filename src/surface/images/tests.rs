//! The texels that images become. What is refused, and why, is in `tests/files/looks.rs`.

use std::f32::consts::TAU;
use std::path::PathBuf;

use image::{DynamicImage, ImageBuffer, Luma, LumaA, Rgb, Rgba};
use tempfile::TempDir;

use super::*;
use crate::surface::generate::SIDE;
use crate::surface::material::Material::{self, *};
use crate::terrain::layout::Layout;

struct TempFolder(TempDir);

impl TempFolder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn save<P: image::Pixel>(&self, name: &str, [width, height]: [u32; 2], pixel: impl Fn(u32, u32) -> P) -> PathBuf
    where
        DynamicImage: From<ImageBuffer<P, Vec<P::Subpixel>>>,
    {
        let path = self.0.path().join(name);
        DynamicImage::from(ImageBuffer::from_fn(width, height, pixel)).save(&path).unwrap();
        path
    }
}

/// A map that is 1,000 m square.
fn map() -> Layout {
    Layout::new(101, 101, [10.0; 2], 1.0, [0, 1])
}

/// The materials that have any weight at a texel.
fn weights(splat: &Splat, x: u32, y: u32) -> Vec<(Material, u8)> {
    let all = splat.layers.iter().flat_map(|layer| layer.texels[(y * layer.size.x + x) as usize]);
    Material::ALL.into_iter().zip(all).filter(|&(_, weight)| weight > 0).collect()
}

#[test]
fn shrinking_an_albedo_averages_in_linear_light() {
    let stripes: Vec<_> = (0..2048 * 2048).map(|at| [255 * (at % 2) as u8, 128, 0, 0]).collect();
    let maps = MaterialImages::from_pixels([2048; 2], &stripes).unwrap().maps;
    // The expected values are the square roots of a half, and of sRGB's 128 in linear light.
    assert!(maps.color.len() == SIDE * SIDE && maps.color.iter().all(|texel| *texel == [180, 118, 0, 128]));
    assert!(maps.relief.iter().all(|texel| *texel == [128, 128, 217, 255]), "an even image is flat and open");
}

#[test]
fn an_oblong_albedo_is_repeated_and_wraps_without_a_seam() {
    let ramp: Vec<_> = (0..8).map(|at| [255 * (at / 4); 4]).collect();
    let color = &MaterialImages::from_pixels([4, 2], &ramp).unwrap().maps.color;
    let red = |row: usize| color[row * SIDE][0];
    assert!(red(128) < 20 && red(384) > 250 && (0..512).all(|row| red(row) == red(row + 512)));
    assert!(red(0).abs_diff(red(SIDE - 1)) <= 2);
}

#[test]
fn normals_of_both_conventions_lean_as_those_derived_from_the_height_do() {
    let folder = TempFolder::new();
    let phase = |x: u32, y: u32| (x + y) as f32 / 64.0 * TAU;
    let normal = |name, green: f32| {
        let lean = |x, y, sign: f32| byte(0.5 - 0.2 * sign * phase(x, y).cos());
        Some(folder.save(name, [64; 2], |x, y| Rgb([lean(x, y, 1.0), lean(x, y, green), 240])))
    };
    let mut files = MaterialFiles::new(folder.save("albedo.jpg", [8; 2], |_, _| Rgb([90_u8; 3])));
    files.height = Some(folder.save("h.tif", [64; 2], |x, y| Luma([(9000.0 + 5000.0 * phase(x, y).sin()) as u16])));
    for (normal, directx) in [
        (None, None),
        (normal("mudx_NormalGL.png", -1.0), None),
        (normal("Rock030_2K_NormalDX.png", 1.0), None),
        (normal("rock_nor_dx_4k.png", 1.0), None),
        (normal("plain.png", 1.0), Some(true)),
        (normal("dx.png", -1.0), Some(false)),
    ] {
        let maps =
            MaterialImages::open(&MaterialFiles { normal: normal.clone(), directx, ..files.clone() }).unwrap().maps;
        // Here the ground rises towards +column and +row, so its normal leans back along both.
        assert!(maps.relief[8 * SIDE + 8][..2].iter().all(|&part| part < 105), "{normal:?}");
        assert!(maps.color[8 * SIDE + 264][3] > 245 && maps.color[8 * SIDE + 776][3] < 10, "heights fill their range");
    }
}

#[test]
fn a_packed_image_gives_occlusion_and_roughness() {
    let folder = TempFolder::new();
    let packed = folder.save("arm.png", [3, 3], |_, _| Rgb([200_u8, 70, 0]));
    let files = MaterialFiles {
        roughness: Some(packed.clone()),
        occlusion: Some(packed.clone()),
        ..MaterialFiles::new(packed)
    };
    assert_eq!(MaterialImages::open(&files).unwrap().maps.relief[5][2..], [70, 200]);
}

#[test]
fn masks_and_colour_maps_of_any_size_and_depth_add_up() {
    let folder = TempFolder::new();
    let colours =
        folder.save("a.png", [4, 4], |_, y| if y < 2 { Rgba([255_u8, 0, 0, 255]) } else { Rgba([0, 99, 60, 255]) });
    let mask = folder.save("b.png", [16, 16], |x, _| Luma([if x < 8 { 0 } else { u16::MAX }]));
    let files = [SplatFile::new(colours, [Some(Dirt), None, Some(Rock)]), SplatFile::new(mask, [Some(Snow)])];
    let splat = Splat::open(&files, map()).unwrap();
    assert_eq!((splat.layers[1].size, splat.layers[1].bounds, splat.warnings.len()), (UVec2::splat(16), None, 0));
    assert_eq!(weights(&splat, 0, 0), [(Dirt, 255)]);
    assert_eq!(weights(&splat, 0, 15), [(Rock, 60)]);
    assert_eq!(weights(&splat, 15, 15), [(Rock, 49), (Snow, 206)]);
}

#[test]
fn alpha_is_a_weight_when_it_is_named_and_hides_a_mask_otherwise() {
    let folder = TempFolder::new();
    let open = |path, materials: &[_]| weights(&Splat::open(&[SplatFile::new(path, materials)], map()).unwrap(), 0, 0);
    let four = folder.save("a.png", [2, 2], |_, _| Rgba([155_u8, 0, 0, 100]));
    assert_eq!(open(four, &[Some(Sand), None, None, Some(Cliff)]), [(Sand, 155), (Cliff, 100)]);
    assert_eq!(open(folder.save("b.png", [2, 2], |_, _| LumaA([255_u8, 51])), &[Some(Snow)]), [(Snow, 51)]);
}

#[test]
fn a_splat_map_paints_only_within_its_bounds() {
    let white = TempFolder::new();
    let path = white.save("a.png", [2, 2], |_, _| Luma([255_u8]));
    let at = |material, bounds| SplatFile {
        placement: ImageBounds::Bounds(bounds),
        ..SplatFile::new(&path, [Some(material)])
    };
    let files = [at(Sand, [100.0, 0.0, 300.0, 200.0]), at(Snow, [500.0, 200.0, 700.0, 400.0])];
    let splat = Splat::open(&files, map()).unwrap();
    assert_eq!((splat.layers[0].size, splat.layers[0].bounds), (UVec2::new(6, 4), Some([100.0, 0.0, 700.0, 400.0])));
    let found = [(1, 1), (2, 1), (4, 1), (4, 2)].map(|(x, y)| weights(&splat, x, y));
    assert_eq!(found, [vec![(Sand, 255)], vec![], vec![], vec![(Snow, 255)]]);
}

#[test]
fn weights_from_memory_sum_to_full_at_most() {
    let splat = Splat::from_weights([1, 2], &[[0, 7, 0, 0, 0, 0, 0, 9], [255; 8]], None).unwrap();
    assert_eq!(weights(&splat, 0, 0), [(ForestFloor, 7), (Snow, 9)]);
    assert_eq!(weights(&splat, 0, 1).iter().map(|&(_, weight)| u32::from(weight)).sum::<u32>(), 255);
    assert!(Splat::from_weights([2, 2], &[[0; 8]; 3], None).is_err());
}

#[test]
fn a_drape_is_premultiplied() {
    let drape = Drape::from_pixels([3, 1], &[[255, 128, 0, 255], [255, 128, 0, 51], [255, 255, 255, 0]], None).unwrap();
    assert_eq!(drape.image.texels, [[255, 118, 0, 255], [51, 24, 0, 51], [0; 4]]);
}

#[test]
fn an_image_with_a_pixel_for_each_sample_is_centred_on_the_samples() {
    let folder = TempFolder::new();
    let bounds = |side| {
        let path = folder.save("a.png", [side; 2], |_, _| Luma([9_u8]));
        Drape::open(path, ImageBounds::Auto, map()).unwrap().image.bounds
    };
    assert_eq!([bounds(101), bounds(100)], [Some([-5.0, -5.0, 1005.0, 1005.0]), None]);
}

#[test]
fn a_world_file_places_an_image_and_turns_it_north_up() {
    let folder = TempFolder::new();
    let dem = folder.save("dem.png", [11, 11], |x, _| Luma([x as u16]));
    std::fs::write(dem.with_extension("pgw"), "10 0 0 -10 500000 4000000").unwrap();
    let terrain = crate::Heightmap::open(&[dem], &crate::ReadOptions::default()).unwrap();
    let photo = folder.save("photo.png", [4, 2], |_, y| Luma([255 * y as u8]));
    for (world, north) in [("5 0 0 -5 500022.5 3999967.5", 0), ("5 0 0 5 500022.5 3999962.5", 255)] {
        std::fs::write(photo.with_extension("pgw"), world).unwrap();
        let image = Drape::open(&photo, ImageBounds::Auto, &terrain).unwrap().image;
        assert_eq!((image.bounds, image.texels[0][0]), (Some([20.0, 30.0, 40.0, 40.0]), north));
    }
}

#[test]
fn a_rotated_image_is_turned_north_up() {
    let files = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(files.path().join(name), text).unwrap();
    write("map.asc", "ncols 2\nnrows 2\nxllcenter 1000\nyllcenter 1000\ncellsize 100\n1 2 3 4");
    // Its columns run south and its rows east, so its upper half lies in the west.
    write("photo.pgw", "0\n-10\n10\n0\n1005\n1095");
    let pixel = |_, y| image::Rgb([if y < 5 { 255_u8 } else { 0 }; 3]);
    image::RgbImage::from_fn(10, 10, pixel).save(files.path().join("photo.png")).unwrap();
    let map = crate::Heightmap::open(&[files.path().join("map.asc")], &Default::default()).unwrap();
    let image = Drape::open(files.path().join("photo.png"), ImageBounds::Auto, &map).unwrap().image;
    let layout = crate::TileMaker::layout(&map);
    assert_eq!([[20.0, 80.0], [80.0, 20.0]].map(|at| image.sample(&layout, at.into()).x), [1.0, 0.0]);
}

#[test]
fn a_tiff_gives_the_same_pixels_as_a_png() {
    let folder = TempFolder::new();
    let texels = |name| {
        let path = folder.save(name, [70, 9], |x, y| Rgba([900 * x as u16, 7000 * y as u16, 555, 60_000]));
        Drape::open(path, ImageBounds::Map, map()).unwrap().image.texels.clone()
    };
    assert_eq!(texels("a.tif"), texels("a.png"));
}

fn sample(name: &str) -> PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/gdal").join(name)
}

/// The colours that `tests/samples/gdal/make` gives its photos.
fn photo(has_void: bool) -> Drape {
    let pixels = (0..24 * 20).map(|at| (at % 24, at / 24)).map(|(x, y): (u32, u32)| {
        let is_void = has_void && (5..9).contains(&x) && (5..8).contains(&y);
        [60 + 4 * x as u8, 180 - 4 * y as u8, 70, if is_void { 0 } else { 255 }]
    });
    Drape::from_pixels([24, 20], &pixels.collect::<Vec<_>>(), None).unwrap()
}

fn largest_difference(a: &Drape, b: &Drape) -> u8 {
    let [a, b] = [a, b].map(|drape| drape.image.texels.as_flattened());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn a_photo_keeps_its_colours_and_its_mask_in_every_codec() {
    let open = |name| Drape::open(sample(name), ImageBounds::Map, map()).unwrap();
    for (name, has_void, tolerance) in [
        ("photo_ycbcr.tif", true, 12),
        ("photo_jpeg.tif", true, 6),
        ("photo_lerc.tif", true, 0),
        ("photo_bands.tif", false, 0),
        ("photo.webp", false, 12),
    ] {
        let difference = largest_difference(&open(name), &photo(has_void));
        assert!(difference <= tolerance, "{name}: {difference}");
    }
    let halves: Vec<_> = (0..24 * 20).map(|at| [[200, 30, 10, 255], [0, 90, 250, 255]][at % 24 / 12]).collect();
    assert_eq!(largest_difference(&open("palette.tif"), &Drape::from_pixels([24, 20], &halves, None).unwrap()), 0);

    let stretched = open("photo_reflectance.tif");
    assert!(largest_difference(&stretched, &photo(false)) < 30 && stretched.warnings[0].contains("stretched"));
}

#[test]
fn infrared_that_is_marked_as_alpha_is_left_out() {
    let open = |alpha| Drape::open_with_alpha(sample("photo_infrared.tif"), ImageBounds::Map, alpha, map()).unwrap();
    let [auto, ignored, kept] = [DrapeAlpha::Auto, DrapeAlpha::Ignore, DrapeAlpha::Opacity].map(open);
    assert_eq!([&auto, &ignored].map(|drape| largest_difference(drape, &photo(false))), [0; 2]);
    assert!(auto.warnings[0].contains("alpha=opacity") && ignored.warnings.is_empty());
    assert_eq!(kept.image.texels[0][3], 90);
}

#[test]
fn a_splat_map_paints_nothing_where_it_has_no_data() {
    let folder = TempFolder::new();
    let path = folder.save("snow.png", [2, 1], |x, _| Luma([[255_u8, 200][x as usize]]));
    let auxiliary =
        r#"<PAMDataset><PAMRasterBand band="1"><NoDataValue>255</NoDataValue></PAMRasterBand></PAMDataset>"#;
    std::fs::write(path.with_added_extension("aux.xml"), auxiliary).unwrap();
    let splat = Splat::open(&[SplatFile::new(path, [Some(Snow)])], map()).unwrap();
    assert_eq!([weights(&splat, 0, 0), weights(&splat, 1, 0)], [vec![], vec![(Snow, 200)]]);
}

#[test]
fn an_alpha_that_is_opaque_everywhere_is_no_weight() {
    let folder = TempFolder::new();
    let path = folder.save("map.png", [2, 2], |_, _| Rgba([255_u8, 0, 0, 255]));
    let splat = Splat::open(&[SplatFile::new(path, [Grass, Rock, Sand, Snow].map(Some))], map()).unwrap();
    assert_eq!(weights(&splat, 0, 0), [(Grass, 255)]);
    assert!(splat.warnings[0].contains("alpha") && splat.warnings[0].contains("snow"));
}
