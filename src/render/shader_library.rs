//! The files of `shaders/`, and the constants that they share with Rust.

use super::gpu::capabilities::PROBE_VALUE;
use super::gpu::list::LIST_WIDTH;
use super::gpu::shader::ShaderLibrary;
use super::layers::terrain::atlas::NO_SLOPES;
use super::layers::{caves, layer, plants, terrain};
use super::occlusion::depth_pyramid;
use super::occlusion::two_phase::CULL_GROUP;
use super::shading::environment::MAX_CASCADES;
use super::shading::materials::MATERIAL_SIDE;
use super::shading::sky_and_water;
use super::uniforms;
use crate::caves::block::Block;
use crate::caves::light::FULL_LIGHT;
use crate::caves::mesh::FACE_SHIFT;
use crate::cull::plants::horizon_map;
use crate::geometry::projection::{DEPTH_SHARE, DEPTH_STEP, SNAP_PIXELS};
use crate::geometry::{curvature, map_noise};
use crate::models::{cascades, table};
use crate::overlay;
use crate::plants::model::Impostor;
use crate::plants::{FADE, LEVELS, cell, heights, kind};
use crate::surface::atmosphere::{SKY_HEIGHT, SKY_WIDTH};
use crate::surface::material::{MATERIALS, Material};
use crate::surface::rules::Rule;
use crate::surface::{clouds, pages, placement, road_index, sectors, water_map};
use crate::terrain::constants::*;
use crate::terrain::hit::Class;
use crate::terrain::lod::RADIUS_BITS;
use crate::terrain::rim::RimVertex;
use crate::terrain::snapshot::{CLUSTER_BITS, ClusterId};
use crate::terrain::{cluster_lod, cluster_shape};
use crate::water::lakes;

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_str!(concat!("../../shaders/", $path, ".wgsl")))),+] };
}

const FILES: &[(&str, &str)] = files![
    "debug/boxes",
    "debug/copy_depth",
    "debug/depth_image",
    "debug/hue",
    "debug/pages",
    "gpu/atlas",
    "gpu/dither",
    "gpu/frame",
    "gpu/fullscreen",
    "gpu/gbuffer",
    "gpu/grid",
    "gpu/list",
    "gpu/mip",
    "gpu/probe",
    "layers/caves/block",
    "layers/caves/cull",
    "layers/caves/draw",
    "layers/caves/lit",
    "layers/caves/surface",
    "layers/clear_depth",
    "layers/models/cull",
    "layers/models/draw",
    "layers/models/instance",
    "layers/models/lit",
    "layers/models/shadow_caster",
    "layers/models/texel",
    "layers/models/texture",
    "layers/plants/cull",
    "layers/plants/draw",
    "layers/plants/horizon_map",
    "layers/plants/impostor",
    "layers/plants/instance",
    "layers/plants/lit",
    "layers/plants/shadow_caster",
    "layers/plants/surface",
    "layers/plants/texel",
    "layers/plants/vertex",
    "layers/terrain/cluster_id",
    "layers/terrain/cluster_lod",
    "layers/terrain/cull",
    "layers/terrain/debug",
    "layers/terrain/flat",
    "layers/terrain/footprint",
    "layers/terrain/gbuffer",
    "layers/terrain/lit",
    "layers/terrain/select",
    "layers/terrain/surface",
    "layers/terrain/tiles",
    "layers/terrain/vertex",
    "occlusion/box_test",
    "occlusion/depth_pyramid",
    "occlusion/end_phase",
    "occlusion/host_draws",
    "occlusion/two_phase",
    "overlay/contours",
    "overlay/features",
    "overlay/ground",
    "post/exposure",
    "post/inputs",
    "post/motion",
    "post/normals",
    "post/output",
    "post/perceptual",
    "post/post",
    "post/temporal",
    "post/tonemap",
    "shading/ambient_occlusion",
    "shading/atmosphere",
    "shading/clouds/pattern",
    "shading/clouds/volume",
    "shading/deferred",
    "shading/environment",
    "shading/flat",
    "shading/headlamp",
    "shading/host_function",
    "shading/host_interface",
    "shading/host_light",
    "shading/lighting",
    "shading/materials/blend",
    "shading/materials/look",
    "shading/materials/roads",
    "shading/materials/rules",
    "shading/materials/slopes",
    "shading/materials/tiling",
    "shading/materials/triplanar",
    "shading/noise",
    "shading/object",
    "shading/rivers",
    "shading/shadow_map",
    "shading/shadows",
    "shading/sky",
    "shading/surface",
    "shading/virtual_texture/bake",
    "shading/virtual_texture/feedback",
    "shading/virtual_texture/lookup",
    "shading/water/draw",
    "shading/water/reflection",
    "shading/water/surface",
];

pub fn shader_library() -> ShaderLibrary {
    ShaderLibrary { files: FILES, generated: [("constants", constants())].into() }
}

macro_rules! named {
    ($($($module:ident)::+),+ $(,)?) => {
        [$((stringify!($($module)::+).rsplit([':', ' ']).next().unwrap_or_default(), $($module)::+)),+]
    };
}

