//! Puts each shader module together from the files in `shaders/` and the host's constants.

use super::gpu::Gpu;
use super::{cluster_list, debug, depth_pyramid, gpu_cull, gpu_select, tier, tile_table};
use crate::geometry::projection::{DEPTH_SHARE, DEPTH_STEP, SNAP_PIXELS};
use crate::terrain::constants::*;
use crate::terrain::lod::RADIUS_BITS;
use crate::terrain::rim::RimVertex;
use crate::terrain::snapshot::ClusterId;

/// What the terrain's fragments hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Style {
    Full,
    Flat,
    Debug,
    Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Terrain(Style),
    Sky,
    Boxes,
    DepthView,
    CopyDepth,
    Probe,
    Pyramid,
    Cull,
    Select,
}

macro_rules! wgsl {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+) };
}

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
        gpu_cull::OCCLUSION_PYRAMID,
        gpu_cull::OCCLUSION_ALL,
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
    ];
    let whole = whole.into_iter().chain([("NO_CLUSTER", ClusterId::NONE.0)]);
    let real = named![SNAP_PIXELS, DEPTH_STEP, DEPTH_SHARE];
    let lines = whole.map(|(name, value)| format!("const {name} = {value}u;\n"));
    lines.chain(real.map(|(name, value)| format!("const {name} = {value:e}f;\n"))).collect()
}

impl Module {
    pub fn source(self) -> String {
        let own = match self {
            Self::Terrain(Style::Full) => wgsl!("style_full"),
            Self::Terrain(Style::Flat) => wgsl!("style_flat"),
            Self::Terrain(Style::Debug) => wgsl!("style_debug"),
            Self::Terrain(Style::Id) => wgsl!("style_id"),
            Self::Sky => wgsl!("grid", "frame", "sky"),
            Self::Boxes => wgsl!("grid", "frame", "boxes"),
            Self::DepthView => wgsl!("grid", "frame", "depth_view"),
            Self::CopyDepth => wgsl!("copy_depth"),
            Self::Probe => wgsl!("probe"),
            Self::Pyramid => wgsl!("pyramid"),
            Self::Cull => wgsl!("grid", "occlusion", "cull"),
            Self::Select => wgsl!("select"),
        };
        let shared = if matches!(self, Self::Terrain(_)) { wgsl!("grid", "frame", "terrain", "entry") } else { "" };
        constants() + shared + own
    }

    pub fn compile(self, gpu: &Gpu) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(self.source().into());
        gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&format!("{self:?}")), source })
    }
}

#[cfg(test)]
mod tests;
