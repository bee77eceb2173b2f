//! The simple shape that stands for a plant's wood or a rock in a physics engine.

use glam::{Vec3, Vec3Swizzles};

use super::mesh_builder::MeshBuilder;

/// A trunk is measured at this height in metres, or at this share of a low plant's height.
const GIRTH_HEIGHT: f32 = 1.0;
const GIRTH_SHARE: f32 = 0.3;
/// A shape with no foliage is a rock if it is no taller than this many times its width.
const SQUAT: f32 = 1.5;

/// An upright shape on a model's axis. Lengths are metres, and `top` counts from the ground.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Solid {
    Trunk { radius: f32, top: f32 },
    Rock { radius: f32, top: f32 },
}

impl Solid {
    /// `None` if it is all foliage.
    pub(super) fn of(shape: &MeshBuilder) -> Option<Self> {
        let (min, max) = shape.bounds();
        let width = (max - min).xz().element_sum() / 2.0;
        if max.y - min.y <= SQUAT * width && !shape.points.iter().any(|point| point.leafy) {
            return Some(Self::Rock { radius: width / 2.0, top: max.y });
        }
        let (level, wood) = (GIRTH_HEIGHT.min(GIRTH_SHARE * max.y), || shape.corners().filter(|it| !it[0].leafy));
        let crossing = |(from, to): (Vec3, Vec3)| {
            let share = (level - from.y) / (to.y - from.y);
            (0.0..=1.0).contains(&share).then(|| from.lerp(to, share).xz().length())
        };
        let edges = wood().map(|corners| corners.map(|it| it.position)).flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]);
        let mut radii: Vec<_> = edges.filter_map(crossing).collect();
        // Low branches cross that level too, so the median stands for the trunk.
        radii.sort_by(f32::total_cmp);
        let top = wood().flatten().map(|point| point.position.y).fold(0.0, f32::max);
        Some(Self::Trunk { radius: *radii.get(radii.len() / 2)?, top })
    }
}
