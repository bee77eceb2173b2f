//! Height and normal queries, answered on the CPU from the resident tiles.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::cache::{Children, TileNode};
use super::constants::TILE_QUADS;
use super::hit::Segment;
use super::layout::TileKey;
use super::stream::Terrain;
use super::tile::Tile;
use super::volume::BlockVolumes;
use crate::error::{Result, require};
use crate::geometry::bounds::Bounds;
use crate::geometry::rect::Rect;

/// The most metres along one side of a box whose blocks are asked for.
const MAX_BLOCKS_SIDE: f64 = 256.0;
/// The most samples along one side of a [`HeightPatch`].
const MAX_PATCH_SIDE: u32 = 4097;

/// What a query found, and whether it saw full detail.
///
/// An inexact query requests the tiles that it lacked, so the same query is exact after a few updates.
/// [`Terrain::wait_until_exact`] waits for that.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The result, from the finest tiles that are resident.
    pub value: T,
    /// Whether the value is final: finer tiles would not change it.
    pub is_exact: bool,
}

impl<T> Answer<T> {
    pub(crate) fn exact(value: T) -> Self {
        Self { value, is_exact: true }
    }

    /// Both values. They are exact if each is, so one [`wait_until_exact`](Terrain::wait_until_exact) can wait for several
    /// queries.
    pub fn and<U>(self, other: Answer<U>) -> Answer<(T, U)> {
        Answer { value: (self.value, other.value), is_exact: self.is_exact && other.is_exact }
    }

    /// Another value, which is as exact as this one.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        Answer { value: change(self.value), is_exact: self.is_exact }
    }
}

/// The ground at a point.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The ground's Y, in metres.
    pub height: f64,
    /// The unit normal of the triangle under the point.
    pub normal: [f64; 3],
}

/// A rectangle of samples, as a physics engine takes them. Quads are split from north-west to south-east.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HeightPatch {
    /// X and Z of the north-west sample.
    pub corner: [f64; 2],
    /// Metres between samples, in X and Z.
    pub spacing: [f64; 2],
    /// Samples from west to east, and from north to south: at least 2 of each.
    pub size: [u32; 2],
    /// Each sample's Y, row by row with the north row first.
    pub heights: Vec<f32>,
    /// For each quad in the same order, whether it is cut away: as a hole, or as the mouth of a cave.
    pub holes: Vec<bool>,
}

/// The triangle of a tile over a point.
pub(crate) struct Facet {
    /// The height at the point, in steps.
    pub steps: f64,
    /// The slope in height steps per sample, east and south.
    pub rise: DVec2,
    pub is_ground: bool,
    /// A cave opens there.
    pub is_opened: bool,
}

impl Tile {
    /// The triangle over `sample`, which is a (column, row) of the map within this tile.
    pub(crate) fn facet(&self, sample: DVec2, last: UVec2) -> Facet {
        let quad = ((sample.as_uvec2().min(last - 1) - self.key().first_sample()) >> self.key().level)
            .min(UVec2::splat(TILE_QUADS - 1));
        let corner = |i, j| self.vertex(quad + UVec2::new(i, j), Default::default(), last).as_dvec3();
        let (first, opposite) = (corner(0, 0), corner(1, 1));
        let size = (opposite - first).xz();
        let share = (sample - first.xz()) / size;
        let rise = if share.x > share.y {
            DVec2::new(corner(1, 0).y - first.y, opposite.y - corner(1, 0).y)
        } else {
            DVec2::new(opposite.y - corner(0, 1).y, corner(0, 1).y - first.y)
        };
        Facet {
            steps: first.y + rise.dot(share),
            rise: rise / size,
            is_ground: self.rim.ground.has(quad),
            is_opened: self.rim.ground.is_opened(quad),
        }
    }
}

