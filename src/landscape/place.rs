//! Fits a look to the place on Earth that a map shows: its climate, its tree and snow lines, and its sea.

use super::Landscape;
use crate::error::Result;
use crate::geometry::lat_lon::LatLon;
use crate::sources::map_frame::{MapFrame, NO_PLACE};
use crate::surface::climate::Climate::*;
use crate::surface::climate::{ClimateShares, tree_line};
use crate::surface::preset::LookPreset;
use crate::surface::probes::{Probe, probe, share};
use crate::surface::sea::{Coast, Sea, find_coast};

/// Metres from the tree line up to lasting snow, and down to the lowest woods of dry country.
const TO_SNOW_LINE: f64 = 850.0;
const TO_DRY_WOODS: f64 = 1500.0;
/// Ground that rises by this much is too steep to hold soil in a dry climate.
const CLIFF_SLOPE: f64 = 0.65;

/// The preset for a climate, and the reason in words.
fn choose(climate: &ClimateShares, centre: LatLon, probes: &[Probe]) -> (LookPreset, &'static str) {
    let (dry, cold) = (climate.of(&[Desert, Steppe]), climate.of(&[Tundra, Ice]));
    let has_cliffs = share(probes, |probe| probe.slope > CLIFF_SLOPE) > 0.02;
    let near_tree_line = tree_line(centre) - 200.0;
    let is_high = share(probes, |probe| probe.height > Some(near_tree_line)) > 0.005;
    match () {
        _ if cold >= 0.5 && centre.latitude.abs() > 55.0 => (LookPreset::Polar, "a polar climate"),
        _ if climate.of(&[Desert]) >= 0.3 => (LookPreset::Desert, "a desert climate"),
        _ if cold >= 0.25 => (LookPreset::Alpine, "a mountain climate"),
        _ if dry >= 0.3 && has_cliffs => (LookPreset::Desert, "cliffs in a dry climate"),
        _ if climate.of(&[Desert, Steppe, Mediterranean]) >= 0.5 => (LookPreset::Steppe, "a dry climate"),
        _ if climate.of(&[Tropical]) >= 0.5 => (LookPreset::Tropical, "a tropical climate"),
        _ if is_high => (LookPreset::Alpine, "mountains that reach the tree line"),
        _ if climate.of(&[Boreal]) >= 0.5 => (LookPreset::Alpine, "a cool climate"),
        _ => (LookPreset::Temperate, "a temperate climate"),
    }
}

impl Landscape {
    /// Makes the look that of the place which `map` shows. It takes `preset`, or chooses one by the climate; sets the
    /// tree and snow lines by the latitude; and adds the sea, unless the look has a water level.
    ///
    /// It waits for the roots, and returns a sentence for each choice. [`PlantKind::of`](crate::PlantKind::of) gives
    /// plants to suit.
    pub fn fit_look(&mut self, map: impl Into<MapFrame>, preset: Option<LookPreset>) -> Result<Vec<String>> {
        let (map, mut look) = (map.into(), self.look.clone());
        let Some((centre, bounds)) = map.centre().zip(map.bounds_degrees()) else {
            look.preset = preset.unwrap_or_default();
            let note = format!("the look is {}, as {NO_PLACE}; Look::preset changes that", look.preset.name());
            let is_chosen = preset.is_none() && look.rules.is_none();
            return self.set_look(look).map(|()| Vec::from_iter(is_chosen.then_some(note)));
        };
        let (probes, climate, mut notes) = (probe(&mut self.terrain, &map)?, ClimateShares::within(bounds), Vec::new());
        let trees = if climate.of(&[Ice]) >= 0.5 && centre.latitude.abs() > 55.0 { -2000.0 } else { tree_line(centre) };
        let (chosen, reason) = choose(&climate, centre, &probes);
        look.preset = preset.unwrap_or(chosen);
        look.tree_and_snow_line = Some([trees, trees + TO_SNOW_LINE].map(|metres| metres * map.exaggeration));
        let has_woods = climate.of(&[Temperate, Boreal]) >= 0.15;
        look.wooded_from = has_woods.then_some((trees - TO_DRY_WOODS) * map.exaggeration);
        if preset.is_none() && look.rules.is_none() {
            let [trees, snow] = [trees, trees + TO_SNOW_LINE].map(|metres| (metres / 50.0).round().max(0.0) * 50.0);
            let lines = format!(", with trees up to {trees} m and snow from {snow} m");
            let lines = if chosen == LookPreset::Polar { "" } else { &lines };
            notes.push(format!("the look is {} for {reason}{lines}; Look::preset changes that", chosen.name()));
        }
        if look.water_level.or(self.terrain.layout().water_level).is_some() {
            return self.set_look(look).map(|()| notes);
        }
        match find_coast(&map, &probes) {
            Coast::Sea(sea) => {
                let level = sea.level * map.exaggeration;
                (look.sea, look.water_level) = (Some(Sea { level, ..sea }), Some(level));
                notes.push(format!("what lies under {:.1} m is sea; Look::water_level changes that", sea.level));
            }
            Coast::WithLowLand => {
                notes.push(
                    "there is no sea, as dry land seems to lie under its level; Look::water_level adds one".into(),
                );
            }
            Coast::None => {}
        }
        self.set_look(look).map(|()| notes)
    }
}
