//! Which labels of the overlays show in a picture, and where.

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};

use super::Landscape;
use crate::geometry::camera::Camera;
use crate::geometry::projection::Viewport;

/// Pixels between a label and its point, and between two labels.
const GAP: f32 = 7.0;
const SPACING: f32 = 3.0;
/// A label shows if a point so many pixels, and metres, above its own is in sight.
const LIFT_PIXELS: f64 = 2.0;
const LIFT_METRES: f64 = 1.0;
/// At most so many sight lines are tried for a picture.
const MAX_SIGHT_LINES: usize = 2000;

/// A label of an [`Overlay`](crate::Overlay), placed in a picture. Pixels count from its top left corner.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Label<'a> {
    /// One line of plain text.
    pub text: &'a str,
    /// The point that it names.
    pub anchor: [f32; 2],
    /// The top left and bottom right corner of the room that it takes.
    pub corners: [[f32; 2]; 2],
}

impl Landscape {
    /// The labels of the [overlays](Landscape::overlays) that a camera sees, for the host to draw with its own font.
    /// `measure` gives the width and height of a text in pixels.
    ///
    /// None is behind the terrain, and none overlaps another or the picture's edge. Where two would, the later overlay
    /// wins, and within one the earlier feature.
    pub fn labels(&self, camera: &Camera, size: [u32; 2], mut measure: impl FnMut(&str) -> [f32; 2]) -> Vec<Label<'_>> {
        let (viewport, picture) = (Viewport::new(camera, size.into()), glam::UVec2::from(size).as_vec2());
        let (mut placed, mut sight_lines) = (Vec::<Label>::new(), 0);
        for (at, text) in self.overlays.iter().rev().flat_map(|overlay| &*overlay.labels) {
            let Some((anchor, line)) = self.project(*at, camera, &viewport) else { continue };
            let is_free = |low: Vec2, high: Vec2| {
                let overlaps =
                    |[first, last]: [Vec2; 2]| low.cmplt(last + SPACING).all() && high.cmpgt(first - SPACING).all();
                low.cmpge(Vec2::ZERO).all()
                    && high.cmple(picture).all()
                    && !placed.iter().any(|it| overlaps(it.corners.map(Vec2::from)))
            };
            if !is_free(anchor, anchor) || sight_lines == MAX_SIGHT_LINES {
                continue;
            }
            sight_lines += 1;
            if !self.terrain.resident_line_of_sight(line[0].into(), line[1].into()) {
                continue;
            }
            let room = Vec2::from(measure(text));
            let mut lows = [Vec2::NEG_Y, Vec2::X, Vec2::NEG_X, Vec2::Y]
                .map(|side| (anchor + side * (room / 2.0 + GAP) - room / 2.0).round())
                .into_iter();
            let low = lows.find(|&low| is_free(low, low + room));
            placed.extend(low.map(|low| Label {
                text,
                anchor: anchor.into(),
                corners: [low.into(), (low + room).into()],
            }));
        }
        placed
    }

    /// The pixel of the ground at a point of the map, and the ends of the sight line to it.
    fn project(&self, at: DVec2, camera: &Camera, viewport: &Viewport) -> Option<(Vec2, [DVec3; 2])> {
        let (terrain, eye) = (&self.terrain, DVec3::from(camera.position));
        let plan = at - terrain.origin.xz();
        let point = DVec3::new(plan.x, terrain.resident_ground_height(plan.x, plan.y)?, plan.y);
        let drop = if viewport.orthographic { 0.0 } else { terrain.drop_at(plan.distance(eye.xz())) };
        let seen = point - eye - DVec3::Y * drop;
        let depth = Some(seen.dot(viewport.forward)).filter(|&it| it > 0.0 && camera.far.is_none_or(|far| it < far))?;
        let pixel_width = if viewport.orthographic { 1.0 } else { depth } / viewport.focal;
        let pixel = viewport.pixel_of(seen);
        let lifted = point + DVec3::Y * (LIFT_METRES + LIFT_PIXELS * pixel_width);
        let from = if viewport.orthographic { lifted - viewport.forward * depth } else { eye };
        Some((pixel.as_vec2(), [from, lifted]))
    }
}
