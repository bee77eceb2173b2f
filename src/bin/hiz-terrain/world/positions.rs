//! Finds positions on the map, and says so if one is likely a mistake.

use glam::{DVec2, dvec2};
use hiz_terrain::{Camera, Error, Landscape, LatLon, Material, Result};

use super::World;
use crate::flight::route::Route;
use crate::flight::spot::{Height, Plan, Position};

/// A position is far off the map if it is so many of the map's diagonals from it, and at least so many metres.
const FAR_DIAGONALS: f64 = 3.0;
const FAR_METRES: f64 = 1000.0;
/// A route is tried against the ground at so many moments between its keys, and at no more than so many in all.
const PROBES_PER_KEY: usize = 16;
const MAX_PROBES: usize = 256;
/// Metres from a trunk to beyond its branches, and from the ground to above the built-in trees.
const CROWN_RADIUS: f64 = 12.0;
const TREETOPS: f64 = 40.0;
/// A narrower map, in metres, would be lost below a camera over the trees.
const LEAST_FOREST_MAP: f64 = 1000.0;

impl World {
    fn extent(&self) -> DVec2 {
        self.landscape.terrain.layout().extent().into()
    }

    fn metres_off_map(&self, point: DVec2) -> f64 {
        point.distance(point.clamp(DVec2::ZERO, self.extent()))
    }

    /// The place that some numbers name if they are degrees, where that is on the map.
    fn as_degrees(&self, pairs: [[f64; 2]; 2]) -> Option<LatLon> {
        let with_fractions = pairs.into_iter().filter(|pair| pair.iter().all(|number| number.fract() != 0.0));
        let mut points = with_fractions.flat_map(|[a, b]| [LatLon::new(a, b), LatLon::new(b, a)]);
        points.find(|&point| self.frame.locate(point).is_ok_and(|at| self.metres_off_map(at.into()) == 0.0))
    }

    /// A position's X, Y and Z. It fails for degrees that are far off the map, and for metres that cannot be meant.
    pub fn on_map(&mut self, Position { plan, y }: Position) -> Result<(f64, Height, f64)> {
        let (far, size) = (FAR_METRES.max(FAR_DIAGONALS * self.extent().length()), self.extent());
        let (x, z) = match plan {
            Plan::Metres { x, z } => (x, z),
            Plan::Degrees(point) => {
                let [x, z] = self.frame.locate(point)?;
                let kilometres = self.metres_off_map(dvec2(x, z)) / 1000.0;
                return match self.frame.centre().filter(|_| 1000.0 * kilometres > far) {
                    None => Ok((x, y, z)),
                    Some(centre) => Err(Error::Invalid(format!(
                        "{point} is {kilometres:.0} km off the map, whose centre is at {centre}"
                    ))),
                };
            }
        };
        let (Height::Absolute(second) | Height::AboveGround(second), off) = (y, self.metres_off_map(dvec2(x, z)));
        let (name, pairs) = (format!("the position {x},{second},{z}"), [[x, second], [x, z]]);
        if let Some(point) = self.as_degrees(pairs) {
            return Err(Error::Invalid(format!(
                "{name} looks like degrees, which are written as in {point},Y, with the height last"
            )));
        }
        let own = pairs
            .into_iter()
            .flat_map(|[a, b]| [[a, b], [b, a]])
            .find_map(|[a, b]| self.frame.as_own_coordinates(a, b));
        if let Some([x, z]) = own.filter(|_| off > far || second.abs() > far.max(1e5)) {
            return Err(Error::Invalid(format!(
                "{name} looks like an easting and a northing of the file; positions are metres from the map's \
                 north-west corner, where that one is X {x:.0}, Z {z:.0}"
            )));
        }
        if off > far {
            let (kilometres, [east, south]) = (off / 1000.0, size.to_array());
            self.warn(format!("{name} is {kilometres:.0} km off the map, which is {east:.0} by {south:.0} m"));
        }
        Ok((x, y, z))
    }

    /// The height of the ground, once its tiles and caves are there. Over a damaged tile it is that of a coarser one.
    pub fn ground_at(&mut self, x: f64, z: f64) -> Result<Option<f64>> {
        Ok(self.landscape.wait_until_exact(|it| it.terrain.ground(x, z))?.value.map(|ground| ground.height))
    }

    /// Asks for the tiles under all that the scene puts on the ground, and returns whether they are there. It is for a
    /// terrain that cannot be waited for.
    #[cfg(target_family = "wasm")]
    pub fn has_ground_for_scene(&self) -> bool {
        let scene = &self.document.scene;
        let texts =
            scene.models.iter().map(|model| &model.at).chain(&scene.lakes).chain(&scene.look_at).chain(&scene.orbit);
        let plans = texts.filter_map(|text| match text.parse::<Position>().ok()?.plan {
            Plan::Metres { x, z } => Some([x, z]),
            Plan::Degrees(point) => self.frame.locate(point).ok(),
        });
        plans.filter(|&[x, z]| !self.landscape.terrain.ground(x, z).is_exact).count() == 0
    }

