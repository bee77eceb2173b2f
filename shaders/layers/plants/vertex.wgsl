// The vertices of plants. Both cull paths draw through these.
//
// All that decides a plant's size and level of detail is worked out here, from integers. A list need only hold at least
// what this would draw, so no cull has to repeat its arithmetic.

#import constants
#import gpu/grid
#import gpu/list
#import layers/plants/instance

struct PlantFrame {
    // The camera that culls, on the plants' grid. For shadows, the middle of their map.
    eye: PackedEye,
    // From that camera's space to the one that draws.
    shift: vec3f,
    // Wraps round with the wind's period.
    seconds: f32,
    // From where an orthographic view looks; otherwise zero.
    towards_viewer: vec3f,
    // A factor on ranges and on the distances of levels.
    reach: f32,
    // Where the first row of the list describes this phase's draws.
    first_draw: u32,
    // See `PlantDetail`.
    range_per_size: f32,
    level_share: f32,
    forest_zoom: f32,
    // Seconds since the last frame.
    elapsed: f32,
}

// One level of one model.
struct PlantDraw {
    number: u32,
    // Plants to an instance, and vertices to a plant.
    batch: u32,
    vertices: u32,
    range: f32,
    // The distances at which it takes over and gives way.
    start: f32,
    end: f32,
    sway: f32,
    translucency: f32,
    // The model's own cylinder.
    radius: f32,
    low: f32,
    high: f32,
    // The size of its kind's largest plants over their range.
    angular_size: f32,
    // Texels along a side of `plant_colors`.
    texture_side: f32,
    @size(12) is_forest: u32,
}

@group(1) @binding(0) var<uniform> plant_frame: PlantFrame;
@group(1) @binding(1) var instance_table: texture_2d<u32>;
// The first row has the start and the length of each draw's part.
@group(1) @binding(2) var plant_list: texture_2d<u32>;
@group(3) @binding(0) var<uniform> plant_draw: PlantDraw;
@group(3) @binding(1) var plant_sampler: sampler;
@group(3) @binding(2) var plant_colors: texture_2d<f32>;
@group(3) @binding(3) var plant_normals: texture_2d<f32>;

struct PlantInstance {
    // Metres from the eye that draws.
    foot: vec3f,
    // Zero if nothing of it is drawn.
    scale: f32,
    yaw: f32,
    // Pixels whose dither is between these are kept. The next level keeps the others.
    dissolve: vec2f,
    // Its place in a square of 1,024 m that repeats.
    place: vec2f,
    // Two numbers from 0 to 1 that differ from plant to plant.
    random: vec2f,
}

fn load_instance(batch: u32, index: u32) -> PlantInstance {
    let entry = batch * plant_draw.batch + index / plant_draw.vertices;
    let header = 2u * (plant_frame.first_draw + plant_draw.number);
    let start = textureLoad(plant_list, vec2u(header, 0u), 0).x;
    let count = textureLoad(plant_list, vec2u(header + 1u, 0u), 0).x;
    let number = textureLoad(plant_list, list_texel(start + min(entry, count - 1u)), 0).x;
    let plant = unpack_plant(textureLoad(instance_table, list_texel(number), 0));

    let foot = relative(plant_frame.eye, plant.foot);
    let distance = length(foot) / plant_frame.reach;
    let level_share = select(1.0, plant_frame.level_share, plant_draw.translucency > 0.0);
    let dissolve = saturate((distance / level_share / vec2f(plant_draw.end, plant_draw.start) - 1.0) / (2.0 * FADE) + 0.5);
    // It shrinks away, and is gone a little short of its range.
    let range = plant_draw.range * min(plant_frame.range_per_size * plant_draw.angular_size, 1.0);
    let zoom = select(1.0, plant_frame.forest_zoom, plant_draw.is_forest != 0u);
    let grown = saturate((0.99 - distance / (range * min(plant.reach * zoom, 1.0))) * 7.0);
    let scale = plant.scale * grown * f32(entry < count && dissolve.x < dissolve.y);
    let bits = bitcast<vec2u>(plant.foot.xz);
    let hash = ((bits.x * 0x9e3779b1u) ^ (bits.y * 0x85ebca6bu)) * 0xc2b2ae35u;
    let random = vec2f(vec2u(hash >> 24u, (hash >> 16u) & 255u)) / 255.0;
    return PlantInstance(foot + plant_frame.shift, scale, plant.yaw, dissolve, vec2f(bits & vec2u(0xfffffu)) / 1024.0, random);
}

fn with_yaw(vector: vec3f, yaw: vec2f) -> vec3f {
    return vec3f(yaw.x * vector.x - yaw.y * vector.z, vector.y, yaw.y * vector.x + yaw.x * vector.z);
}

// A level vector that is never longer than one: now, and then what it has gained since the last frame. Gusts roll over
// the land, and each plant rocks at its own pace within them.
fn wind(plant: PlantInstance, flutter: f32) -> vec4f {
    let time = (plant_frame.seconds - vec2f(0.0, plant_frame.elapsed)) * (6.2831853 / WIND_SECONDS);
    let along = plant.place * (6.2831853 / 1024.0);
    let gust = 0.5 + 0.3 * sin(dot(along, vec2f(31.0, 17.0)) - 90.0 * time) + 0.2 * sin(dot(along, vec2f(83.0, 71.0)) - 210.0 * time);
    let pace = floor((420.0 + 160.0 * plant.random.y) * inverseSqrt(max(plant_draw.high, 0.5)) + 60.0);
    let phase = pace * time + 6.28 * plant.random.x + flutter;
    let downwind = (0.55 + 0.3 * sin(phase)) * gust;
    let across = 0.25 * sin(2.0 * phase + flutter) * gust;
    let lean = vec4f(0.85, 0.5, 0.85, 0.5) * downwind.xxyy + vec4f(-0.5, 0.85, -0.5, 0.85) * across.xxyy;
    return vec4f(lean.xy, lean.xy - lean.zw);
}

struct SwayedPoint {
    // Metres from the eye.
    position: vec3f,
    // Metres east and south that the wind has moved it since the last frame.
    motion: vec2f,
}

fn mesh_point(plant: PlantInstance, position: vec3f, weight: f32) -> SwayedPoint {
    let swayed = wind(plant, 0.5 * (position.x + position.z)) * plant_draw.sway * weight;
    let turned = with_yaw(position, vec2f(cos(plant.yaw), sin(plant.yaw)));
    return SwayedPoint(plant.foot + plant.scale * (turned + vec3f(swayed.x, 0.0, swayed.y)), plant.scale * swayed.zw);
}

fn plant_clip(eye: PackedEye, plant: PlantInstance, position: vec3f) -> vec4f {
    return select(vec4f(0.0, 0.0, 0.5, 1.0), project(eye, position), plant.scale > 0.0);
}
