//! The atlas of the terrain's shadows: one map of the whole terrain, and finer ones round each eye.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec3, Vec3Swizzles, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use wgpu::{TextureFormat, TextureUsages};

use super::environment::{Cascade, MAX_CASCADES};
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::memory::GpuTexture;
use crate::surface::placement::Placement;
use crate::surface::shadow::Shadows;
use crate::surface::slots::Slots;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::job::Job;
use crate::terrain::layout::Layout;
use crate::terrain::patch::{Patch, TileWindow};
use crate::terrain::stream::Terrain;

/// Tiles along a side of a fine map. The eye is near the middle one.
const WINDOW_TILES: u32 = 5;
/// The side of a slot. The whole terrain's map takes the first 2×2.
const SIDE: u32 = WINDOW_TILES * TILE_QUADS + 1;
const ROWS: u32 = 3;
/// A fine map serves this far from the eye, in tiles. It is replaced before its edge comes as near.
const REACH_TILES: f64 = 1.6;
const MARGIN_TILES: f64 = 1.8;
/// How many levels finer than the roots each fine map is.
const LEVELS_DOWN: [u32; MAX_CASCADES as usize - 1] = [1, 2, 4, 6];
/// Fainter shadows than the largest half float would hide nothing more.
const MOST_UNITS: f32 = 30_000.0;

/// An atlas whose sun no view has had for so many rounds is freed.
const IDLE_ROUNDS: u64 = 60;

/// The sun, the revision of the placement, and the end of the terrain's log of changes.
type Conditions = (Vec3, u64, usize);
/// A map, and its texels.
type FinishedMap = (Arc<Shadows>, Vec<f16>);

/// The maps for one sun.
pub struct ShadowAtlas {
    /// The sun that it was last asked for, and in which of the terrain's rounds.
    asked: (Vec3, u64),
    texture: GpuTexture,
    whole: Option<Arc<Shadows>>,
    fine: Slots<TileWindow, Arc<Shadows>>,
    /// What all of those maps were made for.
    conditions: Option<Conditions>,
    job: Option<Job<(Conditions, Vec<FinishedMap>)>>,
}

fn texels(shadows: &Shadows, placement: &Placement) -> Vec<f16> {
    let (unit, altitude_unit) = (shadows.ground.spacing.max_element(), placement.altitude_unit());
    let lowest = (placement.layout.metres(placement.layout.height_range[0]) - placement.datum) as f32;
    let values: Vec<_> = shadows
        .depths()
        .map(|it| {
            (it.xy() / unit)
                .extend((lowest + it.z) / altitude_unit)
                .clamp(Vec3::splat(-MOST_UNITS), Vec3::splat(MOST_UNITS))
        })
        .flat_map(|it| it.extend(0.0).to_array())
        .collect();
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(&values);
    halves
}

fn tile_metres(layout: &Layout, level: u32) -> DVec2 {
    DVec2::from(layout.spacing) * f64::from(TILE_QUADS << level)
}

/// Metres from the eye to a window's north-west and south-east edges. Where it ends with the map they are endless.
fn edges(layout: &Layout, window: TileWindow, eye: DVec2) -> [DVec2; 2] {
    let (side, end) = (tile_metres(layout, window.level), window.first + window.count);
    let has_more = [window.first.cmpgt(UVec2::ZERO), end.cmplt(layout.tiles_at(window.level).into())];
    [(window.first, has_more[0], -1e30), (end, has_more[1], 1e30)]
        .map(|(tile, has_more, endless)| DVec2::select(has_more, tile.as_dvec2() * side - eye, DVec2::splat(endless)))
}

/// How many tiles the eye is inside a window.
fn margin(layout: &Layout, window: TileWindow, eye: DVec2) -> f64 {
    let [first, last] = edges(layout, window, eye);
    ((-first).min(last) / tile_metres(layout, window.level)).min_element()
}

/// An atlas for each sun that a view of the terrain has.
#[derive(Default)]
pub struct TerrainShadows(Vec<ShadowAtlas>);