    /// A position's X, Y and Z in metres, with a Y above the ground resolved.
    pub fn point_at(&mut self, position: Position) -> Result<[f64; 3]> {
        match self.on_map(position)? {
            (x, Height::Absolute(y), z) => Ok([x, y, z]),
            (x, Height::AboveGround(lift), z) => {
                let [east, south] = self.extent().to_array();
                let ground = self.ground_at(x, z)?.ok_or_else(|| {
                    let place = match position.plan {
                        Plan::Degrees(point) => format!("{point}, which is X {x:.0}, Z {z:.0}"),
                        Plan::Metres { .. } => format!("X {x}, Z {z}"),
                    };
                    Error::Invalid(format!(
                        "there is no ground at {place} (the map is {east:.0} by {south:.0} m): give a Y without +"
                    ))
                })?;
                Ok([x, ground + lift, z])
            }
        }
    }

    /// Turns a camera to the point of `--look-at`, if there is one, as the curvature shows that.
    pub fn aimed(&self, camera: Camera) -> Camera {
        let Some([x, y, z]) = self.target else { return camera };
        let distance = (x - camera.position[0]).hypot(z - camera.position[2]);
        let is_perspective = !matches!(camera.lens, hiz_terrain::Lens::Orthographic(_));
        camera.looking_at([x, y - if is_perspective { self.landscape.terrain.drop_at(distance) } else { 0.0 }, z])
    }

    /// A point's Y, raised above the trees if it is in a file's forest.
    pub(super) fn above_forest(&mut self, [x, y, z]: [f64; 3]) -> Result<f64> {
        let is_small = self.extent().min_element() < LEAST_FOREST_MAP;
        let (landscape, can_wait) = (&mut self.landscape, self.can_wait);
        let treetops = landscape.terrain.ground(x, z).value.map_or(y, |ground| ground.height + TREETOPS);
        if self.is_demo || is_small || landscape.plants().is_empty() || y >= treetops {
            return Ok(y);
        }
        for step in [DVec2::ZERO, DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y] {
            let [x, z] = (dvec2(x, z) + CROWN_RADIUS * step).to_array();
            let material = if can_wait { landscape.wait_for_material(x, z)? } else { landscape.material(x, z) };
            if material.value == Some(Material::ForestFloor) {
                return Ok(treetops);
            }
        }
        Ok(y)
    }

    /// How far a point is under the ground, unless it is in the open or in a cave.
    pub fn depth_underground(&mut self, point @ [x, y, z]: [f64; 3]) -> Result<Option<f64>> {
        let Landscape { terrain, caves, .. } = &mut self.landscape;
        // A page cannot wait for the finest tile, and only a point near the ground is worth it.
        let [lowest, highest] = terrain.layout().height_range.map(|steps| terrain.layout().metres(steps));
        if !self.can_wait || terrain.coarse_ground_height(x, z).is_some_and(|it| y > it + 0.1 * (highest - lowest)) {
            return Ok(None);
        }
        let depth = terrain
            .wait_until_exact(|it| it.ground(x, z))?
            .value
            .map(|ground| ground.height - y)
            .filter(|&depth| depth > 0.05);
        caves.iter_mut().filter(|_| depth.is_some()).try_for_each(|caves| caves.wait_for(terrain, point))?;
        Ok(depth.filter(|_| !terrain.is_in_cave(point)))
    }

    /// A camera at a position, with a warning if that is underground.
    pub(super) fn camera_from(&mut self, position: Position, [yaw, pitch]: [f64; 2]) -> Result<Camera> {
        let point = self.point_at(position)?;
        if let Some(depth) = self.depth_underground(point)? {
            self.warn(format!("a camera is {depth:.1} m under the ground; a Y written +2 is 2 m above it"));
        }
        Ok(Camera::new(point, yaw, pitch))
    }

    /// Checks a route's first key as a position, and warns if the route goes underground.
    pub(super) fn check_route(&mut self, route: &Route) -> Result<()> {
        self.on_map(Position::in_metres(route.at(0.0).position))?;
        let probes = (PROBES_PER_KEY * route.keys().len()).min(MAX_PROBES);
        for seconds in (0..=probes).map(|nth| route.seconds() * nth as f64 / probes as f64) {
            if let Some(depth) = self.depth_underground(route.at(seconds).position)? {
                self.warn(format!(
                    "the route goes underground: after {seconds:.1} s it is {depth:.1} m under the ground"
                ));
                break;
            }
        }
        Ok(())
    }
}
