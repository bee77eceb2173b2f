//! The camera: its position, orientation and projection.

use glam::{DVec2, DVec3};

use crate::error::{Result, require};

/// How a camera projects.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Lens {
    /// The vertical field of view, in degrees.
    Perspective(f64),
    /// The height of the view, in metres.
    Orthographic(f64),
    /// A perspective whose centre may lie anywhere, and whose pixels need not be square. It is stretched over a picture
    /// of any size. [`Lens::from_intrinsics`] and [`Lens::from_projection`] make one.
    #[non_exhaustive]
    OffCentre {
        /// The picture's left and bottom edge, in metres right of and above the line of sight at a depth of one metre.
        min: [f64; 2],
        /// Its right and top edge.
        max: [f64; 2],
    },
}

/// The line of sight may lie so many widths or heights of the picture from its middle. Beyond that, `f32` would round
/// positions on screen by more than culling allows for.
const MAX_LENS_SHIFT: f64 = 8.0;

impl Lens {
    /// The pinhole camera with the focal lengths and the principal point `[fx, fy, cx, cy]`, in the pixels of a picture
    /// of `size`. As in OpenCV, the centre of the top left pixel is 0, 0.
    pub fn from_intrinsics([fx, fy, cx, cy]: [f64; 4], size: [u32; 2]) -> Result<Self> {
        require!(fx > 0.0 && fy > 0.0, "the focal lengths must be positive numbers of pixels, not {fx} and {fy}");
        let ([left, top], [width, height]) = ([cx + 0.5, cy + 0.5], size.map(f64::from));
        Self::OffCentre { min: [-left / fx, (top - height) / fy], max: [(width - left) / fx, top / fy] }.validated()
    }

    /// The lens of a perspective matrix, given as four columns. The matrix looks down −Z if it is right-handed, and
    /// down +Z if not. Its depth range does not matter: set [`Camera::near`] and [`Camera::far`] for that.
    pub fn from_projection([x, y, z, w]: [[f64; 4]; 4]) -> Result<Self> {
        require!(
            [x[1], x[3], y[0], y[3], w[0], w[1], w[3]] == [0.0; 7] && z[3].abs() == 1.0 && x[0] > 0.0 && y[1] > 0.0,
            "the matrix must be a perspective projection in columns, with Y up and no skew or camera transform"
        );
        let edge = |clip: f64| [(clip - z[0] * z[3]) / x[0], (clip - z[1] * z[3]) / y[1]];
        Self::OffCentre { min: edge(-1.0), max: edge(1.0) }.validated()
    }

    /// The middle of the picture, and half its width and height. They are metres right and up, at a depth of one metre
    /// or, if orthographic, at any.
    pub(crate) fn window(self, size: DVec2) -> [DVec2; 2] {
        let centred = |half_height: f64| [DVec2::ZERO, size / size.y * half_height];
        match self {
            Self::Perspective(fov) => centred((fov.to_radians() / 2.0).tan()),
            Self::Orthographic(height) => centred(height / 2.0),
            Self::OffCentre { min, max } => [1.0, -1.0].map(|sign| (DVec2::from(max) + sign * DVec2::from(min)) / 2.0),
        }
    }

    fn validated(self) -> Result<Self> {
        match self {
            Self::Perspective(fov) => {
                require!((0.01..=179.0).contains(&fov), "the field of view must be 0.01° to 179°, not {fov}°");
            }
            Self::Orthographic(height) => {
                require!((1e-3..=1e10).contains(&height), "an orthographic view must be 0.001 to 1e10 m high");
            }
            Self::OffCentre { .. } => {
                let [middle, half] = self.window(DVec2::ONE);
                let [least, most] = [0.01_f64, 179.0].map(|fov| DVec2::splat((fov.to_radians() / 2.0).tan()));
                require!(
                    half.cmpge(least).all() && (middle.abs() + half).cmple(most).all(),
                    "a lens must span 0.01° or more, within 89.5° of its axis; focal lengths are in pixels"
                );
                require!(
                    middle.abs().cmple(2.0 * MAX_LENS_SHIFT * half).all(),
                    "a lens's principal point must lie within {MAX_LENS_SHIFT} widths and heights of the picture's middle"
                );
            }
        }
        Ok(self)
    }
}

/// A viewpoint. Metres; X is east, Y up, Z south.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The eye.
    pub position: [f64; 3],
    /// Degrees clockwise from north.
    pub yaw: f64,
    /// Degrees above the horizon.
    pub pitch: f64,
    /// Degrees clockwise about the line of sight.
    pub roll: f64,
    /// The projection.
    pub lens: Lens,
    /// The near plane, in metres along the line of sight. With `None`, a perspective view moves it out to the nearest
    /// thing that the renderer draws, which OpenGL's depth buffer needs, and an orthographic one starts at the eye.
    /// A host that draws things of its own sets it; an orthographic view then needs `far` too.
    pub near: Option<f64>,
    /// The view distance in metres, along the line of sight. `None` has no limit.
    pub far: Option<f64>,
}

impl Camera {
    /// A camera with a vertical field of view of 60° and no limit to its view distance.
    pub fn new(position: [f64; 3], yaw: f64, pitch: f64) -> Self {
        Self { position, yaw, pitch, roll: 0.0, lens: Lens::Perspective(60.0), near: None, far: None }
    }

    /// The same camera, turned towards a point.
    #[must_use]
    pub fn looking_at(self, target: [f64; 3]) -> Self {
        let to = DVec3::from(target) - DVec3::from(self.position);
        let yaw = to.x.atan2(-to.z).to_degrees().rem_euclid(360.0);
        Self { yaw, pitch: to.y.atan2(to.x.hypot(to.z)).to_degrees(), ..self }
    }

