//! Streaming: views request regions, the job queue scatters the most needed, and those that no view holds are dropped.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::LodModel;
use super::cell::PlantCell;
use super::kind::{PlantKind, validate};
use super::regions::{RegionKey, ScatterLayer, layers};
use super::scatter::{ScatterJob, Scatterer};
use crate::error::Result;
use crate::surface::placement::Placement;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::hit::PlantId;
use crate::terrain::job::Job;
use crate::terrain::query::Answer;
use crate::terrain::stream::Terrain;

/// The most jobs on the queue, and the regions in each. They are few, so that tiles do not wait long behind them.
const MAX_JOBS: usize = 12;
const REGIONS_PER_JOB: usize = 24;
/// A region that no view holds is kept for this many updates.
const PATIENCE: u64 = 32;
/// The most regions that queries can ask for between two updates.
pub(super) const MAX_ASKED_REGIONS: usize = 1 << 14;

pub(crate) type RegionCells = Arc<[Arc<PlantCell>]>;

#[derive(Debug, Default)]
struct ScatterPlan {
    kinds: Vec<PlantKind>,
    layers: Vec<ScatterLayer>,
}

/// The plants of one landscape, which all its views share.
#[derive(Debug, Default)]
pub(crate) struct PlantStreamer {
    plan: Arc<ScatterPlan>,
    /// A job for each model of each kind, with its result. The jobs start at the first request.
    growing: Vec<(Job<LodModel>, Option<LodModel>)>,
    /// The finished models. The list is empty until all are built.
    pub lod_models: Arc<[LodModel]>,
    /// An id that is unique to this streamer and placement. It is 0 while there is no placement.
    pub generation: u64,
    placement: Option<Arc<Placement>>,
    /// The scattered regions, each with the last round in which a view requested it.
    regions: HashMap<RegionKey, (RegionCells, u64)>,
    /// The requested regions, each with its distance as a share of its layer's range.
    requests: Vec<(f32, RegionKey)>,
    /// The regions that queries have read or lacked since the last update.
    asked: Mutex<HashSet<RegionKey>>,
    /// A query has needed the models.
    needs_models: AtomicBool,
    /// The plants that the host has taken away.
    pub removed: Arc<HashSet<PlantId>>,
    ordered: HashSet<RegionKey>,
    /// Regions that an edit has outdated. They stay until their replacements are ready.
    outdated: HashSet<RegionKey>,
    /// Counts the regions that have been scattered again after an edit.
    pub regrown: u64,
    jobs: Vec<Job<Vec<(RegionKey, RegionCells)>>>,
    round: u64,
    /// The eye that was last waited for, in samples. A view from there places all its plants at once.
    pub awaited_eye: Option<glam::DVec3>,
}

impl PlantStreamer {
    pub fn new(kinds: Vec<PlantKind>) -> Result<Self> {
        validate(&kinds)?;
        Ok(Self { plan: Arc::new(ScatterPlan { layers: layers(&kinds), kinds }), ..Self::default() })
    }

    pub fn kinds(&self) -> &[PlantKind] {
        &self.plan.kinds
    }

    pub(super) fn layers(&self) -> &[ScatterLayer] {
        &self.plan.layers
    }

    /// Returns a region's cells, or requests the region if it is not resident.
    pub(super) fn want(&mut self, key: RegionKey, distance: f64) -> Option<RegionCells> {
        if self.plan.layers[key.layer].listed.as_ref().is_some_and(|regions| !regions.contains_key(&key.at)) {
            return Some(RegionCells::default());
        }
        let Some((region, wanted_in)) = self.regions.get_mut(&key) else {
            self.requests.push((distance as f32, key));
            return None;
        };
        *wanted_in = self.round;
        Some(region.clone())
    }

    /// A region's cells for a query, which keeps it resident or requests it. They are exact if no edit has outdated them.
    pub(super) fn ask(&self, key: RegionKey) -> Answer<Option<&RegionCells>> {
        if self.plan.layers[key.layer].listed.as_ref().is_some_and(|regions| !regions.contains_key(&key.at)) {
            return Answer::exact(None);
        }
        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        if asked.len() < MAX_ASKED_REGIONS {
            asked.insert(key);
        }
        let value = self.regions.get(&key).map(|(cells, _)| cells);
        Answer { value, is_exact: value.is_some() && !self.outdated.contains(&key) && !self.ordered.contains(&key) }
    }

