//! Paints a spray: a twig with its side shoots and their needles or leaves.
//!
//! It grows along the diagonal of a square, from the top left. Shoots leave a twig at about 45°, so they fill the
//! square, and a card of two triangles wastes little.

use glam::{Vec2, Vec3};

use super::canvas::FoliageCanvas;
use super::random::{ModelRng, ramp};

/// A spray's width and height in texels.
pub(super) const SIDE: usize = 256;
/// Texels between the joints of a shoot.
const STEP: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) enum Growth {
    /// Short needles all along each shoot, as on a spruce.
    Needles,
    /// Brushes of long needles at the ends of the shoots, as on a pine.
    Brushes,
    /// Rosettes of soft needles, as on a larch.
    Rosettes,
    /// Leaves of this length in texels.
    Leaves(f32),
}

pub(super) struct Spray {
    pub growth: Growth,
    /// Texels between side shoots.
    pub spacing: f32,
    /// The colours of old and of young growth.
    pub colors: [Vec3; 2],
}

/// A joint of a shoot.
struct Joint {
    at: Vec2,
    direction: Vec2,
    /// Texels to the shoot's end.
    left: f32,
    /// How much light the shoot gets. Dark shoots lie under bright ones.
    light: f32,
    radius: f32,
}

impl Spray {
    pub fn paint(&self, random: &mut ModelRng) -> FoliageCanvas {
        let (mut canvas, mut joints) = (FoliageCanvas::new([SIDE; 2]), Vec::new());
        self.shoot(&mut joints, Vec2::splat(4.0), Vec2::ONE.normalize(), 335.0, 0, random);
        for joint in &joints {
            canvas.stroke(joint.at, joint.at + joint.direction * STEP, joint.radius, Vec3::new(0.055, 0.04, 0.025));
        }
        joints.sort_by(|a, b| a.light.total_cmp(&b.light));
        for joint in &joints {
            self.clothe(&mut canvas, joint, random);
        }
        canvas
    }

    /// Texels from a point to the edge of the square, less what the needles or leaves need.
    fn room(&self, at: Vec2, direction: Vec2) -> f32 {
        let margin = match self.growth {
            Growth::Needles | Growth::Rosettes => 8.0,
            Growth::Brushes => 16.0,
            Growth::Leaves(length) => length,
        };
        let edge = Vec2::select(direction.cmpgt(Vec2::ZERO), Vec2::splat(SIDE as f32 - margin), Vec2::splat(margin));
        ((edge - at) / direction).min_element()
    }

    fn shoot(
        &self,
        joints: &mut Vec<Joint>,
        mut at: Vec2,
        mut direction: Vec2,
        length: f32,
        order: u8,
        random: &mut ModelRng,
    ) {
        let (light, curl) = (random.range(0.5, 1.35), random.spread(if order == 0 { 0.0004 } else { 0.007 }));
        let (mut left, mut side) = (length, if random.chance(0.5) { 1.0 } else { -1.0 });
        let mut fork = self.spacing * random.range(0.7, 1.4);
        while left > 0.0 && self.room(at, direction) > 0.0 {
            joints.push(Joint { at, direction, left, light, radius: 0.45 + left / 230.0 });
            direction = Vec2::from_angle(curl + random.spread(if order == 0 { 0.015 } else { 0.03 })).rotate(direction);
            (at, left, fork) = (at + direction * STEP, left - STEP, fork - STEP);
            if fork < 0.0 && order < 2 && left > 12.0 {
                (side, fork) = (-side, self.spacing * random.range(0.6, 1.4));
                let angle = if order == 0 { random.range(0.7, 0.9) } else { random.range(0.4, 0.7) };
                let out = Vec2::from_angle(side * angle).rotate(direction);
                let most = if order == 0 { left * 0.8 + 18.0 } else { (left * 0.4 + 10.0).min(self.spacing * 2.2) };
                let length = most.min(self.room(at, out)) * random.range(0.68, 1.0);
                self.shoot(joints, at, out, length, order + 1, random);
            }
        }
    }

    fn clothe(&self, canvas: &mut FoliageCanvas, joint: &Joint, random: &mut ModelRng) {
        let Joint { at, direction, left, light, .. } = *joint;
        // The foot of a spray is bare, and the growth next to it is in shade.
        let out = at.length() / SIDE as f32;
        if out < 0.12 {
            return;
        }
        let young = ramp(32.0, 6.0, left) * ramp(0.2, 0.8, out);
        let color = self.colors[0].lerp(self.colors[1], young) * light * (0.5 + 0.65 * out);
        let mut needles = |count: usize, angles: [f32; 2], length: f32| {
            for needle in 0..count {
                let angle = random.range(angles[0], angles[1]) * if needle % 2 == 0 { 1.0 } else { -1.0 };
                let from = at + direction * random.range(0.0, STEP);
                let to = from + Vec2::from_angle(angle).rotate(direction) * length * random.range(0.7, 1.1);
                canvas.stroke(from, to, 0.5, color * random.range(0.65, 1.4));
            }
        };
        match self.growth {
            Growth::Needles => needles(5, [0.3, 0.9], 8.0),
            Growth::Brushes if left < 42.0 => needles(if left <= STEP { 12 } else { 4 }, [0.1, 1.0], 15.0),
            Growth::Rosettes if ((left / STEP) as u32).is_multiple_of(3) => needles(11, [0.0, 3.0], 6.0),
            Growth::Leaves(length) if left <= STEP || (left < 120.0 && random.chance(5.0 / length)) => {
                let out = Vec2::from_angle(random.spread(if left <= STEP { 0.4 } else { 1.3 })).rotate(direction);
                let length = length * random.range(0.65, 1.0);
                let color = color * random.range(0.75, 1.25);
                canvas.leaf(at + out, at + out * length, length * random.range(0.22, 0.34), color);
            }
            _ => {}
        }
    }
}