    /// The same camera, turned to look along `forward` with `up` towards the top of the picture. They are the third
    /// column of a right-handed camera's matrix, negated, and its second.
    #[must_use]
    pub fn facing(self, forward: [f64; 3], up: [f64; 3]) -> Self {
        let level = Self { position: [0.0; 3], roll: 0.0, ..self }.looking_at(forward);
        let [right, top, _] = level.axes().map(|axis| DVec3::from(axis).dot(up.into()));
        Self { position: self.position, roll: right.atan2(top).to_degrees(), ..level }
    }

    /// Unit vectors to the right of the picture, to its top, and along the line of sight.
    pub fn axes(&self) -> [[f64; 3]; 3] {
        let [(yaw_sin, yaw_cos), (pitch_sin, pitch_cos), (roll_sin, roll_cos)] =
            [self.yaw, self.pitch, self.roll].map(|degrees| degrees.to_radians().sin_cos());
        let forward = DVec3::new(yaw_sin * pitch_cos, pitch_sin, -yaw_cos * pitch_cos);
        let right = DVec3::new(yaw_cos, 0.0, yaw_sin);
        let up = right.cross(forward);
        [right * roll_cos - up * roll_sin, up * roll_cos + right * roll_sin, forward].map(Into::into)
    }

    /// The origin and the direction of the ray through a point of a picture of `size`, as for
    /// [`Landscape::cast_ray`](crate::Landscape::cast_ray). `pixel` counts from the picture's top left corner. The
    /// direction advances one metre along the line of sight.
    pub fn ray(&self, pixel: [f64; 2], size: [u32; 2]) -> [[f64; 3]; 2] {
        let (size, [right, up, forward]) = (DVec2::from(size.map(f64::from)), self.axes().map(DVec3::from));
        let [middle, half] = self.lens.window(size);
        let at = middle + (2.0 * DVec2::from(pixel) / size - 1.0) * DVec2::new(half.x, -half.y);
        let (eye, aside) = (DVec3::from(self.position), right * at.x + up * at.y);
        if let Lens::Orthographic(_) = self.lens { [eye + aside, forward] } else { [eye, forward + aside] }
            .map(Into::into)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(
            self.position.iter().all(|metres| metres.abs() <= 1e10),
            "the camera must be within 1e10 m of the map"
        );
        require!(
            [self.yaw, self.pitch, self.roll].iter().all(|angle| angle.abs() <= 1e9),
            "camera angles must be finite"
        );
        self.lens.validated()?;
        require!(self.far.is_none_or(|far| far >= 1e-3), "the view distance must be 0.001 m or more");
        if let Some(near) = self.near {
            let is_parallel = matches!(self.lens, Lens::Orthographic(_));
            require!(near.abs() <= 1e10 && (is_parallel || near >= 1e-4), "the near plane cannot be at {near} m");
            require!(
                self.far.map_or(!is_parallel, |far| far > near && far <= 1e12),
                "the near plane needs a far one beyond it"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaw_turns_clockwise_from_north_and_pitch_lifts() {
        let forward = |yaw, pitch| DVec3::from(Camera::new([0.0; 3], yaw, pitch).axes()[2]);
        assert!(forward(0.0, 0.0).abs_diff_eq(DVec3::NEG_Z, 1e-12));
        assert!(forward(90.0, 0.0).abs_diff_eq(DVec3::X, 1e-12));
        assert!(forward(0.0, 90.0).abs_diff_eq(DVec3::Y, 1e-12));
        let turned = Camera::new([1.0, 0.0, 0.0], 0.0, 0.0).looking_at([0.0, -1.0, 0.0]);
        assert_eq!((turned.yaw, turned.pitch), (270.0, -45.0));
    }

    #[test]
    fn a_projection_of_either_hand_and_its_intrinsics_give_one_lens() {
        let lens = Lens::from_intrinsics([100.0, 50.0, 24.5, 74.5], [200, 100]).unwrap();
        assert_eq!(lens, Lens::OffCentre { min: [-0.25, -0.5], max: [1.75, 1.5] });
        for hand in [-1.0, 1.0] {
            let depth = [-0.75 * hand, -0.5 * hand, 0.3, hand];
            let columns = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], depth, [0.0, 0.0, 0.1, 0.0]];
            assert_eq!(Lens::from_projection(columns).unwrap(), lens);
            assert!(Lens::from_projection(std::array::from_fn(|row| columns.map(|column| column[row]))).is_err());
        }
        let [_, along] = Camera { lens, ..Camera::new([0.0; 3], 0.0, 0.0) }.ray([125.0, 25.0], [200, 100]);
        assert_eq!(along, [1.0, 1.0, -1.0]);
        for wrong in [[0.0, 1.0, 0.0, 0.0], [0.5, 0.5, 0.5, 0.5], [99.0, 99.0, f64::NAN, 0.0], [99.0, 99.0, 1e4, 0.0]] {
            assert!(Lens::from_intrinsics(wrong, [200, 100]).is_err(), "{wrong:?}");
        }
    }

    #[test]
    fn a_camera_faces_as_a_hosts_axes_say_even_straight_down() {
        for (yaw, pitch, roll) in [(20.0, 10.0, 35.0), (250.0, -90.0, 0.0), (100.0, 80.0, -170.0)] {
            let axes @ [_, up, forward] = Camera { roll, ..Camera::new([0.0; 3], yaw, pitch) }.axes();
            let turned = Camera::new([5.0; 3], 0.0, 0.0).facing(forward, up).axes();
            assert!(axes.into_iter().zip(turned).all(|(a, b)| DVec3::from(a).abs_diff_eq(b.into(), 1e-9)));
        }
    }
}
