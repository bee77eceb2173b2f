//! Plants as they are stored: in blocks of sixteen, so that a vector holds one field of a block, and cells of up to
//! sixteen blocks. A cell knows nothing of the ground's height, so all views share it.

use glam::{DVec2, Vec2};

use super::LodModel;

/// Plants in a block, and blocks in a cell.
pub(crate) const LANES: usize = 16;
pub(crate) const CELL_PLANTS: u32 = (LANES * LANES) as u32;
/// Every plant stands on a grid of this many steps to the metre, so that its position is three integers.
pub(crate) const STEPS_PER_METRE: f64 = 1024.0;

/// Where ranges differ by more than this factor, plants share a cell by range and not by place. Whole cells are then
/// out of range.
const MIXED_RANGES: f32 = 2.45;

/// Six bits of model, six of range, nine of yaw and eleven of scale. `shaders/layers/plants/instance.wgsl` reads the
/// same bits.
///
/// Range and scale are the top bits of an `f32`, so that they are exact everywhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PackedInstance(pub u32);

impl PackedInstance {
    const LEAST_SCALE: u32 = 0.0625f32.to_bits();
    pub const WHOLE_RANGE: u32 = 1f32.to_bits();

    /// `reach` is a share of the kind's range, and `yaw` is in turns.
    pub fn new(model: u32, reach: f32, yaw: f32, scale: f32) -> Self {
        let reach = (Self::WHOLE_RANGE.saturating_sub(reach.to_bits()) + (1 << 19)) >> 20;
        let yaw = (yaw.rem_euclid(1.0) * 512.0).round() as u32 % 512;
        let scale = (scale.to_bits().saturating_sub(Self::LEAST_SCALE) + (1 << 14)) >> 15;
        Self(model | reach.min(63) << 6 | yaw << 12 | scale.clamp(1, 2047) << 21)
    }

    pub fn model(self) -> usize {
        (self.0 & 63) as usize
    }

    pub fn reach(self) -> f32 {
        f32::from_bits(Self::WHOLE_RANGE - ((self.0 >> 6 & 63) << 20))
    }

    /// In radians, clockwise as seen from above.
    pub fn yaw(self) -> f64 {
        f64::from(self.0 >> 12 & 511) * std::f64::consts::TAU / 512.0
    }

    pub fn scale(self) -> f32 {
        f32::from_bits(Self::LEAST_SCALE + (self.0 >> 21 << 15))
    }
}

/// A scattered plant, before it is packed into a cell.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScatteredPlant {
    /// Metres from the region's north-west corner.
    pub at: Vec2,
    pub packed: PackedInstance,
    /// Its place among the region's candidates, or in its kind's list.
    pub number: u32,
}

/// Sixteen plants, stored field by field. The lanes past a cell's last plant repeat that plant.
#[derive(Debug, Clone, PartialEq)]
#[repr(align(64))]
pub(crate) struct PlantBlock {
    /// Each plant's X and Z, in units of the cell's `place_step`.
    pub x: [u16; LANES],
    pub z: [u16; LANES],
    /// The radius and top of each plant's box, in units of the cell's `size_step`, rounded up.
    pub radius: [u16; LANES],
    pub high: [u16; LANES],
    pub packed: [u32; LANES],
}

#[derive(Debug, PartialEq)]
pub(crate) struct PlantCell {
    /// The north-west corner of the cell's region. This and the lengths below are in metres.
    pub corner: DVec2,
    pub place_step: f32,
    pub size_step: f32,
    /// No plant's box reaches lower than this, relative to the plant's base.
    pub low: f32,
    /// The kind's draw range. `ranges` holds the least and greatest range of the individual plants.
    pub range: f32,
    pub ranges: [f32; 2],
    /// The share of a box's radius that must touch the ground.
    pub footing: f32,
    pub count: u32,
    /// The cell's models, each with its number of plants. All belong to one kind.
    pub models: Vec<(u8, u16)>,
    pub blocks: Box<[PlantBlock]>,
    /// Each plant's [`ScatteredPlant::number`].
    pub numbers: Box<[u32]>,
}

