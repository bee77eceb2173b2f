//! Compares small pictures with those in `tests/references/`. `scripts/renew-references` replaces them.

use std::path::{Path, PathBuf};

use image::RgbImage;

use crate::hiz_terrain;

/// The mean difference of a channel, out of 255: over the whole picture, and between the means of any square of
/// [`BLOCK`] pixels. Drivers differ by less, and a missing layer or a changed light by more.
const MEAN_TOLERANCE: f64 = 1.5;
const BLOCK_TOLERANCE: f64 = 12.0;
const BLOCK: u32 = 12;

const LAKE: &str = "11300,620,11900,322,-3";

fn mean_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn block_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let [a, b] = [a, b].map(|image| image::imageops::thumbnail(image, image.width() / BLOCK, image.height() / BLOCK));
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap().into()
}

fn reference(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/references/{name}.png"))
}

fn is_alike(a: &RgbImage, b: &RgbImage) -> bool {
    mean_difference(a, b) <= MEAN_TOLERANCE && block_difference(a, b) <= BLOCK_TOLERANCE
}

/// Renders each of `views`, which are a reference's name and a camera, and compares it with that reference.
fn check(flags: &str, views: &[(&str, &str)]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("references").join(views[0].0);
    std::fs::create_dir_all(&folder).unwrap();
    let cameras: String = views.iter().map(|(_, camera)| format!(" --camera {camera}")).collect();
    let output = hiz_terrain(&folder, &format!("render {flags} --size 192x108 -o {{}}.png{cameras}")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut changed = Vec::new();
    for (number, (name, _)) in views.iter().enumerate() {
        let path = folder.join(format!("{number}.png"));
        let drawn = image::open(&path).unwrap().into_rgb8();
        if std::env::var_os("RENEW_REFERENCES").is_some() {
            drawn.save(reference(name)).unwrap();
        }
        let kept = image::open(reference(name)).unwrap().into_rgb8();
        if !is_alike(&drawn, &kept) {
            let (mean, block) = (mean_difference(&drawn, &kept), block_difference(&drawn, &kept));
            changed.push(format!("{name} differs by {mean:.2} on average, and by {block} in a block: {path:?}"));
        }
    }
    assert!(changed.is_empty(), "{}\nIf that is meant, run scripts/renew-references", changed.join("\n"));
}

#[test]
fn the_six_views_look_as_they_did() {
    let presets = ["valley", "slope", "summit", "aerial", "cave"].map(|name| (name, name));
    check("", &[&presets[..], &[("lake", LAKE)]].concat());
}

#[test]
fn multisampling_looks_as_it_did() {
    check("--msaa 4", &[("lake-msaa", LAKE), ("cave-msaa", "cave")]);
}

#[test]
fn each_shading_mode_looks_as_it_did() {
    check("--shading direct", &[("lake-direct", LAKE)]);
    // This takes every texture that OpenGL allows a pipeline.
    check("--shading direct --msaa 4", &[("lake-msaa-direct", LAKE)]);
    check("--shading flat", &[("lake-flat", LAKE), ("cave-flat", "cave")]);
}

#[test]
#[ignore = "ST_HELENS must name the USGS 10 m elevation model of Mount St Helens"]
fn a_real_file_looks_as_it_did() {
    check(&std::env::var("ST_HELENS").unwrap(), &[("st-helens", "aerial")]);
}

#[test]
fn a_slightly_darker_picture_or_one_missing_patch_is_past_the_tolerance() {
    let kept = image::open(reference("valley")).unwrap().into_rgb8();
    assert!(!is_alike(&image::imageops::brighten(&kept, -2), &kept));
    let mut patched = kept.clone();
    image::imageops::replace(&mut patched, &RgbImage::new(8, 8), 96, 0);
    assert!(!is_alike(&patched, &kept));
}

/// A fault along an edge is too small for the tolerances above, so this compares single pixels.
#[test]
#[cfg(target_os = "linux")]
fn opengl_shades_the_skyline_as_vulkan_does() {
    let folder = tempfile::tempdir().unwrap();
    let [vulkan, gl] = ["vulkan", "gl"].map(|backend| {
        let mut command = hiz_terrain(folder.path(), "render ISLAND --camera valley --size 400x225 -o picture.png");
        let output = command.env("WGPU_BACKEND", backend).output().unwrap();
        assert!(output.status.success(), "{backend}: {output:?}");
        image::open(folder.path().join("picture.png")).unwrap().into_rgb8()
    });
    let differing = vulkan.iter().zip(gl.iter()).filter(|(a, b)| a.abs_diff(**b) > 12).count();
    assert!(differing < 30, "{differing}");
}
