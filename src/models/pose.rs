//! Where an instance of a model is.

use glam::{DVec3, Quat, Vec3, Vec4};

use crate::error::{Result, require};

/// The position, rotation and scale of an instance of a [`Model`](crate::Model).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Where the model's origin is, in the host's metres.
    pub position: [f64; 3],
    /// A quaternion as X, Y, Z and W, as glTF and glam have it.
    pub rotation: [f32; 4],
    /// Factors on the model's own X, Y and Z, from 0.000001 to 1,000,000.
    pub scale: [f32; 3],
}

impl Pose {
    /// At its own size, and turned by `yaw` degrees clockwise as seen from above. The model's −Z then points where a
    /// camera with that yaw looks.
    pub fn new(position: [f64; 3], yaw: f64) -> Self {
        let rotation = Quat::from_rotation_y(-(yaw % 360.0).to_radians() as f32).into();
        Self { position, rotation, scale: [1.0; 3] }
    }
}

/// A pose that has been checked, in the map's metres.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MapPose {
    pub position: DVec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl MapPose {
    #[inline]
    pub fn new(pose: &Pose, origin: DVec3) -> Result<Self> {
        let (position, rotation, scale) =
            (DVec3::from(pose.position), Vec4::from(pose.rotation), Vec3::from(pose.scale));
        require!(position.abs().cmple(DVec3::splat(1e10)).all(), "a model must be within 1e10 m of the map");
        require!(
            (scale.cmpge(Vec3::splat(1e-6)) & scale.cmple(Vec3::splat(1e6))).all(),
            "a model's scale is 0.000001 to 1000000, not {:?}",
            pose.scale
        );
        let length = rotation.length();
        require!(
            (0.5..=2.0).contains(&length),
            "a model's rotation must be a unit quaternion, not {:?}",
            pose.rotation
        );
        Ok(Self { position: position + origin, rotation: Quat::from_vec4(rotation / length), scale })
    }
}
