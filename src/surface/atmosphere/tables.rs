//! Look-up tables of transmittance and multiple scattering, by height and sun elevation.

use std::f32::consts::PI;

use glam::Vec4;

use super::air::{self, SkyRay, TOP_KM};

const GROUND_ALBEDO: f32 = 0.25;

/// Rows are heights, closest together near the ground. Columns are sun elevations, closest together at that height's
/// horizon. It holds fourth roots: twilight falls threefold in a degree, and a straight line between samples would
/// pulse.
pub(super) struct SkyLut {
    roots: Vec<Vec4>,
    size: [usize; 2],
    /// The signed root of the first column's sine over the horizon.
    first: f32,
}

/// A table at one height.
#[derive(Clone, Copy)]
pub(super) struct LutRow<'a> {
    rows: [&'a [Vec4]; 2],
    blend: f32,
    horizon: f32,
    first: f32,
    columns_per_root: f32,
}

/// The signed root of the last column's sine over the horizon: the zenith, even from the top of the air.
const LAST: f32 = 1.08;

impl SkyLut {
    /// Fills a table. `row` takes a height and the sines of the sun elevations at that height.
    fn new(size: [usize; 2], first: f32, row: impl Fn(f32, &[f32]) -> Vec<Vec4>) -> Self {
        let share = |index: usize, count: usize| index as f32 / (count - 1) as f32;
        let rows = (0..size[1]).flat_map(|index| {
            let height = TOP_KM * share(index, size[1]).powi(2);
            let roots = (0..size[0]).map(|column| first + (LAST - first) * share(column, size[0]));
            row(height, &roots.map(|root| (air::horizon(height) + root * root.abs()).min(1.0)).collect::<Vec<_>>())
        });
        Self { roots: rows.map(|light| light.map(|value| value.sqrt().sqrt())).collect(), size, first }
    }

    /// The share of sunlight that arrives. It falls to zero in the first column, as the sun meets the horizon.
    pub fn direct(haze: f32) -> Self {
        Self::new([64, 32], 0.0, |height, sines| {
            let lit = sines[1..].iter().map(|&sine| SkyRay { height, sine }.transmittance(haze));
            [Vec4::ZERO].into_iter().chain(lit).collect()
        })
    }

    /// The mean radiance from all round, of light scattered once or more, for a sun of unit irradiance. Each bounce is
    /// taken to be isotropic and to keep the same share as the one before, so that all of them are a geometric series.
    pub fn scattered(direct: &Self, haze: f32) -> Self {
        const ELEVATIONS: usize = 12;
        const AZIMUTH_COSINES: [f32; 3] = [0.866, 0.0, -0.866];
        Self::new([40, 14], -0.55, |height, suns| {
            let (mut once, mut kept) = (vec![Vec4::ZERO; suns.len()], Vec4::ZERO);
            let cosines: Vec<_> = suns.iter().map(|sine| (1.0 - sine * sine).sqrt()).collect();
            for index in 0..ELEVATIONS {
                // Most directions lie near the horizon, where most of the air is.
                let root = (2 * index + 1) as f32 / ELEVATIONS as f32 - 1.0;
                let (ray, weight) = (SkyRay { height, sine: root * root.abs() }, 2.0 * root.abs() / ELEVATIONS as f32);
                let (steps, passed) = ray.march(12, haze);
                for step in &steps {
                    let (level, share) = (direct.level(step.height), (step.rayleigh + step.mie) * weight);
                    kept += share;
                    for ((once, sine), cosine) in once.iter_mut().zip(suns).zip(&cosines) {
                        let lit = AZIMUTH_COSINES.map(|it| level.at(step.up[0] * cosine * it + step.up[1] * sine));
                        *once += share * (lit[0] + lit[1] + lit[2]) / (3.0 * 4.0 * PI);
                    }
                }
                if ray.hits_ground() {
                    let (level, share) = (direct.level(0.0), passed * weight * GROUND_ALBEDO);
                    kept += share;
                    for (once, &sine) in once.iter_mut().zip(suns) {
                        *once += share * level.at(sine) * sine.max(0.0) / PI;
                    }
                }
            }
            once.into_iter().map(|once| once / (1.0 - kept)).collect()
        })
    }

    pub fn level(&self, height: f32) -> LutRow<'_> {
        let [columns, rows] = self.size;
        let (row, blend) = cell((height / TOP_KM).sqrt() * (rows - 1) as f32, rows);
        LutRow {
            rows: [row, row + 1].map(|row| &self.roots[row * columns..][..columns]),
            blend,
            horizon: air::horizon(height),
            first: self.first,
            columns_per_root: (columns - 1) as f32 / (LAST - self.first),
        }
    }
}

impl LutRow<'_> {
    /// The table's value for a sun whose elevation has this sine.
    #[inline]
    pub fn at(&self, sine: f32) -> Vec4 {
        let over = sine - self.horizon;
        let position = (over.abs().sqrt().copysign(over) - self.first) * self.columns_per_root;
        let (column, along) = cell(position, self.rows[0].len());
        let [low, high] = self.rows;
        let root =
            low[column].lerp(low[column + 1], along).lerp(high[column].lerp(high[column + 1], along), self.blend);
        (root * root) * (root * root)
    }
}

/// The index of the sample before a position, and the fraction of the way to the next.
pub(super) fn cell(position: f32, samples: usize) -> (usize, f32) {
    let index = (position as i32).clamp(0, samples as i32 - 2);
    (index as usize, (position - index as f32).clamp(0.0, 1.0))
}
