//! Trees whose crown is a heap of clumps: beech, fig and bush, and the pine and juniper, which are built like them.
//!
//! Clumps are spread over a ragged ellipsoid. Working outwards, each gets a limb from the wood that reaches it most
//! easily, so the limbs fork as real ones do. Boughs arch over each clump like the ribs of an umbrella.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use super::bark::Bark;
use super::mesh::MeshSet;
use super::random::{GOLDEN_ANGLE, heading, spiral};
use super::spray::{Growth, Spray};
use super::tree::{Card, Ring, Tree, Trunk};

struct BroadleafHabit {
    trunk: Trunk,
    /// The height of the lowest fork.
    fork_m: f32,
    /// The height of the crown's middle, and how far the clumps lie from it.
    middle_m: f32,
    radii: Vec3,
    clumps: usize,
    /// Boughs in a clump, and their length.
    boughs: usize,
    bough_m: f32,
    /// A clump's height over its width.
    plump: f32,
    /// The pitch at which limbs like to rise, in radians.
    rise: f32,
}

pub(super) fn beech() -> MeshSet {
    let trunk = Trunk { height: 13.0, radius: 0.31, bend: 0.3, tints: [Vec3::ONE; 2] };
    let radii = Vec3::new(3.8, 4.9, 3.6);
    let habit = BroadleafHabit {
        trunk,
        fork_m: 2.6,
        middle_m: 8.6,
        radii,
        clumps: 27,
        boughs: 9,
        bough_m: 2.8,
        plump: 0.8,
        rise: 0.8,
    };
    let bark =
        Bark { plates: [16, 8], cracks: 0.3, colors: [Vec3::new(0.085, 0.078, 0.06), Vec3::new(0.165, 0.155, 0.13)] };
    let colors = [Vec3::new(0.062, 0.125, 0.026), Vec3::new(0.1, 0.17, 0.032)];
    habit.grow(5).finish(&bark, &Spray { growth: Growth::Leaves(19.0), spacing: 17.0, colors }, 0.3, 0.5)
}

pub(super) fn pine() -> MeshSet {
    let trunk = Trunk {
        height: 16.8,
        radius: 0.28,
        bend: 0.4,
        tints: [Vec3::new(0.45, 0.6, 0.75), Vec3::new(1.0, 0.85, 0.65)],
    };
    let radii = Vec3::new(2.8, 5.2, 2.6);
    let habit = BroadleafHabit {
        trunk,
        fork_m: 5.5,
        middle_m: 11.6,
        radii,
        clumps: 28,
        boughs: 9,
        bough_m: 2.15,
        plump: 0.5,
        rise: 0.3,
    };
    let bark =
        Bark { plates: [8, 8], cracks: 0.75, colors: [Vec3::new(0.21, 0.11, 0.06), Vec3::new(0.26, 0.175, 0.115)] };
    let colors = [Vec3::new(0.034, 0.066, 0.028), Vec3::new(0.058, 0.098, 0.035)];
    habit.grow(8).finish(&bark, &Spray { growth: Growth::Brushes, spacing: 18.0, colors }, 0.25, 0.2)
}

pub(super) fn juniper() -> MeshSet {
    let habit = BroadleafHabit {
        trunk: Trunk { height: 4.0, radius: 0.2, bend: 0.35, tints: [Vec3::ONE; 2] },
        fork_m: 0.5,
        middle_m: 2.5,
        radii: Vec3::new(1.9, 1.8, 1.7),
        clumps: 16,
        boughs: 8,
        bough_m: 1.6,
        plump: 0.9,
        rise: 0.6,
    };
    let bark = Bark { plates: [16, 8], cracks: 0.7, colors: [Vec3::new(0.12, 0.09, 0.07), Vec3::new(0.2, 0.17, 0.14)] };
    let colors = [Vec3::new(0.05, 0.075, 0.035), Vec3::new(0.085, 0.11, 0.05)];
    habit.grow(11).finish(&bark, &Spray { growth: Growth::Brushes, spacing: 16.0, colors }, 0.08, 0.2)
}

/// A tree of the rainforest, with a bare trunk and a wide, flat crown.
pub(super) fn fig() -> MeshSet {
    let habit = BroadleafHabit {
        trunk: Trunk { height: 17.5, radius: 0.45, bend: 0.4, tints: [Vec3::ONE; 2] },
        fork_m: 7.0,
        middle_m: 14.5,
        radii: Vec3::new(5.8, 3.8, 5.5),
        clumps: 26,
        boughs: 9,
        bough_m: 3.7,
        plump: 0.6,
        rise: 0.6,
    };
    let bark = Bark { plates: [16, 8], cracks: 0.2, colors: [Vec3::new(0.11, 0.1, 0.07), Vec3::new(0.2, 0.19, 0.15)] };
    let colors = [Vec3::new(0.035, 0.1, 0.018), Vec3::new(0.07, 0.16, 0.024)];
    habit.grow(14).finish(&bark, &Spray { growth: Growth::Leaves(21.0), spacing: 17.0, colors }, 0.3, 0.4)
}

