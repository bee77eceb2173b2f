//! Plants as they are stored: in blocks of sixteen, so that a vector holds one field of a block, and plots of up to
//! sixteen blocks. A plot knows nothing of the ground's height, so all views share it.

use glam::{DVec2, Vec2};

use super::LodModel;

/// Plants in a block, and blocks in a plot.
pub(crate) const LANES: usize = 16;
pub(crate) const PLOT_PLANTS: u32 = (LANES * LANES) as u32;
/// Every plant stands on a grid of so many steps to the metre, so that its place is three integers.
pub(crate) const STEPS_PER_METRE: f64 = 1024.0;

/// Six bits of model, six of range, nine of yaw and eleven of scale. `shaders/plant.wgsl` reads the same bits.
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

    pub fn scale(self) -> f32 {
        f32::from_bits(Self::LEAST_SCALE + (self.0 >> 21 << 15))
    }
}

/// A plant on its way into a plot.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScatteredPlant {
    /// Metres from the cell's north-west corner.
    pub at: Vec2,
    pub traits: PackedInstance,
}

/// The lanes past a plot's last plant repeat it.
#[derive(Debug, Clone, PartialEq)]
#[repr(align(64))]
pub(crate) struct PlantBlock {
    /// In the plot's `place_step`.
    pub x: [u16; LANES],
    pub z: [u16; LANES],
    /// Of the plant's box, in the plot's `size_step`, rounded up.
    pub radius: [u16; LANES],
    pub high: [u16; LANES],
    pub traits: [u32; LANES],
}

#[derive(Debug, PartialEq)]
pub(crate) struct PlantCell {
    /// Its cell's north-west corner. This and all below are in metres.
    pub corner: DVec2,
    pub place_step: f32,
    pub size_step: f32,
    /// No plant's box reaches lower than this, from where it stands.
    pub low: f32,
    /// The kind's range, and the least and greatest of the plants' own.
    pub range: f32,
    pub ranges: [f32; 2],
    /// The kind's footing, as a share of a box's radius.
    pub footing: f32,
    pub count: u32,
    /// The models in it, and how many there are of each. They are of one kind.
    pub models: Vec<(u8, u16)>,
    pub blocks: Box<[PlantBlock]>,
}

/// Orders seeds so that every run of `size`, and every block within it, is compact: a k-d tree with full leaves.
fn gather(seeds: &mut [ScatteredPlant], size: usize) {
    if seeds.len() <= size {
        return if size > LANES {
            gather(seeds, LANES)
        };
    }
    let (min, max) = seeds.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), seed| (min.min(seed.at), max.max(seed.at)));
    let (axis, half) = ((max - min).max_position(), seeds.len().div_ceil(size) / 2 * size);
    seeds.select_nth_unstable_by_key(half, |seed| seed.at[axis].to_bits());
    let (before, after) = seeds.split_at_mut(half);
    gather(before, size);
    gather(after, size);
}

impl PlantCell {
    /// Packs the seeds of a cell whose side is a power of two of metres.
    pub fn pack(
        seeds: &mut [ScatteredPlant],
        corner: DVec2,
        side: f64,
        footing: f32,
        shapes: &[LodModel],
    ) -> Vec<Self> {
        gather(seeds, PLOT_PLANTS as usize);
        let place_step = (side / 65_536.0).max(1.0 / STEPS_PER_METRE) as f32;
        seeds.chunks(PLOT_PLANTS as usize).map(|seeds| Self::new(seeds, corner, place_step, footing, shapes)).collect()
    }

    fn new(seeds: &[ScatteredPlant], corner: DVec2, place_step: f32, footing: f32, shapes: &[LodModel]) -> Self {
        let (mut largest, mut low, mut ranges, mut models) = (1e-3f32, 0f32, [f32::MAX, 0.0], Vec::<(u8, u16)>::new());
        for ScatteredPlant { traits, .. } in seeds {
            let (shape, model) = (&shapes[traits.model()], traits.model() as u8);
            largest = largest.max(shape.radius.max(shape.high) * traits.scale());
            low = low.min(shape.low * traits.scale());
            ranges = [ranges[0].min(shape.range * traits.reach()), ranges[1].max(shape.range * traits.reach())];
            match models.iter_mut().find(|(known, _)| *known == model) {
                Some((_, count)) => *count += 1,
                None => models.push((model, 1)),
            }
        }
        let size_step = largest / 65_000.0;
        let blocks = seeds.chunks(LANES).map(|seeds| {
            let seeds: [ScatteredPlant; LANES] = std::array::from_fn(|lane| seeds[lane.min(seeds.len() - 1)]);
            let size = |of: fn(&LodModel) -> f32| {
                seeds.map(|seed| (of(&shapes[seed.traits.model()]) * seed.traits.scale() / size_step) as u16 + 1)
            };
            PlantBlock {
                x: seeds.map(|seed| (seed.at.x / place_step) as u16),
                z: seeds.map(|seed| (seed.at.y / place_step) as u16),
                radius: size(|shape| shape.radius),
                high: size(|shape| shape.high),
                traits: seeds.map(|seed| seed.traits.0),
            }
        });
        let (range, count) = (shapes[usize::from(models[0].0)].range, seeds.len() as u32);
        Self { corner, place_step, size_step, low, range, ranges, footing, count, models, blocks: blocks.collect() }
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

    pub fn traits(&self, index: usize) -> PackedInstance {
        PackedInstance(self.blocks[index / LANES].traits[index % LANES])
    }
}
