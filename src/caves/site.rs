//! A site: the list of parts that make one block volume, and the job that builds it.

use std::sync::Arc;

use glam::IVec2;

use super::block::Block;
use super::blocks::Blocks;
use super::ground::{MAX_LEVEL, SiteGround};
use super::lattice::{CHUNK, Span, at_level, chunk_of, plan};
use super::volume::Volume;
use super::vox::Stamp;
use super::{demo, tunnels};
use crate::error::{Result, require};
use crate::terrain::edited_tile::EditedMaker;
use crate::terrain::job::Job;
use crate::terrain::source::TileMaker;

/// The most chunks in one volume.
const MAX_CHUNKS: usize = 1 << 22;
/// Blocks to spare round what a site holds, so that an edit nearby need not read the ground again.
pub(super) const MARGIN: i32 = 24;
/// The draw distance in metres of a maze, and of any other site. A maze pins many tiles, and little of it shows.
const MAZE_REACH: f64 = 600.0;
const REACH: f64 = 3000.0;
/// A site is built once the eye is this many metres short of its reach.
const HEAD_START: f64 = 300.0;

#[derive(Debug, Clone)]
pub(super) enum SiteShape {
    Demo,
    Tunnels([IVec2; 2], u32),
    Model(Stamp),
    Fill(Span, Block),
}

#[derive(Debug, Clone)]
pub(super) struct SitePart {
    pub shape: SiteShape,
    /// The columns that its site must have: whole chunks, up to but not including the second corner.
    pub area: [IVec2; 2],
}

impl SitePart {
    /// The lowest and highest level at which the part sets blocks.
    fn levels(&self, ground: &SiteGround) -> Result<[i32; 2]> {
        Ok(match &self.shape {
            SiteShape::Demo | SiteShape::Tunnels(..) => {
                let columns =
                    plan(self.area[0], self.area[1]).map(|at| ground.column(at)).filter(|column| column.is_diggable());
                let lowest = columns.map(|column| column.base).min().unwrap_or_default();
                [(lowest - tunnels::DEEPEST).max(ground.deepest) + MARGIN, lowest]
            }
            SiteShape::Model(stamp) => stamp.span(ground).map(|span| [span.first.y, span.end().y])?,
            SiteShape::Fill(span, _) => [span.first.y, span.end().y],
        })
    }

    async fn apply(&self, blocks: &mut Blocks) -> Result<()> {
        match &self.shape {
            SiteShape::Demo => demo::dig(blocks).await,
            &SiteShape::Tunnels(area, seed) => tunnels::dig(blocks, area, seed).await,
            SiteShape::Model(stamp) => stamp.apply(blocks)?,
            &SiteShape::Fill(span, block) => span.cells().for_each(|at| _ = blocks.set(at, block)),
        }
        Ok(())
    }
}

pub(super) fn union(areas: impl Iterator<Item = [IVec2; 2]>) -> [IVec2; 2] {
    areas.fold([IVec2::MAX, IVec2::MIN], |[min, max], [first, end]| [min.min(first), max.max(end)])
}

fn reach(parts: &[SitePart]) -> f64 {
    if parts.iter().any(|part| matches!(part.shape, SiteShape::Demo | SiteShape::Tunnels(..))) {
        MAZE_REACH
    } else {
        REACH
    }
}

async fn build(maker: &dyn TileMaker, parts: &[SitePart]) -> Result<Volume> {
    let [first, end] = union(parts.iter().map(|part| part.area));
    let ground = SiteGround::read(maker, first, end).await?;
    // Any supercell may come to be opened, so the volume holds the whole crust.
    let crust = ground.columns().iter().filter(|column| column.is_diggable()).map(|column| [column.base, column.top]);
    let levels = parts.iter().map(|part| part.levels(&ground)).collect::<Result<Vec<_>>>()?;
    let [low, high] =
        crust.chain(levels).fold([MAX_LEVEL, -MAX_LEVEL], |[low, high], [from, to]| [low.min(from), high.max(to)]);
    let chunks = Span::new(chunk_of(at_level(first, low - MARGIN)), chunk_of(at_level(end, high + MARGIN + CHUNK)));
    let count = chunks.count();
    require!(count <= MAX_CHUNKS, "a block volume may span {MAX_CHUNKS} chunks, and this would span {count}");
    let mut blocks = Blocks::new(ground, chunks);
    for part in parts {
        part.apply(&mut blocks).await?;
    }
    Volume::new(blocks, reach(parts)).await
}

