//! Choosing the tiles of one view. The choice depends on neither the cull mode nor the direction of view.

use glam::{DVec2, DVec3, IVec3, UVec2};

use super::clearance::clearance;
use super::constants::TILE_QUADS;
use super::grid_camera::GridCamera;
use super::hollow::BlockVolumes;
use super::lod::{Lod, LodRule};
use super::lod_map::LodMap;
use super::slot::Slot;
use super::snapshot::{SelectedTile, Snapshot, outwards};
use super::split::{SplitDecision, Splitter};
use super::stitch::Gaps;
use super::stream::Terrain;
use super::tile::Tile;
use crate::error::{Result, require};
use crate::geometry::camera::Camera;
use crate::geometry::frustum::Frustum;
use crate::geometry::grid_eye::GridEye;
use crate::geometry::projection::{Projection, Viewport};

/// With less room than this, in metres, the eye counts as inside the solid.
const MIN_CLEARANCE: f64 = 0.002;
/// The near plane while it is, in metres.
const NEAR_INSIDE: f64 = 0.1;

/// A camera, a picture size and a rule, checked and made ready for one terrain.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Query {
    pub rule: LodRule,
    /// In the rule's units.
    pub eye: IVec3,
    /// In the host's metres. An orthographic eye is on its near plane.
    pub position: DVec3,
    eye_in_grid: DVec3,
    pub viewport: Viewport,
    near: Option<f64>,
    far: Option<f64>,
    /// Metres up or down to the water that is drawn, which the near plane must not cut.
    pub to_water: f64,
}

impl Query {
    pub fn new(terrain: &Terrain, camera: &Camera, size: [u32; 2], lod: Lod) -> Result<Self> {
        camera.validate()?;
        lod.validate()?;
        let [width, height] = size;
        require!(size.iter().all(|side| (1..=1 << 16).contains(side)), "cannot draw a picture of {width}×{height}");
        let viewport = Viewport::new(camera, size.into());
        let ahead = camera.near.filter(|_| viewport.orthographic).unwrap_or(0.0);
        let position = DVec3::from(camera.position) + viewport.forward * ahead;
        let eye_in_grid = terrain.grid_from_host(position.into());
        let near_hollows = terrain.hollows.near(terrain.layout(), eye_in_grid);
        let rule = LodRule::new(lod, terrain.layout(), &viewport, camera.far, near_hollows);
        Ok(Self {
            rule,
            eye: rule.quantise(eye_in_grid),
            position,
            eye_in_grid,
            viewport,
            near: camera.near,
            far: camera.far.map(|far| far - ahead),
            to_water: f64::INFINITY,
        })
    }

    /// The same with every block volume closed, unless they are shown.
    pub fn showing_caves(mut self, shows: bool) -> Self {
        self.rule.near_hollows *= u64::from(shows);
        self
    }

    /// Places the camera, with its near plane as far out as the drawn ground allows: on OpenGL, reversed Z gains no
    /// precision.
    fn sight(&self, splitter: &Splitter, hollows: &BlockVolumes) -> GridCamera {
        let layout = splitter.layout;
        let mut sight = GridCamera {
            eye: GridEye::new(self.eye_in_grid, layout.scale()),
            eye_in_grid: self.eye_in_grid,
            last_sample: layout.last_sample(),
            floor: layout.floor(),
            open: hollows.open(self.rule.near_hollows, splitter),
            ..GridCamera::default()
        };
        let to_ground = clearance(splitter, &sight);
        let room = f64::from(hollows.room(&sight, to_ground));
        let (near, far);
        if self.viewport.orthographic {
            let last = layout.last_sample().as_ivec2();
            let solid =
                sight.eye.aabb(IVec3::new(0, sight.floor, 0), IVec3::new(last.x, layout.height_range[1], last.y));
            let forward = self.viewport.forward.as_vec3();
            let half = self.viewport.half_extent();
            let droop = half.dot(DVec2::new(self.viewport.right.y, self.viewport.up.y).abs());
            sight.is_above_ground = f64::from(to_ground) > half.length() * 1.01
                || f64::from(-solid.max.y) > droop * 1.01
                || solid.support(-forward) < 0.0;
            sight.in_air = sight.is_above_ground || room > half.length() * 1.01;
            let boxes = hollows.among(sight.open).map(|(_, hollow)| hollow.outline().bounds);
            let depth = boxes.map(|[min, max]| sight.eye.aabb(min, max).support(forward));
            let depth = depth.fold(solid.support(forward), f32::max);
            // Water goes on past the solid.
            let to_water = Some((self.to_water + droop) / self.viewport.forward.y.abs()).filter(|it| it.is_finite());
            let depth = f64::from(depth).max(to_water.unwrap_or(0.0).min(16.0 * f64::from(depth)));
            let limit = self.far.unwrap_or(f64::INFINITY);
            (near, far) = (0.0, if self.near.is_some() { limit } else { (depth * 1.01).max(1.0).min(limit) });
        } else {
            let needed = (self.near.unwrap_or(0.0) * self.viewport.corner_stretch() / 0.9).max(MIN_CLEARANCE);
            sight.in_air = room > needed && room.is_finite();
            sight.is_above_ground = f64::from(to_ground) > needed;
            far = self.far.unwrap_or(f64::INFINITY);
            near = if sight.in_air { 0.9 * room / self.viewport.corner_stretch() } else { NEAR_INSIDE }.min(far / 2.0);
        }
        sight.clearance = near.min(0.9 * self.to_water.max(MIN_CLEARANCE) / self.viewport.corner_stretch());
        sight.is_near_fixed = self.near.is_some();
        let near = self.near.filter(|_| !self.viewport.orthographic).unwrap_or(sight.clearance);
        sight.projection = Projection::new(self.viewport, near, far);
        sight.frustum = Frustum::new(&sight.projection);
        sight.outside = sight.in_air && sight.is_above_ground && !hollows.gapes(&sight);
        sight
    }

    /// Tiles that are large for their distance are needed most, and those in view before the rest.
    pub fn urgency(&self, sight: &GridCamera, tile: &Tile) -> f32 {
        let aabb = sight.tile_aabb(tile);
        let side = (TILE_QUADS << tile.key().level) as f32 * sight.eye.scale.x;
        side / (aabb.distance() + side / 8.0) * if sight.frustum.touches(&aabb) { 4.0 } else { 1.0 }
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
        self.snapshot.sight = query.sight(&splitter, &terrain.hollows);
        self.snapshot.hollows.clone_from(&terrain.hollows);
        self.snapshot.tiles.clear();
    }

    pub(crate) fn run(&mut self, terrain: &mut Terrain, query: &Query) {
        self.choose(terrain, query);
        for &parent in &self.parents {
            terrain.want_children(parent, |tile| query.urgency(&self.snapshot.sight, tile));
        }
    }

    /// Selects, and wishes for nothing.
    pub(crate) fn choose(&mut self, terrain: &Terrain, query: &Query) {
        self.parents.clear();
        let layout = *terrain.layout();
        let splitter = Splitter::new(&terrain.cache, &layout, &query.rule, query.eye, &mut self.verdicts);
        let Snapshot { sight, tiles, hollows } = &mut self.snapshot;
        *sight = query.sight(&splitter, &terrain.hollows);
        hollows.clone_from(&terrain.hollows);
        tiles.clear();

        let origin = sight.ray_origin();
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