impl TerrainShadows {
    /// The atlas for a view's sun. If that has moved since the view's last frame, the atlas moves with it.
    pub fn for_sun(&mut self, gpu: &Gpu, to_sun: Vec3, last_sun: Vec3, round: u64) -> &mut ShadowAtlas {
        let is_asked = |atlas: &ShadowAtlas| [to_sun, last_sun].contains(&atlas.asked.0);
        self.0.retain(|atlas| is_asked(atlas) || atlas.asked.1 + IDLE_ROUNDS > round);
        let position = |sun| self.0.iter().position(|atlas| atlas.asked.0 == sun);
        let index = position(to_sun).or_else(|| position(last_sun)).unwrap_or_else(|| {
            self.0.push(ShadowAtlas::new(gpu));
            self.0.len() - 1
        });
        self.0[index].asked = (to_sun, round);
        &mut self.0[index]
    }

    /// The texture and the cascades for an eye. Until its own sun has a map, that of another sun stands in.
    pub fn cascades(
        &self,
        layout: &Layout,
        eye: ShadowEye,
        to_sun: Vec3,
    ) -> Option<(&GpuTexture, [Cascade; MAX_CASCADES as usize])> {
        let mut own_first = self.0.iter().filter(|atlas| atlas.asked.0 == to_sun).chain(&self.0);
        own_first.find_map(|atlas| Some((&atlas.texture, atlas.cascades(layout, eye)?)))
    }
}

impl ShadowAtlas {
    fn new(gpu: &Gpu) -> Self {
        let columns = (gpu.device.limits().max_texture_dimension_2d / SIDE).min(4);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        Self {
            texture: gpu.texture("shadows", UVec2::new(columns, ROWS) * SIDE, TextureFormat::Rgba16Float, usage),
            asked: Default::default(),
            whole: None,
            fine: Slots::new(columns * ROWS - 4),
            conditions: None,
            job: None,
        }
    }

    /// The first texel of a fine map's slot.
    fn corner(&self, slot: u32) -> UVec2 {
        let cells = (0..size_of_view(&self.texture).x / SIDE).flat_map(|x| (0..ROWS).map(move |y| UVec2::new(x, y)));
        cells.filter(|cell| cell.max_element() >= 2).nth(slot as usize).unwrap_or_default() * SIDE
    }

    /// The resident map of a level that the eye is deepest inside.
    fn best(&self, layout: &Layout, level: u32, eye: DVec2) -> Option<(u32, TileWindow, &Arc<Shadows>)> {
        let of_level = self.fine.iter().filter(|(_, window, _)| window.level == level);
        of_level.max_by(|a, b| margin(layout, a.1, eye).total_cmp(&margin(layout, b.1, eye)))
    }

    /// The levels of the fine maps that reach ground at least `clearance` metres from the eye, the coarsest first.
    fn levels(layout: &Layout, clearance: f64) -> Vec<u32> {
        let top = layout.levels() - 1;
        let mut levels: Vec<_> = LEVELS_DOWN.map(|down| top.saturating_sub(down)).into();
        levels.dedup();
        levels.retain(|&level| level < top && REACH_TILES * tile_metres(layout, level).min_element() > clearance);
        levels
    }

