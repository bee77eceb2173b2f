use std::sync::LazyLock;

use rayon::prelude::*;

use super::*;

/// A material's name, its painter, and the mean linear albedo that the lighting is tuned for.
type MaterialCase = (&'static str, fn() -> Maps, [f32; 3]);

const MATERIALS: [MaterialCase; 8] = [
    ("grass", grass, [0.075, 0.125, 0.035]),
    ("forest floor", forest_floor, [0.06, 0.058, 0.03]),
    ("dirt", dirt, [0.15, 0.11, 0.07]),
    ("sand", sand, [0.4, 0.34, 0.24]),
    ("gravel", gravel, [0.22, 0.21, 0.19]),
    ("rock", rock, [0.22, 0.21, 0.195]),
    ("cliff", cliff, [0.21, 0.195, 0.175]),
    ("snow", snow, [0.82, 0.84, 0.87]),
];

static PAINTED: LazyLock<Vec<Maps>> = LazyLock::new(|| MATERIALS.iter().map(|(_, paint, _)| paint()).collect());

fn painted() -> impl Iterator<Item = (&'static str, &'static Maps)> {
    MATERIALS.iter().map(|material| material.0).zip(PAINTED.iter())
}

fn mean(texels: &[[u8; 4]], value: impl Fn([f32; 4]) -> f32) -> f32 {
    (texels.iter().map(|texel| f64::from(value(texel.map(f32::from)))).sum::<f64>() / texels.len() as f64) as f32
}

/// The mean difference in one channel between two rows (`strides` = `[SIDE, 1]`) or columns (`[1, SIDE]`).
fn difference(texels: &[[u8; 4]], channel: usize, strides: [usize; 2], lines: [usize; 2]) -> f32 {
    let at = |line: usize, k: usize| texels[line % SIDE * strides[0] + k * strides[1]][channel];
    (0..SIDE).map(|k| f32::from(at(lines[0], k).abs_diff(at(lines[1], k)))).sum::<f32>() / SIDE as f32
}

#[test]
fn tiles_wrap_without_a_seam() {
    for (name, maps) in painted() {
        for strides in [[SIDE, 1], [1, SIDE]] {
            for (texels, channel) in [(&maps.color, 1), (&maps.color, 3), (&maps.relief, 0), (&maps.relief, 3)] {
                let after = |line: usize| difference(texels, channel, strides, [line, line + 1]);
                let (seam, beside) = (after(SIDE - 1), after(SIDE - 2).max(after(0)));
                assert!(seam < beside * 1.25 + 0.1, "{name}, channel {channel}: {seam} against {beside}");
            }
        }
    }
}

#[test]
fn neighbouring_texels_differ_in_color_and_normal() {
    for (name, maps) in painted() {
        assert!(difference(&maps.color, 1, [SIDE, 1], [300, 301]) > 1.0, "{name}");
        assert!(difference(&maps.relief, 0, [SIDE, 1], [300, 301]) > 4.0, "{name}");
    }
}

#[test]
fn mean_albedos_are_those_of_the_real_materials() {
    for ((name, _, albedo), maps) in MATERIALS.iter().zip(PAINTED.iter()) {
        for (channel, expected) in albedo.iter().enumerate() {
            let found = mean(&maps.color, |texel| (texel[channel] / 255.0).powi(2));
            assert!((found / expected - 1.0).abs() < 0.15, "{name}, channel {channel}: {found}");
        }
    }
}

#[test]
fn heights_fill_their_range_evenly() {
    for (name, maps) in painted() {
        for quarter in [1.0, 2.0, 3.0] {
            let below = mean(&maps.color, |texel| f32::from(texel[3] < quarter * 64.0));
            assert!((below - quarter / 4.0).abs() < 0.03, "{name}: {below} is below quarter {quarter}");
        }
    }
}

#[test]
fn painting_again_on_other_threads_gives_the_same_bytes() {
    MATERIALS.par_iter().zip(&*PAINTED).for_each(|((name, paint, _), first)| {
        let again = paint();
        assert!(again.color == first.color && again.relief == first.relief, "{name}");
    });
}
