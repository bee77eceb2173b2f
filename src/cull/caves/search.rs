//! The breadth-first search through the chunks' connected faces.
//!
//! A sight line never turns back on any axis, so each chunk that it enters is one step farther from the eye's, by
//! Manhattan distance. Going out one distance at a time therefore finds all of a chunk's entry faces before it is
//! expanded, and gives the order to draw in.
//!
//! The search starts from the eye's chunk if that is in a cave. It also starts from each opening in view once a sight
//! line is in the open air: either from the start, or from where a line leaves the caves.
//!
//! Two searches run as one. The second does not pass through chunks that the caller finds hidden.

use glam::IVec3;

use crate::caves::chunk::Chunk;
use crate::caves::lattice::{CHUNK, FACES, chunk_of};
use crate::caves::links::SKY;
use crate::caves::volume::Volume;
use crate::geometry::aabb::Aabb;
use crate::geometry::grid_eye::GridEye;
use crate::terrain::grid_camera::GridCamera;

const ALL_FACES: u8 = (2 << SKY) - 1;
/// The extra cost, on top of 1, of a step down under the sea and of a step out of a dark chunk.
const SEA_COST: u16 = 1;
const DARK_COST: u16 = 3;

/// Whether a sight line gets somewhere: by the search alone, and past the occluders too.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Seen {
    by_search: bool,
    pub past_occluders: bool,
}

impl Seen {
    pub const NO: Self = Self { by_search: false, past_occluders: false };
    pub const YES: Self = Self { by_search: true, past_occluders: true };
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    /// The faces through which each of the two searches has entered.
    entries: [u8; 2],
    /// The cost of the cheapest path to the chunk.
    cost: u16,
}

pub(super) struct Visit {
    pub index: u32,
    pub aabb: Aabb,
    /// Whether the search that stops at hidden chunks has reached this chunk too.
    pub is_open: bool,
}

#[derive(Debug, Default)]
pub(super) struct VisibilitySearch {
    pub sky: Seen,
    /// The search state of each chunk. Only the chunks in `queue` have any.
    marks: Vec<Mark>,
    /// Every chunk that has been reached, in order of distance.
    queue: Vec<u32>,
    /// The position in `queue` of the next chunk to visit. `level_end` ends the chunks at the same distance.
    head: usize,
    level_end: usize,
    distance: u32,
    /// Openings that are yet to be queued, as distance and number, the nearest last.
    openings: Vec<(u32, u32)>,
    has_openings: bool,
    centre: IVec3,
    /// The most that a path may cost. It is `None` if the search is off, and every chunk is then visited.
    budget: Option<u16>,
}

impl VisibilitySearch {
    /// `budget` is `None` to visit every chunk in the frustum, and holds `None` for a search without a limit.
    pub fn start(
        &mut self,
        volume: &Volume,
        camera: &GridCamera,
        eye: &GridEye,
        sky: Seen,
        budget: Option<Option<u16>>,
    ) {
        self.queue.drain(..).for_each(|index| self.marks[index as usize] = Mark::default());
        self.marks.resize(self.marks.len().max(volume.chunks.len()), Mark::default());
        self.openings.clear();
        (self.head, self.level_end, self.distance, self.has_openings) = (0, 0, 0, false);
        (self.sky, self.centre) = (sky, chunk_of(eye_block(eye)));
        self.budget = budget.map(|budget| budget.unwrap_or(u16::MAX));
        if sky.by_search {
            self.gather_openings(volume, camera, eye, 0);
        } else if let Some(index) = volume.span().index(self.centre) {
            self.enter(index as u32, [ALL_FACES; 2], 0);
            self.level_end = 1;
        }
    }

    fn distance_to(&self, chunk: &Chunk) -> u32 {
        (chunk_of(chunk.origin) - self.centre).abs().element_sum() as u32
    }

