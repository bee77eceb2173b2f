//! Puts each shader module together from the files in `shaders/` and the host's constants.

use super::atlas::NO_SLOPES;
use super::caves::{atlas, hi_z};
use super::gpu::Gpu;
use super::surface::{images, light};
use super::{cluster_list, debug, depth_pyramid, gpu_cull, gpu_select, plants, tier, tile_table};
use crate::caves::block::Block;
use crate::caves::light::FULL_LIGHT;
use crate::caves::mesh::FACE_SHIFT;
use crate::cull::plants::horizon_map;
use crate::geometry::projection::{DEPTH_SHARE, DEPTH_STEP, SNAP_PIXELS};
use crate::plants::model::Impostor;
use crate::plants::{FADE, LEVELS, cell, heights, kind};
use crate::surface::atmosphere::{SKY_HEIGHT, SKY_WIDTH};
use crate::surface::material::{MATERIALS, Material};
use crate::surface::rules::Rule;
use crate::surface::{noise, pages, sectors};
use crate::terrain::constants::*;
use crate::terrain::lod::RADIUS_BITS;
use crate::terrain::rim::RimVertex;
use crate::terrain::snapshot::ClusterId;

/// What the terrain's fragments hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Style {
    /// Where the ground is, for a [`Shade`] to light.
    Ground,
    /// Lit at once.
    Lit(Shade),
    Flat,
    Debug,
    Id,
}

/// Where lit ground takes its surface from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shade {
    Full,
    Direct,
    /// The virtual texture's debug view.
    Pages,
}

/// What the plants' fragments hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PlantStyle {
    Lit,
    Flat,
    /// Only depth, from the sun.
    Cast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Plants(PlantStyle),
    PlantCull,
    Terrain(Style),
    Bake,
    Shade(Shade),
    Feedback,
    Sky,
    /// Whether it is multisampled, as for the pyramid.
    Water(bool),
    CavePlain,
    CaveLit,
    CaveCull,
    Boxes,
    DepthView,
    CopyDepth,
    Probe,
    Pyramid(bool),
    HostCull,
    Cull,
    Select,
}

macro_rules! wgsl {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+) };
}

pub(super) const HOST_PRELUDE: &str = wgsl!("host");

macro_rules! named {
    ($($($module:ident)::+),+ $(,)?) => {
        [$((stringify!($($module)::+).rsplit([':', ' ']).next().unwrap_or_default(), $($module)::+)),+]
    };
}

fn constants() -> String {
    let whole = named![
        TILE_QUADS,
        CLUSTER_QUADS,
        CLUSTERS_PER_TILE,
        GROUP_CLUSTERS,
        CLUSTERS_PER_GROUP,
        TILE_GROUPS,
        MAX_ROOTS,
        MAX_GAP,
        MAX_SLOTS,
        RADIUS_BITS,
        RimVertex::FACE_GROUND,
        RimVertex::FACE_FLOOR,
        tile_table::TABLE_WIDTH,
        cluster_list::LIST_WIDTH,
        cluster_list::BATCH_CLUSTERS,
        cluster_list::BATCH_INDICES,
        depth_pyramid::MAX_PYRAMID_LEVELS,
        depth_pyramid::PYRAMID_BASE_SHIFT,
        depth_pyramid::PYRAMID_GROUP,
        gpu_cull::CULL_GROUP,
        gpu_cull::REBUILD_RATIO,
        gpu_cull::SKIP_RATIO,
        gpu_select::MAX_LEVELS,
        depth_pyramid::MAX_PYRAMID_STEPS,
        gpu_select::SELECT_GROUP,
        gpu_select::PAINT_GROUPS,
        gpu_select::NO_SLOT,
        gpu_select::VERDICT_KEEP,
        gpu_select::VERDICT_WISH,
        gpu_select::VERDICT_SPLIT,
        debug::OVERLAY_CLUSTERS,
        debug::OVERLAY_WIREFRAME,
        debug::OVERLAY_CPU_BUFFER,
        debug::OVERLAY_PYRAMID,
        tier::PROBE_VALUE,
        Block::PAINTED,
        FACE_SHIFT,
        atlas::TRIANGLES_ACROSS,
        atlas::BATCH_TRIANGLES,
        hi_z::CHUNK_UNDECIDED,
        hi_z::CHUNK_POSTPONED,
        hi_z::CHUNK_DRAWN,
        LEVELS,
        kind::MAX_MODELS,
        cell::CELL_PLANTS,
        heights::LEVEL_SEGMENTS,
        heights::PAGE_SEGMENTS,
        heights::LEVEL_PAGES,
        heights::LINE_GAP,
        heights::LEVEL_LINES,
        heights::REACH_SEGMENTS,
        heights::HIGHS_START,
        heights::LEVEL_WORDS,
        heights::MAX_HEIGHT_LEVELS,
        horizon_map::HORIZON_COLUMNS,
        horizon_map::LEVEL_ROWS,
        horizon_map::STEP_ROWS,
        plants::table::MAX_PLOTS,
        plants::gpu_cull::MAX_PLANT_DRAWS,
        MATERIALS,
        images::MATERIAL_SIDE,
        light::MAX_CASCADES,
        noise::BROAD_OCTAVES,
        noise::MEDIUM_OCTAVES,
        pages::PAGE_TEXELS,
        pages::PAGE_BORDER,
        pages::MAX_TAPS,
        pages::SECTOR_MIP,
        sectors::NEAR_SECTORS,
    ];
    let whole = whole.into_iter().chain([
        ("NO_CLUSTER", ClusterId::NONE.0),
        ("IMPOSTOR_AZIMUTHS", Impostor::AZIMUTHS as u32),
        ("MAX_RULES", Rule::MAX as u32),
        ("SKY_WIDTH", SKY_WIDTH as u32),
        ("SKY_HEIGHT", SKY_HEIGHT as u32),
        ("GRASS", Material::Grass as u32),
        ("CLIFF", Material::Cliff as u32),
        ("ROCK", Material::Rock as u32),
        ("GRAVEL", Material::Gravel as u32),
        ("FULL_LIGHT", FULL_LIGHT.into()),
    ]);
    let real =
        named![SNAP_PIXELS, DEPTH_STEP, DEPTH_SHARE, noise::BLOCK_METRES, noise::OCTAVE_GAIN, pages::FINEST_TEXEL];
    let lines = whole.map(|(name, value)| format!("const {name} = {value}u;\n"));
    let lines = lines.chain([format!("const NO_SLOPES = {NO_SLOPES}i;\n")]);
    let elevations = Impostor::ELEVATIONS_DEG.map(|degrees| format!("{:e}f", degrees.to_radians())).join(", ");
    let lines = lines.chain([format!("const IMPOSTOR_ELEVATIONS = vec4f({elevations});\n")]);
    let real =
        real.into_iter().chain(named![FADE, plants::WIND_SECONDS]).chain([("IMPOSTOR_MARGIN", Impostor::MARGIN)]);
    lines.chain(real.map(|(name, value)| format!("const {name} = {value:e}f;\n"))).collect()
}