    /// Whether the models are built. If not, it asks for them.
    pub(super) fn has_models(&self) -> bool {
        if self.lod_models.is_empty() {
            self.needs_models.store(true, Ordering::Relaxed);
        }
        !self.lod_models.is_empty()
    }

    /// Turns what queries have asked for into requests.
    pub fn take_asked(&mut self) {
        let asked = std::mem::take(self.asked.get_mut().unwrap_or_else(PoisonError::into_inner));
        asked.into_iter().for_each(|key| _ = self.want(key, 0.0));
    }

    /// Whether its regions are scattered with this placement.
    pub fn follows(&self, placement: &Option<Arc<Placement>>) -> bool {
        self.placement.as_ref().zip(placement.as_ref()).is_some_and(|(own, latest)| Arc::ptr_eq(own, latest))
    }

    /// Whether it has work in hand.
    pub fn is_busy(&self) -> bool {
        !(self.growing.is_empty() && self.ordered.is_empty() && self.outdated.is_empty())
    }

    /// Takes a plant away, or puts it back.
    pub fn set_removed(&mut self, plant: PlantId, is_removed: bool) {
        let removed = Arc::make_mut(&mut self.removed);
        if if is_removed { removed.insert(plant) } else { removed.remove(&plant) } {
            self.outdated.extend(
                Some(RegionKey::of(plant)).filter(|key| self.regions.contains_key(key) || self.ordered.contains(key)),
            );
        }
    }

    /// Requests every region that a view would, and returns whether all are resident.
    pub fn want_all(&mut self, terrain: &Terrain, camera: &GridCamera) -> bool {
        let (plan, models, mut is_complete) = (self.plan.clone(), self.lod_models.clone(), true);
        self.awaited_eye = Some(camera.eye_in_grid);
        for (layer, area) in plan.layers.iter().map(|layer| layer.area(camera, terrain.layout(), &models)).enumerate() {
            for (at, area) in area.into_iter().flat_map(|area| area.regions().map(move |at| (at, area))) {
                is_complete &= self.want(RegionKey { layer, at }, area.distance(at)).is_some();
            }
        }
        is_complete
    }

    /// Whether a view has made a request since the last update, so that [`PlantStreamer::update`] needs a placement.
    pub fn is_wanted(&self) -> bool {
        !self.requests.is_empty() || self.generation != 0 || self.needs_models.load(Ordering::Relaxed)
    }

    /// Whether any region is still to be scattered again after an edit.
    pub fn is_regrowing(&self) -> bool {
        !self.outdated.is_empty() || self.ordered.iter().any(|key| self.regions.contains_key(key))
    }

    /// Whether `region` has been replaced by a newer version.
    pub(super) fn has_replaced(&self, key: RegionKey, region: &RegionCells) -> bool {
        self.regions.get(&key).is_some_and(|(latest, _)| !Arc::ptr_eq(latest, region))
    }

