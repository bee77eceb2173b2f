//! The demo's rivers and mountain lakes, and the beds that the rivers cut into its tiles.

use glam::{UVec2, Vec2};

use super::coarse::{SIDE, STEPS_PER_UNIT, STRIDE};
use super::constants::{SPACING_M, STEPS_PER_M};
use super::noise::{mix, nearest_integer, smoothstep};
use super::refine::Indices;
use crate::sources::codec::{self, Effort};
use crate::terrain::tile::Tile;
use crate::water::drainage::HeightGrid;
use crate::water::network::{Reach, RiverPoint, bank_width, depth_at, reaches, trace};

/// A river begins where so many square metres drain into it.
const SOURCE_AREA: f32 = 1.6e6;
/// The file's units to a metre: of positions, and of heights and widths.
const UNITS: [f32; 2] = [4.0, 20.0];
/// The water is so many metres under the valley's floor.
const INCISION: f32 = 0.9;
/// The slope of the gravel, and the metres over which the bank beyond it rises to the meadow.
const GRAVEL_SLOPE: f32 = 0.08;
const BANK_METRES: f32 = 7.0;

/// What `data/demo_water.bin` holds.
pub(crate) struct DemoWater {
    /// X in metres, the level in height steps, and Z.
    pub lakes: Vec<[i32; 3]>,
    pub rivers: Vec<RiverPoint>,
}

impl DemoWater {
    pub fn load() -> Option<Self> {
        let input = &mut &include_bytes!("../../../data/demo_water.bin")[..];
        let [lakes, points] = [codec::take(input)?, codec::take(input)?].map(|it| u16::from_le_bytes(it).into());
        let lakes = codec::decode(input, 3 * lakes, 1)?.as_chunks().0.to_vec();
        let columns = (0..5).map(|_| codec::decode(input, points, 1)).collect::<Option<Vec<_>>>()?;
        let point = |index: usize| {
            let [x, z, height, half_width, back] = [0, 1, 2, 3, 4].map(|column| columns[column][index]);
            let (at, downstream) = (Vec2::new(x as f32, z as f32) / UNITS[0], index as u32 - back as u32);
            RiverPoint { at, height: height as f32 / UNITS[1], half_width: half_width as f32 / UNITS[1], downstream }
        };
        Some(Self { lakes, rivers: (0..points).map(point).collect() })
    }

    /// Traces the rivers of a coarse grid, and encodes them with the lakes for [`Self::load`].
    pub(super) fn pack(units: &[u16], lakes: &[[f32; 3]], sea_level: f32) -> Vec<u8> {
        let metres: Vec<_> =
            units.iter().map(|&unit| (i32::from(unit) * STEPS_PER_UNIT) as f32 / STEPS_PER_M).collect();
        let (size, spacing) = (UVec2::splat(SIDE as u32), Vec2::splat(STRIDE as f32 * SPACING_M as f32));
        let points = along_each_river(&trace(HeightGrid { size, spacing, metres: &metres }, sea_level, SOURCE_AREA));
        let mut bytes = [lakes.len(), points.len()].map(|count| (count as u16).to_le_bytes()).concat();
        let mut encode = |values: Vec<i32>| codec::encode(&values, values.len(), Effort::Normal, &mut bytes);
        encode(lakes.iter().flat_map(|&[x, y, z]| [x, y * STEPS_PER_M, z].map(nearest_integer)).collect());
        for column in 0..5 {
            let value = |(index, point): (u32, &RiverPoint)| {
                let (at, back) = (point.at * UNITS[0], (index - point.downstream) as f32);
                nearest_integer([at.x, at.y, point.height * UNITS[1], point.half_width * UNITS[1], back][column])
            };
            encode((0..).zip(&points).map(value).collect());
        }
        bytes
    }
}

/// The same points in depth-first order, in which neighbours follow each other and so pack well.
fn along_each_river(points: &[RiverPoint]) -> Vec<RiverPoint> {
    let (mut sources, mut open, mut ordered) = (vec![Vec::new(); points.len()], Vec::new(), Vec::new());
    for (index, point) in points.iter().enumerate() {
        match point.downstream as usize {
            mouth if mouth == index => open.push((index, None)),
            next => sources[next].push(index),
        }
    }
    while let Some((index, downstream)) = open.pop() {
        let number = ordered.len() as u32;
        ordered.push(RiverPoint { downstream: downstream.unwrap_or(number), ..points[index] });
        open.extend(sources[index].iter().map(|&source| (source, Some(number))));
    }
    ordered
}

/// The reaches, each with the box in which it changes the ground.
pub(super) struct RiverBeds(Vec<(Reach, [Vec2; 2])>);

impl RiverBeds {
    pub fn new(rivers: &[RiverPoint]) -> Self {
        let margin = |half_width: f32| half_width + bank_width(half_width) + BANK_METRES;
        Self(reaches(rivers).map(|reach| (reach, reach.bounds(margin(1.2 * reach.from.half_width)))).collect())
    }

    /// Cuts the beds into a tile's heights. The result at a sample does not depend on the tile.
    pub fn cut(&self, heights: &mut [i32], columns: &Indices, rows: &Indices) {
        let [xs, zs] = [columns, rows].map(|indices| indices.map(|sample| sample as f32 * SPACING_M as f32));
        let (first, last) = (Vec2::new(xs[0], zs[0]), Vec2::new(xs[Tile::SIDE - 1], zs[Tile::SIDE - 1]));
        let within =
            |metres: &[f32], from, to| metres.partition_point(|&it| it < from)..metres.partition_point(|&it| it <= to);
        // For each sample: how far it is from the nearest water, and that river's middle.
        let mut nearest: Vec<Option<(f32, RiverPoint)>> = Vec::new();
        for (reach, [from, to]) in self.0.iter().filter(|(_, [from, to])| (from.cmple(last) & to.cmpge(first)).all()) {
            nearest.resize(heights.len(), None);
            let columns = within(&xs, from.x, to.x);
            for (i, j) in within(&zs, from.y, to.y).flat_map(|j| columns.clone().map(move |i| (i, j))) {
                let at = Vec2::new(xs[i], zs[j]);
                let (middle, known) = (reach.nearest(at), &mut nearest[j * Tile::SIDE + i]);
                let gap = middle.at.distance(at) - middle.half_width;
                if known.is_none_or(|(least, _)| gap < least) {
                    *known = Some((gap, middle));
                }
            }
        }
        for (height, nearest) in heights.iter_mut().zip(nearest) {
            let Some((gap, RiverPoint { height: floor, half_width, .. })) = nearest else { continue };
            let above_water = if gap < 0.0 { -depth_at(gap + half_width, half_width) } else { GRAVEL_SLOPE * gap };
            let (bed, gravel) = ((floor - INCISION + above_water) * STEPS_PER_M, bank_width(half_width));
            // The bed fades out towards the source.
            let share = (1.0 - smoothstep(0.6 * gravel, gravel + BANK_METRES, gap)) * half_width.min(1.0);
            *height = nearest_integer(mix(*height as f32, bed, share));
        }
    }
}
