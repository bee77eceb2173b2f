//! Culls the chunks of the open block volumes: by the frustum, a search through connected air, and occluder boxes.

mod occlude;
mod search;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, dispatch, prelude::*};

use self::occlude::Occluder;
pub(crate) use self::occlude::reach_of_boxes;
use self::search::{Seen, VisibilitySearch, eye_block};
use super::depth_buffer::DepthBuffer;
use crate::caves::chunk::Chunk;
use crate::caves::volume::{BlockCell, Volume};
use crate::geometry::grid_eye::GridEye;
use crate::terrain::selection::Selection;
use crate::terrain::snapshot::Snapshot;

/// The stages that cull chunks after the frustum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct CaveCulling {
    /// Whether to run the visibility search through the chunks' connected faces.
    pub search: bool,
    /// Ends a branch of the search after this many steps. A step down under the sea costs 1 more, and a step through a
    /// chunk with no sky light 3 more. The limit is **approximate**: it can change the picture.
    pub step_budget: Option<u16>,
    /// Whether to cull by occlusion: with occluder boxes on the CPU path, and Hi-Z on the GPU path.
    pub occlusion: bool,
}

impl Default for CaveCulling {
    fn default() -> Self {
        Self { search: true, step_budget: None, occlusion: true }
    }
}

impl CaveCulling {
    pub(crate) const FRUSTUM: Self = Self { search: false, step_budget: None, occlusion: false };
}

/// Chunks with faces that are left after each stage. A stage that is off removes none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkCounts {
    /// Chunks left after the frustum test and the search.
    pub after_search: u32,
    /// Chunks left after occlusion culling too.
    pub drawn: u32,
    /// Occluder boxes of chunks that went to the software depth buffer.
    pub boxes: u32,
}

/// The index of a volume, and of a chunk in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChunkRef {
    pub volume: u32,
    pub index: u32,
}

/// Culls cave chunks. It keeps its buffers, so a steady frame allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct CaveCuller {
    /// The chunks to draw, front to back in each volume.
    pub list: Vec<ChunkRef>,
    pub counts: ChunkCounts,
    /// The eye is in a cave, and no sight line leaves it: nothing above the ground can show.
    pub is_shut_in: bool,
    search: VisibilitySearch,
    occluder: Occluder,
}

fn faces_in_view(snapshot: &Snapshot, eye: &GridEye, chunk: &Chunk) -> bool {
    chunk.faces > 0 && snapshot.camera.frustum.touches(&eye.aabb(chunk.bounds[0], chunk.bounds[1]))
}

impl CaveCuller {
    /// The chunks that it has listed for a snapshot.
    pub fn chunks<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Chunk> + Clone {
        Volume::open_in(snapshot).flat_map(move |(number, volume)| {
            let listed = self.list.iter().filter(move |listed| listed.volume as usize == number);
            listed.filter_map(|listed| volume.chunk(listed.index))
        })
    }

    fn clear(&mut self) {
        self.list.clear();
        (self.counts, self.is_shut_in) = (ChunkCounts::default(), false);
    }

    /// Lists every chunk that has faces.
    pub fn list_all(&mut self, snapshot: &Snapshot) {
        self.clear();
        for (number, volume) in Volume::open_in(snapshot) {
            let has_faces = |&&index: &&u32| volume.chunk(index).is_some_and(|chunk| chunk.faces > 0);
            self.list.extend(
                volume.present.iter().filter(has_faces).map(|&index| ChunkRef { volume: number as u32, index }),
            );
        }
        self.counts = ChunkCounts { after_search: self.list.len() as u32, drawn: self.list.len() as u32, boxes: 0 };
    }

    /// The volume in whose caves the eye is.
    pub fn holding_eye(snapshot: &Snapshot) -> Option<usize> {
        let holds = |(_, volume): &(usize, &Volume)| {
            volume.cell(eye_block(&volume.lattice().eye(&snapshot.camera))) == BlockCell::Cave
        };
        Volume::open_in(snapshot).find(holds).map(|(number, _)| number)
    }

    /// Whether a chunk that is open to the sky touches the frustum.
    pub fn has_outdoors_in_view(snapshot: &Snapshot) -> bool {
        Volume::open_in(snapshot).any(|(_, volume)| {
            let eye = volume.lattice().eye(&snapshot.camera);
            volume
                .outdoors
                .iter()
                .filter_map(|&index| volume.chunk(index))
                .any(|chunk| faces_in_view(snapshot, &eye, chunk))
        })
    }

