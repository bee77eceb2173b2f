//! From metres relative to the eye to clip space, with reversed Z, and how far a rasteriser may stray from that.

use glam::{DVec2, DVec3, DVec4, Mat4, UVec2, Vec2, Vec3};

use super::camera::{Camera, Lens};
use super::curvature::Curvature;

/// No vertex lands farther than this from its true place, in pixels. It covers the vertex shader's snapping, a
/// rasteriser with only four sub-pixel bits, and rounding. Every culling test allows for it.
pub(crate) const SNAP_PIXELS: f32 = 1.0 / 16.0;
/// Depth values closer than this may come out in either order. It is a few steps of a 24-bit buffer, which is all the
/// precision that OpenGL's −1..1 range leaves.
pub(crate) const DEPTH_STEP: f32 = 2.5e-7;
/// The relative error of a depth value, from rounding in the transform and in interpolation.
pub(crate) const DEPTH_SHARE: f32 = 2e-5;

/// The shape of a view, before its depth range is known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Viewport {
    pub size: UVec2,
    pub right: DVec3,
    pub up: DVec3,
    pub forward: DVec3,
    pub orthographic: bool,
    /// Pixels per metre: at a depth of one metre, or everywhere if orthographic. If pixels are not square, it is the
    /// lesser of the two, which makes every margin in pixels wide enough.
    pub focal: f64,
    /// Metres right and up from the line of sight to the picture's middle, at the depth that `focal` is for.
    pub middle: DVec2,
    /// Metres from there to its edges.
    pub half_extent: DVec2,
    pub is_multisampled: bool,
    /// The picture is moved right and down by so many pixels, at most a half.
    pub jitter: Vec2,
    /// Plants are chosen as for a picture that is larger by this share, since several frames make up each pixel.
    pub extra_detail: f64,
    /// Points are lowered by it before they are projected.
    pub curvature: Curvature,
}

impl Viewport {
    pub fn new(camera: &Camera, size: UVec2) -> Self {
        let [right, up, forward] = camera.axes().map(DVec3::from);
        let (orthographic, [middle, half_extent]) =
            (matches!(camera.lens, Lens::Orthographic(_)), camera.lens.window(size.as_dvec2()));
        let focals = size.as_dvec2() / (2.0 * half_extent);
        let focal = if let Lens::OffCentre { .. } = camera.lens { focals.min_element() } else { focals.y };
        Self { size, right, up, forward, orthographic, focal, middle, half_extent, ..Self::default() }
    }

    /// Pixels per metre, right and down.
    fn focals(&self) -> DVec2 {
        self.size.as_dvec2() / (2.0 * self.half_extent) * DVec2::new(1.0, -1.0)
    }

    /// The focal length by which a geometric error counts in pixels.
    pub fn longer_focal(&self) -> f64 {
        let longer = self.focals().abs().max_element();
        // Square pixels differ by rounding.
        if longer > self.focal * (1.0 + 1e-9) { longer } else { self.focal }
    }

    /// Where a point that is in front of the eye lies in the picture, without the jitter.
    pub fn pixel_of(&self, point: DVec3) -> DVec2 {
        let depth = if self.orthographic { 1.0 } else { point.dot(self.forward) };
        (DVec2::new(point.dot(self.right), point.dot(self.up)) / depth - self.middle) * self.focals()
            + self.size.as_dvec2() / 2.0
    }

    /// The metres from the line of sight to a point of the picture, at the depth that `focal` is for.
    pub fn aside(&self, pixel: DVec2) -> DVec3 {
        let at = self.middle + (pixel - self.size.as_dvec2() / 2.0) / self.focals();
        self.right * at.x + self.up * at.y
    }

    /// No point of the picture is farther from the line of sight, at that depth and with the jitter.
    pub fn outer_extent(&self) -> DVec2 {
        self.middle.abs() + self.half_extent + self.jitter.abs().as_dvec2() / self.focal
    }

    /// How far from a pixel's centre its samples may lie, in pixels.
    pub fn sample_spread(&self) -> f32 {
        if self.is_multisampled { 0.5 } else { 0.0 }
    }