impl Terrain {
    /// The ground at X, Z: the heightfield or, where a cave opens in that, the floor under it. `None` off the map, in a
    /// hole, or before the roots have arrived. For the floor of a tunnel, [cast a ray](Terrain::cast_ray) down.
    pub fn ground(&self, x: f64, z: f64) -> Answer<Option<Ground>> {
        let Some(sample) = self.sample_at(x, z) else { return Answer::exact(None) };
        let Answer { value: mut ground, is_exact } = self.heightfield(x, z);
        if let Some(Ground { height, .. }) = ground.filter(|ground| self.is_in_cave([x, ground.height, z])) {
            let down = Segment { from: DVec3::new(x, height, z), along: DVec3::NEG_Y, length: f64::INFINITY };
            ground = self.cast_down(down).map(|hit| Ground { height: hit.position[1], normal: hit.normal });
        }
        Answer { value: ground, is_exact: self.has_blocks_built(|area| area.contains(sample.as_uvec2())) && is_exact }
    }

    /// The same, with the mouths of caves closed.
    pub(crate) fn heightfield(&self, x: f64, z: f64) -> Answer<Option<Ground>> {
        let Some(sample) = self.sample_at(x, z) else { return Answer::exact(None) };
        self.finest(sample.as_uvec2()).map(|tile| self.ground_in(tile?, sample))
    }

    /// The height of [`Terrain::ground`], once full detail has arrived. For tools, not for frames. It fails if a tile
    /// there cannot be loaded.
    ///
    /// A terrain cannot build caves: [`Landscape::wait_until_exact`](crate::Landscape::wait_until_exact) waits for
    /// those too.
    pub fn wait_for_ground(&mut self, x: f64, z: f64) -> Result<Option<f64>> {
        let ground = self.wait_until_exact(|terrain| terrain.ground(x, z))?.value;
        let finest = self.sample_at(x, z).and_then(|sample| self.lineage(sample.as_uvec2()).last());
        let failed =
            finest.filter(|node| node.children == Children::Failed).and_then(|node| self.failures.get(&node.key));
        failed.map_or(Ok(ground.map(|ground| ground.height)), |error| Err(error.clone()))
    }

    /// Boxes for the solid blocks within `bounds` that have a face to the air: the walls, floors and roofs of caves, and
    /// all that is built. With [`Terrain::height_patch`] they make the ground for a physics engine.
    ///
    /// It fails for a box that is over 256 m along a side.
    pub fn blocks_in(&self, bounds: &Bounds) -> Result<Answer<Vec<Bounds>>> {
        let [a, b] = [bounds.min, bounds.max].map(DVec3::from);
        require!((a + b).is_finite(), "{a} to {b} is no box");
        require!(
            (a - b).abs().cmple(DVec3::splat(MAX_BLOCKS_SIDE)).all(),
            "a box of blocks may be {MAX_BLOCKS_SIDE} m a side"
        );
        let (corners, mut boxes) = ([a.min(b), a.max(b)].map(|corner| self.grid_from_host(corner.into())), Vec::new());
        self.volumes.among(BlockVolumes::ALL).for_each(|(_, volume)| volume.exposed_blocks(corners, &mut boxes));
        let in_metres =
            |[min, max]: [DVec3; 2]| Bounds::new(self.host_from_grid(min).into(), self.host_from_grid(max).into());
        let samples = Rect { min: corners[0].xz().as_uvec2(), max: (corners[1].xz() + 1.0).as_uvec2() };
        let is_exact = self.has_blocks_built(|area| area.intersect(samples).area() > 0);
        Ok(Answer { value: boxes.into_iter().map(in_metres).collect(), is_exact })
    }

    /// Whether no area that a query `needs` is still to be built. It asks for those that are.
    pub(crate) fn has_blocks_built(&self, needs: impl Fn(Rect) -> bool) -> bool {
        let lacking = self.unbuilt.iter().filter(|volume| needs(volume.samples));
        lacking.map(|volume| volume.is_asked.store(true, Ordering::Relaxed)).count() == 0
    }

