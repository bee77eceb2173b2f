//! A horizon map round the eye, built by marching sight lines through the height pyramid.
//! `shaders/layers/plants/horizon_map.wgsl` is its twin.
//!
//! Plants in one direction share their line, so each is walked once, and only as far as a plant asks. There are four
//! sectors of 90° along the grid's axes, each of 224 *columns* of sight lines. A column steps over any stretch whose
//! greatest height stays under its horizon. Elsewhere it takes the curtains line by line, and raises the horizon to the
//! least height across its whole width. The horizon is kept for every *row*, so it answers for any distance.
//!
//! *Depth* runs along a sector's axis and *across* along the other, in the pyramid's units. An *elevation* is metres of
//! height ÷ depth.

use fearless_simd::{f32x16, i32x16, prelude::*};
use glam::{DVec2, IVec3, Vec2, Vec2Swizzles, Vec3};

use crate::geometry::grid_eye::GridEye;
use crate::geometry::projection::SNAP_PIXELS;
use crate::plants::cell::LANES;
use crate::plants::heights::{
    HIGHS_START, HeightPyramid, LEVEL_LINES, LEVEL_PAGES, LEVEL_SEGMENTS, LEVEL_WORDS, LINE_GAP, MAX_HEIGHT_LEVELS,
    PAGE_SEGMENTS, REACH_SEGMENTS,
};
use crate::terrain::grid_camera::GridCamera;

/// Columns in a sector. With this many, no column is wider than a segment of the pyramid.
pub(crate) const HORIZON_COLUMNS: u32 = 2 * REACH_SEGMENTS;
/// Rows that a level adds. Level 0 has twice as many, and before them is a row that hides nothing.
pub(crate) const LEVEL_ROWS: u32 = REACH_SEGMENTS / LINE_GAP / 2;
/// Rows in a large step.
pub(crate) const STEP_ROWS: u32 = LEVEL_ROWS / 4;
/// Under sabotage the ground is taken to be this many metres higher.
const EXCESS: f32 = 6.0;

const BUNDLES: usize = HORIZON_COLUMNS as usize / LANES;
/// Values per row. Rows are padded, so that a whole vector can be loaded at the last column.
pub(super) const STRIDE: usize = HORIZON_COLUMNS as usize + LANES;

/// Where the eye is among one level's lines and segments, as one sector sees it.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct EyeInSector {
    /// The last line that is not ahead of the eye, and the eye's segment along it.
    pub line: i32,
    pub segment: i32,
    /// How far the eye is past `line` and past `segment`, in segments.
    pub past_line: f32,
    pub past_segment: f32,
}

impl EyeInSector {
    /// Sectors 0 to 3 look east, west, south or north.
    pub fn new(heights: &HeightPyramid, sector: usize, level: usize) -> Self {
        let eye: DVec2 = if sector < 2 { heights.eye } else { heights.eye.yx() } / f64::from(1 << level);
        let lines = eye.x / f64::from(LINE_GAP);
        let line = if sector.is_multiple_of(2) { lines.floor() } else { lines.ceil() };
        let (past_line, past_segment) = ((lines - line).abs() as f32 * LINE_GAP as f32, (eye.y - eye.y.floor()) as f32);
        Self { line: line as i32, segment: eye.y.floor() as i32, past_line, past_segment }
    }
}

/// The safety margins that keep a frame's horizon tests conservative.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct HorizonMargins {
    pub units_per_metre: Vec2,
    /// How far snapping and coarse clusters can move a plant against the ground, as a share of its distance.
    pub snap: f32,
    /// Coefficients of 1, distance and distance²: the metres by which a curtain must be nearer to win the depth test.
    pub slack: Vec3,
    /// The underside of the solid, in metres above the eye. A line may pass below it.
    pub floor: f32,
    pub excess: f32,
    pub last_row: u32,
}

