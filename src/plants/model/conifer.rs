//! Trees with one leader and tiers of branches: spruce and larch.
//!
//! A branch rises near the top of the tree and sags lower down, then lifts at its tip. Boughs lie along it like roof
//! tiles, and more hang under it.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use super::bark::Bark;
use super::mesh::MeshSet;
use super::random::{GOLDEN_ANGLE, heading, ramp};
use super::spray::{Growth, Spray};
use super::tree::{Card, Ring, Tree, Trunk};

struct ConiferHabit {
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

pub(super) fn spruce() -> MeshSet {
    let trunk = Trunk { height: 20.0, radius: 0.25, bend: 0.08, tints: [Vec3::ONE; 2] };
    let habit = ConiferHabit { trunk, crown_m: 3.2, reach_m: 4.3, branches: 120, sag: -0.5, ragged: 0.3 };
    let bark =
        Bark { plates: [16, 32], cracks: 0.55, colors: [Vec3::new(0.085, 0.058, 0.04), Vec3::new(0.135, 0.11, 0.088)] };
    let colors = [Vec3::new(0.035, 0.068, 0.027), Vec3::new(0.074, 0.122, 0.034)];
    habit.grow(11).finish(&bark, &Spray { growth: Growth::Needles, spacing: 17.0, colors }, 0.25, 0.15)
}

pub(super) fn larch() -> MeshSet {
    let trunk = Trunk { height: 22.0, radius: 0.29, bend: 0.22, tints: [Vec3::ONE; 2] };
    let habit = ConiferHabit { trunk, crown_m: 4.4, reach_m: 4.7, branches: 116, sag: -0.25, ragged: 0.42 };
    let bark =
        Bark { plates: [8, 8], cracks: 0.8, colors: [Vec3::new(0.11, 0.066, 0.042), Vec3::new(0.165, 0.13, 0.1)] };
    let colors = [Vec3::new(0.078, 0.135, 0.034), Vec3::new(0.12, 0.178, 0.042)];
    habit.grow(23).finish(&bark, &Spray { growth: Growth::Rosettes, spacing: 16.0, colors }, 0.35, 0.4)
}

impl ConiferHabit {
    fn grow(&self, seed: u32) -> Tree {
        let mut tree = Tree::new(seed);
        self.trunk.add_to(&mut tree);
        for branch in 0..self.branches {
            // Branches come in whorls of four or five, closer together near the top.
            let whorl = ((branch as f32 / 4.5).floor() * 4.5 + tree.random.range(0.0, 2.2)) / self.branches as f32;
            let azimuth = branch as f32 * GOLDEN_ANGLE + tree.random.spread(0.4);
            self.branch(&mut tree, (1.0 - whorl).max(0.0).powf(1.12), azimuth);
        }
        for turn in [0.0, 1.6] {
            let (foot, tint) = (self.trunk.ring(self.trunk.height - 1.1).centre, tree.tint());
            tree.bough(Card { foot, spine: Vec3::Y * 1.6, wing: heading(turn, 0.0) * 0.26, fold: 0.2, tint }, 0.5);
        }
        // The dead stubs under the crown.
        for stub in 0..9 {
            let root = self.trunk.ring(self.crown_m * tree.random.range(0.4, 1.0));
            let out = heading(stub as f32 * GOLDEN_ANGLE, tree.random.range(-0.4, 0.1)) * tree.random.range(0.35, 1.0);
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
        let length = (0.55 + self.reach_m * outline) * vigour * tree.random.range(1.0 - self.ragged, 1.0);
        let pitch = 0.55 + (self.sag - 0.55) * down.powf(0.4) + tree.random.spread(0.12);
        let along = |t: f32| root.centre + (heading(azimuth, pitch) * t + Vec3::Y * 0.2 * down * t.powi(3)) * length;
        let (side, tint) = (heading(azimuth, 0.0).cross(Vec3::Y), tree.tint());
        if down > 0.78 {
            tree.limb(0, &[Ring { radius: 0.04, ..root }, Ring { centre: along(0.55), radius: 0.0, ..root }], 3);
        }
        let spans: &[[f32; 2]] = if length > 2.8 { &[[0.0, 0.75], [0.4, 1.0]] } else { &[[0.0, 1.0]] };
        for &[from, to] in spans {
            let spine = along(to) - along(from);
            let wing =
                Quat::from_axis_angle(spine.normalize(), tree.random.spread(0.35)) * side * spine.length() * 0.46;
            tree.bough(Card { foot: along(from), spine, wing, fold: 0.6, tint }, 0.45);
        }
        // A long branch has a curtain of twigs under it. A short one has a skirt that hides the trunk.
        let spine = heading(azimuth + tree.random.spread(0.5), pitch * 0.3 - 0.75) * (0.4 + length * 0.7).min(2.3);
        let roll = tree.random.spread(0.6) + if length > 2.0 { FRAC_PI_2 } else { 0.0 };
        let wing = Quat::from_axis_angle(spine.normalize(), roll) * spine.cross(Vec3::Y).normalize();
        let foot = along((1.0 - 2.2 / length).max(0.1));
        if down > 0.04 {
            tree.bough(Card { foot, spine, wing: wing * spine.length() * 0.42, fold: 0.35, tint: tint * 0.85 }, 0.5);
        }
    }
}
