//! A flight: cameras at times, joined by a smooth curve, and the file that stores one. See `docs/cli.md`.

use std::path::Path;

use hiz_terrain::{Camera, Error};
use serde::{Deserialize, Serialize};

use super::spot::Spot;

const VERSION: u32 = 1;
/// The largest route file. It holds more than a day of recording.
const MAX_MIB: u64 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Key {
    /// The key's time, in seconds.
    pub time: f64,
    /// X, Y, Z, yaw and pitch, as in `--camera`.
    pub camera: [f64; 5],
}

/// A key as a file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredKey {
    time: f64,
    camera: StoredCamera,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a camera is five numbers, or a string as --camera takes it")]
enum StoredCamera {
    Numbers([f64; 5]),
    Flag(String),
}

/// Finds the camera of a key that is written as `--camera` takes it.
pub type Locate<'a> = &'a mut dyn FnMut(Spot) -> Result<Camera, String>;

impl Key {
    /// The key's camera, in the syntax of `--camera`.
    pub fn as_flag(&self) -> String {
        self.rounded().camera.map(|value| value.to_string()).join(",")
    }

    /// The key to three decimals, as flags and files have it.
    pub fn rounded(&self) -> Self {
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0 + 0.0;
        Self { time: rounded(self.time), camera: self.camera.map(rounded) }
    }

    pub fn new(time: f64, camera: &Camera) -> Self {
        let [x, y, z] = camera.position;
        Self { time, camera: [x, y, z, camera.yaw, camera.pitch] }
    }
}

/// A flight. It has at least one key, in order of time, with yaws that never jump by more than half a turn.
#[derive(Debug, Clone, PartialEq)]
pub struct Route(Vec<Key>);

impl Route {
    /// `rest` follows `first` in time.
    pub fn new(first: Key, rest: impl IntoIterator<Item = Key>) -> Self {
        let mut keys = vec![first];
        let mut yaw = first.camera[3];
        keys.extend(rest.into_iter().map(|mut key| {
            key.camera[3] -= 360.0 * ((key.camera[3] - yaw) / 360.0).round();
            yaw = key.camera[3];
            key
        }));
        Self(keys)
    }

    pub fn read(path: &Path, locate: Locate) -> hiz_terrain::Result<Self> {
        let bytes = hiz_terrain::read_file(path, MAX_MIB)?;
        let text = String::from_utf8(bytes).map_err(|error| format!("not a route: {error}"));
        text.and_then(|text| Self::parse(&text, locate)).map_err(|cause| Error::file(path, cause))
    }

    /// The text of a route file.
    pub fn text(keys: &[Key]) -> String {
        let lines = Vec::from_iter(keys.iter().filter_map(|key| serde_json::to_string(&key.rounded()).ok()));
        format!("{{\"version\": {VERSION}, \"keys\": [\n{}\n]}}\n", lines.join(",\n"))
    }

    pub fn parse(text: &str, locate: Locate) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        #[derive(Deserialize)]
        struct File {
            keys: Vec<StoredKey>,
        }
        let text = text.trim_start_matches('\u{feff}');
        let describe = |error| format!("not a route: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(describe)?;
        if version != VERSION {
            return Err(format!("the route has version {version}, and this program reads version {VERSION}"));
        }
        let File { keys } = serde_json::from_str(text).map_err(describe)?;
        let key = |(StoredKey { time, camera }, number): (StoredKey, usize)| match camera {
            StoredCamera::Numbers(camera) => Ok(Key { time, camera }),
            StoredCamera::Flag(text) => match text.parse().and_then(&mut *locate) {
                Ok(camera) => Ok(Key::new(time, &camera)),
                Err(cause) => Err(format!("key {number}: {cause}")),
            },
        };
        let keys = keys.into_iter().zip(1..).map(key).collect::<Result<Vec<_>, _>>()?;
        if let Some(index) =
            keys.iter().position(|key| key.camera.iter().chain([&key.time]).any(|value| value.abs() > 1e9))
        {
            return Err(format!("key {} has a value past ±1e9", index + 1));
        }
        if let Some(index) = keys.windows(2).position(|pair| pair[1].time - pair[0].time < 1e-6) {
            return Err(format!("key {} is not later than the one before it", index + 2));
        }
        let (&first, rest) = keys.split_first().ok_or("the route has no keys")?;
        Ok(Self::new(first, rest.iter().copied()))
    }

    pub fn keys(&self) -> &[Key] {
        &self.0
    }

