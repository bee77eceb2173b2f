//! Choosing the tiles of one view. The choice depends on neither the cull mode nor the direction of view.

use glam::{DVec2, DVec3, IVec3, UVec2, Vec3Swizzles};

use super::clearance;
use super::cluster_lod::ClusterRule;
use super::constants::TILE_QUADS;
use super::grid_camera::GridCamera;
use super::layout::Layout;
use super::lod::{Lod, LodRule};
use super::lod_map::LodMap;
use super::slot::Slot;
use super::snapshot::{SelectedTile, Snapshot, outwards};
use super::split::{SplitDecision, Splitter};
use super::stitch::Gaps;
use super::stream::Terrain;
use super::tile::Tile;
use super::volume::BlockVolumes;
use crate::error::{Result, require};
use crate::geometry::camera::Camera;
use crate::geometry::curvature::Curvature;
use crate::geometry::frustum::Frustum;
use crate::geometry::grid_eye::GridEye;
use crate::geometry::projection::{Projection, Viewport};

/// With less clearance than this, in metres, the eye counts as inside the solid.
const MIN_CLEARANCE: f64 = 0.002;
/// The distance to the near plane while the eye is inside the solid, in metres.
const NEAR_INSIDE: f64 = 0.1;
/// A map of the Earth stands on a block at least this share of its width deep, so that its edge looks cut.
const PLINTH: f64 = 0.025;

/// A camera, a picture size and a rule, checked and made ready for one terrain.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Query {
    pub rule: LodRule,
    /// The eye, quantised to the rule's LOD units.
    pub eye: IVec3,
    /// The eye in the host's coordinates, in metres. An orthographic eye is on its near plane.
    pub position: DVec3,
    eye_in_grid: DVec3,
    pub viewport: Viewport,
    near: Option<f64>,
    far: Option<f64>,
    /// Metres up or down to the water that is drawn, which the near plane must not cut.
    pub to_water: f64,
    /// An orthographic view reaches at least so many metres deep, for what is drawn beside or above the terrain.
    pub least_depth: f64,
    /// Plants stand on the whole clusters, so a coarse one must stay within two pixels of that.
    pub has_plants: bool,
}

impl Query {
    pub fn new(terrain: &Terrain, camera: &Camera, size: [u32; 2], lod: Lod) -> Result<Self> {
        camera.validate()?;
        lod.validate()?;
        let [width, height] = size;
        require!(size.iter().all(|side| (1..=1 << 16).contains(side)), "cannot draw a picture of {width}×{height}");
        let mut viewport = Viewport::new(camera, size.into());
        // An orthographic picture is a map, and stays flat.
        viewport.curvature = if viewport.orthographic { Curvature::default() } else { terrain.curvature };
        let ahead = camera.near.filter(|_| viewport.orthographic).unwrap_or(0.0);
        let position = DVec3::from(camera.position) + viewport.forward * ahead;
        let eye_in_grid = terrain.grid_from_host(position.into());
        let near_volumes = terrain.volumes.near(terrain.layout(), eye_in_grid);
        let rule = LodRule::new(lod, terrain.layout(), &viewport, camera.far, near_volumes);
        Ok(Self {
            rule,
            eye: rule.quantise(eye_in_grid),
            position,
            eye_in_grid,
            viewport,
            near: camera.near,
            far: camera.far.map(|far| far - ahead),
            to_water: f64::INFINITY,
            least_depth: 0.0,
            has_plants: false,
        })
    }

    /// Returns the query with every block volume closed, unless `shows` is true.
    pub fn showing_caves(mut self, shows: bool) -> Self {
        self.rule.near_volumes *= u64::from(shows);
        self
    }

    fn cluster_rule(&self, scale: DVec3, volumes: &BlockVolumes, open: u64) -> ClusterRule {
        let Lod::Error(pixels) = self.rule.lod else { return ClusterRule::default() };
        let bounds = volumes.among(open).map(|(_, volume)| volume.outline().bounds);
        let [first, last] = bounds.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([IVec3::NEG_ONE; 2]);
        ClusterRule {
            shift: if self.has_plants { (pixels as u32).clamp(1, 1 << 16).ilog2() } else { 0 },
            whole_first: first.xz() - 1,
            whole_end: last.xz() + 1,
            ..ClusterRule::new(
                self.eye_in_grid,
                scale,
                pixels / self.viewport.longer_focal(),
                self.viewport.orthographic,
            )
        }
    }

