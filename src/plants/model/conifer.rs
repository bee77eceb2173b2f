//! Trees with one leader and tiers of branches: spruce and larch.
//!
//! A branch rises near the top of the tree and sags lower down, then lifts at its tip. Boughs lie along it like roof
//! tiles, and more hang under it.

use glam::{Quat, Vec3};

use super::Model;
use super::bark::Bark;
use super::random::{GOLDEN_ANGLE, heading, ramp};
use super::spray::{Growth, Spray};
use super::tree::{Card, Ring, Tree, Trunk};

struct Habit {
    trunk: Trunk,
    /// The height of the lowest living branch.
    crown_m: f32,
    /// The length of the longest branches.
    reach_m: f32,
    branches: usize,
    /// The pitch of the lowest branches, in radians.
    sag: f32,
    /// By what share a branch may fall short.
    ragged: f32,
}

pub(super) fn spruce() -> Model {
    let trunk = Trunk { height: 21.0, radius: 0.27, bend: 0.08, tints: [Vec3::ONE; 2] };
    let habit = Habit { trunk, crown_m: 2.9, reach_m: 3.8, branches: 128, sag: -0.55, ragged: 0.3 };
    let bark =
        Bark { plates: [16, 32], cracks: 0.55, colors: [Vec3::new(0.12, 0.08, 0.058), Vec3::new(0.19, 0.155, 0.13)] };
    let colors = [Vec3::new(0.034, 0.07, 0.03), Vec3::new(0.068, 0.118, 0.036)];
    habit.grow(11).finish(&bark, &Spray { growth: Growth::Needles, spacing: 12.0, colors }, 0.25, 0.15)
}

pub(super) fn larch() -> Model {
    let trunk = Trunk { height: 22.0, radius: 0.29, bend: 0.22, tints: [Vec3::ONE; 2] };
    let habit = Habit { trunk, crown_m: 4.6, reach_m: 4.2, branches: 104, sag: -0.3, ragged: 0.5 };
    let bark =
        Bark { plates: [8, 8], cracks: 0.8, colors: [Vec3::new(0.17, 0.095, 0.062), Vec3::new(0.23, 0.185, 0.15)] };
    let colors = [Vec3::new(0.088, 0.15, 0.036), Vec3::new(0.135, 0.195, 0.045)];
    habit.grow(23).finish(&bark, &Spray { growth: Growth::Rosettes, spacing: 15.0, colors }, 0.35, 0.4)
}

impl Habit {
    fn grow(&self, seed: u32) -> Tree {
        let mut tree = Tree::new(seed);
        self.trunk.add_to(&mut tree);
        for branch in 0..self.branches {
            // Branches come in whorls of four or five, closer together near the top.
            let whorl = ((branch as f32 / 4.5).floor() * 4.5 + tree.random.range(0.0, 2.2)) / self.branches as f32;
            let azimuth = branch as f32 * GOLDEN_ANGLE + tree.random.spread(0.4);
            self.branch(&mut tree, (1.0 - whorl).max(0.0).powf(1.2), azimuth);
        }
        for turn in [0.0, 1.6] {
            let (foot, tint) = (self.trunk.ring(self.trunk.height - 1.1).centre, tree.tint());
            tree.bough(Card { foot, spine: Vec3::Y * 1.6, wing: heading(turn, 0.0) * 0.26, fold: 0.2, tint }, 0.5);
        }
        // The dead stubs under the crown.
        for stub in 0..9 {
            let root = self.trunk.ring(self.crown_m * tree.random.range(0.4, 1.0));
            let out = heading(stub as f32 * GOLDEN_ANGLE, tree.random.range(-0.4, 0.1)) * tree.random.range(0.5, 1.4);
            tree.limb(0, &[Ring { radius: 0.025, ..root }, Ring { centre: root.centre + out, radius: 0.0, ..root }], 3);
        }
        tree
    }

    /// `down` runs from 0 at the top of the crown to 1 at its foot.
    fn branch(&self, tree: &mut Tree, down: f32, azimuth: f32) {
        let top = self.trunk.height - 0.4;
        let root = self.trunk.ring(top + (self.crown_m - top) * down);
        let outline = down.powf(0.8) * (1.0 - 0.22 * ramp(0.8, 1.0, down));
        // Whole sides of the tree do better or worse at some heights.
        let vigour = 1.0 + 0.35 * self.ragged * (down * 17.0 + 2.0 * azimuth.sin()).sin();
        let length = (0.45 + self.reach_m * outline) * vigour * tree.random.range(1.0 - self.ragged, 1.0);
        let pitch = 0.6 + (self.sag - 0.6) * down.powf(0.45) + tree.random.spread(0.12);
        let along = |t: f32| root.centre + (heading(azimuth, pitch) * t + Vec3::Y * 0.2 * down * t.powi(3)) * length;
        let (side, tint) = (heading(azimuth, 0.0).cross(Vec3::Y), tree.tint());
        if down > 0.72 {
            tree.limb(0, &[Ring { radius: 0.04, ..root }, Ring { centre: along(0.55), radius: 0.0, ..root }], 3);
        }
        let spans: &[[f32; 2]] = if length > 2.1 { &[[0.08, 0.72], [0.45, 1.0]] } else { &[[0.0, 1.0]] };
        for &[from, to] in spans {
            let spine = along(to) - along(from);
            let wing =
                Quat::from_axis_angle(spine.normalize(), tree.random.spread(0.35)) * side * spine.length() * 0.36;
            tree.bough(Card { foot: along(from), spine, wing, fold: 0.65, tint }, 0.45);
        }
        if length > 1.3 {
            let turned = azimuth + tree.random.spread(0.5);
            let spine = heading(turned, pitch * 0.4 - 0.65) * (length * 0.75).min(1.9);
            let upright = spine.cross(heading(turned, 0.0).cross(Vec3::Y));
            let wing = Quat::from_axis_angle(spine.normalize(), tree.random.spread(0.6)) * upright * 0.36;
            let foot = along((1.0 - 1.8 / length).max(0.15));
            tree.bough(Card { foot, spine, wing, fold: 0.3, tint: tint * 0.85 }, 0.5);
        }
    }
}
