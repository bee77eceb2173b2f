//! The canvas on which a material's tile is painted. Shapes hide one another by height, and each stores the slope of
//! its own surface, since finite differences cannot find the slope of a blade two texels wide.

use std::f32::consts::FRAC_PI_3;

use glam::{IVec2, Vec2, Vec3, Vec4, ivec2, vec2};

use super::grid::{ScalarGrid, fill, floor, nearest, sample};
use super::{Maps, SIDE};

/// Texels from one row to the next. With a power of two, a column would fall in a single set of the cache.
const PITCH: usize = SIDE + 2;

#[derive(Clone, Copy, Default)]
pub(super) struct CanvasPaint {
    /// Albedo, and roughness in w.
    pub color: Vec4,
    /// Rise per texel towards +column and +row, and height in z.
    pub form: Vec4,
}

impl CanvasPaint {
    pub fn new(albedo: Vec3, roughness: f32, slope: Vec2, height: f32) -> Self {
        Self { color: albedo.extend(roughness), form: slope.extend(height).extend(0.0) }
    }
}

/// How a painted tile becomes maps.
pub(super) struct MapSettings {
    /// The mean of the albedo's three channels, which is met by scaling.
    pub brightness: f32,
    /// The share of the slope of the heights that is added to each thing's own, which rounds off its outline.
    pub rounding: f32,
    /// Scales heights for occlusion: less for things that let light through.
    pub shade: f32,
    /// How much of its albedo a wholly occluded texel loses, for the shadows that no normal map casts.
    pub gloom: f32,
}

pub(super) struct MaterialCanvas(Vec<CanvasPaint>);

fn slot(i: IVec2) -> usize {
    i.y as usize % SIDE * PITCH + i.x as usize % SIDE
}

impl MaterialCanvas {
    /// Bare ground. `surface` gives a texel's albedo, its roughness, and a slope to add to that of the heights.
    pub fn new(height: &ScalarGrid, surface: impl Fn(IVec2) -> (Vec3, f32, Vec2)) -> Self {
        let mut texels = Vec::with_capacity(SIDE * PITCH);
        // Channel by channel, so that `surface` is vectorised.
        let mut channels = [[0.0; SIDE]; 6];
        for y in 0..SIDE as i32 {
            for x in 0..SIDE {
                let (albedo, roughness, slope) = surface(ivec2(x as i32, y));
                let values = [albedo.x, albedo.y, albedo.z, roughness, slope.x, slope.y];
                channels.iter_mut().zip(values).for_each(|(channel, value)| channel[x] = value);
            }
            let ([r, g, b, roughness, slope_x, slope_y], [rise_x, rise_y]) = (&channels, &height.slopes(y));
            texels.extend((0..SIDE).map(|x| {
                let slope = vec2(slope_x[x], slope_y[x]) + vec2(rise_x[x], rise_y[x]);
                CanvasPaint::new(Vec3::new(r[x], g[x], b[x]), roughness[x], slope, height[ivec2(x as i32, y)])
            }));
            texels.extend([CanvasPaint::default(); PITCH - SIDE]);
        }
        Self(texels)
    }

    /// The point on top of what has been painted.
    pub fn top(&self, point: Vec2) -> Vec3 {
        point.extend(self.0[slot(nearest(point))].form.z)
    }

    /// Paints the share `cover` of a texel, unless something higher is there. A branch would be mispredicted.
    #[inline(always)]
    pub fn put(&mut self, i: IVec2, cover: f32, paint: CanvasPaint) {
        let old = &mut self.0[slot(i)];
        let lead = Vec4::splat((paint.form.z - old.form.z) * 4.0);
        let cover = Vec4::splat(cover).min(lead).clamp(Vec4::ZERO, Vec4::ONE);
        old.color += (paint.color - old.color) * cover;
        old.form += (paint.form - old.form) * cover;
    }

