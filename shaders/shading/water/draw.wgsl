// Draws the sea, the lakes and the rivers.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import gpu/grid
#import layers/terrain/footprint
#import post/output
#import shading/deferred
#import shading/environment
#import shading/rivers
#import shading/shadow_map
#import shading/shadows
#import shading/surface
#import shading/water/reflection
#import shading/water/surface

// A plane's depth value is linear across the picture, so one triangle covers it, and clipping ends it at the horizon.
@vertex
fn plane_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) @invariant vec4f {
    let corner = fullscreen_corner(index);
    let ray = ray_through((corner * vec2f(0.5, -0.5) + 0.5) * frame.size);
    // The point at depth 1 / nearness, in homogeneous form.
    let rise = light.water_level - ray.origin.y;
    let nearness = ray.along.y / select(rise, -1e-4, abs(rise) < 1e-4);
    let clip = frame.eye.clip_from_relative * vec4f(ray.origin * nearness + ray.along, nearness);
    return vec4f(corner, clip.z / clip.w, 1.0);
}

// The corner of a grid of quads that a vertex of its triangle list stands on.
fn grid_corner(index: u32, columns: u32) -> vec2u {
    let quad = index / 6u;
    return vec2u(quad % columns, quad / columns) + ((vec2u(0x32u, 0x2cu) >> vec2u(index % 6u)) & vec2u(1u));
}

// Rings round the eye, out past the horizon, or on a flat map past all that can be seen.
@vertex
fn sea_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) @invariant vec4f {
    let corner = grid_corner(index, SEA_SEGMENTS);
    let reach = min(1.3 * sqrt((abs(light.water_level) + 1.0) / max(frame.eye.curvature, 1e-20)), 30.0 * (frame.map_size + abs(light.water_level)) + 3e5);
    let share = f32(corner.y) / f32(SEA_RINGS);
    let angle = f32(corner.x % SEA_SEGMENTS) * (6.2831853 / f32(SEA_SEGMENTS));
    let plan = reach * share * share * vec2f(cos(angle), sin(angle));
    // Snapping moves the ground by a share of a pixel, and must not lift a plain through the sea that covers it.
    let lift = light.real_sea * 0.12 * pixel_width(length(vec3f(plan, light.water_level)));
    return frame.eye.clip_from_relative * vec4f(lowered(frame.eye, vec3f(plan.x, light.water_level + lift, plan.y)), 1.0);
}

struct LakeVaryings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) lake: u32,
}

// Quads over the box round a lake. One that the plane covers is left out.
@vertex
fn lake_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) lake: u32) -> LakeVaryings {
    let own = light.lakes[lake];
    let quads = select(1u, CURVED_LAKE_QUADS, frame.eye.curvature > 0.0);
    let corner = mix(own.bounds.xy, own.bounds.zw, vec2f(grid_corner(index, quads)) / f32(quads));
    let level = own.level - light.above_datum;
    let clip = frame.eye.clip_from_relative * vec4f(lowered(frame.eye, vec3f(corner.x, level, corner.y)), 1.0);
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
    let cascade = cascade_at(position, 0.0);
    let above_ground = cascade_texel(cascade, position).z;
    return select(1e4, max(max(above_ground, -above_ground - cascade.unit), 0.0), is_over_map(position));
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

// The same on a curved Earth, where the level is a paraboloid. Only perspective is curved, so rays start at the eye.
fn depth_of_curved_level(ray: Ray, level: f32) -> f32 {
    let root = sqrt(max(ray.along.y * ray.along.y + 4.0 * frame.eye.curvature * dot(ray.along.xz, ray.along.xz) * level, 0.0));
    return select(depth_of_level(ray, level), min(abs(2.0 * level / (ray.along.y + sign(level) * root)), 1e9), frame.eye.curvature > 0.0);
}

// A point of still water that a pixel sees, and the metres of water under it.
struct WaterPoint {
    position: vec3f,
    depth: f32,
    through: f32,
}

fn water_point(at: vec2f, ray: Ray, depth: f32) -> WaterPoint {
    let position = unlowered(frame.eye, ray.origin + ray.along * depth);
    return WaterPoint(position, depth, water_depth(at, position, depth));
}

fn still_water_color(at: vec2f, point: WaterPoint) -> vec4f {
    let depth = point.depth;
    let position = point.position;
    let through = point.through;
    let view_direction = normalize(ray_through(at).along);
    let width = pixel_width(depth) * inverseSqrt(max(abs(view_direction.y), 0.02));
    let surface = still_water(position, width, through);
    let reflected = reflected_light(position, mirrored_ray(view_direction, surface), width, at);
    let own = water_light(position, view_direction, surface, reflected, mix(1.0, terrain_shadow_at(position, through), within_map(position)));
    // The shore is soft: the surface fades in over its first few centimetres.
    return vec4f(output_light(own.rgb, at).rgb, own.a * smoothstep(0.0, 0.06, through));
}

@fragment
fn plane_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let ray = ray_through(at.xy);
    return still_water_color(at.xy, water_point(at.xy, ray, depth_of_level(ray, light.water_level)));
}

// A real sea is taken to be so many metres deep, far from its shore.
const OFFSHORE_DEPTH = 22.0;

@fragment
fn sea_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let ray = ray_through(at.xy);
    var point = water_point(at.xy, ray, depth_of_curved_level(ray, light.water_level));
    let is_on_map = is_over_map(point.position);
    // From afar the triangles are too coarse to say where so shallow a sea begins, and the map's heights say it.
    let mapped = max(cascade_texel(cascade_at(point.position, length(point.position)), point.position).z, 0.0);
    let shallow = mix(point.through, mapped, light.real_sea * saturate(0.5 * pixel_width(point.depth) - 1.0) * f32(point.through < 1e4));
    let offshore = select(1.0, analysis_at(place_of(point.position)).z, is_on_map);
    point.through = shallow + light.real_sea * OFFSHORE_DEPTH * offshore * offshore * saturate(4.0 * shallow);
    let color = still_water_color(at.xy, point);
    if color.a == 0.0 || (light.sea_ends > 0.0 && !is_on_map) {
        discard;
    }
    return color;
}

@fragment
fn lake_fragment(point: LakeVaryings) -> @location(0) vec4f {
    let level = light.lakes[point.lake].level - light.above_datum;
    let ray = ray_through(point.clip.xy);
    let water = water_point(point.clip.xy, ray, depth_of_curved_level(ray, level));
    let color = still_water_color(point.clip.xy, water);
    if inland_water_at(place_of(water.position)).lake != point.lake + 1u {
        discard;
    }
    return color;
}

// Marks still water in a picture of normals and classes.
@fragment
fn class_fragment() -> @location(0) vec4f {
    return vec4f(0.0, 1.0, 0.0, f32(CLASS_WATER));
}

@fragment
fn lake_class_fragment(point: LakeVaryings) -> @location(0) vec4f {
    return vec4f(0.0, 1.0, 0.0, f32(CLASS_WATER));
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
    let own = water_light(position, bed.view_direction, surface, reflected, terrain_shadow_at(position, 0.0) * cast_shadow_at(position, light.to_sun, matte_surface(vec3f(0.0), vec3f(0.0, 1.0, 0.0)), -1.0, 1.0));
    return vec4f(output_light(own.rgb, at.xy).rgb, own.a * river_cover(bed.position, water, across));
}
