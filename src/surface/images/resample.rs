//! Resizes with a tent filter as wide as the larger of the two pixels, so that shrinking averages and growing is
//! bilinear.

use glam::{DVec2, UVec2, Vec4};

/// What lies past an image's edge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edge {
    /// The image repeats.
    Wrap,
    /// Zero. Up to the edge, the outermost pixels hold their value.
    Empty,
}

pub(super) struct Resampler {
    /// For each column and each row of the result, the source columns or rows that it blends, with their weights.
    taps: [Vec<Vec<(u32, f32)>>; 2],
    source_width: usize,
}

impl Resampler {
    /// `window` is the two corners of the result, where the source spans 0 to 1.
    pub fn new(source: UVec2, result: UVec2, window: [DVec2; 2], edge: Edge) -> Self {
        let taps = [0, 1].map(|axis| {
            let pixels = f64::from(source[axis]);
            let [start, end] = window.map(|corner| corner[axis] * pixels);
            let step = (end - start) / f64::from(result[axis]);
            (0..result[axis])
                .map(|at| taps(start + (f64::from(at) + 0.5) * step, step.max(1.0), pixels, edge))
                .collect()
        });
        Self { taps, source_width: source.x as usize }
    }

    /// One row of the result, from those of the source.
    pub fn row(&self, y: usize, source_row: impl Fn(u32) -> Vec<Vec4>) -> impl Iterator<Item = Vec4> {
        let mut blended = vec![Vec4::ZERO; self.source_width];
        for &(row, weight) in &self.taps[1][y] {
            blended.iter_mut().zip(source_row(row)).for_each(|(sum, pixel)| *sum += pixel * weight);
        }
        self.taps[0].iter().map(move |taps| taps.iter().map(|&(at, weight)| blended[at as usize] * weight).sum())
    }
}

fn taps(centre: f64, radius: f64, pixels: f64, edge: Edge) -> Vec<(u32, f32)> {
    let (mut first, mut end) = ((centre - radius + 0.5).floor(), (centre + radius - 0.5).ceil());
    if edge == Edge::Empty {
        if !(0.0..=pixels).contains(&centre) {
            return Vec::new();
        }
        (first, end) = (first.max(0.0), end.min(pixels));
    }
    let weight = |at: i64| 1.0 - (at as f64 + 0.5 - centre).abs() / radius;
    let range = first as i64..end as i64;
    let total: f64 = range.clone().map(weight).sum();
    range.map(|at| (at.rem_euclid(pixels as i64) as u32, (weight(at) / total) as f32)).collect()
}
