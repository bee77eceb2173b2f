//! Ray casting through a max-height pyramid of tiles, groups, clusters and quads.
//!
//! Each level walks the cells that the ray crosses in plan, in order, and cuts the ray to the stretch that is under a
//! cell's top before it looks inside. The terrain is solid, so a ray has hit once it is no longer above the surface:
//! nothing can slip between two triangles.

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};

use super::cache::Children;
use super::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, MAX_ROOTS, TILE_GROUPS, TILE_QUADS};
use super::hit::{Class, Hit, Segment};
use super::layout::TileKey;
use super::query::Answer;
use super::slot::Slot;
use super::stream::Terrain;
use super::tile::Tile;

/// Height steps added to a cell's top, so that rounding cannot clip off the point where a ray hits it.
const ABOVE: f64 = 1.0 / 64.0;

/// An interval along a ray: its start and end, in metres.
type Stretch = [f64; 2];

/// A ray in grid coordinates: (column, height step, row).
struct GridRay {
    from: DVec3,
    /// The direction, in grid units per metre.
    along: DVec3,
    /// The reciprocal of `along`, or 0 on an axis along which the ray does not move.
    per_unit: DVec3,
    /// Infinity on an axis along which the ray does not move, else 0. It is added to a cell's exit distances.
    never: DVec2,
    step: IVec2,
    last_sample: UVec2,
    detail: Detail,
}

/// What a ray does where a tile lacks its full detail.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    AskFor,
    DoWithout,
}

enum Met {
    /// The ray hit a triangle with this slope, in steps per sample.
    Surface(DVec2),
    /// The ray is in the solid under the quad with these corners.
    Inside([DVec2; 2]),
}

impl GridRay {
    fn at(&self, distance: f64) -> DVec3 {
        self.from + self.along * distance
    }

    #[inline(always)]
    fn under(&self, top: i32, [from, to]: Stretch) -> Option<Stretch> {
        let room = f64::from(top) + ABOVE - self.from.y;
        match (self.along.y * from <= room, self.along.y * to <= room) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, (room * self.per_unit.y).max(from)]),
            (false, true) => Some([(room * self.per_unit.y).min(to), to]),
            (false, false) => None,
        }
    }

    /// Visits those of `count`² cells, each 2^`shift` samples wide, that a stretch crosses, until one gives a result.
    #[inline(always)]
    fn walk<T>(
        &self,
        (first, shift, count): (UVec2, u32, u32),
        [mut from, to]: Stretch,
        mut visit: impl FnMut(UVec2, Stretch) -> Option<T>,
    ) -> Option<T> {
        let last = ((self.last_sample - 1 - first) >> shift).min(UVec2::splat(count - 1));
        let mut cell = ((self.at(from).xz() - first.as_dvec2()).as_uvec2() >> shift).min(last);
        let ahead = self.step.max(IVec2::ZERO).as_uvec2();
        loop {
            let exits =
                ((first + ((cell + ahead) << shift)).as_dvec2() - self.from.xz()) * self.per_unit.xz() + self.never;
            let exit = exits.x.min(exits.y).min(to).max(from);
            if let found @ Some(_) = visit(cell, [from, exit]) {
                return found;
            }
            let step = if exits.x < exits.y { self.step.with_y(0) } else { self.step.with_x(0) };
            (cell, from) = (cell.wrapping_add_signed(step), exit);
            if exit >= to || cell.cmpgt(last).any() {
                return None;
            }
        }
    }

    fn in_tile(&self, tile: &Tile, stretch: Stretch) -> Option<(f64, Met)> {
        const CLUSTER: u32 = CLUSTER_QUADS.ilog2();
        const GROUP: u32 = CLUSTER + GROUP_CLUSTERS.ilog2();
        let (first, level) = (tile.key().first_sample(), tile.key().level);
        self.walk((first, level + GROUP, TILE_GROUPS), stretch, |group, stretch| {
            let (number, corner) = ((group.y * TILE_GROUPS + group.x) as usize, group << GROUP);
            let stretch = self.under(tile.clusters.summaries[number].high, stretch)?;
            self.walk((first + (corner << level), level + CLUSTER, GROUP_CLUSTERS), stretch, |cluster, stretch| {
                let top = tile.clusters.groups[number].high[(cluster.y * GROUP_CLUSTERS + cluster.x) as usize];
                let (stretch, corner) = (self.under(top, stretch)?, corner + (cluster << CLUSTER));
                self.walk((first + (corner << level), level, CLUSTER_QUADS), stretch, |quad, stretch| {
                    self.in_quad(tile, corner + quad, stretch)
                })
            })
        })
    }

    #[inline(always)]
    fn in_quad(&self, tile: &Tile, quad: UVec2, [from, to]: Stretch) -> Option<(f64, Met)> {
        let (i, j, level) = (quad.x as i32, quad.y as i32, tile.key().level);
        let [a, b, c, d] = [tile.height(i, j), tile.height(i + 1, j), tile.height(i, j + 1), tile.height(i + 1, j + 1)];
        self.under(a.max(b).max(c.max(d)), [from, to]).filter(|_| tile.rim.ground.has(quad))?;

        let first = tile.key().first_sample() + (quad << level);
        let corners = [first, (first + (1 << level)).min(self.last_sample)].map(|corner| corner.as_dvec2());
        let per_side = if level == 0 { DVec2::ONE } else { (corners[1] - corners[0]).recip() };
        let rises = [IVec2::new(b - a, d - b), IVec2::new(d - c, c - a)].map(|rise| rise.as_dvec2());
        // How far east of the diagonal a point of the ray is, and how far above the surface.
        let measure = |distance: f64| {
            let point = self.at(distance);
            let share = (point.xz() - corners[0]) * per_side;
            (share.x - share.y, point.y - f64::from(a) - rises[usize::from(share.x < share.y)].dot(share))
        };
        let (start, end) = (measure(from), measure(to));
        let surface = |east: f64| Met::Surface(rises[usize::from(east < 0.0)] * per_side);
        if start.1 <= 0.0 {
            return Some((from, if start.1 > -ABOVE { surface(start.0) } else { Met::Inside(corners) }));
        }
        let landing = |[from, to]: Stretch, above: f64, below: f64, east: f64| {
            (below <= 0.0).then(|| (from + (to - from) * above / (above - below), surface(east)))
        };
        if start.0 * end.0 >= 0.0 {
            return landing([from, to], start.1, end.1, start.0 + end.0);
        }
        let diagonal = from + (to - from) * start.0 / (start.0 - end.0);
        let between = measure(diagonal).1;
        landing([from, diagonal], start.1, between, start.0).or_else(|| landing([diagonal, to], between, end.1, end.0))
    }
}