    /// Distance over depth in the corner of a perspective picture.
    pub fn corner_stretch(&self) -> f64 {
        self.outer_extent().extend(1.0).length()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Projection {
    pub viewport: Viewport,
    pub near: f64,
    /// The far plane's distance. It can be infinite only in perspective.
    pub far: f64,
    pub clip_from_relative: Mat4,
}

impl Projection {
    pub fn new(viewport: Viewport, near: f64, far: f64) -> Self {
        let Viewport { right, up, forward, .. } = viewport;
        let half = viewport.half_extent;
        let (z, w) = if viewport.orthographic {
            ((-forward).extend(far) / (far - near), DVec4::W)
        } else {
            ((-forward / far).extend(1.0) * (near / (1.0 - near / far)), forward.extend(0.0))
        };
        let shift = 2.0 * viewport.jitter.as_dvec2() / viewport.size.as_dvec2()
            + viewport.middle / half * DVec2::new(-1.0, 1.0);
        let (x, y) = ((right / half.x).extend(0.0) + shift.x * w, (up / half.y).extend(0.0) - shift.y * w);
        let [x, y, z, w] = [x, y, z, w].map(|row| row.as_vec4());
        Self { viewport, near, far, clip_from_relative: Mat4::from_cols(x, y, z, w).transpose() }
    }

    pub fn without_jitter(&self) -> Self {
        Self::new(Viewport { jitter: Vec2::ZERO, ..self.viewport }, self.near, self.far)
    }

    /// Metres along the line of sight for a value of the depth buffer; infinite where nothing was drawn.
    pub fn linear_depth(&self, value: f32) -> f32 {
        let value = f64::from(value);
        (if value <= 0.0 {
            f64::INFINITY
        } else if self.viewport.orthographic {
            self.far - value * (self.far - self.near)
        } else {
            self.near / (value + (1.0 - value) * self.near / self.far)
        }) as f32
    }

    /// Coefficients of 1, depth and depth²: a surface that far behind another is sure to lose the depth test.
    pub fn depth_slack(&self) -> Vec3 {
        if self.viewport.orthographic {
            Vec3::new(DEPTH_STEP * 2.0 * self.far as f32, DEPTH_SHARE, 0.0)
        } else {
            Vec3::new(0.0, DEPTH_SHARE, DEPTH_STEP / self.near as f32)
        }
    }

    /// Steps of the vertex shader's snapping grid from the picture's centre to its edge.
    ///
    /// A step is 1/16 of a pixel in large pictures and down to 1/256 in small ones: always well above the rounding of
    /// an `f32` screen position, and never finer than need be.
    pub fn snap_steps(&self) -> Vec2 {
        let size = self.viewport.size;
        let per_pixel = ((1 << 15) / size.max_element().next_power_of_two()).clamp(16, 256);
        (size * per_pixel / 2).as_vec2()
    }

    /// How far the eye must be under a triangle's plane, measured vertically, for snapping not to turn it to the
    /// front: this, times its perimeter over its area in plan, times its distance squared if in perspective.
    ///
    /// Moving each vertex by ε changes twice the area on screen by at most ε × the perimeter on screen.
    pub fn back_face_margin(&self) -> f32 {
        SNAP_PIXELS / 2.0 / self.viewport.focal as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_values_turn_back_into_distances() {
        let mut camera = Camera::new([0.0; 3], 30.0, -20.0);
        for (lens, far) in [
            (Lens::Perspective(60.0), f64::INFINITY),
            (Lens::Perspective(60.0), 900.0),
            (Lens::Orthographic(9.0), 900.0),
        ] {
            camera.lens = lens;
            let projection = Projection::new(Viewport::new(&camera, UVec2::new(64, 32)), 2.0, far);
            let value = |depth: f32| {
                projection.clip_from_relative.project_point3(projection.viewport.forward.as_vec3() * depth).z
            };
            assert!((value(2.0) - 1.0).abs() < 1e-6);
            assert!((projection.linear_depth(value(700.0)) - 700.0).abs() < 0.01, "{lens:?} to {far}");
        }
    }
}
