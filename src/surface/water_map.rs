//! The water map: for each node of the roots' grid, the nearest river and the lake that covers it.
//!
//! A node holds the offset to the river's middle. That is linear across a straight river, so interpolation finds rivers
//! that are far narrower than the grid. `shaders/shading/rivers.wgsl` reads the map in the same way.

use glam::{DVec2, IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};

use crate::sources::demo::rivers::DemoWater;
use crate::terrain::layout::Layout;
use crate::terrain::patch::Patch;
use crate::water::drainage::HeightGrid;
use crate::water::lakes::{Lake, MAX_LAKES, basin, capacity};
use crate::water::network::{MAX_HALF_WIDTH_NODES, RiverPoint, bank_width, depth_at, reaches, trace};
use crate::water::{Rivers, WaterPlan};

/// The longest offset, in nodes.
pub(crate) const RIVER_REACH_NODES: f32 = 8.0;
pub(crate) const RIVER_HALF_WIDTH_NODES: f32 = MAX_HALF_WIDTH_NODES;
/// Traced rivers begin where this share of the map drains into them.
const SOURCE_SHARE: f32 = 1.0 / 200.0;
/// A river whose bed is not cut into the terrain stands only this share of its depth above the ground.
const RISE_WITHOUT_BED: f32 = 0.1;
/// A river is at its fastest and whitest at this slope.
const STEEPEST: f32 = 0.25;

#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct WaterTexel {
    /// As a share of [`RIVER_REACH_NODES`], from −1 to 1.
    offset: [u16; 2],
    /// The root of its share of [`RIVER_HALF_WIDTH_NODES`]. It is 0 where no river is near.
    half_width: u8,
    /// The direction downstream, from −1 to 1. It is longer where the river is steeper.
    flow: [u8; 2],
    /// One more than the lake's index, or 0.
    lake: u8,
}

/// A place across the nearest river, in metres.
#[derive(Debug, Clone, Copy)]
pub(crate) struct AcrossRiver {
    pub distance: f32,
    pub half_width: f32,
}

impl AcrossRiver {
    /// The share of gravel, from 0 to 1. `noise` varies the bank's width.
    pub fn gravel(self, noise: f32) -> f32 {
        let bank = bank_width(self.half_width) * (1.0 + 0.8 * noise.clamp(-1.0, 1.0));
        ((self.half_width + bank - self.distance) / (0.4 * bank + 1e-3) + 0.5).clamp(0.0, 1.0)
    }
}

#[derive(Debug)]
pub(crate) struct WaterMap {
    pub plan: WaterPlan,
    /// It is one texel if there is no inland water.
    pub size: UVec2,
    spacing: Vec2,
    pub texels: Vec<WaterTexel>,
    pub lakes: Vec<Lake>,
    pub has_rivers: bool,
    /// The share of a river's depth by which its surface is above the ground.
    pub river_rise: f32,
    /// About lakes that are empty or overflow.
    pub warnings: Vec<String>,
}

