//! Long things and flat things that grow or have fallen: blades, needles, twigs and leaves; and cracks.

use glam::{IVec2, Vec2, Vec2Swizzles, Vec3, ivec2};

use super::canvas::{CanvasPaint, MaterialCanvas, disc};
use super::grid::{ScalarGrid, floor, ramp};
use super::random::SplitMix64;

/// Visits the texels under a line whose width runs from `widths[0]` to `widths[1]`, with each one's place along
/// (0..1), place across (-1..1, towards the line's `perp`) and cover.
#[inline(always)]
fn line(from: Vec2, to: Vec2, widths: [f32; 2], mut visit: impl FnMut(IVec2, f32, f32, f32)) {
    let is_steep = (to.y - from.y).abs() > (to.x - from.x).abs();
    let (from, to) = if is_steep { (from.yx(), to.yx()) } else { (from, to) };
    let (span, per_column) = (to - from, 1.0 / (to.x - from.x));
    let stretch = 0.5 * span.length() * per_column.abs();
    let side = if is_steep { -span.x.signum() } else { span.x.signum() };
    // Every column takes as many rows as the widest needs, so that the inner loop's end is predicted.
    let rows = floor(2.0 * widths[0].max(widths[1]) * stretch) + 2;
    for x in floor(from.x.min(to.x)) + 1..floor(from.x.max(to.x)) + 1 {
        let along = (x as f32 - from.x) * per_column;
        let middle = from.y + span.y * along;
        let half = (widths[0] + (widths[1] - widths[0]) * along) * stretch;
        let (first, per_row, most) = (floor(middle - half + 0.5), side / (half + 0.5), 2.0 * half);
        for y in first..first + rows {
            let away = y as f32 - middle;
            let cover = half + 0.5 - away.abs();
            visit(
                if is_steep { ivec2(y, x) } else { ivec2(x, y) },
                along,
                away * per_row,
                if cover < most { cover } else { most },
            );
        }
    }
}

/// A ribbon or rod along a quadratic Bézier curve, with heights in z.
pub(super) struct Strand {
    pub curve: [Vec3; 3],
    /// The width at evenly spaced joints, as a share of `thickness`. The strand is straight between joints.
    pub widths: &'static [f32],
    pub thickness: f32,
    /// The albedo at the root and at the tip.
    pub albedo: [Vec3; 2],
    pub roughness: f32,
    /// A slope added to the whole strand, such as that of the moss cushion that it belongs to.
    pub tilt: Vec2,
    /// How steeply the strand falls away at its edges.
    pub camber: f32,
}

impl Strand {
    /// A round stalk of even width and colour, lying from `from` to `to`.
    pub fn rod(from: Vec3, to: Vec3, thickness: f32, albedo: Vec3) -> Self {
        let curve = [from, from.midpoint(to), to];
        Self {
            curve,
            widths: &[1.0; 2],
            thickness,
            albedo: [albedo; 2],
            roughness: 0.75,
            tilt: Vec2::ZERO,
            camber: 1.3,
        }
    }

    pub fn draw(&self, canvas: &mut MaterialCanvas) {
        let [root, bend, tip] = self.curve;
        let step = 1.0 / (self.widths.len() - 1) as f32;
        let mut from = root;
        for (joint, widths) in self.widths.windows(2).enumerate() {
            let t = (joint + 1) as f32 * step;
            let to = root.lerp(bend, t).lerp(bend.lerp(tip, t), t);
            let (forward, length) = (to - from).truncate().normalize_and_length();
            // Seen from above, a blade's steep parts would light like walls, though in life they pass light on.
            let climb = forward * ((to.z - from.z) / (length + 0.1) * 0.3).clamp(-0.35, 0.35);
            let widths = [widths[0] * self.thickness, widths[1] * self.thickness];
            let start = CanvasPaint::new(
                self.albedo[0].lerp(self.albedo[1], t - step),
                self.roughness,
                climb + self.tilt,
                from.z,
            );
            let change = CanvasPaint::new((self.albedo[1] - self.albedo[0]) * step, 0.0, Vec2::ZERO, to.z - from.z);
            let camber = (forward.perp() * self.camber).extend(0.0).extend(0.0);
            line(from.truncate(), to.truncate(), widths, |i, along, across, cover| {
                let form = start.form + change.form * along - camber * across;
                canvas.put(i, cover, CanvasPaint { color: start.color + change.color * along, form });
            });
            from = to;
        }
    }
}

