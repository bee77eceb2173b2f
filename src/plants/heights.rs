//! The height pyramid of the ground as it is drawn, round one eye. Each level is twice as coarse as the last and
//! reaches twice as far, so all are equally fine on screen. It is one flat array, which a compute shader reads as it
//! is.
//!
//! - The **greatest** height of each page lets a sight line take large steps over ground that cannot block it.
//! - The **least** height along each segment of a grid line gives a *curtain*: a vertical strip that is inside the solid
//!   from there down to the floor. Only curtains hide anything.
//!
//! A level wraps round, so a moving eye builds only the pages that come into reach, and those whose tiles change.

use glam::{DVec2, DVec3, IVec2, UVec2, Vec2Swizzles, Vec3Swizzles};

use super::ground::{DrawnGround, is_stitched};
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_GROUPS, TILE_QUADS};
use crate::terrain::layout::Layout;
use crate::terrain::snapshot::SelectedTile;

/// Segments along the side of a level, and of a page.
pub(crate) const LEVEL_SEGMENTS: u32 = 256;
pub(crate) const PAGE_SEGMENTS: u32 = 16;
pub(crate) const LEVEL_PAGES: u32 = LEVEL_SEGMENTS / PAGE_SEGMENTS;
/// Segments from one line of curtains to the next.
pub(crate) const LINE_GAP: u32 = 2;
pub(crate) const LEVEL_LINES: u32 = LEVEL_SEGMENTS / LINE_GAP;
/// Segments from the eye that a level is sure to hold. Within half of that, the finer level serves.
pub(crate) const REACH_SEGMENTS: u32 = LEVEL_SEGMENTS / 2 - PAGE_SEGMENTS;
/// A level holds its lines of constant X, then those of constant Z, then its pages' greatest heights.
pub(crate) const HIGHS_START: u32 = 2 * LEVEL_LINES * LEVEL_SEGMENTS;
pub(crate) const LEVEL_WORDS: u32 = HIGHS_START + LEVEL_PAGES * LEVEL_PAGES;
pub(crate) const MAX_HEIGHT_LEVELS: u32 = 14;
/// The height where there is no solid. It is under every floor, and no difference from it overflows.
const NO_GROUND: i32 = -(1 << 30);

#[derive(Debug, Clone)]
pub(crate) struct HeightLevel {
    /// The page that is stored at each position of the level's wrapping grid.
    held: Vec<Option<IVec2>>,
    /// The eye's page, or `None` while a page round it is missing.
    centre: Option<IVec2>,
    /// Counts the level's changes, so that a copy can tell when it is out of date.
    pub revision: u64,
}

#[derive(Debug, Default)]
pub(crate) struct HeightPyramid {
    /// A segment of level 0 is one *unit*, and a sample is 2 to this power units: ground of wide quads needs curtains
    /// that are narrower than they are.
    shift: u32,
    pub levels: Vec<HeightLevel>,
    /// Heights in steps.
    pub words: Vec<i32>,
    /// The eye's X and Z, in the pyramid's units.
    pub eye: DVec2,
    pub units_per_metre: DVec2,
}

/// Where a page is held in its level.
fn place(page: IVec2) -> UVec2 {
    page.as_uvec2() % LEVEL_PAGES
}

fn index(page: IVec2) -> usize {
    (place(page).y * LEVEL_PAGES + place(page).x) as usize
}

impl HeightPyramid {
    /// A pyramid that reaches `range` metres from the eye.
    pub fn new(layout: &Layout, range: f64) -> Self {
        let spacing = DVec2::from(layout.spacing);
        let shift = (spacing.min_element().log2().ceil() as u32).min(6);
        let units_per_metre = f64::from(1 << shift) / spacing;
        let reach = range * units_per_metre.max_element() / f64::from(REACH_SEGMENTS);
        let count = (reach.log2().ceil() as u32 + 1).min(MAX_HEIGHT_LEVELS) as usize;
        let level = HeightLevel { held: vec![None; LEVEL_PAGES.pow(2) as usize], centre: None, revision: 0 };
        let words = vec![NO_GROUND; count * LEVEL_WORDS as usize];
        Self { shift, levels: vec![level; count], words, eye: DVec2::ZERO, units_per_metre }
    }