impl WaterMap {
    pub fn new(plan: WaterPlan, layout: &Layout, roots: &Patch) -> Self {
        let grid = HeightGrid { size: roots.size, spacing: roots.spacing, metres: &roots.metres };
        let lowest = layout.metres(layout.height_range[0]);
        let sea_level = plan.sea_level.map_or(f32::NEG_INFINITY, |level| (level - lowest) as f32);
        let own = layout.has_demo_water.then(DemoWater::load).flatten();
        let own_lakes =
            own.iter().flat_map(|own| &own.lakes).map(|&[x, steps, z]| [x.into(), layout.metres(steps), z.into()]);
        let seeds: Vec<_> = plan.lakes.iter().copied().chain(own_lakes).take(MAX_LAKES as usize).collect();
        let map_area = grid.spacing.element_product() * grid.metres.len() as f32;
        let (rivers, river_rise) = match (plan.rivers, own) {
            (Rivers::Own | Rivers::Traced, Some(own)) => (own.rivers, 1.0),
            (Rivers::Own | Rivers::None, _) => (Vec::new(), 0.0),
            (Rivers::Traced, None) => (trace(grid, sea_level, SOURCE_SHARE * map_area), RISE_WITHOUT_BED),
            (Rivers::TracedFrom(km2), _) => (trace(grid, sea_level, (1e6 * km2) as f32), RISE_WITHOUT_BED),
        };

        let size = if rivers.is_empty() && seeds.is_empty() { UVec2::ONE } else { grid.size };
        let (texels, has_rivers) = (vec![WaterTexel::default(); size.element_product() as usize], !rivers.is_empty());
        let (lakes, warnings) = Default::default();
        let mut map = Self { plan, size, spacing: grid.spacing, texels, lakes, has_rivers, river_rise, warnings };
        map.add_rivers(grid, &rivers);
        seeds.into_iter().for_each(|seed| map.add_lake(grid, seed, lowest));
        if !has_rivers && matches!(map.plan.rivers, Rivers::Traced | Rivers::TracedFrom(_)) {
            map.warnings.push("there are no rivers: no point has so large a catchment".into());
        }
        map
    }

    fn add_rivers(&mut self, grid: HeightGrid, rivers: &[RiverPoint]) {
        let (cell, mut gaps) = (self.spacing.max_element(), vec![f32::INFINITY; self.texels.len()]);
        for reach in reaches(rivers) {
            // Every corner of a cell that has gravel in it knows the river.
            let margin = reach.from.half_width * 1.2 + 2.2 * bank_width(reach.from.half_width * 1.2) + 1.5 * cell;
            let [first, last] = reach.bounds(margin).map(|corner| (corner / self.spacing).ceil().as_ivec2());
            let along = reach.to.at - reach.from.at;
            let slope = ((reach.from.height - reach.to.height) / along.length().max(1e-6) / STEEPEST).clamp(0.0, 1.0);
            let flow =
                (along.normalize_or_zero() * (0.3 + 0.7 * slope)).to_array().map(|it| (127.5 * it + 128.0) as u8);
            for node in (first.y..last.y).flat_map(|z| (first.x..last.x).map(move |x| IVec2::new(x, z))) {
                let (Some(index), at) = (grid.index(node), node.as_vec2() * self.spacing) else { continue };
                let RiverPoint { at: middle, half_width, .. } = reach.nearest(at);
                let distance = middle.distance(at);
                if distance <= margin && distance - half_width < gaps[index] {
                    gaps[index] = distance - half_width;
                    let offset = ((middle - at) / (RIVER_REACH_NODES * cell))
                        .to_array()
                        .map(|it| (32767.5 * it + 32768.0) as u16);
                    let half_width =
                        (255.0 * (half_width / (RIVER_HALF_WIDTH_NODES * cell)).sqrt()).round().max(1.0) as u8;
                    self.texels[index] = WaterTexel { offset, half_width, flow, lake: 0 };
                }
            }
        }
    }

    fn add_lake(&mut self, grid: HeightGrid, [x, level, z]: [f64; 3], lowest: f64) {
        let (nodes, name) =
            (basin(grid, DVec2::new(x, z), (level - lowest) as f32), format!("the lake at X {x:.0}, Z {z:.0}"));
        let corners = nodes.iter().map(|&node| [grid.node(node); 2]);
        let advice = || match capacity(grid, DVec2::new(x, z)).map(|it| it.map(|height| lowest + f64::from(height))) {
            Some([floor, rim]) if rim > floor + 0.1 => {
                format!("the basin there holds water from Y {floor:.1} to {rim:.1}")
            }
            Some([floor, _]) => format!("the ground there is at Y {floor:.1}, and in no basin"),
            None => "it is off the map".into(),
        };
        let Some([first, last]) = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else {
            return self.warnings.push(format!("{name} holds no water at Y {level:.1}: {}", advice()));
        };
        if nodes.iter().any(|&node| grid.is_on_edge(node)) {
            self.warnings.push(format!("{name} reaches the map's edge at Y {level:.1}: {}", advice()));
        }
        self.lakes.push(Lake {
            level,
            bounds: [first - 1, last + 1]
                .map(|it| it.clamp(IVec2::ZERO, grid.size.as_ivec2() - 1).as_dvec2() * self.spacing.as_dvec2()),
        });
        // Where two basins overlap, the higher water covers the lower.
        for node in nodes {
            let lake = &mut self.texels[node].lake;
            if lake.checked_sub(1).is_none_or(|other| self.lakes[usize::from(other)].level < level) {
                *lake = self.lakes.len() as u8;
            }
        }
    }