    /// Whether a view has missed a region since the last update.
    pub fn is_missed(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Takes in the regions that are done and starts jobs for the most needed. Call it before the terrain's own update.
    pub fn update(&mut self, terrain: &mut Terrain, placement: Option<Arc<Placement>>) {
        static GENERATIONS: AtomicU64 = AtomicU64::new(1);

        self.round += 1;
        self.grow();
        let placement = placement.filter(|_| !self.lod_models.is_empty());
        if placement.as_ref().map(|new| new.revision) != self.placement.as_ref().map(|old| old.revision) {
            self.generation = placement.as_ref().map_or(0, |_| GENERATIONS.fetch_add(1, Ordering::Relaxed));
            (self.regions, self.ordered, self.outdated, self.jobs) = Default::default();
        } else if let (Some(new), Some(old)) = (&placement, &self.placement)
            && let Some([_, samples]) = new.analysis.changed_since(&old.analysis, terrain)
        {
            let is_under = |key: &&RegionKey| self.plan.layers[key.layer].is_scattered_on(key.at, samples, &new.layout);
            self.outdated.extend(self.regions.keys().chain(&self.ordered).filter(is_under));
        }
        self.placement = placement;
        self.jobs.retain(|job| {
            let Some(done) = job.poll() else { return true };
            for (key, region) in done {
                self.ordered.remove(&key);
                self.regrown += u64::from(self.regions.insert(key, (region, self.round)).is_some());
            }
            false
        });
        if self.round.is_multiple_of(PATIENCE) {
            self.regions
                .retain(|_, (region, wanted_in)| Arc::strong_count(region) > 1 || *wanted_in + PATIENCE > self.round);
        }
        self.order(terrain);
        self.requests.clear();
    }

    fn grow(&mut self) {
        if !self.lod_models.is_empty() || (self.requests.is_empty() && !*self.needs_models.get_mut()) {
            return;
        }
        if self.growing.is_empty() {
            for (kind, models) in self.plan.kinds.iter().map(|kind| kind.models.len()).enumerate() {
                for (model, plan) in std::iter::repeat_n(self.plan.clone(), models).enumerate() {
                    let grow = move || LodModel::new(&plan.kinds[kind].models[model].0, &plan.kinds[kind]);
                    self.growing.push((Job::start(grow), None));
                }
            }
        }
        for (job, lod_model) in self.growing.iter_mut().filter(|(_, lod_model)| lod_model.is_none()) {
            *lod_model = job.poll();
        }
        if self.growing.iter().all(|(_, lod_model)| lod_model.is_some()) {
            let mut grown = self.growing.drain(..).filter_map(|(_, lod_model)| lod_model);
            let of_kind = |kind: &PlantKind| {
                // A kind's models share cells, so they share a range too.
                let models: Vec<_> = grown.by_ref().take(kind.models.len()).collect();
                let angular_size = models.iter().map(|model| model.angular_size).fold(0.0, f32::max);
                models.into_iter().map(move |model| LodModel { angular_size, ..model })
            };
            self.lod_models = self.plan.kinds.iter().flat_map(of_kind).collect();
        }
    }

    fn order(&mut self, terrain: &mut Terrain) {
        let Some(placement) = &self.placement else { return };
        self.requests.retain(|(_, key)| !self.ordered.contains(key) && !self.regions.contains_key(key));
        self.outdated.retain(|key| self.ordered.contains(key) || self.regions.contains_key(key));
        self.requests.extend(self.outdated.difference(&self.ordered).map(|&key| (0.0, key)));
        self.requests.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let edits = terrain.edits().clone();
        // Looking a little ahead keeps the tiles of the next regions on their way.
        let mut orders = self.requests.iter().take(2 * MAX_JOBS * REGIONS_PER_JOB).filter_map(|&(_, key)| {
            let layer = &self.plan.layers[key.layer];
            let window = layer.window(key.at, &placement.layout);
            Some(ScatterJob {
                key,
                window,
                tiles: if layer.listed.is_some() { Vec::new() } else { window.want(terrain)? },
            })
        });
        while self.jobs.len() < MAX_JOBS {
            let orders: Vec<_> =
                orders.by_ref().filter(|order| self.ordered.insert(order.key)).take(REGIONS_PER_JOB).collect();
            if orders.is_empty() {
                break;
            }
            orders.iter().for_each(|order| _ = self.outdated.remove(&order.key));
            let (plan, lod_models, placement) = (self.plan.clone(), self.lod_models.clone(), placement.clone());
            let (roads, removed) = (Vec::from_iter(edits.roads().cloned()), self.removed.clone());
            self.jobs.push(Job::start(move || {
                let fill = |order: &ScatterJob| {
                    let layer = &plan.layers[order.key.layer];
                    let scatterer = Scatterer {
                        kind: &plan.kinds[layer.kind],
                        layer,
                        lod_models: &lod_models,
                        placement: &placement,
                        roads: &roads,
                        removed: &removed,
                    };
                    (order.key, scatterer.fill(order).into_iter().map(Arc::new).collect())
                };
                orders.iter().map(fill).collect()
            }));
        }
        orders.for_each(drop);
    }
}