    /// The underside of the solid, in steps. Under curvature it lies deep enough that no sight line to the ground passes
    /// beneath it. What is hidden on the flat map is then hidden on the curved one too, as the horizon tests assume.
    fn floor(&self, layout: &Layout) -> i32 {
        let (eye, extent) = ((self.eye_in_grid * layout.scale()).xz(), DVec2::from(layout.extent()));
        let [nearest, farthest] = [eye - eye.clamp(DVec2::ZERO, extent), eye.max(extent - eye)]
            .map(|to_map| self.viewport.curvature.drop_at(to_map.length()));
        let plinth = if self.viewport.curvature.is_flat() { 0.0 } else { PLINTH * extent.min_element() };
        layout.floor()
            - ((farthest - nearest).max(plinth) / layout.height_step).ceil().min((Layout::MAX_STEPS / 4).into()) as i32
    }

    /// Places the camera, with its near plane as far out as the drawn ground allows: on OpenGL, reversed Z gains no
    /// precision.
    fn grid_camera(&self, splitter: &Splitter, volumes: &BlockVolumes) -> GridCamera {
        let layout = splitter.layout;
        let mut camera = GridCamera {
            eye: GridEye::new(self.eye_in_grid, layout.scale()),
            eye_in_grid: self.eye_in_grid,
            last_sample: layout.last_sample(),
            floor: self.floor(layout),
            open: volumes.open(self.rule.near_volumes, splitter),
            ..GridCamera::default()
        };
        camera.cluster_rule = self.cluster_rule(layout.scale(), volumes, camera.open);
        let to_whole = clearance::clearance(splitter, &camera);
        let to_ground = (to_whole - camera.cluster_rule.metres_at(to_whole.min(1e30), camera.eye.scale)).max(0.0);
        let clearance = f64::from(volumes.clearance(&camera, to_ground));
        let (near, far);
        if self.viewport.orthographic {
            let last = layout.last_sample().as_ivec2();
            let solid =
                camera.eye.aabb(IVec3::new(0, camera.floor, 0), IVec3::new(last.x, layout.height_range[1], last.y));
            let forward = self.viewport.forward.as_vec3();
            let half = self.viewport.outer_extent();
            let droop = half.dot(DVec2::new(self.viewport.right.y, self.viewport.up.y).abs());
            camera.is_above_ground = f64::from(to_ground) > half.length() * 1.01
                || f64::from(-solid.max.y) > droop * 1.01
                || solid.support(-forward) < 0.0;
            camera.in_air = camera.is_above_ground || clearance > half.length() * 1.01;
            let boxes = volumes.among(camera.open).map(|(_, volume)| volume.outline().bounds);
            let depth = boxes.map(|[min, max]| camera.eye.aabb(min, max).support(forward));
            let depth = depth.fold(solid.support(forward), f32::max);
            // Water goes on past the solid.
            let to_water = Some((self.to_water + droop) / self.viewport.forward.y.abs()).filter(|it| it.is_finite());
            let depth = f64::from(depth).max(to_water.unwrap_or(0.0).min(16.0 * f64::from(depth)));
            let limit = self.far.unwrap_or(f64::INFINITY);
            (near, far) = (
                0.0,
                if self.near.is_some() { limit } else { (depth.max(self.least_depth) * 1.01).max(1.0).min(limit) },
            );
        } else {
            let needed = (self.near.unwrap_or(0.0) * self.viewport.corner_stretch() / 0.9).max(MIN_CLEARANCE);
            camera.in_air = clearance > needed && clearance.is_finite();
            camera.is_above_ground = f64::from(to_ground) > needed;
            far = self.far.unwrap_or(f64::INFINITY);
            near = if camera.in_air { 0.9 * clearance / self.viewport.corner_stretch() } else { NEAR_INSIDE }
                .min(far / 2.0);
        }
        camera.clearance = near.min(0.9 * self.to_water.max(MIN_CLEARANCE) / self.viewport.corner_stretch());
        camera.is_near_fixed = self.near.is_some();
        let near = self.near.filter(|_| !self.viewport.orthographic).unwrap_or(camera.clearance);
        camera.projection = Projection::new(self.viewport, near, far);
        camera.frustum = Frustum::new(&camera.projection);
        camera.outside = camera.in_air && camera.is_above_ground && !volumes.has_opening_in_view(&camera);
        camera
    }

    /// The priority of loading a tile's children. It is highest for tiles that are in view and large for their
    /// distance.
    pub fn urgency(&self, camera: &GridCamera, tile: &Tile) -> f32 {
        let aabb = camera.tile_aabb(tile);
        let side = (TILE_QUADS << tile.key().level) as f32 * camera.eye.scale.x;
        side / (aabb.distance() + side / 8.0) * if camera.frustum.touches(&aabb) { 4.0 } else { 1.0 }
    }
}