/// Orders plants so that every run of `size`, and every block within it, is compact: a k-d tree with full leaves.
fn gather(plants: &mut [ScatteredPlant], size: usize) {
    if plants.len() <= size {
        return if size > LANES {
            gather(plants, LANES)
        };
    }
    let (min, max) =
        plants.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), plant| (min.min(plant.at), max.max(plant.at)));
    let (axis, half) = ((max - min).max_position(), plants.len().div_ceil(size) / 2 * size);
    plants.select_nth_unstable_by_key(half, |plant| plant.at[axis].to_bits());
    let (before, after) = plants.split_at_mut(half);
    gather(before, size);
    gather(after, size);
}

impl PlantCell {
    /// Packs the plants of a region whose side is a power of two of metres.
    pub fn pack(
        plants: &mut [ScatteredPlant],
        corner: DVec2,
        side: f64,
        footing: f32,
        lod_models: &[LodModel],
    ) -> Vec<Self> {
        let reaches = || plants.iter().map(|plant| plant.packed.reach());
        if reaches().fold(0.0, f32::max) > MIXED_RANGES * reaches().fold(1.0, f32::min) {
            plants.sort_by(|a, b| b.packed.reach().total_cmp(&a.packed.reach()));
            plants.chunks_mut(CELL_PLANTS as usize).for_each(|cell| gather(cell, LANES));
        } else {
            gather(plants, CELL_PLANTS as usize);
        }
        let place_step = (side / 65_536.0).max(1.0 / STEPS_PER_METRE) as f32;
        plants
            .chunks(CELL_PLANTS as usize)
            .map(|plants| Self::new(plants, corner, place_step, footing, lod_models))
            .collect()
    }

    fn new(plants: &[ScatteredPlant], corner: DVec2, place_step: f32, footing: f32, lod_models: &[LodModel]) -> Self {
        let (mut largest, mut low, mut ranges, mut models) = (1e-3f32, 0f32, [f32::MAX, 0.0], Vec::<(u8, u16)>::new());
        for ScatteredPlant { packed, .. } in plants {
            let (lod_model, model) = (&lod_models[packed.model()], packed.model() as u8);
            largest = largest.max(lod_model.radius.max(lod_model.high) * packed.scale());
            low = low.min(lod_model.low * packed.scale());
            ranges = [ranges[0].min(lod_model.range * packed.reach()), ranges[1].max(lod_model.range * packed.reach())];
            match models.iter_mut().find(|(known, _)| *known == model) {
                Some((_, count)) => *count += 1,
                None => models.push((model, 1)),
            }
        }
        let size_step = largest / 65_000.0;
        let blocks = plants.chunks(LANES).map(|plants| {
            let plants: [ScatteredPlant; LANES] = std::array::from_fn(|lane| plants[lane.min(plants.len() - 1)]);
            let size = |of: fn(&LodModel) -> f32| {
                plants
                    .map(|plant| (of(&lod_models[plant.packed.model()]) * plant.packed.scale() / size_step) as u16 + 1)
            };
            PlantBlock {
                x: plants.map(|plant| (plant.at.x / place_step) as u16),
                z: plants.map(|plant| (plant.at.y / place_step) as u16),
                radius: size(|lod_model| lod_model.radius),
                high: size(|lod_model| lod_model.high),
                packed: plants.map(|plant| plant.packed.0),
            }
        });
        let (range, count) = (lod_models[usize::from(models[0].0)].range, plants.len() as u32);
        Self {
            corner,
            place_step,
            size_step,
            low,
            range,
            ranges,
            footing,
            count,
            models,
            blocks: blocks.collect(),
            numbers: plants.iter().map(|plant| plant.number).collect(),
        }
    }

    /// A plant's X and Z, from the corner.
    pub fn place(&self, index: usize) -> Vec2 {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        Vec2::new(block.x[lane].into(), block.z[lane].into()) * self.place_step
    }

    /// The radius and the top of a plant's box.
    pub fn size(&self, index: usize) -> [f32; 2] {
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        [block.radius[lane], block.high[lane]].map(|steps| f32::from(steps) * self.size_step)
    }

    /// How many metres a plant sinks into ground that rises by `slope` per metre.
    pub fn sinking(&self, index: usize, slope: f32) -> f32 {
        let [radius, high] = self.size(index);
        (slope * radius * self.footing).min(0.4 * high)
    }

    pub fn packed(&self, index: usize) -> PackedInstance {
        PackedInstance(self.blocks[index / LANES].packed[index % LANES])
    }
}