impl HorizonMargins {
    pub fn new(heights: &HeightPyramid, camera: &GridCamera, sabotaged: bool) -> Self {
        let (projection, stretch) = (&camera.projection, camera.projection.viewport.corner_stretch() as f32);
        Self {
            units_per_metre: heights.units_per_metre.as_vec2(),
            snap: (3.0 * SNAP_PIXELS / projection.viewport.focal as f32).max(8e-6)
                + camera.cluster_rule.metres_at(1.1, camera.eye.scale),
            slack: projection.depth_slack() * stretch,
            floor: camera.eye.relative(IVec3::new(0, camera.floor, 0)).y,
            excess: if sabotaged { EXCESS } else { 0.0 },
            last_row: (heights.levels.len() as u32 + 1) * LEVEL_ROWS,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct HorizonMap {
    pub margins: HorizonMargins,
    eye: GridEye,
    eyes_in_sector: [[EyeInSector; MAX_HEIGHT_LEVELS as usize]; 4],
    /// For each sector, row after row: the steepest elevation that is blocked up to that row.
    horizons: [Vec<f32>; 4],
    /// The last row that each bundle of sixteen columns has reached.
    walked: [[u32; BUNDLES]; 4],
}

impl HorizonMap {
    /// Whether the ground may hide plants from this camera. The lines must meet in an eye above the solid's floor.
    pub fn suits(camera: &GridCamera) -> bool {
        camera.outside && !camera.projection.viewport.orthographic && camera.eye_in_grid.y > f64::from(camera.floor)
    }

    pub fn reset(&mut self, heights: &HeightPyramid, camera: &GridCamera, sabotaged: bool) {
        (self.margins, self.eye) = (HorizonMargins::new(heights, camera, sabotaged), camera.eye);
        self.walked = Default::default();
        for (sector, (eyes_in_sector, horizon)) in self.eyes_in_sector.iter_mut().zip(&mut self.horizons).enumerate() {
            (0..heights.levels.len())
                .for_each(|level| eyes_in_sector[level] = EyeInSector::new(heights, sector, level));
            horizon.resize((self.margins.last_row as usize + 1) * STRIDE, f32::NEG_INFINITY);
        }
    }

    /// How much nearer than their even spacing a sector's rows are, at least, from a depth on.
    #[inline(always)]
    pub fn lead(&self, sector: usize, depth: f32) -> f32 {
        let level = ((depth / (LEVEL_ROWS * LINE_GAP) as f32) as u32).max(1).ilog2();
        let level = level.min(self.margins.last_row / LEVEL_ROWS - 2);
        self.eyes_in_sector[sector][level as usize].past_line * (1 << level) as f32
    }

    /// Walks the columns `first..end` of a sector as far as a row, and returns the sector's horizons.
    #[inline(always)]
    pub fn walk<S: Simd>(
        &mut self,
        simd: S,
        heights: &HeightPyramid,
        sector: usize,
        [first, end]: [i32; 2],
        row: i32,
    ) -> &[f32] {
        for bundle in first as usize / LANES..(end as usize).div_ceil(LANES) {
            while self.walked[sector][bundle] < row as u32 {
                self.step(simd, heights, sector, bundle);
            }
        }
        &self.horizons[sector]
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, heights: &HeightPyramid, sector: usize, bundle: usize) {
        let from = self.walked[sector][bundle];
        self.walked[sector][bundle] += STEP_ROWS;
        let level = (from / LEVEL_ROWS).saturating_sub(1);
        let (eye_in_sector, unit) = (self.eyes_in_sector[sector][level as usize], (1 << level) as f32);
        let words = &heights.words[(level * LEVEL_WORDS) as usize..][..LEVEL_WORDS as usize];
        let (axis, forwards) = (sector as u32 / 2, 1 - 2 * (sector as i32 % 2));
        // Lines count from the eye, and depths here are in the level's segments.
        let first = (from + 1 - level * LEVEL_ROWS) as i32;
        let last = first + STEP_ROWS as i32 - 1;
        let depth = |line: i32| ((line * LINE_GAP as i32) as f32 - eye_in_sector.past_line).max(1e-4);
        let slope = |edge: usize| (bundle * LANES + edge) as f32 / REACH_SEGMENTS as f32 - 1.0;
        let (above_eye, scale) =
            (self.margins.excess / self.eye.scale.y - self.eye.fraction.y, self.eye.scale.y / unit);

        let rows = &mut self.horizons[sector][from as usize * STRIDE + bundle * LANES..];
        let mut horizon = f32x16::from_slice(simd, &rows[..LANES]);

        let (near, far, sides) = (depth(first), depth(last), [slope(0), slope(LANES)]);
        let ends = Vec2::new((sides[0] * near).min(sides[0] * far), (sides[1] * near).max(sides[1] * far));
        let pages =
            ((ends + eye_in_sector.past_segment).floor().as_ivec2() + eye_in_sector.segment) >> PAGE_SEGMENTS.ilog2();
        let mut high = i32::MIN;
        for across in pages.x..pages.y + 1 {
            for line in [first, last] {
                let deep = (eye_in_sector.line + forwards * line) as u32 % LEVEL_LINES * LINE_GAP / PAGE_SEGMENTS;
                let (x, z) =
                    if axis == 0 { (deep, across as u32 % LEVEL_PAGES) } else { (across as u32 % LEVEL_PAGES, deep) };
                high = high.max(words[(HIGHS_START + z * LEVEL_PAGES + x) as usize]);
            }
        }
        let high = ((high - self.eye.whole.y) as f32 + above_eye) * scale;
        let is_clear = horizon.simd_lt((high / near).max(high / far)).all_false();

        let slopes = f32x16::from_fn(simd, |lane| lane as f32 / REACH_SEGMENTS as f32) + sides[0];
        for (line, row) in (first..).zip(rows.chunks_mut(STRIDE).skip(1).take(STEP_ROWS as usize)) {
            if !is_clear {
                let (depth, held) = (depth(line), (eye_in_sector.line + forwards * line) as u32 % LEVEL_LINES);
                let lows = &words[((axis * LEVEL_LINES + held) * LEVEL_SEGMENTS) as usize..][..LEVEL_SEGMENTS as usize];
                let low = |segment: i32| lows[(segment as u32 % LEVEL_SEGMENTS) as usize];
                let segments = slopes.mul_add(depth, eye_in_sector.past_segment).floor().to_int::<i32x16<S>>()
                    + eye_in_sector.segment;
                let segments = segments.to_array();
                // A column touches the segments under its two edges, and no other.
                let left = i32x16::from_fn(simd, |lane| low(segments[lane]));
                let last = low((sides[1] * depth + eye_in_sector.past_segment).floor() as i32 + eye_in_sector.segment);
                let least = left.min(left.shift_elements_left::<1>(last));
                horizon =
                    horizon.max(((least - self.eye.whole.y).to_float::<f32x16<S>>() + above_eye) * (scale / depth));
            }
            horizon.store_slice(&mut row[..LANES]);
        }
    }
}