impl Terrain {
    /// The first point at which a ray meets the heightfield's solid, from `start` on, with all caves filled in. `face`
    /// is the normal to give if it is inside the solid there.
    pub(super) fn cast_at_heightfield(
        &self,
        segment: Segment,
        start: f64,
        face: DVec3,
        detail: Detail,
    ) -> Answer<Option<Hit>> {
        let (layout, Segment { along: direction, length: max_distance, .. }) = (self.layout(), segment);
        let (from, along) = (self.grid_from_host(segment.from.into()), direction / layout.scale());
        let is_still = along.abs().cmplt(DVec3::splat(1e-100));
        let ray = GridRay {
            from,
            along,
            per_unit: DVec3::select(is_still, DVec3::ZERO, along.recip()),
            never: DVec3::select(is_still, DVec3::INFINITY, DVec3::ZERO).xz(),
            step: IVec2::select(along.xz().cmplt(DVec2::ZERO), IVec2::NEG_ONE, IVec2::ONE),
            last_sample: layout.last_sample(),
            detail,
        };
        let (floor, last) = (f64::from(layout.floor()), ray.last_sample.as_dvec2());
        let solid = [DVec3::Y * floor, DVec3::new(last.x, f64::from(layout.height_range[1]) + ABOVE, last.y)];
        let [a, b] = solid.map(|corner| (corner - from) * ray.per_unit);
        let enters = a.min(b).max_element().max(start);
        let leaves = DVec3::select(is_still, DVec3::INFINITY, a.max(b)).min_element().min(max_distance);
        let is_beside = (is_still & (from.cmplt(solid[0]) | from.cmpgt(solid[1]))).any();
        let is_ray = from.is_finite() && !is_still.all() && !max_distance.is_nan();
        if !is_ray || is_beside || enters > leaves {
            return Answer { value: None, is_exact: true };
        }

        let top = layout.levels() - 1;
        let (across, mut is_exact) = (layout.tiles_at(top)[0], !self.cache.roots.is_empty());
        let met = if is_still.x && is_still.z {
            // A vertical ray, as from a wheel or a foot, has only one quad to meet.
            let sample = from.xz().as_uvec2().min(ray.last_sample - 1);
            let finest = self.finest(sample);
            is_exact = finest.is_exact;
            let quad = |key: TileKey| (sample - key.first_sample()) >> key.level;
            finest.value.and_then(|tile| ray.in_quad(tile, quad(tile.key()), [enters, leaves]))
        } else {
            ray.walk((UVec2::ZERO, top + TILE_QUADS.ilog2(), MAX_ROOTS), [enters, leaves], |root, stretch| {
                self.descend(&ray, *self.cache.roots.get((root.y * across + root.x) as usize)?, stretch, &mut is_exact)
            })
        };
        let hit = |(distance, met)| {
            let point = ray.at(distance);
            let normal = match met {
                Met::Surface(rise) => self.normal_of(rise),
                Met::Inside(_) if distance == start => face,
                Met::Inside(_) if along.y > 0.0 && point.y < floor + ABOVE => DVec3::NEG_Y,
                Met::Inside([first, last]) => {
                    let behind = DVec2::select(along.xz().cmplt(DVec2::ZERO), last, first);
                    let past = (point.xz() - behind).abs() + ray.never;
                    -direction.signum() * if past.x < past.y { DVec3::X } else { DVec3::Z }
                }
            };
            segment.hit(distance, normal, if distance == start && start > 0.0 { Class::Cave } else { Class::Ground })
        };
        Answer { value: met.map(hit), is_exact }
    }

    fn descend(&self, ray: &GridRay, slot: Slot, stretch: Stretch, is_exact: &mut bool) -> Option<(f64, Met)> {
        let node = self.cache.get(slot)?;
        let (key, stretch) = (node.key, ray.under(node.tile.detail().range[1], stretch)?);
        if let Children::Resident(family) = node.children {
            return ray.walk((key.first_sample(), key.level - 1 + TILE_QUADS.ilog2(), 2), stretch, |child, stretch| {
                self.descend(ray, family[(child.x + 2 * child.y) as usize]?, stretch, is_exact)
            });
        }
        if key.level > 0 && ray.detail == Detail::AskFor {
            *is_exact = false;
            self.ask_for(key.child(0));
        }
        ray.in_tile(&node.tile, stretch)
    }
}