    /// A height in the host's metres that no ground between two corners, given as X and Z, rises above.
    pub(crate) fn highest_between(&self, corners: [DVec2; 2]) -> f64 {
        let [min, max] =
            corners.map(|at| self.grid_from_host([at.x, 0.0, at.y]).xz().as_uvec2().min(self.layout().last_sample()));
        // Tiles that are as large as the rectangle hold all of it between its corners.
        let level = (max - min).max_element().div_ceil(TILE_QUADS).next_power_of_two().ilog2();
        let top = |corner: UVec2| {
            let node = self.lineage(corner).take_while(|node| node.key.level >= level).last();
            node.map_or(self.layout().height_range[1], |node| node.tile.detail().range[1])
        };
        let steps = [min, max, min.with_x(max.x), min.with_y(max.y)].map(top).into_iter().fold(i32::MIN, i32::max);
        self.host_from_grid(DVec3::Y * f64::from(steps)).y
    }

    /// The height at X, Z from the roots alone, so that it does not depend on what is resident.
    #[doc(hidden)]
    pub fn coarse_ground_height(&self, x: f64, z: f64) -> Option<f64> {
        let sample = self.sample_at(x, z)?;
        Some(self.ground_in(&self.lineage(sample.as_uvec2()).next()?.tile, sample)?.height)
    }

    /// The height at X, Z from the finest resident tile. It asks for no finer one.
    pub(crate) fn resident_ground_height(&self, x: f64, z: f64) -> Option<f64> {
        let sample = self.sample_at(x, z)?;
        Some(self.ground_in(&self.lineage(sample.as_uvec2()).last()?.tile, sample)?.height)
    }

    /// The samples that cover a rectangle between two corners, given as X and Z, as far as it is on the map.
    ///
    /// It fails for a rectangle that is off the map, or is over 4,097 samples wide. Before the roots have arrived, all
    /// quads are holes.
    pub fn height_patch(&self, min: [f64; 2], max: [f64; 2]) -> Result<Answer<HeightPatch>> {
        let (layout, last) = (self.layout(), self.layout().last_sample());
        let [from, to] = [min, max].map(|[x, z]| self.grid_from_host([x, 0.0, z]).xz());
        let (is_finite, from, to) = ((from + to).is_finite(), from.min(to), from.max(to));
        let is_on_map = to.cmpge(DVec2::ZERO) & from.cmple(last.as_dvec2());
        require!(is_finite && is_on_map.all(), "{min:?} to {max:?} is no rectangle over the map");
        let first = from.as_uvec2().min(last - 1);
        let quads = Rect { min: first, max: to.ceil().as_uvec2().clamp(first + 1, last) };
        let samples = Rect { max: quads.max + 1, ..quads };
        let size = samples.size();
        require!(
            size.max_element() <= MAX_PATCH_SIDE,
            "a patch may be {MAX_PATCH_SIDE} samples wide, not {}",
            size.max_element()
        );

        let (mut heights, mut holes) = (vec![0.0; samples.area() as usize], vec![true; quads.area() as usize]);
        let mut is_exact = self.has_blocks_built(|area| area.intersect(quads).area() > 0);
        for leaf in quads.cells(TILE_QUADS).points().map(|at| Rect::cell(at, TILE_QUADS)) {
            let found = self.finest(leaf.min);
            is_exact &= found.is_exact;
            let Some(tile) = found.value else { continue };
            for at in (Rect { max: leaf.max + 1, ..leaf }).intersect(samples).points() {
                let facet = tile.facet(at.as_dvec2(), last);
                heights[samples.index(at)] = self.host_from_grid(DVec3::Y * facet.steps).y as f32;
                if leaf.intersect(quads).contains(at) {
                    holes[quads.index(at)] = !facet.is_ground || facet.is_opened;
                }
            }
        }
        let corner = self.host_from_grid(first.as_dvec2().extend(0.0).xzy()).xz().into();
        Ok(Answer {
            value: HeightPatch { corner, spacing: layout.spacing, size: size.into(), heights, holes },
            is_exact,
        })
    }

