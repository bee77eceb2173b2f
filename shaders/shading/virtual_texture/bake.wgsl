// Bakes pages into the cache, one quad for each.

#import constants
#import shading/materials/blend
#import shading/noise

// The drape's detail, in the slots of the pages that have any.
@group(1) @binding(0) var drape_pages: texture_2d<f32>;

struct PageVaryings {
    @builtin(position) clip: vec4f,
    // The page's corner: its block, then metres from there, metres per texel, and 1 if the drape has detail for it.
    @location(0) @interpolate(flat, either) block: vec2i,
    @location(1) @interpolate(flat, either) corner: vec4f,
    // The slot's first texel.
    @location(2) @interpolate(flat, either) first: vec2f,
}

// The attributes are a `PageBake`.
@vertex
fn page_vertex(@builtin(vertex_index) index: u32, @location(0) block: vec2i, @location(1) corner: vec4f, @location(2) slot: vec3f) -> PageVaryings {
    let at = (slot.xy + vec2f(f32(index & 1u), f32(index >> 1u))) / slot.z;
    return PageVaryings(vec4f(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.0, 1.0), block, corner, slot.xy * f32(PAGE_TEXELS + 2u * PAGE_BORDER));
}

struct PageTexel {
    @location(0) color: vec4f,
    @location(1) relief: vec4f,
}

@fragment
fn page_fragment(point: PageVaryings) -> PageTexel {
    let metres = point.corner.xy + (point.clip.xy - point.first - f32(PAGE_BORDER)) * point.corner.z;
    let place = Place(point.block, metres);
    let photo = mix(drape_at(place, point.corner.z), textureLoad(drape_pages, vec2i(point.clip.xy * point.corner.w), 0), point.corner.w);
    let surface = blend_materials(place, Footprint(point.corner.z, vec2f(0.0), -1.0), photo);
    return PageTexel(vec4f(sqrt(surface.albedo), surface.roughness), vec4f(0.5 + 0.5 * surface.normal.xz, surface.occlusion, surface.steepness));
}
