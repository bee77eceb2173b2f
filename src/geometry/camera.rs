//! The camera: its position, orientation and projection.

use glam::DVec3;

use crate::error::{Result, require};

/// How a camera projects.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Lens {
    /// The vertical field of view, in degrees.
    Perspective(f64),
    /// The height of the view, in metres.
    Orthographic(f64),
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

    pub(crate) fn validate(&self) -> Result<()> {
        require!(
            self.position.iter().all(|metres| metres.abs() <= 1e10),
            "the camera must be within 1e10 m of the map"
        );
        require!(
            [self.yaw, self.pitch, self.roll].iter().all(|angle| angle.abs() <= 1e9),
            "camera angles must be finite"
        );
        match self.lens {
            Lens::Perspective(fov) => {
                require!((0.01..=179.0).contains(&fov), "the field of view must be 0.01° to 179°, not {fov}°");
            }
            Lens::Orthographic(height) => {
                require!((1e-3..=1e10).contains(&height), "an orthographic view must be 0.001 to 1e10 m high");
            }
        }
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
    fn a_camera_faces_as_a_hosts_axes_say_even_straight_down() {
        for (yaw, pitch, roll) in [(20.0, 10.0, 35.0), (250.0, -90.0, 0.0), (100.0, 80.0, -170.0)] {
            let axes @ [_, up, forward] = Camera { roll, ..Camera::new([0.0; 3], yaw, pitch) }.axes();
            let turned = Camera::new([5.0; 3], 0.0, 0.0).facing(forward, up).axes();
            assert!(axes.into_iter().zip(turned).all(|(a, b)| DVec3::from(a).abs_diff_eq(b.into(), 1e-9)));
        }
    }
}
