// Draws plants' meshes and impostors, into the G-buffer or with flat shading.

#import constants
#import gpu/dither
#import gpu/frame
#import gpu/gbuffer
#import gpu/mip
#import layers/plants/impostor
#import layers/plants/texel
#import layers/plants/vertex
#import shading/flat

struct MeshVaryings {
    @builtin(position) @invariant clip: vec4f,
    // Then the view depth, and the height above its foot at a scale of one.
    @location(0) uv_depth_and_height: vec4f,
    // The square root of its tinted colour, and its occlusion.
    @location(1) color: vec4f,
    @location(2) normal: vec3f,
    @location(3) @interpolate(flat, either) dissolve_and_scale: vec3f,
    @location(4) motion: vec2f,
}

// They are packed, since a distant impostor costs more to set up than to fill.
struct ImpostorVaryings {
    @builtin(position) @invariant clip: vec4f,
    // `Impostor.within`, and the view depth.
    @location(0) within_and_depth: vec4f,
    @location(1) motion_and_height: vec3f,
    // A byte for each of: the tint and the mip; the dissolve, and the cosine and sine of its yaw; the two views, the
    // share of the second, and how evenly it is shaded. Then its scale.
    @location(2) @interpolate(flat, either) packed: vec4u,
}

// A plant of a few pixels would show one random point of its crown in each, and sparkle. Between these heights in pixels
// it goes over to the shading of one typical point of its view.
const EVEN_PIXELS = vec2f(3.0, 9.0);
const TYPICAL_POINT = vec2f(0.0, 0.2);
// Foliage lower than this counts as grass. The tint takes its colour's root to that of the meadow under it.
const GRASS_METRES = 0.6;
const FAR_GRASS_TINT = vec3f(0.93, 0.94, 0.94);
const MEAN_TINT = 0.93;
const MAX_IMPOSTOR_MIP = 255.0 / 32.0;

// What a mesh or an impostor shows in a fragment.
struct PlantFragment {
    // The square root of its albedo.
    color: vec3f,
    normal: vec3f,
    occlusion: f32,
    scale: f32,
    depth_and_height: vec2f,
    motion: vec2f,
}

// No two plants have quite the same colour, and neighbours are more alike than others.
fn tint_of(plant: PlantInstance) -> vec3f {
    let along = plant.place * (6.2831853 / 1024.0);
    let region = sin(dot(along, vec2f(13.0, 5.0)) + 2.0 * sin(dot(along, vec2f(-7.0, 19.0)))) * sin(dot(along, vec2f(-41.0, 29.0)) + 1.5 * sin(along.x * 53.0));
    let dryness = (0.5 * region + plant.random.y - 0.5) * saturate(8.0 * plant_draw.translucency);
    return (0.76 + 0.34 * plant.random.x) * (1.0 + dryness * vec3f(0.3, 0.1, -0.1));
}

