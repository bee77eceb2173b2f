//! The flight that a scene asks for: a stored route, a track, an orbit or the tour.

use std::path::{Path, PathBuf};

use glam::{DVec2, DVec3};
use hiz_terrain::{Camera, Error, Overlay, Result};

use super::World;
use crate::document::has_extension;
use crate::flight::route::Route;
use crate::flight::spot::Spot;
use crate::flight::{follow, tour};

/// The demo's tour, as `render --save-route` planned it. It is stored so that benchmarks keep their flight.
const DEMO_ROUTE: &str = include_str!("../../../../data/demo_route.json");
pub const TRACK_EXTENSIONS: [&str; 4] = ["gpx", "kml", "kmz", "geojson"];
/// Unless a camera says otherwise, an orbit's radius is this share of the map's shorter side, and its height this share
/// of its radius.
const ORBIT_RADIUS: f64 = 0.2;
const ORBIT_HEIGHT: f64 = 0.35;

impl World {
    pub fn has_own_flight(&self) -> bool {
        self.document.scene.route.is_some() || self.document.scene.orbit.is_some()
    }

    /// The scene's flight, or the tour.
    pub fn route(&mut self) -> Result<Route> {
        match (self.document.scene.route.clone(), self.parsed("orbit", &self.document.scene.orbit)?) {
            (Some(path), _) if self.is_track(&path) => self.follow_track(&path),
            (Some(path), _) => {
                let route = Route::read(&path, &mut |spot| self.camera_at(spot).map_err(|error| error.to_string()))?;
                self.check_route(&route).map_err(|error| Error::file(path, error))?;
                Ok(route)
            }
            (None, Some(position)) => self.point_at(position).and_then(|centre| self.orbit(centre.into())),
            _ if self.is_demo && self.landscape.look().water_level.is_none() => {
                Route::parse(DEMO_ROUTE, &mut |_| Err("the stored tour is all numbers".into())).map_err(Error::Invalid)
            }
            _ => self.plan_tour(),
        }
    }

    /// A route file ends in `.json`, and so may a track that is an overlay too.
    fn is_track(&self, path: &Path) -> bool {
        has_extension(path, &TRACK_EXTENSIONS)
            || self.document.scene.overlays.iter().any(|overlay| overlay.path == path)
    }

    /// The height of the ground or the sea, or `None` where there is neither.
    fn surface_at(&mut self, at: DVec2) -> Result<Option<f64>> {
        Ok([self.ground_at(at.x, at.y)?, self.water_level()].into_iter().flatten().reduce(f64::max))
    }

    /// Makes a track the scene's flight.
    pub fn set_track(&mut self, path: PathBuf) {
        let scene = &mut self.document.scene;
        (scene.route, scene.orbit, scene.look_at, self.target) = (Some(path), None, None, None);
    }

    pub fn follow_track(&mut self, path: &Path) -> Result<Route> {
        let track = Vec::from_iter(Overlay::read_track(path, self.frame)?.into_iter().map(DVec2::from));
        let layout = *self.landscape.terrain.layout();
        let lowest = layout.metres(layout.height_range[0]);
        let spacing = DVec2::from(layout.spacing).max_element();
        follow::track(&track, spacing, &mut |at| Ok(self.surface_at(at)?.unwrap_or(lowest)))
    }

    fn orbit(&mut self, centre: DVec3) -> Result<Route> {
        let radius = ORBIT_RADIUS * DVec2::from(self.landscape.terrain.layout().extent()).min_element();
        let start = self.start()?.map(|spot| self.camera_at(spot)).transpose()?;
        let start = start.map_or(centre + radius * DVec3::new(0.0, ORBIT_HEIGHT, 1.0), |it: Camera| it.position.into());
        follow::orbit(centre, start, &mut |at| Ok(self.surface_at(at)?.unwrap_or(f64::MIN)))
    }

    pub fn plan_tour(&mut self) -> Result<Route> {
        let [valley, slope, summit, aerial] =
            Spot::PRESETS.map(|(_, kind)| self.camera_at(Spot::Preset { kind, turn: 0.0 }));
        let (overview, viewpoints) = (self.landscape.terrain.wait_for_overview()?, [valley?, slope?, summit?, aerial?]);
        Ok(tour::plan(&overview, self.landscape.terrain.layout(), self.water_level(), viewpoints))
    }
}