    fn gather_openings(&mut self, volume: &Volume, camera: &GridCamera, eye: &GridEye, nearest: u32) {
        self.has_openings = true;
        for &index in if self.budget.is_some() { &volume.outdoors } else { &volume.present } {
            let Some(chunk) = volume.chunk(index) else { continue };
            let distance = self.distance_to(chunk);
            if distance >= nearest && camera.frustum.touches(&eye.aabb(chunk.origin, chunk.origin + CHUNK)) {
                self.openings.push((distance, index));
            }
        }
        self.openings.sort_unstable_by(|a, b| b.cmp(a));
    }

    fn enter(&mut self, index: u32, faces: [u8; 2], cost: u16) {
        let mark = &mut self.marks[index as usize];
        if mark.entries[0] == 0 {
            mark.cost = cost;
            self.queue.push(index);
        }
        *mark = Mark { entries: [0, 1].map(|search| mark.entries[search] | faces[search]), cost: mark.cost.min(cost) };
    }

    /// The next chunk in the frustum. The frustum is the last test, as it costs most.
    #[inline(always)]
    pub fn next(&mut self, volume: &Volume, camera: &GridCamera, eye: &GridEye) -> Option<Visit> {
        loop {
            if self.head == self.level_end {
                self.next_level(volume, camera, eye)?;
            }
            let index = self.queue[self.head];
            self.head += 1;
            let Some(chunk) = volume.chunk(index) else { continue };
            let aabb = eye.aabb(chunk.origin, chunk.origin + CHUNK);
            if camera.frustum.touches(&aabb) {
                return Some(Visit { index, aabb, is_open: self.marks[index as usize].entries[1] != 0 });
            }
        }
    }

    fn next_level(&mut self, volume: &Volume, camera: &GridCamera, eye: &GridEye) -> Option<()> {
        if self.sky.by_search && !self.has_openings {
            self.gather_openings(volume, camera, eye, self.distance + 1);
        }
        self.distance = if self.head < self.queue.len() { self.distance + 1 } else { self.openings.last()?.0 };
        while let Some((_, index)) = self.openings.pop_if(|(distance, _)| *distance <= self.distance) {
            self.enter(index, [1 << SKY, u8::from(self.sky.past_occluders) << SKY], 0);
        }
        self.level_end = self.queue.len();
        Some(())
    }

    /// Queues the neighbours of the chunk that was visited last. `is_open` is false if that chunk proved hidden.
    #[inline(always)]
    pub fn expand(&mut self, volume: &Volume, chunk: &Chunk, index: u32, is_open: bool) {
        let Some(budget) = self.budget else { return };
        let Mark { entries: [all, open], cost } = self.marks[index as usize];
        let [all, open] = [all, open * u8::from(is_open)].map(|entries| {
            // A line may leave for the open air and come back within one chunk.
            let exits = chunk.links.exits(entries);
            exits | chunk.links.exits(exits & 1 << SKY)
        });
        self.sky.by_search |= all >> SKY != 0;
        self.sky.past_occluders |= open >> SKY != 0;
        let at = chunk_of(chunk.origin);
        for (face, step) in FACES.into_iter().enumerate() {
            if all >> face & 1 == 0 || step.dot(at - self.centre) < 0 {
                continue;
            }
            let sinks = step.y < 0 && volume.sea_level.is_some_and(|sea| chunk.origin.y <= sea);
            let cost = cost.saturating_add(1 + SEA_COST * u16::from(sinks) + DARK_COST * u16::from(chunk.is_dark));
            if let Some(next) = volume.span().index(at + step).filter(|_| cost <= budget) {
                self.enter(next as u32, [1, open >> face & 1].map(|enters| enters << (face ^ 1)), cost);
            }
        }
    }
}

/// The block that holds the eye.
pub(super) fn eye_block(eye: &GridEye) -> glam::IVec3 {
    eye.whole + eye.fraction.floor().clamp(glam::Vec3::NEG_ONE, glam::Vec3::ONE).as_ivec3()
}
