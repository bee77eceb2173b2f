//! A tile being painted: things hide one another by height, and each keeps the slope of its own surface, since a
//! blade two texels wide has no slope that differences of height could find.

use glam::{IVec2, Vec2, Vec3, ivec2, vec2};

use super::field::{Field, TEXELS, floor, index, texel};
use super::{Maps, SIDE};

#[derive(Clone, Copy)]
pub(super) struct Paint {
    pub albedo: Vec3,
    pub roughness: f32,
    /// Rise per texel, towards +column and +row.
    pub slope: Vec2,
}

pub(super) struct Canvas {
    pub height: Field,
    pub paint: Vec<Paint>,
}

/// How a painted tile becomes maps.
pub(super) struct Finish {
    /// The mean of the albedo's three channels, which is met by scaling.
    pub brightness: f32,
    /// The share of the slope of the heights that is added to each thing's own, which rounds off its outline.
    pub rounding: f32,
    /// Scales heights for occlusion: less for things that let light through.
    pub shade: f32,
}

impl Canvas {
    /// Bare ground, with an albedo for each texel's index.
    pub fn new(height: Field, roughness: f32, mut albedo: impl FnMut(usize, &Field) -> Vec3) -> Self {
        let paint = (0..TEXELS).map(|i| Paint { albedo: albedo(i, &height), roughness, slope: height.slope(i) });
        Self { paint: paint.collect(), height }
    }

    /// Paints the share `cover` of a texel, unless something higher is there.
    #[inline]
    pub fn put(&mut self, i: usize, height: f32, cover: f32, paint: impl FnOnce() -> Paint) {
        if cover > 0.0 && height > self.height[i] {
            let (old, new, cover) = (&mut self.paint[i], paint(), cover.min(1.0));
            old.albedo = old.albedo.lerp(new.albedo, cover);
            old.roughness += (new.roughness - old.roughness) * cover;
            old.slope = old.slope.lerp(new.slope, cover);
            self.height[i] += (height - self.height[i]) * cover;
        }
    }

    pub fn finish(self, finish: Finish) -> Maps {
        let sample = self.paint.iter().step_by(61);
        let count = 3.0 * sample.len() as f32;
        let gain = finish.brightness * count / sample.map(|paint| paint.albedo.element_sum()).sum::<f32>();
        let rank = ranking(&self.height);
        let byte = |value: f32| (value * 255.0 + 0.5) as u8;
        let mut maps = Maps { color: Vec::with_capacity(TEXELS), relief: Vec::with_capacity(TEXELS) };
        for (y, row) in self.paint.chunks_exact(SIDE).enumerate() {
            maps.color.extend(row.iter().zip(self.height.row(y as i32)).map(|(paint, &height)| {
                let [r, g, b] = (paint.albedo * gain).to_array().map(|linear| byte(linear.sqrt()));
                [r, g, b, rank(height)]
            }));
            let open = openness(&self.height, y as i32, finish.shade);
            maps.relief.extend(row.iter().zip(open).enumerate().map(|(x, (paint, open))| {
                let step = self.height.slope(y * SIDE + x).clamp(Vec2::splat(-2.0), Vec2::splat(2.0));
                let slope = paint.slope + step * finish.rounding;
                let normal = 0.5 - slope * (0.5 / (1.0 + slope.length_squared()).sqrt());
                [byte(normal.x), byte(normal.y), byte(paint.roughness), byte(open)]
            }));
        }
        maps
    }
}

/// Visits the texels within `radius` of `centre`, with the index and the offset of each.
#[inline]
pub(super) fn disc(centre: Vec2, radius: f32, mut visit: impl FnMut(usize, Vec2)) {
    for y in floor(centre.y - radius) + 1..=floor(centre.y + radius) {
        let down = y as f32 - centre.y;
        let half = (radius * radius - down * down).max(0.0).sqrt();
        for x in floor(centre.x - half) + 1..floor(centre.x + half) + 1 {
            visit(index(ivec2(x, y)), vec2(x as f32 - centre.x, down));
        }
    }
}

/// Maps a height to the share of the tile that is lower, so that all materials compete evenly when blended by height.
fn ranking(height: &Field) -> impl Fn(f32) -> u8 {
    const BINS: usize = 4096;
    let mut sample: Vec<f32> = height.0.iter().copied().step_by(61).collect();
    sample.sort_unstable_by(f32::total_cmp);
    let (low, bin) = (sample[0], (sample[sample.len() - 1] - sample[0]) / BINS as f32);
    let share_below = |level: f32| sample.partition_point(|&height| height < level) * 255 / sample.len();
    let ranks: [u8; BINS] = std::array::from_fn(|k| share_below(low + (k as f32 + 0.5) * bin) as u8);
    move |height| ranks[(((height - low) / bin) as u32 as usize).min(BINS - 1)]
}

/// The share of the sky's light that reaches each texel of a row, from the horizon in eight directions.
fn openness(height: &Field, y: i32, shade: f32) -> [f32; SIDE] {
    let mut open = [0.0; SIDE];
    for direction in 0..8 {
        let mut horizon = [0.0_f32; SIDE];
        for distance in [1.5, 4.0, 9.0, 19.0, 40.0] {
            // Each ring is turned a little, or a tall thing would cast a star.
            let turn = direction as f32 * std::f32::consts::FRAC_PI_4 + (distance - 1.5) * 0.11;
            let step: IVec2 = (Vec2::from_angle(turn) * distance * 0.95).round().as_ivec2();
            let scale = shade / step.as_vec2().length();
            let (wrapped, ahead) = height.row(y + step.y).split_at(texel(index(step)).x as usize);
            for (start, others) in [(0, ahead), (ahead.len(), wrapped)] {
                for ((horizon, own), other) in horizon[start..].iter_mut().zip(&height.row(y)[start..]).zip(others) {
                    let rise = (other - own) * scale;
                    *horizon = if rise > *horizon { rise } else { *horizon };
                }
            }
        }
        open.iter_mut().zip(&horizon).for_each(|(open, rise)| *open += 0.125 / (1.0 + rise * rise));
    }
    open
}