impl Module {
    /// `surface_function` is the host's. It comes first, so that its lines keep their numbers.
    pub fn source_with(self, surface_function: Option<&str>) -> String {
        let (terrain, screen) = (wgsl!("grid", "frame", "terrain", "entry"), wgsl!("screen"));
        let (frame, lit) = (wgsl!("grid", "frame"), wgsl!("grid", "frame", "noise", "light"));
        let (materials, blend) = (wgsl!("look", "material"), wgsl!("rules", "blend"));
        let (shade, pages) = (wgsl!("ground", "cliff", "plant_shadow", "host", "shade"), wgsl!("pages"));
        let surface = |shade| {
            match shade {
                Shade::Full => [pages, wgsl!("shade_full")],
                Shade::Direct => [blend, wgsl!("shade_direct")],
                Shade::Pages => [pages, wgsl!("shade_pages")],
            }
            .concat()
        };
        let plants = wgsl!("plant", "plant_draw");
        let parts: &[&str] = match self {
            Self::Plants(PlantStyle::Lit) => &[lit, plants, wgsl!("plant_shadow", "plant_lit", "plant_entry")],
            Self::Plants(PlantStyle::Flat) => &[frame, plants, wgsl!("plant_flat", "plant_entry")],
            Self::Plants(PlantStyle::Cast) => &[frame, plants, wgsl!("plant_cast")],
            Self::PlantCull => &[wgsl!("grid", "occlusion", "plant", "plant_fan", "plant_cull")],
            Self::Terrain(Style::Ground) => &[terrain, wgsl!("style_ground")],
            Self::Terrain(Style::Flat) => &[terrain, wgsl!("style_flat")],
            Self::Terrain(Style::Debug) => &[terrain, wgsl!("style_debug")],
            Self::Terrain(Style::Id) => &[terrain, wgsl!("style_id")],
            Self::Bake => &[lit, materials, blend, wgsl!("bake")],
            Self::Shade(kind) => &[lit, materials, shade, &surface(kind), screen, wgsl!("shade_screen")],
            Self::Terrain(Style::Lit(kind)) => {
                &[lit, materials, shade, &surface(kind), wgsl!("terrain", "entry", "style_lit")]
            }
            Self::Feedback => &[lit, screen, pages, wgsl!("ground", "feedback")],
            Self::Sky => &[lit, screen, wgsl!("sky")],
            Self::Water(false) => &[lit, screen, wgsl!("ground", "bed_seen", "water")],
            Self::Water(true) => &[lit, screen, wgsl!("bed_mapped", "water")],
            Self::CavePlain => &[frame, wgsl!("cave", "cave_plain")],
            Self::CaveLit => &[lit, materials, wgsl!("cave", "cave_lit")],
            Self::CaveCull => &[wgsl!("grid", "occlusion", "cave_cull")],
            Self::Boxes => &[frame, wgsl!("boxes")],
            Self::DepthView => &[frame, screen, wgsl!("depth_view")],
            Self::CopyDepth => &[screen, wgsl!("copy_depth")],
            Self::Probe => &[screen, wgsl!("probe")],
            Self::Pyramid(false) => &[wgsl!("depth_single", "pyramid")],
            Self::Pyramid(true) => &[wgsl!("depth_multisampled", "pyramid")],
            Self::HostCull => &[wgsl!("grid", "occlusion", "host_cull")],
            Self::Cull => &[wgsl!("grid", "occlusion", "cull")],
            Self::Select => &[wgsl!("select")],
        };
        let is_shaded = matches!(self, Self::Shade(_) | Self::Terrain(Style::Lit(_)));
        let hosts = if is_shaded { surface_function.unwrap_or(wgsl!("host_none")) } else { "" };
        format!("{hosts}\n{}{}", constants(), parts.concat())
    }

    pub fn compile(self, gpu: &Gpu) -> wgpu::ShaderModule {
        self.compile_with(gpu, None)
    }

    pub fn compile_with(self, gpu: &Gpu, surface_function: Option<&str>) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(self.source_with(surface_function).into());
        gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&format!("{self:?}")), source })
    }
}

#[cfg(test)]
mod tests;
