//! Streaming: views request the children of tiles, and the terrain fetches the most needed within its cache.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DVec3;

use super::asking::QueryRequests;
use super::cache::{Cache, Children, Family};
use super::constants::{MAX_ROOTS, MAX_SLOTS};
use super::job::pause;
use super::layout::{Layout, TileKey};
use super::slot::Slot;
use super::source::TileSource;
use super::stroke::{ChangeLog, Edits};
use super::tile::Tile;
use super::volume::{BlockVolumes, UnbuiltVolume};
use crate::error::{Error, Result, require};
use crate::geometry::curvature::Curvature;

/// The most sets of four siblings that load at once. It is small, so that a new request does not queue behind stale
/// ones.
const MAX_LOADING: usize = 8;
/// The most sets of siblings that become resident in one update. This caps a frame's uploads.
const MAX_ADOPTED: usize = 4;

struct Loading {
    parent: Slot,
    key: TileKey,
    tiles: Family<Tile>,
    unanswered: usize,
    failed: bool,
}

/// The tiles of one terrain, streamed from a [`TileSource`] into a cache of fixed size. Any number of views share it.
pub struct Terrain {
    source: Box<dyn TileSource>,
    pub(super) source_layout: Layout,
    pub(super) layout: Layout,
    /// See [`Terrain::fingerprint`], which sets it.
    pub(super) fingerprint: Option<u32>,
    /// The point of the map that is the host's (0, 0, 0).
    pub(crate) origin: DVec3,
    pub(crate) curvature: Curvature,
    pub(super) edits: Edits,
    pub(crate) log: ChangeLog,
    pub(super) asked: QueryRequests,
    /// Why the children of these tiles could not be loaded.
    pub(super) failures: HashMap<TileKey, Error>,
    /// An id that is unique to this terrain.
    pub(crate) id: u64,
    /// A renderer holds this weakly, and so learns when the terrain has been dropped.
    pub(crate) token: Arc<()>,
    pub(crate) cache: Cache,
    pub(crate) volumes: BlockVolumes,
    pub(crate) unbuilt: Vec<UnbuiltVolume>,
    /// The roots that have arrived so far. They enter the cache together.
    arrived_roots: Vec<Tile>,
    failed_root: Option<Error>,
    loading: Vec<Loading>,
    /// The tiles whose children a view lacks, each with its priority. The highest is served first.
    requests: Vec<(f32, Slot)>,
    /// Counts updates. What a view has wanted since the last one is safe from eviction.
    pub(crate) round: u64,
    /// Whether the last update refused a request because the cache was full.
    pub(super) is_full: bool,
}

opaque_debug!(Terrain);

impl Terrain {
    /// Tiles in the cache of [`Terrain::new`].
    pub const DEFAULT_CAPACITY: u32 = 2048;

    /// Starts loading the roots, and returns at once.
    pub fn new(source: impl TileSource + 'static) -> Result<Self> {
        Self::with_capacity(source, Self::DEFAULT_CAPACITY)
    }

    /// Like [`Terrain::new`] with a cache of 64 to 4,096 tiles. A full cache gives coarser terrain, never a hole.
    pub fn with_capacity(mut source: impl TileSource + 'static, tiles: u32) -> Result<Self> {
        static IDS: AtomicU64 = AtomicU64::new(1);

        let layout = source.layout();
        layout.validate()?;
        let least = MAX_ROOTS * MAX_ROOTS;
        require!((least..=MAX_SLOTS).contains(&tiles), "a cache holds {least} to {MAX_SLOTS} tiles, not {tiles}");
        let in_tree: u32 = (0..layout.levels()).map(|level| layout.tiles_at(level).iter().product::<u32>()).sum();
        let top = layout.levels() - 1;
        let [across, down] = layout.tiles_at(top);
        (0..across * down).for_each(|root| source.request(TileKey::new(top, root % across, root / across)));
        Ok(Self {
            source: Box::new(source),
            source_layout: layout,
            layout,
            fingerprint: None,
            origin: DVec3::ZERO,
            curvature: Curvature::default(),
            edits: Edits::default(),
            log: ChangeLog::default(),
            asked: QueryRequests::default(),
            failures: HashMap::new(),
            unbuilt: Vec::new(),
            id: IDS.fetch_add(1, Ordering::Relaxed),
            token: Arc::default(),
            cache: Cache::new(tiles.min(in_tree)),
            volumes: BlockVolumes::default(),
            arrived_roots: Vec::new(),
            failed_root: None,
            loading: Vec::with_capacity(MAX_LOADING),
            requests: Vec::new(),
            round: 1,
            is_full: false,
        })
    }