    pub fn finish(self, finish: MapSettings) -> Maps {
        let height = ScalarGrid::from_fn(|i| self.0[slot(i)].form.z);
        let open = openness(&height, finish.shade);
        let light = |i: IVec2| 1.0 - finish.gloom * (1.0 - open[i]);
        let total: f32 = sample().map(|i| self.0[slot(i)].color.truncate().element_sum() * light(i)).sum();
        let (gain, rank) = (finish.brightness * 3.0 * sample().len() as f32 / total, ranking(&height));
        let mut maps = Maps { color: Vec::with_capacity(SIDE * SIDE), relief: Vec::with_capacity(SIDE * SIDE) };
        let (mut channels, mut words) = ([[0.0; SIDE]; 6], [0; SIDE]);
        for y in 0..SIDE as i32 {
            let texel = |x: usize| ivec2(x as i32, y);
            for (x, CanvasPaint { color, form }) in self.0[slot(texel(0))..][..SIDE].iter().enumerate() {
                let values = [color.x, color.y, color.z, color.w, form.x, form.y];
                channels.iter_mut().zip(values).for_each(|(channel, value)| channel[x] = value);
            }
            let ([r, g, b, roughness, slope_x, slope_y], [rise_x, rise_y]) = (&channels, &height.slopes(y));
            fill(&mut words, |x| {
                let encode = |albedo: f32| byte((albedo * gain * light(texel(x))).sqrt());
                encode(r[x]) | encode(g[x]) << 8 | encode(b[x]) << 16
            });
            maps.color.extend((0..SIDE).map(|x| (words[x] | rank(height[texel(x)]) << 24).to_le_bytes()));
            fill(&mut words, |x| {
                let step = vec2(rise_x[x], rise_y[x]).clamp(Vec2::splat(-2.0), Vec2::splat(2.0));
                let slope = vec2(slope_x[x], slope_y[x]) + step * finish.rounding;
                let normal = 0.5 - slope * (0.5 / (1.0 + slope.length_squared()).sqrt());
                byte(normal.x) | byte(normal.y) << 8 | byte(roughness[x]) << 16 | byte(open[texel(x)]) << 24
            });
            maps.relief.extend(words.iter().map(|word| word.to_le_bytes()));
        }
        maps
    }
}

/// The nearest of 0..=255 to a share, and 0 for NaN.
fn byte(share: f32) -> u32 {
    let share = if share > 0.0 { share } else { 0.0 };
    floor(if share < 1.0 { share } else { 1.0 } * 255.0 + 0.5) as u32
}

/// Visits the texels within `radius` of `centre`, with the offset of each.
#[inline(always)]
pub(super) fn disc(centre: Vec2, radius: f32, mut visit: impl FnMut(IVec2, Vec2)) {
    for y in floor(centre.y - radius) + 1..floor(centre.y + radius) + 1 {
        let down = y as f32 - centre.y;
        let half = (radius * radius - down * down).abs().sqrt();
        for x in floor(centre.x - half) + 1..floor(centre.x + half) + 1 {
            visit(ivec2(x, y), vec2(x as f32 - centre.x, down));
        }
    }
}

/// Maps a height to the share of the tile that is lower, so that all materials compete evenly when blended by height.
fn ranking(height: &ScalarGrid) -> impl Fn(f32) -> u32 {
    const BINS: usize = 4096;
    let mut sorted: Vec<f32> = sample().map(|i| height[i]).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let (low, per_bin) = (sorted[0], BINS as f32 / (sorted[sorted.len() - 1] - sorted[0]));
    let share_below = |level: f32| sorted.partition_point(|&height| height < level) * 255 / sorted.len();
    let ranks: [u8; BINS] = std::array::from_fn(|bin| share_below(low + (bin as f32 + 0.5) / per_bin) as u8);
    move |height| ranks[floor((height - low) * per_bin).clamp(0, BINS as i32 - 1) as usize].into()
}

/// The share of the sky's light that reaches each texel, from the horizon in six directions.
fn openness(height: &ScalarGrid, shade: f32) -> ScalarGrid {
    // Each ring is turned a little, or a tall thing would cast a star.
    let directions = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|direction: f32| {
        [(1.4, 0.0), (4.5, 0.5), (12.0, 0.2), (30.0, 0.7)]
            .map(|(distance, turn)| nearest(Vec2::from_angle(direction * FRAC_PI_3 + turn) * distance))
    });
    let mut others = [[0.0; SIDE]; 4];
    ScalarGrid::from_rows(|y, open| {
        for steps in directions {
            others.iter_mut().zip(steps).for_each(|(other, step)| height.read_row(ivec2(0, y) + step, other));
            let scales = steps.map(|step| shade / step.as_vec2().length());
            for (x, open) in open.iter_mut().enumerate() {
                let own = height[ivec2(x as i32, y)];
                let rises = others.iter().zip(scales).map(|(other, scale)| (other[x] - own) * scale);
                let horizon = rises.fold(0.0, |highest, rise| if rise > highest { rise } else { highest });
                *open += 1.0 / 6.0 / (1.0 + horizon * horizon);
            }
        }
    })
}