    pub fn update(&mut self, ground: &DrawnGround, eye_in_grid: DVec3) {
        // From so far off the map no plant is in range.
        self.eye = (eye_in_grid.xz() * f64::from(1 << self.shift)).clamp(DVec2::splat(-1e9), DVec2::splat(1e9));
        let words = self.words.chunks_mut(LEVEL_WORDS as usize);
        for ((number, level), words) in (0..).zip(&mut self.levels).zip(words) {
            let page_shift = number + PAGE_SEGMENTS.ilog2();
            for ends in &ground.changed {
                let [first, end] = ends.map(|sample| (sample << self.shift).as_ivec2());
                let [first, last] = [first, end - 1].map(|unit| unit >> page_shift);
                for held in &mut level.held {
                    if held.take_if(|page| (page.cmpge(first) & page.cmple(last)).all()).is_some() {
                        level.centre = None;
                    }
                }
            }
            let centre = self.eye.floor().as_ivec2() >> page_shift;
            if level.centre.replace(centre) == Some(centre) {
                continue;
            }
            let reach = (REACH_SEGMENTS / PAGE_SEGMENTS) as i32;
            let around = (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| IVec2::new(x, z)));
            for page in around.filter(|it| number == 0 || it.abs().max_element() >= reach / 2).map(|it| centre + it) {
                if level.held[index(page)].replace(page) != Some(page) {
                    HeightPage { ground, shift: self.shift, level: number, at: page }.build(words);
                    level.revision += 1;
                }
            }
        }
    }
}

struct HeightPage<'a> {
    ground: &'a DrawnGround,
    shift: u32,
    level: u32,
    at: IVec2,
}

impl HeightPage<'_> {
    fn build(&self, words: &mut [i32]) {
        let mut high = NO_GROUND;
        for axis in 0..2 {
            let along = |it: UVec2| if axis == 0 { it } else { it.yx() };
            // A page before the map's edge wraps round to one that is past its end.
            let first = along(
                self.at.as_uvec2().saturating_mul(UVec2::splat(PAGE_SEGMENTS)).min(UVec2::splat(1 << 30 >> self.level)),
            );
            let held = along(place(self.at)) * PAGE_SEGMENTS;
            for deep in (0..PAGE_SEGMENTS).step_by(LINE_GAP as usize) {
                let line = (axis as u32 * LEVEL_LINES + (held.x + deep) / LINE_GAP) * LEVEL_SEGMENTS + held.y;
                for (across, low) in (0..).zip(&mut words[line as usize..][..PAGE_SEGMENTS as usize]) {
                    let from = along(first + UVec2::new(deep, across)) << self.level;
                    let span = self.segment(from, 1 - axis).unwrap_or([NO_GROUND; 2]);
                    (*low, high) = (span[0], high.max(span[1]));
                }
            }
        }
        words[HIGHS_START as usize + index(self.at)] = high;
    }

    /// The least and greatest height on the segment that runs from a point along an axis, quad by quad.
    /// `None` unless all of it stands on a full column of solid.
    fn segment(&self, mut point: UVec2, axis: usize) -> Option<[i32; 2]> {
        let (end, mut span) = (point[axis] + (1 << self.level), [i32::MAX, i32::MIN]);
        while point[axis] < end {
            let selected = self.ground.tile_at(point >> self.shift)?;
            let key = selected.tile.key();
            let (corner, quad_shift) = (key.first_sample() << self.shift, key.level + self.shift);
            let (stop, length) = (end.min(corner[axis] + (TILE_QUADS << quad_shift)), 1 << quad_shift.min(self.level));
            while point[axis] < stop {
                let [low, high] = within_quad(selected, point - corner, axis, length, quad_shift)?;
                span = [span[0].min(low), span[1].max(high)];
                point[axis] += length;
            }
        }
        Some(span)
    }
}

/// The least and greatest height over `length` units from a point of a tile. A quad's diagonal crosses such a piece
/// only at its ends.
#[inline(always)]
fn within_quad(selected: &SelectedTile, from: UVec2, axis: usize, length: u32, quad_shift: u32) -> Option<[i32; 2]> {
    let (tile, quad) = (&selected.tile, from >> quad_shift);
    let (group, lane) = (quad / CLUSTER_QUADS / GROUP_CLUSTERS, quad / CLUSTER_QUADS % GROUP_CLUSTERS);
    let (group, lane) = ((group.y * TILE_GROUPS + group.x) as usize, (lane.y * GROUP_CLUSTERS + lane.x) as usize);
    if tile.clusters.summaries[group].regular >> lane & 1 == 0 {
        return None;
    }
    if is_stitched(selected, quad) {
        return Some([tile.clusters.groups[group].low[lane], tile.clusters.groups[group].high[lane]]);
    }
    let (i, j) = (quad.x as i32, quad.y as i32);
    let base = tile.height(i, j);
    let ends = if length == 1 << quad_shift {
        [base, tile.height(i + 1 - axis as i32, j + axis as i32)]
    } else {
        let [east, south, opposite] =
            [(1, 0), (0, 1), (1, 1)].map(|(x, z)| i64::from(tile.height(i + x, j + z) - base));
        let start = from - (quad << quad_shift);
        [start, start + UVec2::AXES[axis] * length].map(|at| {
            let third = if at.x > at.y { east } else { south };
            let rise = i64::from(at.max_element()) * third + i64::from(at.min_element()) * (opposite - third);
            base + (rise >> quad_shift) as i32
        })
    };
    Some([ends[0].min(ends[1]), ends[0].max(ends[1])])
}
