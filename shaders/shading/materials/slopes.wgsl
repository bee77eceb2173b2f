// The slope, curvature, altitude and paint of the ground, at the level of detail that suits a footprint.

#import constants
#import gpu/atlas
#import gpu/list
#import shading/environment
#import shading/materials/look
#import shading/noise

// For each tile, its slot plus one, or 0.
@group(3) @binding(3) var slope_table: texture_2d<u32>;
// Rise per metre east and south, curvature, and altitude.
@group(3) @binding(4) var slope_atlas: texture_2d<f32>;
// The shares that edits have painted, laid out as the slope atlas is.
@group(3) @binding(7) var paint: texture_2d_array<f32>;

// Its columns are a texel of `slope_atlas`, and the paint of materials 0 to 3 and 4 to 7.
alias GroundSample = mat3x4f;

fn sample_ground_level(sample: vec2f, wanted: u32) -> GroundSample {
    var slot = 0u;
    var vertex = vec2f(0.0);
    for (var level = wanted; slot == 0u && level <= look.top_level; level++) {
        let grid = look.levels[level];
        let at = sample / f32(1i << level);
        let tile = min(vec2u(vec2i(at)) / TILE_QUADS, grid.yz - 1u);
        slot = textureLoad(slope_table, list_texel(grid.x + tile.y * grid.y + tile.x), 0).x;
        vertex = at - vec2f(vec2i(tile * TILE_QUADS));
    }
    let side = f32(TILE_QUADS + 1u);
    let at = atlas_uv(slot_corner(slot, floor(look.slope_side / side), side), vertex + 0.5, look.slope_side);
    return GroundSample(textureSampleLevel(slope_atlas, clamped, at, 0.0), textureSampleLevel(paint, clamped, at, 0, 0.0), textureSampleLevel(paint, clamped, at, 1, 0.0));
}

// The shape follows the footprint and not the tiles that are drawn, so it fades from level to level and never pops.
fn sample_ground(place: Place, width: f32) -> GroundSample {
    let sample = clamp(on_map(place) / look.spacing, vec2f(0.0), look.last_sample);
    let level = clamp(log2(width / FINEST_TEXEL) + look.level_bias, 0.0, f32(look.top_level));
    var shape = GroundSample();
    for (var own = floor(level + 0.001); own < level + 0.999; own += 1.0) {
        shape += sample_ground_level(sample, u32(own)) * saturate(1.001 - abs(level - own));
    }
    return GroundSample(shape[0] * vec4f(1.0, 1.0, 1.0, light.altitude_unit), shape[1], shape[2]);
}