pub(super) fn bush() -> MeshSet {
    let mut tree = Tree::new(3);
    for shoot in 0..36 {
        let out = spiral(shoot, 70) + tree.random.direction() * 0.2;
        let middle = Vec3::Y * 0.18
            + out * Vec3::new(0.56, 0.76, 0.52) * if shoot % 4 == 3 { 0.45 } else { tree.random.range(0.75, 1.05) };
        let spine =
            (out * 0.7 + Vec3::Y * 0.2 + tree.random.direction() * 0.7).normalize() * tree.random.range(0.7, 0.95);
        let wing = spine.cross(out + Vec3::Y + tree.random.direction()).normalize() * spine.length() * 0.45;
        let tint = tree.tint();
        tree.bough(Card { foot: middle - spine * 0.6, spine, wing, fold: 0.35, tint }, 0.6);
    }
    for stem in 0..4 {
        let root = Ring { centre: Vec3::Y * -0.25, radius: 0.03, tint: Vec3::ONE };
        tree.limb(0, &[root, Ring { centre: heading(stem as f32 * GOLDEN_ANGLE, 1.0) * 0.6, radius: 0.0, ..root }], 3);
    }
    let bark =
        Bark { plates: [16, 8], cracks: 0.3, colors: [Vec3::new(0.08, 0.06, 0.04), Vec3::new(0.14, 0.11, 0.08)] };
    let colors = [Vec3::new(0.052, 0.105, 0.028), Vec3::new(0.095, 0.155, 0.036)];
    tree.finish(&bark, &Spray { growth: Growth::Leaves(26.0), spacing: 23.0, colors }, 0.05, 0.4)
}

impl BroadleafHabit {
    fn grow(&self, seed: u32) -> Tree {
        let mut tree = Tree::new(seed);
        self.trunk.add_to(&mut tree);
        let mut clumps: Vec<_> = (0..self.clumps).map(|clump| self.place(clump, &mut tree)).collect();
        let fork = self.trunk.ring(self.fork_m).centre;
        clumps.sort_by(|a, b| b.distance(fork).total_cmp(&a.distance(fork)));
        let heights = (0..12).map(|step| self.fork_m + (self.trunk.height - self.fork_m) * step as f32 / 13.0);
        let mut wood: Vec<_> = heights.map(|y| self.trunk.ring(y)).collect();
        for centre in clumps {
            self.limb(&mut tree, &mut wood, centre);
            self.clump(&mut tree, centre);
        }
        tree
    }

    fn place(&self, clump: usize, tree: &mut Tree) -> Vec3 {
        // The underside stays open, and the crown narrows upwards like an egg.
        let out = spiral(clump, self.clumps + 2) + tree.random.direction() * 0.14;
        let girth = tree.random.range(0.68, 1.12) * (1.0 - 0.22 * out.y);
        let y = self.middle_m + out.y * self.radii.y;
        self.trunk.ring(y.min(self.trunk.height)).centre.with_y(y) + out.with_y(0.0) * self.radii * girth
    }

    fn limb(&self, tree: &mut Tree, wood: &mut Vec<Ring>, to: Vec3) {
        let effort = |ring: &Ring| {
            let way = to - ring.centre;
            way.length() * (0.35 + (way.normalize().y.asin() - self.rise).abs()) / ring.radius.sqrt()
        };
        let Some(&root) = wood.iter().min_by(|a, b| effort(a).total_cmp(&effort(b))) else { return };
        let length = root.centre.distance(to);
        let radius = (0.03 + 0.014 * length).min(root.radius * 0.8);
        let bend = (tree.random.direction() * 0.07 - Vec3::Y * 0.08) * length;
        let kink = tree.random.direction() * 0.055 * length;
        let ring = |t: f32| Ring {
            centre: root.centre.lerp(to, t) + bend * 4.0 * t * (1.0 - t) + kink * (t * TAU).sin(),
            radius: radius * (1.0 - t).powf(0.55),
            ..root
        };
        tree.limb(0, &[0.0, 0.3, 0.62, 1.0].map(ring), if radius > 0.105 { 5 } else { 3 });
        if length > 3.6 {
            tree.limb(1, &[0.0, 0.5, 1.0].map(ring), 3);
        } else {
            tree.limb(1, &[0.0, 1.0].map(ring), 3);
        }
        wood.extend([0.3, 0.62].map(ring));
    }

    fn clump(&self, tree: &mut Tree, centre: Vec3) {
        let (size, tint) = (self.bough_m * tree.random.range(0.8, 1.15), tree.tint());
        let outwards = (centre - Vec3::Y * self.middle_m).normalize();
        let turn = Quat::from_rotation_arc(Vec3::Y, (Vec3::Y * 1.6 + outwards * self.plump).normalize())
            * Quat::from_rotation_y(tree.random.spread(3.0));
        let squash = Vec3::new(1.0, self.plump, 1.0);
        for bough in 0..self.boughs {
            let out = turn * spiral(bough, self.boughs * 3 / 2) + tree.random.direction() * 0.2;
            let middle = centre + out * squash * size * tree.random.range(0.3, 0.5);
            let spine =
                (out * squash + tree.random.direction() * 0.45 + Vec3::Y * (0.45 - self.plump)).normalize() * size;
            let wing = spine.cross(Vec3::Y + tree.random.direction() * 0.9).normalize() * size * 0.45;
            tree.bough(Card { foot: middle - spine * 0.5, spine, wing, fold: 0.4, tint }, 0.7);
        }
    }
}
