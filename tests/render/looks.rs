//! Materials neither repeat nor stretch, and lie where rules, splat maps and drapes put them.

use hiz_terrain::{Camera, Cull, Drape, Lens, Look, Material, Splat, Sun};

use crate::lit::{Picture, Stage, all_of, from_above, mean};
use crate::rig::{hills, terrain, with_lens};

type Complex = (f64, f64);

fn fourier(values: &[Complex]) -> Vec<Complex> {
    if values.len() == 1 {
        return values.to_vec();
    }
    let [even, odd] = [0, 1].map(|first| fourier(&values[first..].iter().step_by(2).copied().collect::<Vec<_>>()));
    let term = |at: usize| {
        let (sin, cos) = (-std::f64::consts::TAU * at as f64 / values.len() as f64).sin_cos();
        let (even, odd) = (even[at % even.len()], odd[at % odd.len()]);
        (even.0 + cos * odd.0 - sin * odd.1, even.1 + cos * odd.1 + sin * odd.0)
    };
    (0..values.len()).map(term).collect()
}

/// Along the rows, then along the columns. The result is transposed.
fn fourier_2d(values: &[Complex], side: usize) -> Vec<Complex> {
    let rows: Vec<_> = values.chunks(side).map(fourier).collect();
    (0..side).flat_map(|x| fourier(&rows.iter().map(|row| row[x]).collect::<Vec<_>>())).collect()
}

/// The greatest autocorrelation of a square picture's brightness at any shift of more than `pixels`.
fn autocorrelation_beyond(picture: &Picture, pixels: f64) -> f64 {
    let side = picture.size[0] as usize;
    let greys: Vec<_> = (0..side * side).map(|at| picture.grey((at % side) as u32, (at / side) as u32)).collect();
    let middle = mean(greys.iter().copied());
    let spectrum = fourier_2d(&greys.iter().map(|grey| (grey - middle, 0.0)).collect::<Vec<_>>(), side);
    let products = fourier_2d(&spectrum.iter().map(|(a, b)| (a * a + b * b, 0.0)).collect::<Vec<_>>(), side);
    let shift = |at: usize| at.min(side - at) as f64;
    let beyond = (0..side * side).filter(|at| shift(at % side).hypot(shift(at / side)) > pixels);
    beyond.map(|at| products[at].0 / products[0].0).fold(0.0, f64::max)
}

#[test]
fn forty_metres_of_one_material_show_no_repeat_unless_it_is_tiled() {
    const SIDE: u32 = 512;
    let mut stage = Stage::new(terrain([129, 129], 1.0, |_, _| 0.0), Look::default());
    let mut peak = |material: Material, is_tiled| {
        let mut look = all_of(material);
        look.materials[material as usize].is_tiled = is_tiled;
        stage.landscape.set_look(look).unwrap();
        autocorrelation_beyond(&stage.picture(&from_above([64.0; 2], 40.0), [SIDE; 2]), f64::from(SIDE) / 40.0)
    };
    let peaks = Material::ALL.map(|material| peak(material, false));
    println!("{peaks:.2?}");
    assert!(peaks.iter().all(|&peak| peak <= 0.2), "{peaks:.2?}");
    let tiled = [Material::Grass, Material::Gravel].map(|material| peak(material, true));
    assert!(tiled.iter().all(|&peak| peak > 0.2), "{tiled:.2?}");
}

#[test]
fn the_pattern_on_a_cliff_is_as_fine_up_the_face_as_along_it() {
    // 84° steep, facing south.
    let mut stage = Stage::new(terrain([129, 129], 1.0, |_, z| (10.0 * (70.0 - z)).clamp(0.0, 200.0)), Look::default());
    stage.settings.sun = Sun::new(200.0, 30.0);
    let picture =
        stage.picture(&with_lens(Camera::new([64.0, 100.0, 100.0], 0.0, 0.0), Lens::Perspective(10.0)), [129; 2]);
    let change = |dx, dy| {
        mean(
            (0..128 * 128)
                .map(|at| [at % 128, at / 128])
                .map(|[x, y]| (picture.grey(x, y) - picture.grey(x + dx, y + dy)).abs()),
        )
    };
    let (along, up) = (change(1, 0), change(0, 1));
    assert!(along > 2.0 && (0.6..2.0).contains(&(up / along)), "{along} along, and {up} up");
}

/// The mean colours of a picture's quarters: north-west, north-east, south-west and south-east.
fn quarters(stage: &mut Stage) -> [[f64; 3]; 4] {
    let picture = stage.picture(&from_above([64.0; 2], 128.0), [64; 2]);
    [[0, 0], [32, 0], [0, 32], [32, 32]].map(|[x, y]| picture.mean([x + 6, x + 26], [y + 6, y + 26]))
}

fn is_snow(colour: [f64; 3]) -> bool {
    colour.iter().all(|&channel| channel > 190.0)
}

#[test]
fn rules_a_splat_map_and_a_drape_lie_where_they_say_each_over_the_last() {
    let mut look = Look::default();
    look.rules = Some(vec!["snow,altitude=50%..".parse().unwrap()]);
    let mut stage = Stage::new(terrain([129, 129], 1.0, |_, z| 300.0 - 0.1 * z), look.clone());
    assert_eq!(quarters(&mut stage).map(is_snow), [true, true, false, false]);

    let corner = |x: usize, y: usize, value: [u8; 4]| -> Vec<_> {
        (0..32 * 32).map(|at| if [at % 32 / 16, at / 32 / 16] == [x, y] { value } else { [0; 4] }).collect()
    };
    let weights: Vec<_> =
        corner(1, 1, [255; 4]).iter().map(|it| std::array::from_fn(|at| if at == 7 { it[0] } else { 0 })).collect();
    look.splat = Some(Splat::from_weights([32; 2], &weights, None).unwrap());
    stage.landscape.set_look(look.clone()).unwrap();
    assert_eq!(quarters(&mut stage).map(is_snow), [true, true, false, true]);

    look.drape = Some(Drape::from_pixels([32; 2], &corner(0, 0, [200, 20, 20, 255]), None).unwrap());
    stage.landscape.set_look(look).unwrap();
    let colours = quarters(&mut stage);
    assert_eq!(colours.map(is_snow), [false, true, false, true]);
    assert!(colours[0][0] > 2.0 * colours[0][1], "{colours:?}");
}

#[test]
fn an_opaque_drape_looks_the_same_over_any_materials() {
    let drape = Drape::from_pixels([2; 2], &[[200, 150, 90, 255]; 4], None).unwrap();
    let mut stage = Stage::new(terrain([257, 257], 1.0, hills), Look::default());
    for cull in [Cull::Cpu, Cull::Auto] {
        stage.settings.cull = cull;
        let [natural, others @ ..] =
            [Look::default(), all_of(Material::Snow), all_of(Material::Rock)].map(|mut look| {
                look.drape = Some(drape.clone());
                stage.landscape.set_look(look).unwrap();
                stage.picture(&Camera::new([128.0, 105.0, 200.0], 0.0, -45.0), [96, 54])
            });
        for other in others {
            let most = natural.differences(&other).into_iter().fold(0.0, f64::max);
            assert!(most <= 2.0, "{cull:?}: {most}");
        }
    }
}
