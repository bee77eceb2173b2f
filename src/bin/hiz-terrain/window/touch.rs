//! Touch controls: one finger looks round, and two fly.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};

/// Two fingers that have moved this many points from where they came down ask for full speed.
const FULL_THRUST: f64 = 80.0;

#[derive(Debug, Default)]
pub struct Fingers {
    /// Each finger's position, in points.
    down: BTreeMap<u64, DVec2>,
    /// The midpoint and separation of the first two fingers, when the second came down.
    grip: Option<(DVec2, f64)>,
}

impl Fingers {
    fn pair(&self) -> Option<(DVec2, f64)> {
        let mut places = self.down.values();
        let (first, second) = (places.next()?, places.next()?);
        Some((first.midpoint(*second), first.distance(*second)))
    }

    /// Takes in where a finger is, or `None` once it is lifted. Returns how far a single one has dragged.
    pub fn set(&mut self, finger: u64, place: Option<DVec2>) -> DVec2 {
        let before = match place {
            Some(place) => self.down.insert(finger, place),
            None => self.down.remove(&finger),
        };
        let Some((before, place)) = before.zip(place) else {
            self.grip = self.pair();
            return DVec2::ZERO;
        };
        if self.down.len() == 1 { place - before } else { DVec2::ZERO }
    }

    /// The thrust right, up and forward. Spreading two fingers flies forward, and moving both flies that way.
    pub fn thrust(&self) -> DVec3 {
        let Some(((from, held), (to, span))) = self.grip.zip(self.pair()) else { return DVec3::ZERO };
        (DVec3::new(to.x - from.x, from.y - to.y, span - held) / FULL_THRUST).clamp_length_max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_finger_looks_and_two_fly_until_one_is_lifted() {
        let (mut fingers, at) = (Fingers::default(), |x| Some(DVec2::new(x, 50.0)));
        assert_eq!([fingers.set(7, at(100.0)), fingers.set(7, at(110.0))], [DVec2::ZERO, DVec2::new(10.0, 0.0)]);
        fingers.set(8, at(150.0));
        assert_eq!([fingers.set(7, at(90.0)), fingers.set(8, at(170.0))], [DVec2::ZERO; 2]);
        assert_eq!(fingers.thrust(), DVec3::new(0.0, 0.0, 0.5));
        fingers.set(7, None);
        assert_eq!(fingers.thrust(), DVec3::ZERO);
    }
}
