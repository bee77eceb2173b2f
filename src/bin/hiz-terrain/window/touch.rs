//! Turns fingers into gestures.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};

use super::controls::Gesture;

/// Two fingers that have moved this many points from where they came down ask for full speed.
const FULL_THRUST: f64 = 80.0;
/// Two fingers must move so many points before it is clear whether they tilt or pinch.
const DECIDING_POINTS: f64 = 10.0;
/// Two fingers tilt by as much as a mouse does when it moves so many times as far.
const TILT_GAIN: f64 = 1.2;

type Pair = [DVec2; 2];

fn middle([first, second]: Pair) -> DVec2 {
    first.midpoint(second)
}

/// Two fingers that are down together.
#[derive(Debug)]
struct Grip {
    start: Pair,
    /// Where they were at the last gesture.
    last: Pair,
    is_tilt: Option<bool>,
}

#[derive(Debug, Default)]
pub struct Fingers {
    /// Each finger's position, in points.
    down: BTreeMap<u64, DVec2>,
    grip: Option<Grip>,
}

impl Fingers {
    pub fn count(&self) -> usize {
        self.down.len()
    }

    fn pair(&self) -> Option<Pair> {
        let mut places = self.down.values();
        Some([*places.next()?, *places.next()?])
    }

    /// Takes in where a finger is, or `None` once it is lifted.
    pub fn set(&mut self, finger: u64, place: Option<DVec2>, gestures: &mut Vec<Gesture>) {
        if let Some((known, to)) = self.down.get_mut(&finger).zip(place) {
            let from = std::mem::replace(known, to);
            return gestures.extend((self.down.len() == 1).then_some(Gesture::Drag { from, to, is_finger: true }));
        }
        self.take_pinch(gestures);
        match place {
            Some(place) => self.down.insert(finger, place),
            None => self.down.remove(&finger),
        };
        self.grip = self.pair().map(|start| Grip { start, last: start, is_tilt: None });
        gestures.extend(self.pair().map(middle).or(self.down.values().next().copied()).map(Gesture::Grab));
    }

    /// Adds what two fingers have done since the last call. Each reports its own moves, so this waits for a frame.
    pub fn take_pinch(&mut self, gestures: &mut Vec<Gesture>) {
        let Some((now, grip)) = self.pair().zip(self.grip.as_mut()).filter(|(now, grip)| *now != grip.last) else {
            return;
        };
        let [first, second] = [0, 1].map(|finger| now[finger] - grip.start[finger]);
        if first.length().max(second.length()) > DECIDING_POINTS {
            let is_upright = |step: DVec2| step.y.abs() > 2.0 * step.x.abs();
            grip.is_tilt.get_or_insert(is_upright(first) && is_upright(second) && first.y * second.y > 0.0);
        }
        let Some(is_tilt) = grip.is_tilt else { return };
        let before = std::mem::replace(&mut grip.last, now);
        let ([from, to], [old, new]) = ([before, now].map(middle), [before, now].map(|[a, b]| b - a));
        if is_tilt {
            gestures.push(Gesture::Tilt(TILT_GAIN * (to.y - from.y)));
        } else if old.length().min(new.length()) > 1.0 {
            let (factor, degrees) = (new.length() / old.length(), old.angle_to(new).to_degrees());
            gestures.push(Gesture::Pinch { from, to, factor, degrees });
        }
    }

    /// The thrust right, up and forward. Spreading two fingers flies forward, and moving both flies that way.
    pub fn thrust(&self) -> DVec3 {
        let Some((Grip { start, .. }, now)) = self.grip.as_ref().zip(self.pair()) else { return DVec3::ZERO };
        let (step, spread) = (middle(now) - middle(*start), now[0].distance(now[1]) - start[0].distance(start[1]));
        (DVec3::new(step.x, -step.y, spread) / FULL_THRUST).clamp_length_max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last gesture after two fingers have come down at 100,50 and 140,50, and moved.
    fn moved_to(places: [[f64; 2]; 2]) -> (Option<Gesture>, DVec3) {
        let (mut fingers, mut gestures) = (Fingers::default(), Vec::new());
        for (nth, place) in [[100.0, 50.0], [140.0, 50.0]].into_iter().chain(places).enumerate() {
            fingers.set(nth as u64 % 2, Some(place.into()), &mut gestures);
        }
        fingers.take_pinch(&mut gestures);
        (gestures.pop(), fingers.thrust())
    }

    #[test]
    fn two_fingers_pinch_twist_or_tilt() {
        let at = DVec2::new(120.0, 50.0);
        let pinch = |factor, degrees| Some(Gesture::Pinch { from: at, to: at, factor, degrees });
        assert_eq!(moved_to([[80.0, 50.0], [160.0, 50.0]]), (pinch(2.0, 0.0), DVec3::Z / 2.0));
        assert_eq!(moved_to([[120.0, 30.0], [120.0, 70.0]]).0, pinch(1.0, 90.0));
        assert_eq!(moved_to([[101.0, 70.0], [139.0, 70.0]]).0, Some(Gesture::Tilt(24.0)));
        assert_eq!(moved_to([[101.0, 52.0], [139.0, 50.0]]).0, Some(Gesture::Grab(at)));
    }
}
