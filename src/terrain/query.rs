//! The height of the ground at a point, with no GPU.

use glam::{DVec2, UVec2};

use super::cache::{Children, Node, Slot};
use super::constants::TILE_QUADS;
use super::stream::Terrain;
use crate::error::Result;

impl Terrain {
    /// Metres of ground at X, Z, from the finest resident tile. `None` off the map, in a hole, or before the roots
    /// have arrived.
    pub fn ground_height(&self, x: f64, z: f64) -> Option<f64> {
        let sample = self.sample_at(x, z)?;
        self.interpolate(self.lineage(sample).last()?.1, sample)
    }

    /// Like [`Terrain::ground_height`], but blocks until the finest level has arrived. For tools, not for frames.
    pub fn wait_for_ground(&mut self, x: f64, z: f64) -> Result<Option<f64>> {
        let Some(sample) = self.sample_at(x, z) else { return Ok(None) };
        self.settle(|terrain| {
            let slots: Vec<Slot> = terrain.lineage(sample).map(|(slot, _)| slot).collect();
            slots.into_iter().for_each(|slot| terrain.want_children(slot, |_| f32::MAX));
        })?;
        Ok(self.ground_height(x, z))
    }

    /// Like [`Terrain::ground_height`] from the roots alone, so the answer does not depend on what is resident.
    pub fn coarse_ground_height(&self, x: f64, z: f64) -> Option<f64> {
        let sample = self.sample_at(x, z)?;
        self.interpolate(self.lineage(sample).next()?.1, sample)
    }

    fn sample_at(&self, x: f64, z: f64) -> Option<DVec2> {
        let (point, layout) = (DVec2::new(x, z), self.layout());
        (point.cmpge(DVec2::ZERO) & point.cmple(layout.extent().into()))
            .all()
            .then(|| point / DVec2::from(layout.spacing))
    }

    /// The resident tiles over a point, from the root down.
    fn lineage(&self, sample: DVec2) -> impl Iterator<Item = (Slot, &Node)> {
        let layout = self.layout();
        let top = layout.levels() - 1;
        let leaf = sample.as_uvec2().min(layout.last_sample() - 1) / TILE_QUADS;
        let root = self.cache.roots.get(((leaf.y >> top) * layout.tiles_at(top)[0] + (leaf.x >> top)) as usize);
        let with_node = |slot: Slot| Some((slot, self.cache.get(slot)?));
        std::iter::successors(root.copied().and_then(with_node), move |(_, node)| {
            let Children::Resident(family) = node.children else { return None };
            let quadrant = (leaf >> (node.key.level - 1)) & 1;
            with_node(family[(quadrant.x + 2 * quadrant.y) as usize]?)
        })
    }

    fn interpolate(&self, node: &Node, sample: DVec2) -> Option<f64> {
        let layout = self.layout();
        let last = layout.last_sample();
        let quad = (sample.as_uvec2().min(last - 1) - node.key.first_sample()) >> node.key.level;
        let corner = |i, j| node.tile.vertex(quad + UVec2::new(i, j), Default::default(), last).as_dvec3();
        let (first, opposite) = (corner(0, 0), corner(1, 1));
        let (u, v) = ((sample.x - first.x) / (opposite.x - first.x), (sample.y - first.z) / (opposite.z - first.z));
        let third = if u > v { corner(1, 0) } else { corner(0, 1) };
        let steps = first.y + u.max(v) * (third.y - first.y) + u.min(v) * (opposite.y - third.y);
        node.tile.rim.ground.has(quad).then_some(layout.height_offset + layout.height_step * steps)
    }
}