    /// Takes in finished maps, and starts on those that the eye lacks. Returns whether it has them all.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        terrain: &mut Terrain,
        placement: &Arc<Placement>,
        eye: ShadowEye,
        to_sun: Vec3,
    ) -> bool {
        let (layout, round) = (&placement.layout, terrain.round);
        if let Some((conditions, maps)) = Job::take_finished(&mut self.job) {
            self.adopt(gpu, layout, conditions, maps, round);
        }
        let conditions = (to_sun, placement.revision, terrain.log.end());
        let is_current = self.conditions == Some(conditions);
        let mut chain = vec![(TileWindow::of_roots(layout), self.whole.clone().filter(|_| is_current))];
        for level in Self::levels(layout, eye.clearance) {
            let kept = self.best(layout, level, eye.at).map(|(_, window, map)| (window, map.clone()));
            kept.iter().for_each(|(window, _)| _ = self.fine.touch(*window, round));
            let tiles = UVec2::from(layout.tiles_at(level));
            let count = tiles.min(UVec2::splat(WINDOW_TILES));
            let middle = (eye.at / tile_metres(layout, level)).as_uvec2();
            let centred = TileWindow { level, first: middle.saturating_sub(count / 2).min(tiles - count), count };
            let kept = kept.filter(|&(window, _)| is_current && margin(layout, window, eye.at) >= MARGIN_TILES);
            chain.push(kept.map_or((centred, None), |(window, map)| (window, Some(map))));
        }
        if chain.iter().all(|(_, map)| map.is_some()) {
            return true;
        }

        // Each map needs the one round it, so the job goes as far as the tiles have arrived.
        let mut want = |(window, map): (TileWindow, Option<_>)| match map {
            Some(map) => Some(Ok(map)),
            None => window.want(terrain).map(|tiles| Err((window, tiles))),
        };
        let steps: Vec<_> = chain.into_iter().map(&mut want).collect();
        let steps: Vec<_> = steps.into_iter().map_while(|step| step).collect();
        if self.job.is_none() && steps.iter().any(Result::is_err) {
            let placement = placement.clone();
            self.job = Some(Job::start(move || {
                let (mut made, mut around) = (Vec::new(), None);
                for step in steps {
                    around = Some(step.unwrap_or_else(|(window, tiles)| {
                        let ground = Patch::new(&placement.layout, window, &tiles);
                        let map = Arc::new(Shadows::new(ground, to_sun, around.as_deref()));
                        made.push((map.clone(), texels(&map, &placement)));
                        map
                    }));
                }
                (conditions, made)
            }));
        }
        false
    }

    fn adopt(&mut self, gpu: &Gpu, layout: &Layout, conditions: Conditions, maps: Vec<FinishedMap>, round: u64) {
        if self.conditions.replace(conditions) != Some(conditions) {
            self.fine.retain(|_, _| false);
        }
        for (map, texels) in maps {
            let corner = if map.ground.window == TileWindow::of_roots(layout) {
                self.whole = Some(map.clone());
                Some(UVec2::ZERO)
            } else {
                self.fine.insert(map.ground.window, map.clone(), round).map(|(slot, _)| self.corner(slot))
            };
            corner.into_iter().for_each(|corner| gpu.write_halves(&self.texture, corner, map.ground.size, &texels));
        }
    }

    /// The maps for an eye; `None` until the whole terrain's is there.
    fn cascades(&self, layout: &Layout, eye: ShadowEye) -> Option<[Cascade; MAX_CASCADES as usize]> {
        let atlas = size_of_view(&self.texture).as_dvec2();
        let pair = |first: DVec2, second: DVec2| Vec4::from((first.as_vec2(), second.as_vec2()));
        let cascade = |map: &Shadows, corner: UVec2, reach: f64| {
            let (Patch { window, size, spacing, .. }, first) = (&map.ground, corner.as_dvec2() + 0.5);
            let origin = window.first.as_dvec2() * tile_metres(layout, window.level) - eye.at;
            let [near, far] = edges(layout, *window, eye.at);
            Cascade {
                to_atlas: pair(1.0 / (spacing.as_dvec2() * atlas), (first - origin / spacing.as_dvec2()) / atlas),
                edges: pair(near, far),
                texels: pair(first / atlas, (first + (size - 1).as_dvec2()) / atlas),
                reach: reach as f32,
                unit: spacing.max_element(),
                _pad: [0; 2],
            }
        };
        let whole = cascade(self.whole.as_ref()?, UVec2::ZERO, 1e20);
        let mut cascades = [whole; MAX_CASCADES as usize];
        let fine =
            Self::levels(layout, eye.clearance).into_iter().rev().filter_map(|level| self.best(layout, level, eye.at));
        for (own, (slot, window, map)) in cascades.iter_mut().zip(fine) {
            *own = cascade(map, self.corner(slot), REACH_TILES * tile_metres(layout, window.level).min_element());
        }
        Some(cascades)
    }
}

/// Where shadows are seen from.
#[derive(Debug, Clone, Copy)]
pub struct ShadowEye {
    /// X and Z, in metres.
    pub at: DVec2,
    /// No ground is nearer than this many metres.
    pub clearance: f64,
}
