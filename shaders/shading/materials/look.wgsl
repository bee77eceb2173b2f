// The bindings that say what the ground is made of. They start group 3.

#import constants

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

struct PackedLook {
    rules: array<PackedRule, MAX_RULES>,
    materials: array<PackedMaterial, MATERIALS>,
    // For each level of tiles: where it starts in the table of the slope atlas, and its width and height.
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
    // The share of the forest floor that takes its trees' colour from afar.
    canopy: f32,
    // Texels along a side of the slope atlas.
    slope_side: f32,
    // 1 if the splat maps are land cover.
    has_land_cover: f32,
    // How strongly the beds of the rock differ in colour.
    strata: f32,
    canopy_albedo: vec3f,
    // For tints by height: one over the relief, and 1. Without them both are 0.
    to_tints: vec2f,
    // Where the index of the roads starts in the table of the slope atlas, and the metres along one of its cells.
    roads_start: u32,
    road_cell: f32,
}

@group(3) @binding(0) var<uniform> look: PackedLook;
@group(3) @binding(1) var repeating: sampler;
// A layer for each material's colour: albedo, as its square root, and height.
// Then one for each one's relief: normal, roughness and occlusion.
@group(3) @binding(2) var material_images: texture_2d_array<f32>;

// The ground's materials at a place, blended into one.
struct GroundMaterial {
    albedo: vec3f,
    roughness: f32,
    normal: vec3f,
    occlusion: f32,
    // How far it has been left plain, for `triplanar.wgsl` to pattern from the side.
    steepness: f32,
}
