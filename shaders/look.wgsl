// The bindings that say what the ground is made of, and the shape that it has at each size.

// See `FittedRule`.
struct PackedRule {
    low: vec3f,
    material: u32,
    high: vec3f,
    north_drop: f32,
    blend: vec3f,
    threshold: f32,
    patches: vec3f,
}

struct PackedMaterial {
    // Linear albedo: the mean of its image, and that mean as the look tints it.
    mean: vec3f,
    roughness: f32,
    albedo: vec3f,
    // Metres that its image covers.
    size: f32,
    // How strongly the image lies over itself at each of MAGNIFICATIONS.
    layers: vec3f,
    // 1 if its patches may be turned.
    turns: f32,
    // 0 lays it in a plain grid.
    shuffles: f32,
}

struct Look {
    rules: array<PackedRule, MAX_RULES>,
    materials: array<PackedMaterial, MATERIALS>,
    // For each level of tiles: where it starts in the table of shapes, and its width and height.
    levels: array<vec4u, MAX_LEVELS>,
    // A point on the map is at point × xy + zw in each image.
    to_splat: vec4f,
    to_drape: vec4f,
    // Metres between samples.
    spacing: vec2f,
    last_sample: vec2f,
    rule_count: u32,
    top_level: u32,
    // A page of mip m takes its shape from tiles of level m + this.
    level_bias: f32,
    drape_opacity: f32,
    // 1 if the forest floor takes its trees' colour from afar.
    canopy: f32,
    // Slots along a side of the atlas of shapes.
    shape_columns: u32,
}

@group(2) @binding(0) var<uniform> look: Look;
@group(2) @binding(1) var repeating: sampler;
// Albedo, as its square root, and height.
@group(2) @binding(2) var material_colors: texture_2d_array<f32>;
// Normal, roughness and occlusion.
@group(2) @binding(3) var material_reliefs: texture_2d_array<f32>;
// For each tile, its slot plus one, or 0.
@group(2) @binding(4) var shape_table: texture_2d<u32>;
// Rise per metre east and south, curvature, and altitude.
@group(2) @binding(5) var shapes: texture_2d<f32>;
@group(2) @binding(6) var splat: texture_2d_array<f32>;
@group(2) @binding(7) var drape: texture_2d<f32>;
// The shares that edits have painted, laid out as the shapes are.
@group(2) @binding(8) var paint: texture_2d_array<f32>;

// Its columns are a texel of `shapes`, and the paint of materials 0 to 3 and 4 to 7.
alias Shape = mat3x4f;

fn shape_in_level(sample: vec2f, wanted: u32) -> Shape {
    var slot = 0u;
    var vertex = vec2f(0.0);
    for (var level = wanted; slot == 0u && level <= look.top_level; level++) {
        let grid = look.levels[level];
        let at = sample / f32(1i << level);
        let tile = min(vec2u(vec2i(at)) / TILE_QUADS, grid.yz - 1u);
        slot = textureLoad(shape_table, list_texel(grid.x + tile.y * grid.y + tile.x), 0).x;
        vertex = at - vec2f(vec2i(tile * TILE_QUADS));
    }
    let index = f32(max(i32(slot) - 1, 0));
    let columns = f32(look.shape_columns);
    let row = floor((index + 0.5) / columns);
    let texel = vec2f(index - row * columns, row) * f32(TILE_QUADS + 1u) + vertex + 0.5;
    let at = texel / (columns * f32(TILE_QUADS + 1u));
    return Shape(textureSampleLevel(shapes, clamped, at, 0.0), textureSampleLevel(paint, clamped, at, 0, 0.0), textureSampleLevel(paint, clamped, at, 1, 0.0));
}

// The shape follows the footprint and not the tiles that are drawn, so it fades from level to level and never pops.
fn shape_at(place: Place, width: f32) -> Shape {
    let sample = clamp(on_map(place) / look.spacing, vec2f(0.0), look.last_sample);
    let level = clamp(log2(width / FINEST_TEXEL) + look.level_bias, 0.0, f32(look.top_level));
    var shape = Shape();
    for (var own = floor(level + 0.001); own < level + 0.999; own += 1.0) {
        shape += shape_in_level(sample, u32(own)) * saturate(1.001 - abs(level - own));
    }
    return Shape(shape[0] * vec4f(1.0, 1.0, 1.0, light.altitude_unit), shape[1], shape[2]);
}
