//! The virtual texture: it is sharp, bounded and seamless, matches its reference, and never pops.

use hiz_terrain::{Camera, DebugView, Demo, Lens, Lod, Look, Material, Shading, Terrain, Threaded};

use crate::lit::{Stage, all_of, from_above, mean};
use crate::rig::{hills, terrain, with_lens};

const SIZE: [u32; 2] = [192, 108];

fn gentle(x: f64, z: f64) -> f64 {
    0.3 * hills(x, z)
}

#[test]
fn a_metre_above_the_ground_there_are_five_texels_per_cm_anywhere_within_256_mb() {
    let mut stage = Stage::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap(), Look::default());
    // The middle tenth of a 1920×1080 picture of 60°.
    let lens = Lens::Perspective(2.0 * (30f64.to_radians().tan() / 10.0).atan().to_degrees());
    // The map's corner is on the sea floor.
    stage.settings.layers.water = false;
    for at in [8192.0, 16_383.0] {
        let ground = stage.landscape.terrain.wait_for_ground(at, at).unwrap().unwrap();
        let picture = stage.picture(&with_lens(Camera::new([at, ground + 1.0, at], 0.0, -90.0), lens), SIZE);
        let stats = stage.stats();
        assert!(stats.texels_per_cm >= 5.0 && stats.texture_bytes < 256_000_000, "{stats:?} at {at}");
        let grain = mean((0..SIZE[0] - 4).map(|x| (picture.grey(x, 54) - picture.grey(x + 4, 54)).abs()));
        assert!(grain > 1.0, "pixels 4 mm apart differ by {grain} at {at}");
    }
}

#[test]
fn memory_on_the_gpu_follows_the_size_of_the_picture() {
    let mut stage = Stage::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap(), Look::default());
    let camera = Camera::new([8192.0, 9000.0, 8192.0], 0.0, -90.0);
    let [small, large, small_again] = [[160, 90], [1280, 720], [160, 90]].map(|size| {
        stage.picture(&camera, size);
        let stats = stage.stats();
        assert!(stats.gpu_bytes > stats.texture_bytes, "{stats:?}");
        (stats.texture_bytes, stats.gpu_bytes)
    });
    assert!(small.0 < 120_000_000 && large.0 > small.0 + 40_000_000, "{small:?} {large:?}");
    // The G-buffer and the HDR image take 24 bytes a pixel, and are given back.
    assert!(large.1 - small_again.1 > 24 * (1280 * 720 - 160 * 90), "{large:?} {small_again:?}");
}

#[test]
fn pages_give_the_picture_of_direct_shading_with_no_seam() {
    let mut stage = Stage::new(terrain([257, 257], 1.0, gentle), Look::default());
    let mut both = |camera: &Camera, size| {
        let [full, direct] = [Shading::Full, Shading::Direct].map(|shading| {
            stage.settings.shading = shading;
            stage.picture(camera, size)
        });
        full.differences(&direct)
    };
    let oblique = mean(both(&Camera::new([40.0, 33.0, 130.0], 100.0, -25.0), SIZE));
    assert!(oblique > 0.0 && oblique <= 4.0, "{oblique}");

    // A pixel is a texel of mip 3, but a quarter of one aside. Pages end every 128 pixels, and a sector in the middle.
    let differences = both(&from_above([128.004, 128.004], 4.0), [256, 256]);
    let on_edge = |at: usize| [at % 256, at / 256].iter().any(|pixel| [127, 128].contains(pixel));
    let [edges, rest] = [true, false]
        .map(|edge| mean(differences.iter().enumerate().filter(|&(at, _)| on_edge(at) == edge).map(|(_, it)| *it)));
    assert!(edges < 1.25 * rest + 0.1 && rest <= 4.0, "{edges} on the edges, and {rest} elsewhere");
}

#[test]
fn the_picture_does_not_depend_on_which_slots_its_pages_and_tiles_have() {
    let camera = Camera::new([40.0, 70.0, 130.0], 100.0, -25.0);
    for shading in [Shading::Full, Shading::Direct] {
        // Another view takes the first slots.
        let [first, second] = [None, Some(from_above([1900.0, 1900.0], 30.0))].map(|earlier| {
            let mut stage = Stage::new(terrain([513, 513], 4.0, hills), Look::default());
            stage.settings.shading = shading;
            earlier.iter().for_each(|earlier| _ = stage.picture(earlier, [320, 180]));
            stage.view.cut();
            stage.picture(&camera, [320, 180])
        });
        assert_eq!(first.differences(&second).iter().filter(|&&it| it > 0.0).count(), 0, "{shading:?}");
    }
}