/// The text of the shader file `constants`.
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
        terrain::tile_table::TABLE_WIDTH,
        LIST_WIDTH,
        terrain::cluster_list::BATCH_CLUSTERS,
        terrain::cluster_list::BATCH_INDICES,
        terrain::cluster_list::BATCH_QUADS,
        terrain::cluster_list::FIRST_QUAD_VERTEX,
        TILE_CLUSTERS,
        CLUSTER_BITS,
        cluster_lod::MAX_EXACT,
        cluster_lod::TWELVE_DIGITS,
        cluster_shape::EDGE_CODES,
        depth_pyramid::MAX_PYRAMID_LEVELS,
        depth_pyramid::PYRAMID_BASE_SHIFT,
        depth_pyramid::PYRAMID_GROUP,
        CULL_GROUP,
        terrain::cull::REBUILD_RATIO,
        terrain::cull::SKIP_RATIO,
        MAX_LEVELS,
        depth_pyramid::MAX_PYRAMID_STEPS,
        terrain::select::SELECT_GROUP,
        terrain::select::LOD_MAP_GROUPS,
        terrain::select::NO_SLOT,
        terrain::select::DECISION_KEEP,
        terrain::select::DECISION_REQUEST,
        terrain::select::DECISION_SPLIT,
        uniforms::DEBUG_CLUSTERS,
        uniforms::DEBUG_WIREFRAME,
        uniforms::DEBUG_CPU_BUFFER,
        uniforms::DEBUG_PYRAMID,
        PROBE_VALUE,
        layer::LAYER_TERRAIN,
        layer::LAYER_CAVES,
        layer::LAYER_PLANTS,
        layer::LAYER_MODELS,
        layer::MAX_LAYERS,
        cascades::MODEL_CASCADES,
        lakes::MAX_LAKES,
        clouds::CLOUD_NOISE_SIDE,
        Block::PAINTED,
        FACE_SHIFT,
        caves::atlas::BATCH_TRIANGLES,
        caves::cull::CHUNK_UNDECIDED,
        caves::cull::CHUNK_POSTPONED,
        caves::cull::CHUNK_DRAWN,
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
        plants::instance_table::MAX_CELLS,
        plants::cull::MAX_PLANT_DRAWS,
        MATERIALS,
        MATERIAL_SIDE,
        MAX_CASCADES,
        map_noise::BROAD_OCTAVES,
        map_noise::MEDIUM_OCTAVES,
        pages::PAGE_TEXELS,
        pages::PAGE_BORDER,
        pages::MAX_TAPS,
        pages::SECTOR_MIP,
        road_index::ROAD_CELLS,
        road_index::ROAD_SEGMENT_WORDS,
        sectors::NEAR_SECTORS,
        sky_and_water::SEA_RINGS,
        sky_and_water::SEA_SEGMENTS,
        sky_and_water::CURVED_LAKE_QUADS,
        overlay::index::INDEX_WIDTH,
        overlay::index::ITEM_POINT,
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
        ("CLASS_GROUND", Class::Ground as u32),
        ("CLASS_WATER", Class::Water as u32),
        ("CLASS_PLANT", Class::Plant as u32),
        ("CLASS_CAVE", Class::Cave as u32),
        ("CLASS_MODEL", Class::Model as u32),
        ("FULL_LIGHT", FULL_LIGHT.into()),
    ]);
    let real = named![
        clouds::CLOUD_PERIOD,
        water_map::RIVER_REACH_NODES,
        water_map::RIVER_HALF_WIDTH_NODES,
        placement::LEAST_SCREE_SLOPE,
        placement::MOST_SCREE_SLOPE,
        placement::COVER_ENDS_FROM,
        placement::COVER_ENDS_AT,
        overlay::index::NODE_MARGIN,
        road_index::ROAD_MARGIN,
        SNAP_PIXELS,
        curvature::DROP_ROUNDING,
        DEPTH_STEP,
        DEPTH_SHARE,
        map_noise::BLOCK_METRES,
        map_noise::OCTAVE_GAIN,
        pages::FINEST_TEXEL
    ];
    let lines = whole.map(|(name, value)| format!("const {name} = {value}u;\n"));
    let lines = lines.chain([format!("const NO_SLOPES = {NO_SLOPES}i;\n")]);
    let elevations = Impostor::ELEVATIONS_DEG.map(|degrees| format!("{:e}f", degrees.to_radians())).join(", ");
    let lines = lines.chain([format!("const IMPOSTOR_ELEVATIONS = vec4f({elevations});\n")]);
    let real = real
        .into_iter()
        .chain(named![
            FADE,
            cascades::FIRST_CASCADE_REACH,
            cascades::CASCADE_RATIO,
            table::BOX_ROUNDING,
            plants::plant_frame::WIND_SECONDS
        ])
        .chain([("IMPOSTOR_MARGIN", Impostor::MARGIN)]);
    lines.chain(real.map(|(name, value)| format!("const {name} = {value:e}f;\n"))).collect()
}

#[cfg(test)]
mod tests;