/// The tiles that one camera draws. A [`View`](crate::View) has one; on its own it needs no GPU.
///
/// Keep it from frame to frame: it then allocates nothing.
#[derive(Debug, Default)]
pub struct Selection {
    pub(crate) snapshot: Snapshot,
    verdicts: Vec<Option<SplitDecision>>,
    /// Tiles that split, or would if they could.
    parents: Vec<Slot>,
    lod_map: LodMap,
}

impl Selection {
    /// Selects among the resident tiles for a picture of `size` pixels, and tells the terrain which it lacked.
    pub fn select(&mut self, terrain: &mut Terrain, camera: &Camera, size: [u32; 2], lod: Lod) -> Result<()> {
        self.run(terrain, &Query::new(terrain, camera, size, lod)?);
        Ok(())
    }

    /// The selected tiles, front to back. They cover the map, once the roots have arrived.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = &Tile> {
        self.snapshot.tiles.iter().map(|selected| &*selected.tile)
    }

    /// Places the camera as [`Selection::run`] would, and selects nothing.
    pub(crate) fn place(&mut self, terrain: &Terrain, query: &Query) {
        let splitter = Splitter::new(&terrain.cache, terrain.layout(), &query.rule, query.eye, &mut self.verdicts);
        self.snapshot.camera = query.grid_camera(&splitter, &terrain.volumes);
        self.snapshot.volumes.clone_from(&terrain.volumes);
        self.snapshot.tiles.clear();
    }

    pub(crate) fn run(&mut self, terrain: &mut Terrain, query: &Query) {
        self.choose(terrain, query);
        for &parent in &self.parents {
            terrain.want_children(parent, |tile| query.urgency(&self.snapshot.camera, tile));
        }
    }

    /// Selects tiles without requesting the missing ones.
    pub(crate) fn choose(&mut self, terrain: &Terrain, query: &Query) {
        self.parents.clear();
        let layout = *terrain.layout();
        let splitter = Splitter::new(&terrain.cache, &layout, &query.rule, query.eye, &mut self.verdicts);
        let Snapshot { camera, tiles, volumes } = &mut self.snapshot;
        *camera = query.grid_camera(&splitter, &terrain.volumes);
        volumes.clone_from(&terrain.volumes);
        tiles.clear();

        let origin = camera.ray_origin();
        let top = layout.levels() - 1;
        let [across, down] = layout.tiles_at(top);
        let mut walk = Walk { splitter: &splitter, origin, tiles, parents: &mut self.parents };
        for z in outwards(origin.y, 0, TILE_QUADS << top, down) {
            for x in outwards(origin.x, 0, TILE_QUADS << top, across) {
                walk.visit(splitter.root(UVec2::new(x, z)));
            }
        }

        self.lod_map.resize(layout.tiles_at(0).into());
        tiles.iter().for_each(|selected| self.lod_map.mark(selected.tile.key(), selected.slot));
        for selected in tiles {
            selected.gaps = Gaps::around(&layout, selected.tile.key(), |beside| self.lod_map.level_at(beside));
        }
    }
}

struct Walk<'a> {
    splitter: &'a Splitter<'a>,
    origin: DVec2,
    tiles: &'a mut Vec<SelectedTile>,
    parents: &'a mut Vec<Slot>,
}

impl Walk<'_> {
    fn visit(&mut self, slot: Option<Slot>) {
        let Some((slot, node)) = slot.and_then(|slot| Some((slot, self.splitter.cache.get(slot)?))) else { return };
        let verdict = self.splitter.verdict(slot, node);
        if verdict != SplitDecision::Keep {
            self.parents.push(slot);
        }
        if let SplitDecision::Split(family) = verdict {
            let nearest = self.origin.cmpge(node.key.child(3).first_sample().as_dvec2()).bitmask() as usize;
            (0..4).for_each(|step| self.visit(family[nearest ^ step]));
        } else {
            self.tiles.push(SelectedTile { tile: node.tile.clone(), slot, gaps: Gaps::default() });
        }
    }
}

impl Terrain {
    /// Blocks until every tile that this camera wants is resident, or the cache is full. For tools, not for frames.
    pub fn wait_for(&mut self, camera: &Camera, size: [u32; 2], lod: Lod) -> Result<()> {
        let query = Query::new(self, camera, size, lod)?;
        let mut selection = Selection::default();
        self.settle(|terrain| selection.run(terrain, &query))
    }
}

#[cfg(test)]
mod tests;