    pub fn seconds(&self) -> f64 {
        self.0[self.0.len() - 1].time - self.0[0].time
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn metres(&self) -> f64 {
        let step =
            |pair: &[Key]| (0..3).map(|axis| (pair[1].camera[axis] - pair[0].camera[axis]).powi(2)).sum::<f64>().sqrt();
        self.0.windows(2).map(step).sum()
    }

    /// `count` moments from the start to the end, evenly spaced. A loop leaves out its end, which is its start.
    #[cfg(not(target_family = "wasm"))]
    pub fn moments(&self, count: u32) -> impl Iterator<Item = f64> + use<> {
        let is_loop = self.0[0].camera[..3] == self.0[self.0.len() - 1].camera[..3] && self.metres() > 0.0;
        let step = self.seconds() / f64::from(count.max(2) - u32::from(!is_loop));
        (0..count).map(move |index| f64::from(index) * step)
    }

    /// The camera `seconds` after the start.
    ///
    /// The curve is a monotone cubic, so it never overshoots a key: not into the ground, and not after a jump.
    pub fn at(&self, seconds: f64) -> Camera {
        let keys = &self.0;
        let time = keys[0].time + seconds.clamp(0.0, self.seconds());
        let next = keys.partition_point(|key| key.time <= time).min(keys.len() - 1);
        let [before, from, to, after] =
            [next.saturating_sub(2), next.saturating_sub(1), next, (next + 1).min(keys.len() - 1)]
                .map(|index| keys[index]);
        let span = to.time - from.time;
        let t = if span > 0.0 { (time - from.time) / span } else { 0.0 };
        let [x, y, z, yaw, pitch] = std::array::from_fn(|part| {
            let change = to.camera[part] - from.camera[part];
            // The harmonic mean of the rates on either side of a key, or zero at a turning point.
            let tangent = |a: Key, b: Key| {
                let other =
                    if b.time > a.time { (b.camera[part] - a.camera[part]) / (b.time - a.time) * span } else { change };
                if other * change > 0.0 { 2.0 * other * change / (other + change) } else { 0.0 }
            };
            let (leaving, arriving) = (tangent(before, from), tangent(to, after));
            from.camera[part] + t * t * (3.0 - 2.0 * t) * change + t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
        });
        Camera::new([x, y, z], yaw.rem_euclid(360.0), pitch)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = include_str!("../../../../tests/samples/route_v1.json");

    fn parse(text: &str) -> Result<Route, String> {
        Route::parse(text, &mut |_| Err("no map".into()))
    }

    #[test]
    fn a_version_1_route_opens_whole_and_turns_the_short_way() {
        for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
            let route = parse(&text).unwrap();
            assert_eq!(route.seconds(), 4.0);
            assert_eq!(route.at(0.0), Camera::new([100.0, 900.0, 100.0], 350.0, -10.0));
            assert_eq!(route.at(1.0), Camera::new([150.0, 900.0, 100.0], 0.0, -10.0));
            assert_eq!(route.at(9.0), Camera::new([300.0, 900.0, 100.0], 30.0, -10.0));
        }
    }

    #[test]
    fn moments_reach_the_end_of_a_route_but_not_of_a_loop() {
        let moments = |text: &str| parse(text).unwrap().moments(2).collect::<Vec<_>>();
        assert_eq!(moments(SAMPLE), [0.0, 4.0]);
        assert_eq!(moments(&SAMPLE.replace("300.0", "100.0")), [0.0, 2.0]);
    }

    #[test]
    fn a_written_route_reads_back() {
        let (route, folder) = (parse(SAMPLE).unwrap(), tempfile::tempdir().unwrap());
        let path = folder.path().join("flight.json");
        std::fs::write(&path, Route::text(route.keys())).unwrap();
        assert_eq!(Route::read(&path, &mut |_| Err("no map".into())).unwrap(), route);
    }

    #[test]
    fn a_wrong_route_says_what_is_wrong() {
        for (from, to, cause) in
            [("\"version\": 1", "\"version\": 2", "version 2"), ("4.0", "2.0", "key 3"), ("camera", "kamera", "line 2")]
        {
            let error = parse(&SAMPLE.replace(from, to)).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
        assert!(parse(r#"{"version": 1, "keys": []}"#).unwrap_err().contains("no keys"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_route_is_refused_or_flies(at in 0..SAMPLE.len() - 3, cut in 0..3usize, text in "[-0-9e.,\\[\\]{}\"]{0,4}", seconds in 0.0..5.0) {
            if let Ok(route) = parse(&format!("{}{text}{}", &SAMPLE[..at], &SAMPLE[at + cut..])) {
                prop_assert!(Key::new(0.0, &route.at(seconds)).camera.iter().all(|value| value.abs() <= 1.1e9));
            }
        }
    }
}