#[test]
fn after_a_teleport_the_ground_is_blurred_and_then_sharpens_within_the_budget() {
    let mut stage = Stage::new(terrain([513, 513], 2.0, gentle), all_of(Material::Dirt));
    let [here, there] = [100.0, 900.0].map(|at| Camera::new([at, 32.0, at], 0.0, -70.0));
    stage.settings.pages_per_frame = 3;
    stage.picture(&here, SIZE);
    let blurred = stage.frame(&there, SIZE);
    let mut densities = vec![stage.stats().texels_per_cm];
    while densities.len() < 3 || !stage.stats().is_settled {
        stage.frame(&there, SIZE);
        assert!(stage.stats().pages_baked <= 3);
        densities.push(stage.stats().texels_per_cm);
    }
    let sharp = stage.frame(&there, SIZE);
    assert!(densities.len() > 4 && densities[densities.len() - 1] > 8.0 * densities[0], "{densities:?}");
    let [blurred_mean, sharp_mean] = [&blurred, &sharp].map(|picture| picture.mean([0, SIZE[0]], [0, SIZE[1]]));
    assert!((0..3).all(|at| (blurred_mean[at] - sharp_mean[at]).abs() < 20.0), "{blurred_mean:?} {sharp_mean:?}");
    assert!(blurred.pixels.iter().all(|pixel| pixel[0] > 50) && blurred.difference(&sharp) > 1.0);
    assert!(sharp.difference(&stage.picture(&there, SIZE)) < 0.5);
}

#[test]
fn an_image_that_shrinks_and_grows_keeps_its_pages() {
    let mut stage = Stage::new(terrain([257, 257], 1.0, |_, _| 0.0), all_of(Material::Gravel));
    let at = |height| Camera::new([100.0, height, 100.0], 0.0, -90.0);
    let near = stage.picture(&at(1.0), SIZE);
    stage.picture(&at(30.0), SIZE);
    assert!(stage.frame(&at(1.0), SIZE) == near && stage.stats().pages_baked == 0);

    stage.settings.debug = Some(DebugView::Pages);
    assert!(stage.frame(&at(1.0), SIZE).difference(&near) > 10.0);
}

#[test]
fn flying_slowly_through_a_change_of_level_changes_the_picture_no_more_than_the_flight_does() {
    let rough = |x: f64, z: f64| 0.5 * hills(x, z) + 0.2 * (x * 1.3).sin() * (z * 1.7).cos();
    let mut stage = Stage::new(terrain([1281, 1281], 1.0, rough), Look::default());
    let lod = Lod::default();
    let at = |height: f64| with_lens(Camera::new([640.0, height, 700.0], 0.0, -60.0), Lens::Perspective(20.0));
    // The height at which the tile in the middle of the picture splits.
    let mut selection = hiz_terrain::Selection::default();
    let mut is_split = |height| {
        stage.landscape.terrain.wait_for(&at(height), SIZE, lod).unwrap();
        selection.select(&mut stage.landscape.terrain, &at(height), SIZE, lod).unwrap();
        selection.tiles().any(|tile| tile.key() == hiz_terrain::TileKey::new(0, 4, 4))
    };
    let split = (60..2000).map(|height| f64::from(height) / 2.0).find(|&height| !is_split(height)).unwrap();
    assert!(split > 80.0, "{split}");

    let mut steps = |shading| {
        stage.settings.shading = shading;
        let frames: Vec<_> =
            (0..13).map(|step| stage.picture(&at(split + 0.05 - 0.05 * f64::from(step)), SIZE)).collect();
        let mut steps: Vec<_> = frames.windows(2).map(|pair| pair[0].difference(&pair[1])).collect();
        steps.sort_by(f64::total_cmp);
        [steps[steps.len() / 2], steps[steps.len() - 1]]
    };
    // Flat shading takes its normals from the tiles that are drawn, so it shows that the level does change.
    let ([_, flat_worst], [usual, worst]) = (steps(Shading::Flat), steps(Shading::Full));
    assert!(worst < 1.0 && worst < usual + 0.6 && flat_worst > 3.0 * worst, "{usual} and {worst}; flat {flat_worst}");
}
