//! What a ray meets, and what a pixel shows.

/// A kind of thing in a landscape. Its number, `class as u8`, is the one in a picture of classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Class {
    /// Nothing.
    Sky = 0,
    /// The heightfield, with its walls and floor.
    Ground = 1,
    /// The sea, a lake or a river.
    Water = 2,
    /// A plant or a scattered rock.
    Plant = 3,
    /// A block, under the ground or on it.
    Cave = 4,
    /// An instance of a [`Model`](crate::Model).
    Model = 5,
}

impl Class {
    /// In the order of their numbers.
    pub(crate) const ALL: [Self; 6] = [Self::Sky, Self::Ground, Self::Water, Self::Plant, Self::Cave, Self::Model];
}

/// Names a plant for as long as the landscape has the same kinds of plant: in any view, in any run, on any machine.
///
/// It converts to and from a `u128`, for a physics engine's user data or a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlantId(u128);

impl From<u128> for PlantId {
    fn from(bits: u128) -> Self {
        Self(bits)
    }
}

impl From<PlantId> for u128 {
    fn from(id: PlantId) -> Self {
        id.0
    }
}

/// Names an instance of a model in one landscape. No later instance gets the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceId {
    pub(crate) slot: u32,
    /// It is unique among all landscapes.
    pub(crate) serial: u64,
}

/// Where a ray meets a landscape.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Metres along the ray.
    pub distance: f64,
    /// The point of the hit.
    pub position: [f64; 3],
    /// The unit normal there, on the side that the ray came from.
    pub normal: [f64; 3],
    /// What was hit.
    pub class: Class,
    /// Which plant, if it was one.
    pub plant: Option<PlantId>,
    /// Which instance, if it was a model.
    pub instance: Option<InstanceId>,
}

/// A straight ray in the host's metres, which ends after `length`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Segment {
    pub from: glam::DVec3,
    /// It has unit length.
    pub along: glam::DVec3,
    pub length: f64,
}

impl Segment {
    pub fn at(&self, distance: f64) -> glam::DVec3 {
        self.from + self.along * distance
    }

    pub fn hit(&self, distance: f64, normal: glam::DVec3, class: Class) -> Hit {
        Hit { distance, position: self.at(distance).into(), normal: normal.into(), class, plant: None, instance: None }
    }

    /// The same ray, cut off at a hit if there is one.
    pub fn up_to(self, hit: Option<Hit>) -> Self {
        Self { length: hit.map_or(self.length, |hit| hit.distance), ..self }
    }
}
