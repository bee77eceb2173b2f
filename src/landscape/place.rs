//! Fits a look to the place on Earth that a map shows: its climate, its tree and snow lines, and its sea.

use glam::{DVec2, dvec2};

use super::Landscape;
use crate::error::Result;
use crate::geometry::lat_lon::LatLon;
use crate::sources::map_frame::{MapFrame, NO_PLACE};
use crate::surface::climate::Climate::*;
use crate::surface::climate::{ClimateShares, is_near_ocean, tree_line};
use crate::surface::preset::LookPreset;
use crate::surface::sea::{SEA_LEVEL, Sea};

/// The ground is probed so many times along each side of the map.
const PROBES: u32 = 96;
/// Metres from the tree line up to lasting snow, and down to the lowest woods of dry country.
const TO_SNOW_LINE: f64 = 850.0;
const TO_DRY_WOODS: f64 = 1500.0;
/// Ground that rises by this much is too steep to hold soil in a dry climate.
const CLIFF_SLOPE: f64 = 0.65;

/// The ground at one point, in real metres.
struct Probe {
    at: DVec2,
    /// `None` in a hole.
    height: Option<f64>,
    slope: f64,
    is_on_edge: bool,
}

fn share(probes: &[Probe], test: impl Fn(&Probe) -> bool) -> f64 {
    probes.iter().filter(|probe| test(probe)).count() as f64 / probes.len() as f64
}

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

/// Whether the map has a sea, and whether that surrounds it. `Err` if a sea would flood dry land that lies under 0 m.
fn find_sea(map: &MapFrame, probes: &[Probe]) -> Option<Result<bool, ()>> {
    let earth = map.earth_locator()?;
    let has_ocean = |probe: &Probe, degrees| {
        earth.to_system(probe.at).is_some_and(|it| is_near_ocean(LatLon::new(it.y, it.x), degrees))
    };
    let within = |low: f64, high: f64| share(probes, |probe| probe.height.is_some_and(|it| low <= it && it < high));
    let is_wet = |probe: &Probe| probe.height.is_none_or(|height| height < SEA_LEVEL);
    // A plain at 0 m may be a fjord, far from the open ocean. Nodata counts only beside low ground.
    let (is_plain, has_shore) = (within(-0.01, 0.01) > 0.003, within(f64::MIN, 30.0) > 0.0);
    let reach = if is_plain { 3.0 } else { 0.5 };
    if !has_shore || !probes.iter().any(|probe| probe.is_on_edge && is_wet(probe) && has_ocean(probe, reach)) {
        return None;
    }
    let has_polders = is_plain && within(-12.0, -1.5) > 0.01 && within(f64::MIN, -12.0) < 0.001;
    let is_low = |probe: &Probe| probe.height.is_some_and(|height| height < -12.0);
    let has_basin = share(probes, |probe| is_low(probe) && !has_ocean(probe, 0.75)) > 0.5 * share(probes, is_low);
    let is_island = share(probes, |probe| probe.is_on_edge && is_wet(probe)) > 0.85 * share(probes, |it| it.is_on_edge);
    Some(if has_polders || has_basin { Err(()) } else { Ok(is_island) })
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
            let note = format!("the look is {}, as {NO_PLACE}; --look changes that", look.preset.name());
            let is_chosen = preset.is_none() && look.rules.is_none();
            return self.set_look(look).map(|()| Vec::from_iter(is_chosen.then_some(note)));
        };
        let (probes, climate, mut notes) = (self.probe(&map)?, ClimateShares::within(bounds), Vec::new());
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
            notes.push(format!("the look is {} for {reason}{lines}; --look changes that", chosen.name()));
        }
        match find_sea(&map, &probes).filter(|_| look.water_level.or(self.terrain.layout().water_level).is_none()) {
            Some(Ok(is_open)) => {
                let level = SEA_LEVEL * map.exaggeration;
                (look.sea, look.water_level) = (Some(Sea { level, is_open }), Some(level));
                notes.push("what lies at or under 0 m is sea; --water-level changes that".into());
            }
            Some(Err(())) => notes.push("there is no sea, as dry land lies under 0 m; --water-level adds one".into()),
            None => {}
        }
        self.set_look(look).map(|()| notes)
    }

    fn probe(&mut self, map: &MapFrame) -> Result<Vec<Probe>> {
        self.terrain.settle(|_| ())?;
        let (terrain, layout) = (&self.terrain, self.terrain.layout());
        let quad = DVec2::from(layout.spacing) * f64::from(1 << (layout.levels() - 1));
        let height = |at: DVec2| {
            let drawn = terrain.coarse_ground_height(at.x - terrain.origin.x, at.y - terrain.origin.z)?;
            Some((drawn + terrain.origin.y) / map.exaggeration)
        };
        let probe = |index: u32| {
            let (x, z) = (index % PROBES, index / PROBES);
            let at = (dvec2(x.into(), z.into()) + 0.5) / f64::from(PROBES) * map.extent();
            let rise = |step: DVec2| height(at + step).zip(height(at)).map_or(0.0, |(to, from)| to - from);
            let slope = (dvec2(rise(quad.with_y(0.0)), rise(quad.with_x(0.0))) / quad).length();
            Probe { at, height: height(at), slope, is_on_edge: x.min(z) == 0 || x.max(z) == PROBES - 1 }
        };
        Ok((0..PROBES * PROBES).map(probe).collect())
    }
}