/// A leaf or a petal, folded along its midrib.
pub(super) struct Leaf {
    pub stalk: Vec3,
    /// From the stalk to the tip.
    pub axis: Vec2,
    /// Width ÷ length.
    pub breadth: f32,
    pub tilt: Vec2,
    /// The slope of each half, away from the midrib.
    pub fold: f32,
    pub albedo: Vec3,
    /// How decayed the leaf is: 0 for fresh and oval, 1 for blotched, crumpled and torn.
    pub decay: f32,
}

impl Leaf {
    pub fn draw(&self, canvas: &mut MaterialCanvas, grain: &ScalarGrid) {
        let (forward, length) = self.axis.normalize_and_length();
        disc(self.stalk.truncate() + self.axis * 0.5, length * 0.5 + 1.0, |i, offset| {
            let (along, across) = (offset.dot(forward) * 2.0 / length, offset.dot(forward.perp()));
            let oval = (1.0 - along * along).max(0.0);
            let outline = oval.sqrt() * (1.0 - self.decay) + oval * (1.0 - 0.35 * along) * self.decay;
            let wear = grain.other(i, (length.to_bits() % 16) as i32) * self.decay;
            let cover = outline * (self.breadth * length * 0.5 + 0.5 + wear) - across.abs();
            if cover > 0.0 {
                let height = self.stalk.z + self.tilt.dot(offset) + self.fold * across.abs();
                let ribs = (along * length * 0.5 - across.abs()) * 0.22;
                let rib = ((ribs - floor(ribs) as f32) - 0.5).abs() - 0.25;
                let tone = 1.0 + 0.24 * wear - 0.35 * rib * self.decay + 0.3 * ramp(1.0, 0.2, across.abs());
                let crumple = forward * rib * 0.6 + grain.pair(i) * 0.22;
                let slope = self.tilt + forward.perp() * self.fold * across.clamp(-1.0, 1.0) + crumple * self.decay;
                canvas.put(i, cover, CanvasPaint::new(self.albedo * tone, 0.6 + 0.15 * self.decay, slope, height));
            }
        });
    }
}

/// Marks a jagged, forking crack that runs along `reach` and closes at both ends. `cracks` holds cover, 0..1.
pub(super) fn crack(cracks: &mut ScalarGrid, random: &mut SplitMix64, mut from: Vec2, reach: Vec2, width: f32) {
    let joints = (reach.length() / 5.0) as usize + 2;
    let opening = |joint: usize| width * (4.0 * (joint * (joints - joint)) as f32 / (joints * joints) as f32).sqrt();
    let (mut veer, mut from_width) = (0.0, 0.0);
    for joint in 1..=joints {
        if random.chance(0.2) {
            veer = random.signed(0.35);
        }
        let to = from + Vec2::from_angle(veer + random.signed(0.45)).rotate(reach) / joints as f32;
        let to_width = opening(joint) * random.range(0.4, 1.3);
        line(from, to, [from_width, to_width], |i, _, _, cover| cracks[i] = cracks[i].max(cover.min(1.0)));
        if width > 0.6 && random.chance(0.09) {
            let fork = Vec2::from_angle(random.signed(1.5)).rotate(reach) * random.range(0.2, 0.5);
            crack(cracks, random, to, fork, width * 0.6);
        }
        (from, from_width) = (to, to_width);
    }
}