    /// The terrain's grid, with any exaggeration applied and a height range that holds any edits.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Multiplies all of the source's heights, from the next frame on. No tile is loaded again.
    pub fn set_exaggeration(&mut self, factor: f64) -> Result<()> {
        let layout = Layout { height_range: self.layout.height_range, ..self.source_layout.exaggerated(factor) };
        layout.validate()?;
        self.layout = layout;
        Ok(())
    }

    /// Gives the terrain the Earth's curvature, with standard refraction. At first it is flat.
    ///
    /// Coordinates stay those of the flat map. Perspective views, rays and sight lines see each point lower by
    /// [`Terrain::drop_at`] its distance.
    pub fn set_curved(&mut self, is_curved: bool) {
        self.curvature = if is_curved { Curvature::EARTH } else { Curvature::default() };
    }

    /// The metres by which curvature lowers a point that is so many metres from the eye in plan. A host lowers its own
    /// distant objects by as much.
    pub fn drop_at(&self, distance: f64) -> f64 {
        self.curvature.drop_at(distance)
    }

    /// Moves the host's origin to a point of the map, as a game does to keep its own `f32` positions small.
    ///
    /// Cameras, queries, edits and the host's boxes count from it. The [`Layout`], the look, plants' positions and
    /// caves stay in the map's own metres. Moving it costs nothing, and changes no picture.
    pub fn set_origin(&mut self, point: [f64; 3]) -> Result<()> {
        require!(point.iter().all(|metres| metres.abs() <= 1e10), "the origin must be within 1e10 m of the map");
        self.origin = point.into();
        Ok(())
    }