    /// Repeats a query, and blocks in between until the tiles that it lacked have arrived. For tools and loading
    /// screens, not for frames. The answer is inexact only if the source fails, if the cache is too small, or if it
    /// needs caves that are not built yet.
    ///
    /// ```
    /// # use hiz_terrain::{Demo, Terrain, Threaded};
    /// let mut terrain = Terrain::new(Threaded::new(Demo::new()?))?;
    /// let down = terrain.wait_until_exact(|it| it.cast_ray([900.0, 4000.0, 700.0], [0.0, -1.0, 0.0], 1e4))?;
    /// assert!(down.is_exact && down.value.is_some());
    /// # Ok::<(), hiz_terrain::Error>(())
    /// ```
    pub fn wait_until_exact<T>(&mut self, query: impl Fn(&Self) -> Answer<T>) -> Result<Answer<T>> {
        let (mut wanted, mut has_waited) = (HashSet::new(), false);
        self.take_asked();
        loop {
            let (answer, before) = (query(self), wanted.len());
            wanted.extend(self.take_asked());
            if answer.is_exact || (has_waited && wanted.len() == before) {
                return Ok(answer);
            }
            has_waited = true;
            self.settle(|terrain| wanted.iter().for_each(|&key| _ = terrain.want_tile(key)))?;
        }
    }

    /// [`Terrain::height_patch`], once full detail has arrived. For tools and loading screens, not for frames.
    pub fn wait_for_patch(&mut self, min: [f64; 2], max: [f64; 2]) -> Result<Answer<HeightPatch>> {
        let Answer { value, is_exact } = self.wait_until_exact(|terrain| match terrain.height_patch(min, max) {
            Ok(answer) => answer.map(Ok),
            Err(error) => Answer { value: Err(error), is_exact: true },
        })?;
        Ok(Answer { value: value?, is_exact })
    }

    /// The (column, row) at a host's X and Z, if that is on the map.
    pub(crate) fn sample_at(&self, x: f64, z: f64) -> Option<DVec2> {
        let (layout, point) = (self.layout(), DVec2::new(x, z) + self.origin.xz());
        let is_on_map = (point.cmpge(DVec2::ZERO) & point.cmple(layout.extent().into())).all();
        is_on_map.then(|| point / DVec2::from(layout.spacing))
    }

    /// The finest resident tile over a sample. If that is not a leaf, the leaf is requested.
    pub(crate) fn finest(&self, sample: UVec2) -> Answer<Option<&Tile>> {
        let node = self.lineage(sample).last();
        let is_exact = node.is_some_and(|node| node.key.level == 0);
        if !is_exact {
            let leaf = self.leaf_of(sample);
            self.ask_for(TileKey::new(0, leaf.x, leaf.y));
        }
        Answer { value: node.map(|node| &*node.tile), is_exact }
    }

    fn leaf_of(&self, sample: UVec2) -> UVec2 {
        sample.min(self.layout().last_sample() - 1) / TILE_QUADS
    }

    /// The resident tiles over a sample, from the root down.
    fn lineage(&self, sample: UVec2) -> impl Iterator<Item = &TileNode> {
        let (layout, leaf) = (self.layout(), self.leaf_of(sample));
        let top = layout.levels() - 1;
        let root = self.cache.roots.get(((leaf.y >> top) * layout.tiles_at(top)[0] + (leaf.x >> top)) as usize);
        std::iter::successors(root.and_then(|&slot| self.cache.get(slot)), move |node| {
            let Children::Resident(family) = node.children else { return None };
            let quadrant = (leaf >> (node.key.level - 1)) & 1;
            self.cache.get(family[(quadrant.x + 2 * quadrant.y) as usize]?)
        })
    }

    fn ground_in(&self, tile: &Tile, sample: DVec2) -> Option<Ground> {
        let Facet { steps, rise, is_ground, .. } = tile.facet(sample, self.layout().last_sample());
        is_ground
            .then(|| Ground { height: self.host_from_grid(DVec3::Y * steps).y, normal: self.normal_of(rise).into() })
    }

    /// The unit normal of ground that rises by `rise` steps per sample, east and south.
    pub(super) fn normal_of(&self, rise: DVec2) -> DVec3 {
        (DVec3::new(-rise.x, 1.0, -rise.y) / self.layout().scale()).normalize()
    }
}