    /// With a `buffer`, chunks are tested against it and then add their boxes to it.
    pub fn run(&mut self, snapshot: &Snapshot, stages: CaveCulling, buffer: Option<&mut DepthBuffer>) {
        dispatch!(Level::new(), simd => self.run_with(simd, snapshot, stages, buffer));
    }

    #[inline(always)]
    fn run_with<S: Simd>(
        &mut self,
        simd: S,
        snapshot: &Snapshot,
        stages: CaveCulling,
        buffer: Option<&mut DepthBuffer>,
    ) {
        self.clear();
        let camera = &snapshot.camera;
        // Both stages need all sight lines to start from one point in the air.
        let has_eye = camera.in_air && !camera.projection.viewport.orthographic;
        let (is_searching, mut buffer) = (stages.search && has_eye, buffer.filter(|_| stages.occlusion));
        let home = Self::holding_eye(snapshot).filter(|_| is_searching);
        let mut sky = if home.is_some() { Seen::NO } else { Seen::YES };
        let volumes = Volume::open_in(snapshot);
        let is_home = |&(number, _): &(usize, &Volume)| Some(number) == home;
        for (number, volume) in volumes.clone().filter(is_home).chain(volumes.filter(|volume| !is_home(volume))) {
            let eye = volume.lattice().eye(camera);
            self.occluder.start(volume);
            self.search.start(volume, camera, &eye, sky, is_searching.then_some(stages.step_budget));
            while let Some(visit) = self.search.next(volume, camera, &eye) {
                let Some(chunk) = volume.chunk(visit.index) else { continue };
                let has_faces = faces_in_view(snapshot, &eye, chunk);
                self.counts.after_search += u32::from(has_faces);
                let mut is_open = visit.is_open;
                let mut shows = is_open && has_faces;
                if let Some(buffer) = buffer.as_deref_mut().filter(|_| is_open) {
                    is_open = !buffer.hides(simd, &visit.aabb);
                    shows &= is_open && !buffer.hides(simd, &eye.aabb(chunk.bounds[0], chunk.bounds[1]));
                    if is_open && has_eye {
                        self.counts.boxes += self.occluder.draw_around(simd, buffer, volume, camera, &eye, chunk);
                    }
                }
                self.list.extend(shows.then_some(ChunkRef { volume: number as u32, index: visit.index }));
                self.search.expand(volume, chunk, visit.index, is_open);
            }
            sky = self.search.sky;
        }
        (self.is_shut_in, self.counts.drawn) = (!sky.past_occluders, self.list.len() as u32);
    }

    /// Tests the listed chunks again, against the occluders drawn into the buffer since, and drops the hidden ones.
    #[inline(always)]
    pub fn retest<S: Simd>(&mut self, simd: S, snapshot: &Snapshot, buffer: &DepthBuffer) {
        for (number, volume) in Volume::open_in(snapshot) {
            let (eye, mut kept) = (volume.lattice().eye(&snapshot.camera), 0);
            for nth in 0..self.list.len() {
                let listed = self.list[nth];
                let chunk = Some(listed)
                    .filter(|listed| listed.volume as usize == number)
                    .and_then(|listed| volume.chunk(listed.index));
                self.list[kept] = listed;
                kept += match chunk {
                    Some(chunk) => usize::from(!buffer.hides(simd, &eye.aabb(chunk.bounds[0], chunk.bounds[1]))),
                    None => 1,
                };
            }
            self.list.truncate(kept);
        }
        self.counts.drawn = self.list.len() as u32;
    }

    /// Makes the boxes too large on purpose, to show that a check of the picture can fail.
    pub fn sabotage(&mut self, is_sabotaged: bool) {
        self.occluder.excess = 3 * i32::from(is_sabotaged);
    }
}

impl Selection {
    /// Counts the chunks whose faces touch the frustum. It is for reports: culling does not need it.
    pub fn chunks_in_frustum(&self) -> u32 {
        let count = |(_, volume): (usize, &Volume)| {
            let eye = volume.lattice().eye(&self.snapshot.camera);
            let chunks = volume.present.iter().filter_map(|&index| volume.chunk(index));
            chunks.filter(|chunk| faces_in_view(&self.snapshot, &eye, chunk)).count() as u32
        };
        Volume::open_in(&self.snapshot).map(count).sum()
    }
}