@vertex
fn mesh_vertex(
    @builtin(instance_index) batch: u32,
    @builtin(vertex_index) index: u32,
    @location(0) in_model: vec3f,
    @location(1) normal: vec4f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> MeshVaryings {
    let plant = load_instance(batch, index);
    let point = mesh_point(plant, in_model, saturate(normal.w));
    let position = point.position;
    let outwards = with_yaw(normal.xyz, vec2f(cos(plant.yaw), sin(plant.yaw)));
    let clip = plant_clip(frame.eye, plant, position);
    return MeshVaryings(clip, vec4f(uv, view_depth(position), in_model.y), color * vec4f(sqrt(tint_of(plant)), 1.0), outwards, vec3f(plant.dissolve, plant.scale), point.motion);
}

@vertex
fn impostor_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> ImpostorVaryings {
    let plant = load_instance(batch, index);
    let corner = impostor_corner(plant, index);
    let depth = view_depth(corner.position);
    let texels = filter_width(view_depth(plant.foot)) * plant_draw.texture_side / corner.texel;
    let pixels = plant.scale * (plant_draw.high - plant_draw.low) / filter_width(view_depth(plant.foot));
    let evenness = saturate((EVEN_PIXELS.y - pixels) / (EVEN_PIXELS.y - EVEN_PIXELS.x));
    let height = mix(corner.height, mix(plant_draw.low, plant_draw.high, 0.5 + 0.5 * TYPICAL_POINT.y), evenness);
    let tint = vec4f(sqrt(mix(tint_of(plant), vec3f(MEAN_TINT), evenness)) / MAX_PLANT_COLOR, brilinear(log2(max(texels, 1.0))) / MAX_IMPOSTOR_MIP);
    let turn = vec4f(plant.dissolve, 0.5 + 0.5 * vec2f(cos(plant.yaw), sin(plant.yaw)));
    let views = corner.views.xz | (corner.views.yw << vec2u(4u));
    let packed = vec4u(pack_bytes(tint), pack_bytes(turn), views.x | (views.y << 8u) | pack_bytes(vec4f(0.0, 0.0, corner.blend, evenness)), bitcast<u32>(plant.scale));
    return ImpostorVaryings(plant_clip(frame.eye, plant, corner.position), vec4f(corner.within, depth), vec3f(corner.motion, height), packed);
}

// The alpha test, and the dithered fade between levels of detail.
fn alpha_test(alpha: f32, dissolve: vec2f, dither: f32) {
    if !(alpha >= 0.5 && dither >= dissolve.x && dither < dissolve.y) {
        discard;
    }
}

fn sample_mesh(point: MeshVaryings) -> PlantFragment {
    let uv = point.uv_depth_and_height.xy;
    let steps = vec4f(dpdx(uv), dpdy(uv)) * (plant_draw.texture_side * frame.filter_pixels);
    let level = brilinear(0.5 * log2(max(max(dot(steps.xy, steps.xy), dot(steps.zw, steps.zw)), 1.0)));
    let texel = textureSampleLevel(plant_colors, plant_sampler, uv, level);
    alpha_test(texel.a, point.dissolve_and_scale.xy, dither_at(point.clip.xy));
    return PlantFragment(texel.rgb * point.color.rgb, point.normal, point.color.a, point.dissolve_and_scale.z, point.uv_depth_and_height.zw, point.motion);
}

fn sample_impostor(point: ImpostorVaryings) -> PlantFragment {
    let tint = unpack_bytes(point.packed.x) * vec4f(vec3f(MAX_PLANT_COLOR), MAX_IMPOSTOR_MIP);
    let turn = unpack_bytes(point.packed.y);
    let shares = unpack_bytes(point.packed.z).zw;
    let cells = vec4f(vec4i((vec4u(point.packed.z) >> vec4u(0u, 4u, 8u, 12u)) & vec4u(15u)));
    let within = point.within_and_depth.xyz;
    let level = round(32.0 * tint.a) / 32.0;
    // Most plants show one view, and leave the loop after one fetch.
    var texel = vec4f(0.0);
    var is_second = false;
    loop {
        let uv = impostor_uv(select(within.xy, within.xz, is_second), select(cells.xy, cells.zw, is_second));
        texel += select(1.0 - shares.x, shares.x, is_second) * textureSampleLevel(plant_colors, plant_sampler, uv, level);
        if is_second || shares.x == 0.0 {
            break;
        }
        is_second = true;
    }
    // The normals lack the finest mip.
    let normal = textureSampleLevel(plant_normals, plant_sampler, impostor_uv(mix(within.xy, TYPICAL_POINT, shares.y), cells.xy), level - 1.0);
    alpha_test(texel.a, turn.xy, dither_at(point.clip.xy));
    return PlantFragment(texel.rgb * tint.rgb, with_yaw(2.0 * normal.xyz - 1.0, 2.0 * turn.zw - 1.0), normal.w, bitcast<f32>(point.packed.w), vec2f(point.within_and_depth.w, point.motion_and_height.z), point.motion_and_height.xy);
}

fn plant_texel(fragment: PlantFragment) -> vec4u {
    let scale = fragment.scale;
    let height = fragment.depth_and_height.y;
    // Only trees are tall enough to shade each other.
    let crowding = plant_draw.high / 10.0 - 0.3;
    // Towards the end of its range grass is lit as the ground is, so that it leaves no ring.
    let depth = fragment.depth_and_height.x;
    let far = saturate(max(2.2 * depth / plant_draw.range, 4.0 * pixel_width(depth) / plant_draw.high) - 0.15) * f32(plant_draw.high < GRASS_METRES && plant_draw.translucency > 0.0);
    let texel = PlantTexel(fragment.color * mix(vec3f(1.0), FAR_GRASS_TINT, far), mix(fragment.occlusion, 0.85, far), mix(fragment.normal, vec3f(0.0, 1.0, 0.0), far), plant_draw.translucency * (1.0 - far), height * scale, plant_draw.radius * scale, height / plant_draw.high, crowding, fragment.motion);
    return pack_gbuffer(LAYER_PLANTS, depth, pack_plant_texel(texel));
}

@fragment
fn mesh_gbuffer_fragment(point: MeshVaryings) -> @location(0) vec4u {
    return plant_texel(sample_mesh(point));
}

@fragment
fn impostor_gbuffer_fragment(point: ImpostorVaryings) -> @location(0) vec4u {
    return plant_texel(sample_impostor(point));
}

fn flat_color(fragment: PlantFragment) -> vec4f {
    return encode_color(fragment.color * fragment.color * fragment.occlusion * (1.5 + dot(fragment.normal, TO_FLAT_LIGHT)));
}

@fragment
fn mesh_flat_fragment(point: MeshVaryings) -> @location(0) vec4f {
    return flat_color(sample_mesh(point));
}

@fragment
fn impostor_flat_fragment(point: ImpostorVaryings) -> @location(0) vec4f {
    return flat_color(sample_impostor(point));
}
