//! How far the eye is from the solid as it is drawn. That sets the near plane, and says whether occluders are valid.
//!
//! A branch-and-bound search through tiles, groups, clusters and the prisms under triangles. It gives a lower bound
//! that is within a small factor of the truth, and zero inside the solid. It takes caves and their openings for solid:
//! `volume.rs` adds the clearance that they give.

use glam::{IVec3, UVec2, Vec3};

use super::clusters::{LANES, cluster_position};
use super::constants::{CLUSTER_QUADS, GROUP_CLUSTERS};
use super::grid_camera::GridCamera;
use super::slot::Slot;
use super::split::{SplitDecision, Splitter};
use super::stitch::{Gaps, QUAD_TRIANGLES};
use super::tile::Tile;
use crate::geometry::aabb::Aabb;

/// A lower bound in metres on the distance from the eye to the solid. `camera` needs no projection yet.
pub(crate) fn clearance(splitter: &Splitter, camera: &GridCamera) -> f32 {
    let mut search = ClearanceSearch { splitter, camera, nearest: f32::INFINITY };
    search.among(&splitter.cache.roots);
    search.nearest
}

struct ClearanceSearch<'a> {
    splitter: &'a Splitter<'a>,
    camera: &'a GridCamera,
    nearest: f32,
}

impl ClearanceSearch<'_> {
    /// Whether the search must descend into a box. A box that is small for its distance counts as solid.
    fn opens(&mut self, column: &Aabb, relief: f32) -> bool {
        let (distance, size) = (column.distance(), column.max - column.min);
        if distance >= 2.0 * size.x.max(size.z).max(relief) {
            self.nearest = self.nearest.min(distance);
        }
        distance < self.nearest
    }

    fn relief(&self, [low, high]: [i32; 2]) -> f32 {
        (high - low) as f32 * self.camera.eye.scale.y
    }

    fn among(&mut self, slots: &[Slot]) {
        let cache = self.splitter.cache;
        let distance =
            |slot: Slot| cache.get(slot).map_or(f32::INFINITY, |node| self.camera.column_aabb(&node.tile).distance());
        // The nearest goes first, so that it prunes the rest.
        let first =
            slots.iter().map(|&slot| (distance(slot), slot)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, slot)| slot);
        for slot in first.into_iter().chain(slots.iter().copied().filter(|&slot| Some(slot) != first)) {
            let Some(node) = cache.get(slot) else { continue };
            if !self.opens(&self.camera.column_aabb(&node.tile), self.relief(node.tile.detail().range)) {
                continue;
            }
            match self.splitter.verdict(slot, node) {
                // The first child is always on the map.
                SplitDecision::Split(family @ [Some(first), ..]) => {
                    self.among(&family.map(|child| child.unwrap_or(first)))
                }
                _ => self.in_tile(&node.tile),
            }
        }
    }

    fn in_tile(&mut self, tile: &Tile) {
        let (key, camera) = (tile.key(), self.camera);
        let gaps = Gaps::around(self.splitter.layout, key, |beside| self.splitter.level_at(beside));
        let column = |index: usize, clusters: u32, high: i32| {
            let first = key.first_sample() + ((cluster_position(index as u32) * CLUSTER_QUADS) << key.level);
            camera.aabb(first, clusters * CLUSTER_QUADS, key.level, [camera.floor, high])
        };
        let mut groups: [_; super::clusters::GROUPS] = std::array::from_fn(|group| {
            (column(group * LANES, GROUP_CLUSTERS, tile.clusters.summaries[group].high), group)
        });
        if let Some(nearest) = (0..groups.len()).min_by_key(|&group| groups[group].0.distance().to_bits()) {
            groups.swap(0, nearest);
        }
        for (aabb, group) in groups {
            let (summary, bounds) = (&tile.clusters.summaries[group], &tile.clusters.groups[group]);
            if !self.opens(&aabb, self.relief([summary.low, summary.high])) {
                continue;
            }
            for (lane, index) in (group * LANES..).take(LANES).enumerate() {
                let range = [bounds.low[lane], bounds.high[lane]];
                if self.opens(&column(index, 1, range[1]), self.relief(range)) {
                    self.in_cluster(tile, gaps, cluster_position(index as u32) * CLUSTER_QUADS);
                }
            }
        }
    }

    fn in_cluster(&mut self, tile: &Tile, gaps: Gaps, first: UVec2) {
        let floor = self.camera.eye.relative(IVec3::new(0, self.camera.floor, 0)).y;
        let quads =
            (0..CLUSTER_QUADS.pow(2)).map(|quad| first + UVec2::new(quad % CLUSTER_QUADS, quad / CLUSTER_QUADS));
        for quad in quads.filter(|&quad| tile.rim.ground.has(quad)) {
            let corners = QUAD_TRIANGLES
                .map(|corner| self.camera.eye.relative(tile.vertex(quad + corner, gaps, self.camera.last_sample)));
            for &triangle in corners.as_chunks().0 {
                self.nearest = self.nearest.min(prism_distance(triangle, floor));
            }
        }
    }
}

/// A lower bound on the distance from the origin to the prism between a triangle and the floor.
fn prism_distance([a, b, c]: [Vec3; 3], floor: f32) -> f32 {
    let normal = (b - a).cross(c - a);
    if normal.y <= 0.0 {
        // Stitching or the map's edge has collapsed the triangle.
        return f32::INFINITY;
    }
    let column = Aabb { min: a.min(b).min(c).with_y(floor), max: a.max(b).max(c) };
    let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| -from.dot((to - from).cross(Vec3::Y).normalize_or_zero()));
    sides.into_iter().fold(column.distance().max(-a.dot(normal.normalize_or_zero())), f32::max)
}