    /// The texels at the corners of a point's cell, each with its weight.
    fn corners(&self, point: DVec2) -> [(WaterTexel, f32); 4] {
        let at = (point.as_vec2() / self.spacing).clamp(Vec2::ZERO, (self.size - 1).as_vec2());
        [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|corner| {
            let node = (at.as_uvec2() + corner).min(self.size - 1);
            let weights = Vec2::select(corner.cmpeq(UVec2::ZERO), 1.0 - at.fract(), at.fract());
            (self.texels[(node.y * self.size.x + node.x) as usize], weights.element_product())
        })
    }

    /// The level of the lake that covers a point, if the ground there is lower.
    pub fn lake_level(&self, point: DVec2) -> Option<f64> {
        let number = self.corners(point).into_iter().map(|(texel, _)| texel.lake).max()?;
        let Lake { level, bounds: [first, last] } = self.lakes[usize::from(number.checked_sub(1)?)];
        (point.clamp(first, last) == point).then_some(level)
    }

    pub fn river(&self, point: DVec2) -> Option<AcrossRiver> {
        let cell = self.spacing.max_element();
        let (mut sum, mut nearest) = (Vec3::ZERO, f32::INFINITY);
        for (texel, weight) in self.corners(point) {
            let offset = (Vec2::from(texel.offset.map(f32::from)) / 32767.5 - 1.0) * RIVER_REACH_NODES;
            let root = Some(f32::from(texel.half_width) / 255.0).filter(|&root| root > 0.0)?;
            (sum, nearest) = (sum + weight * offset.extend(root), nearest.min(offset.length()));
        }
        // Between two rivers the offsets cancel, though neither is near.
        let distance = sum.xy().length().max(nearest - 0.71);
        Some(AcrossRiver { distance: distance * cell, half_width: sum.z * sum.z * RIVER_HALF_WIDTH_NODES * cell })
    }

    /// The height of the water over ground of a height at a point, if there is any.
    pub fn level_over(&self, point: DVec2, ground: f64) -> Option<f64> {
        let still = self.plan.sea_level.into_iter().chain(self.lake_level(point)).reduce(f64::max);
        still.filter(|&level| level > ground).or_else(|| Some(ground + self.river_depth(point)?))
    }

    /// The metres by which a river stands above the ground at a point, if there is one.
    pub fn river_depth(&self, point: DVec2) -> Option<f64> {
        let depth = self.river(point).map(|it| depth_at(it.distance, it.half_width)).filter(|&depth| depth > 0.0);
        depth.map(|depth| (self.river_rise * depth).into())
    }

    /// Whether a cell that has this node as its nearest corner may hold a river's water.
    pub fn is_near_river(&self, index: usize) -> bool {
        self.texels.get(index).is_some_and(|texel| {
            let offset = (Vec2::from(texel.offset.map(f32::from)) / 32767.5 - 1.0) * RIVER_REACH_NODES;
            let half_width = (f32::from(texel.half_width) / 255.0).powi(2) * RIVER_HALF_WIDTH_NODES;
            texel.half_width > 0 && offset.length() < 1.15 * half_width + 0.75
        })
    }
}
