//! The terrain at full detail over a site, as the levels at which it crosses each column of blocks.
//!
//! Under a supercell's `base` the ground is whole blocks. From there up it is the *crust*, which only the heightfield
//! can describe. Digging into a supercell's crust opens it: the heightfield is taken out there, and blocks are all that
//! is left.

use std::collections::BTreeMap;

use glam::{DVec2, IVec2, UVec2};

use super::lattice::{BlockLattice, plan};
use crate::error::{Result, require};
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::job::map_in_steps;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::source::TileMaker;
use crate::terrain::tile::Tile;

/// The crust is at least this many blocks thick, so that a cave's roof never touches the surface.
const LEAST_CRUST: f64 = 0.25;
/// The most leaf tiles that one site may lie under.
const MAX_LEAVES: usize = 2048;
/// Levels are clamped to ± this, so that differences fit an `i32`.
pub(super) const MAX_LEVEL: i32 = 1 << 28;

/// The levels at which the terrain crosses one column of blocks.
#[derive(Debug, Clone, Copy)]
pub(super) struct GroundColumn {
    /// The crust's underside, the same over a whole supercell.
    pub base: i32,
    /// Blocks below this one are wholly underground.
    pub surface: i32,
    /// Blocks at this level and above are wholly in the air.
    pub top: i32,
}

impl GroundColumn {
    /// Where nothing can be dug: beside the map's edge, nodata or the site's border. It is crust all the way down.
    const UNDIGGABLE: Self = Self { base: -MAX_LEVEL, surface: -MAX_LEVEL, top: -MAX_LEVEL };

    pub fn is_diggable(&self) -> bool {
        self.base > -MAX_LEVEL
    }
}

#[derive(Debug)]
pub(super) struct SiteGround {
    pub layout: Layout,
    pub lattice: BlockLattice,
    /// The site's columns, up to but not including `end`.
    pub first: IVec2,
    pub end: IVec2,
    /// The lowest level that can be dug: the solid's floor is under it.
    pub deepest: i32,
    /// The tiles over the site, at every level above the leaves.
    pub coarse: BTreeMap<TileKey, Tile>,
    first_leaf: IVec2,
    leaves_across: i32,
    leaves: Vec<Tile>,
    columns: Vec<GroundColumn>,
}

impl SiteGround {
    pub async fn read(maker: &dyn TileMaker, first: IVec2, end: IVec2) -> Result<Self> {
        let layout = maker.layout();
        let lattice = BlockLattice::new(&layout);
        let last = layout.last_sample().as_ivec2();
        // One supercell more on each side.
        let [first_leaf, last_leaf] = [first.div_euclid(lattice.blocks) - 1, end.div_euclid(lattice.blocks) + 2]
            .map(|supercell| supercell.saturating_mul(lattice.quads).clamp(IVec2::ZERO, last - 1) / TILE_QUADS as i32);
        let make = async |level: u32| {
            let keys: Vec<_> = plan(first_leaf >> level, (last_leaf >> level) + 1).collect();
            let key = |at: &IVec2| TileKey::new(level, at.x as u32, at.y as u32);
            map_in_steps(&keys, 8, |at| maker.make(key(at))).await.into_iter().collect::<Result<Vec<Tile>>>()
        };
        let count = (last_leaf - first_leaf + 1).element_product() as usize;
        require!(count <= MAX_LEAVES, "a block volume may lie under {MAX_LEAVES} leaf tiles, and this needs {count}");
        let mut ground = Self {
            layout,
            lattice,
            first,
            end,
            deepest: to_level(lattice.level(layout.floor().into()) + LEAST_CRUST) + 1,
            coarse: BTreeMap::new(),
            first_leaf,
            leaves_across: last_leaf.x - first_leaf.x + 1,
            leaves: make(0).await?,
            columns: Vec::new(),
        };
        for level in 1..layout.levels() {
            ground.coarse.extend(make(level).await?.into_iter().map(|tile| (tile.key(), tile)));
        }
        let row = |&z: &i32| (first.x..end.x).map(|x| ground.measure(IVec2::new(x, z))).collect::<Vec<_>>();
        ground.columns = map_in_steps(&Vec::from_iter(first.y..end.y), 16, row).await.concat();
        Ok(ground)
    }

    /// The leaf that holds a sample.
    fn leaf(&self, sample: IVec2) -> &Tile {
        let last = self.layout.last_sample().as_ivec2();
        let at = sample.min(last - 1) / TILE_QUADS as i32 - self.first_leaf;
        &self.leaves[(at.y * self.leaves_across + at.x) as usize]
    }

    /// A tile of any level that lies over the site.
    pub fn tile(&self, key: TileKey) -> Option<&Tile> {
        if key.level == 0 { Some(self.leaf(key.first_sample().as_ivec2())) } else { self.coarse.get(&key) }
    }

