// Draws the sea, the lakes and the rivers.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import layers/terrain/footprint
#import post/output
#import shading/deferred
#import shading/environment
#import shading/rivers
#import shading/shadows
#import shading/water/reflection
#import shading/water/surface

// A plane's depth value is linear across the picture, so one triangle covers it, and clipping ends it at the horizon.
@vertex
fn plane_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = fullscreen_corner(index);
    let ray = ray_through((corner * vec2f(0.5, -0.5) + 0.5) * frame.size);
    // The point at depth 1 / nearness, in homogeneous form.
    let rise = light.water_level - ray.origin.y;
    let nearness = ray.along.y / select(rise, -1e-4, abs(rise) < 1e-4);
    let clip = frame.eye.clip_from_relative * vec4f(ray.origin * nearness + ray.along, nearness);
    return vec4f(corner, clip.z / clip.w, 1.0);
}

struct LakeVaryings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat, either) lake: u32,
}

// A quad over the box round a lake. One that the plane covers is left out.
@vertex
fn lake_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) lake: u32) -> LakeVaryings {
    let own = light.lakes[lake];
    let corner = select(own.bounds.xy, own.bounds.zw, vec2u(index & 1u, index >> 1u) == vec2u(1u));
    let level = own.level - light.above_datum;
    let clip = frame.eye.clip_from_relative * vec4f(corner.x, level, corner.y, 1.0);
    return LakeVaryings(select(vec4f(0.0, 0.0, 0.5, 1.0), clip, level > light.water_level + 0.01), lake);
}

@vertex
fn river_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_RIVER);
}

// Metres of water under a point of its surface, which the pixel `at` sees at `depth`.
fn water_depth(at: vec2f, position: vec3f, depth: f32) -> f32 {
#ifdef FORWARD
    // There is no G-buffer, so the ground's altitude comes from the finest cascade. Water that lies well under that
    // ground is in a cave, and is taken to be as deep as the rock over it.
    let cascade = finest_cascade(0u, position, 0.0);
    let above_ground = cascade_texel(cascade, position).z;
    return select(1e4, max(max(above_ground, -above_ground - light.cascades[cascade].unit), 0.0), is_over_map(position));
#else
    let bed = unpack_gbuffer(at, load_gbuffer(at));
    return select(1e4, max(bed.depth - depth, 0.0) * abs(bed.ray.along.y), bed.layer != 0u);
#endif
}

// 0 off the map, and 1 a little way in. The terrain's shadows end with the map, so on the sea they fade out.
fn within_map(position: vec3f) -> f32 {
    let inside = 0.5 - abs(on_map(place_of(position)) * light.to_analysis.xy - 0.5);
    return saturate(50.0 * min(inside.x, inside.y));
}

// The depth at which a ray meets a level, in metres above the eye.
fn depth_of_level(ray: Ray, level: f32) -> f32 {
    return min((level - ray.origin.y) / ray.along.y, 1e9);
}

fn still_water_color(at: vec2f, level: f32) -> vec4f {
    let ray = ray_through(at);
    let depth = depth_of_level(ray, level);
    let position = ray.origin + ray.along * depth;
    let view_direction = normalize(ray.along);
    let through = water_depth(at, position, depth);
    let width = pixel_width(depth) * inverseSqrt(max(abs(view_direction.y), 0.02));
    let surface = still_water(position, width, through);
    let reflected = reflected_light(position, mirrored_ray(view_direction, surface), width, at);
    let own = water_light(position, view_direction, surface, reflected, mix(1.0, terrain_shadow_at(position, through), within_map(position)));
    // The shore is soft: the surface fades in over its first few centimetres.
    return vec4f(output_light(own.rgb, at).rgb, own.a * smoothstep(0.0, 0.06, through));
}

@fragment
fn plane_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return still_water_color(at.xy, light.water_level);
}

@fragment
fn lake_fragment(point: LakeVaryings) -> @location(0) vec4f {
    let level = light.lakes[point.lake].level - light.above_datum;
    let ray = ray_through(point.clip.xy);
    let color = still_water_color(point.clip.xy, level);
    if inland_water_at(place_of(ray.origin + ray.along * depth_of_level(ray, level))).lake != point.lake + 1u {
        discard;
    }
    return color;
}

// A river has no geometry of its own. It is drawn on the pixels of its bed, so it follows every level of detail.
@fragment
fn river_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let bed = unpack_gbuffer(at.xy, load_gbuffer(at.xy));
    let water = inland_water_at(place_of(bed.position));
    let steps = pixel_steps(bed);
    let across = max(abs(dot(steps.across.xz, water.towards)), abs(dot(steps.down.xz, water.towards)));
    let steepness = max(abs(bed.view_direction.y), 0.02);
    let position = bed.position - bed.view_direction * min(light.river_rise * max(river_depth(water), 0.0) / steepness, 0.9 * bed.depth);
    let width = pixel_width(bed.depth) * inverseSqrt(steepness);
    let surface = flowing_water(position, width, water);
    let reflected = reflected_light(position, mirrored_ray(bed.view_direction, surface), width, at.xy);
    let own = water_light(position, bed.view_direction, surface, reflected, terrain_shadow_at(position, 0.0) * plant_shadow_at(position, 1u, -1.0, 1.0));
    return vec4f(output_light(own.rgb, at.xy).rgb, own.a * river_cover(bed.position, water, across));
}