/// The boxes of `parts`, if they are all edits that the volume has room for.
fn edits(volume: &Volume, parts: &[SitePart]) -> Option<Vec<(Span, Block)>> {
    let fits = |span: Span| volume.blocks.holds(span.first) && volume.blocks.holds(span.end() - 1);
    let ground = &volume.blocks.ground;
    let edit = |part: &SitePart| match part.shape {
        SiteShape::Fill(span, block) if fits(span) && part.area == [ground.first, ground.end] => Some((span, block)),
        _ => None,
    };
    parts.iter().map(edit).collect()
}

#[derive(Debug)]
pub(super) struct Site {
    pub parts: Vec<SitePart>,
    /// The union of the parts' areas.
    pub area: [IVec2; 2],
    pub volume: Option<Arc<Volume>>,
    /// How many of the parts the volume has.
    applied: usize,
    is_wanted: bool,
    /// Several parts have failed together, so they are tried one by one until the culprit is found.
    is_wary: bool,
    /// The running job, with the number of parts that its volume will have.
    job: Option<(usize, Job<Result<Volume>>)>,
}

impl Site {
    /// Joins sites into one and adds a part. Until it is built, the first existing volume is drawn.
    pub fn merge(sites: Vec<Self>, last: SitePart) -> Self {
        let volume = sites.iter().find_map(|site| site.volume.clone());
        let parts: Vec<SitePart> = sites.into_iter().flat_map(|site| site.parts).chain([last]).collect();
        Self {
            area: union(parts.iter().map(|part| part.area)),
            parts,
            volume,
            applied: 0,
            is_wanted: false,
            is_wary: false,
            job: None,
        }
    }

    /// Marks the site as wanted if an eye at `distance` metres is near enough.
    pub fn want(&mut self, distance: f64) {
        self.is_wanted = self.is_wanted || distance < reach(&self.parts) + HEAD_START;
    }

    /// Whether its volume has all its parts.
    pub fn is_built(&self) -> bool {
        self.applied == self.parts.len()
    }

    /// Forgets what has been built.
    pub fn start_over(&mut self) {
        (self.volume, self.applied, self.job) = (None, 0, None);
    }

    pub fn is_building(&self) -> bool {
        self.job.is_some() || (self.is_wanted && self.applied < self.parts.len())
    }

    /// Takes in a finished volume, and starts on the next if there is more to do and an eye has been near.
    /// Returns whether the volume changed. A part that cannot be built is dropped.
    pub fn update(&mut self, ground: impl FnOnce() -> EditedMaker) -> Result<bool> {
        let finished = self.job.as_ref().and_then(|(parts, job)| Some((*parts, job.poll()?)));
        let has_changed = finished.is_some();
        if let Some((parts, volume)) = finished {
            self.job = None;
            match volume {
                Ok(volume) => (self.volume, self.applied) = (Some(Arc::new(volume)), parts),
                Err(_) if parts > self.applied + 1 => self.is_wary = true,
                Err(error) => {
                    self.parts.remove(self.applied);
                    (self.area, self.is_wary) = (union(self.parts.iter().map(|part| part.area)), false);
                    return Err(error);
                }
            }
        }
        if self.job.is_none() && self.applied < self.parts.len() && self.is_wanted {
            let last = self.volume.clone().filter(|_| self.applied > 0);
            let parts = &self.parts[..if self.is_wary { self.applied + 1 } else { self.parts.len() }];
            let job = match last.and_then(|last| Some((edits(&last, &parts[self.applied..])?, last))) {
                Some((edits, last)) => Job::in_steps(async move { last.edited(&edits).await }),
                None => {
                    let (maker, parts) = (ground(), parts.to_vec());
                    Job::in_steps(async move { build(&maker, &parts).await })
                }
            };
            self.job = Some((parts.len(), job));
        }
        Ok(has_changed)
    }
}