    /// The height in steps of a sample of a supercell that can be dug.
    pub fn steps(&self, sample: IVec2) -> i32 {
        let tile = self.leaf(sample);
        let at = sample - tile.key().first_sample().as_ivec2();
        tile.height(at.x, at.y)
    }

    /// The underside of the crust, if it had only to hold these samples.
    pub fn base_under(&self, samples: impl Iterator<Item = IVec2>) -> i32 {
        let lowest = samples.map(|sample| self.steps(sample)).min().unwrap_or_default();
        to_level(self.lattice.level(lowest.into()) - LEAST_CRUST)
    }

    /// The level down to which the seal closes the side of a supercell, towards `step`.
    pub fn seal_level(&self, supercell: IVec2, step: IVec2) -> i32 {
        let quads = self.lattice.quads;
        self.base_under(plan(
            (supercell + step.max(IVec2::ZERO)) * quads,
            (supercell + 1 + step.min(IVec2::ZERO)) * quads + 1,
        ))
    }

    fn measure(&self, at: IVec2) -> GroundColumn {
        let BlockLattice { quads, blocks, .. } = self.lattice;
        let supercell = at.div_euclid(blocks);
        let (first, end) = (supercell * quads, (supercell + 1) * quads);
        let has_ground = |quad: IVec2| self.leaf(quad).rim.ground.has(quad.as_uvec2() % UVec2::splat(TILE_QUADS));
        let on_map = first.cmpge(IVec2::ZERO).all() && end.cmple(self.layout.last_sample().as_ivec2()).all();
        if !on_map || !has_ground(first) {
            return GroundColumn::UNDIGGABLE;
        }
        let levels = self.steps_over(at).map(|steps| self.lattice.level(steps));
        let (low, high) = levels.fold((f64::MAX, f64::MIN), |(low, high), level| (low.min(level), high.max(level)));
        let is_inland = (supercell * blocks).cmpgt(self.first).all()
            && ((supercell + 1) * blocks).cmplt(self.end).all()
            && first.cmpgt(IVec2::ZERO).all()
            && end.cmplt(self.layout.last_sample().as_ivec2()).all()
            && plan(first - 1, end + 1).all(has_ground);
        let surface = to_level(low - LEAST_CRUST);
        let base = match (is_inland, blocks == IVec2::ONE) {
            (false, _) => -MAX_LEVEL,
            (true, true) => surface,
            (true, false) => self.base_under(plan(first, end + 1)),
        };
        GroundColumn { base, surface, top: -to_level(-high) }
    }

    /// The ground's heights at the corners of a column that is on the map, and at any samples between them.
    fn steps_over(&self, column: IVec2) -> impl Iterator<Item = f64> {
        let BlockLattice { quads, blocks, .. } = self.lattice;
        let (first, share) = (column.div_euclid(blocks) * quads, column.rem_euclid(blocks).as_dvec2());
        let points = plan(IVec2::ZERO, quads + 1)
            .map(move |point| first.as_dvec2() + (point.as_dvec2() + share) / blocks.as_dvec2());
        points.map(|point| self.interpolate(point))
    }

    /// The lowest height in steps over a column, if it has ground.
    pub fn lowest_steps(&self, column: IVec2) -> Option<f64> {
        (self.column(column).top > -MAX_LEVEL).then(|| self.steps_over(column).fold(f64::MAX, f64::min))
    }

    fn interpolate(&self, point: DVec2) -> f64 {
        let (first, share) = (point.as_ivec2(), point.fract());
        let steps = |offset: IVec2| f64::from(self.steps(first + offset));
        if share == DVec2::ZERO {
            return steps(IVec2::ZERO);
        }
        let third = steps(if share.x > share.y { IVec2::X } else { IVec2::Y });
        let opposite = if share.min_element() > 0.0 { steps(IVec2::ONE) } else { third };
        steps(IVec2::ZERO) * (1.0 - share.max_element())
            + third * (share.max_element() - share.min_element())
            + opposite * share.min_element()
    }

    #[inline]
    pub fn index(&self, at: IVec2) -> Option<usize> {
        let (at, size) = (at - self.first, self.end - self.first);
        at.as_uvec2().cmplt(size.as_uvec2()).all().then(|| (at.y * size.x + at.x) as usize)
    }

    #[inline]
    pub fn column(&self, at: IVec2) -> GroundColumn {
        self.index(at).map_or(GroundColumn::UNDIGGABLE, |index| self.columns[index])
    }

    pub fn columns(&self) -> &[GroundColumn] {
        &self.columns
    }
}

fn to_level(blocks: f64) -> i32 {
    (blocks.floor() as i32).clamp(1 - MAX_LEVEL, MAX_LEVEL)
}