    /// The point of the map that is the host's (0, 0, 0). At first it is the map's own.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.into()
    }

    pub(crate) fn map_from_host(&self, point: [f64; 3]) -> DVec3 {
        DVec3::from(point) + self.origin
    }

    pub(crate) fn grid_from_host(&self, point: [f64; 3]) -> DVec3 {
        self.layout.grid_from_world(self.map_from_host(point))
    }

    pub(crate) fn host_from_grid(&self, point: DVec3) -> DVec3 {
        point * self.layout.scale() + DVec3::Y * self.layout.height_offset - self.origin
    }

    /// Tiles in the cache.
    pub fn resident_tiles(&self) -> usize {
        self.cache.resident()
    }

    /// Whether any tile that was asked for has yet to become resident.
    pub fn is_loading(&self) -> bool {
        self.cache.roots.is_empty() || !self.loading.is_empty()
    }

    /// Whether a tile is loading, or will be at the next update.
    pub(crate) fn has_requests(&self) -> bool {
        self.is_loading() || !(self.requests.is_empty() || self.is_full)
    }

    /// Takes in tiles that have arrived, and asks for those that views have missed since the last call.
    /// Call it once a frame, before preparing any view. It never blocks.
    ///
    /// It fails only if a root cannot be loaded. Any other failure is logged, and the parent tile stands in.
    pub fn update(&mut self) -> Result<()> {
        self.receive()?;
        let changes = self.cache.changes;
        for _ in 0..MAX_ADOPTED {
            let Some(done) = self.loading.iter().position(|family| family.unanswered == 0) else { break };
            let Loading { parent, key, tiles, failed, .. } = self.loading.remove(done);
            match self.cache.get_mut(parent) {
                Some(node) if node.key != key || node.children != Children::Loading => {}
                Some(node) if failed => node.children = Children::Failed,
                Some(_) => self.cache.adopt(parent, tiles, self.round),
                None => {}
            }
        }
        if self.cache.changes != changes {
            self.apply_strokes()?;
        }
        self.serve_queries();
        self.send_requests();
        self.round += 1;
        Ok(())
    }

    /// Whether tiles go on arriving while the calling thread blocks.
    pub(crate) fn can_be_waited_for(&self) -> bool {
        self.source.can_be_waited_for()
    }

    /// Blocks until all that `request` asks for is resident, has failed or has no room.
    pub(crate) fn settle(&mut self, mut request: impl FnMut(&mut Self)) -> Result<()> {
        // Forget what other views wanted, so that their tiles give way if the cache is full.
        self.requests.clear();
        self.round += 1;
        loop {
            let changes = self.cache.changes;
            request(self);
            self.update()?;
            if (!self.is_loading() && self.cache.changes == changes) || !self.source.can_be_waited_for() {
                return Ok(());
            }
            while self.cache.changes == changes
                && self.is_loading()
                && self.loading.iter().all(|family| family.unanswered > 0)
            {
                pause();
                self.receive()?;
            }
        }
    }

    /// Keeps a tile's children resident, or asks for them.
    pub(crate) fn want_children(&mut self, slot: Slot, urgency: impl FnOnce(&Tile) -> f32) {
        let Some(node) = self.cache.get_mut(slot).filter(|node| node.key.level > 0) else { return };
        if node.children == Children::Absent && node.wanted_in != self.round {
            self.requests.push((urgency(&node.tile), slot));
        }
        node.wanted_in = self.round;
    }

    fn receive(&mut self) -> Result<()> {
        let top = self.layout.levels() - 1;
        while let Some((key, answer)) = self.source.poll() {
            let answer = answer.and_then(|tile| match tile.key() {
                given if given == key => Ok(tile),
                given => Err(Error::Source(format!("the source answered {key:?} with {given:?}"))),
            });
            if key.level == top {
                match answer {
                    Ok(tile) => self.receive_root(tile)?,
                    Err(error) => self.failed_root = Some(error),
                }
                continue;
            }
            let parent = TileKey::new(key.level.saturating_add(1), key.x / 2, key.z / 2);
            let Some(family) = self.loading.iter_mut().find(|family| family.key == parent && family.unanswered > 0)
            else {
                continue;
            };
            family.unanswered -= 1;
            match answer {
                Ok(tile) => family.tiles[(key.x % 2 + key.z % 2 * 2) as usize] = Some(tile),
                Err(error) => {
                    log::warn!("{error}; drawing coarser terrain there");
                    family.failed = true;
                    self.failures.insert(parent, error);
                }
            }
        }
        self.failed_root.clone().map_or(Ok(()), Err)
    }

    fn receive_root(&mut self, tile: Tile) -> Result<()> {
        let [across, down] = self.layout.tiles_at(tile.key().level);
        self.arrived_roots.push(tile);
        if self.cache.roots.is_empty() && self.arrived_roots.len() == (across * down) as usize {
            self.arrived_roots.sort_by_key(|tile| (tile.key().z, tile.key().x));
            self.cache.set_roots(std::mem::take(&mut self.arrived_roots).into_iter());
            return self.apply_strokes();
        }
        Ok(())
    }

    fn send_requests(&mut self) {
        self.is_full = false;
        if self.requests.is_empty() {
            return;
        }
        self.requests.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut room = self.cache.room(self.round).saturating_sub(4 * self.loading.len());
        for (_, parent) in self.requests.drain(..) {
            let Some(node) = self.cache.get_mut(parent) else { continue };
            let key = node.key;
            // The parent may have left since the request, and come back while its children were still on their way.
            let is_due = self.loading.iter().any(|family| family.key == key);
            if node.children != Children::Absent || key.level == 0 || is_due || self.loading.len() == MAX_LOADING {
                continue;
            }
            let children = (0..4).map(|quadrant| key.child(quadrant)).filter(|&child| self.layout.contains(child));
            let unanswered = children.clone().count();
            let Some(left) = room.checked_sub(unanswered) else {
                self.is_full = true;
                break;
            };
            room = left;
            node.children = Children::Loading;
            children.for_each(|child| self.source.request(child));
            self.loading.push(Loading { parent, key, tiles: Default::default(), unanswered, failed: false });
        }
    }
}
