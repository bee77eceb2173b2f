// The vertices of meshes and impostors, and which of their fragments are kept. Both cull paths draw through these.
//
// All that decides a plant's size and level of detail is worked out here, from integers. A list need only hold at least
// what this would draw, so no cull has to repeat its arithmetic.

struct PlantFrame {
    // The camera that culls, on the plants' grid. For shadows, the middle of their map.
    eye: Eye,
    // From that camera's space to the one that draws.
    shift: vec3f,
    // Wraps round with the wind's period.
    seconds: f32,
    // From where an orthographic view looks; otherwise zero.
    towards_viewer: vec3f,
    // A factor on ranges and on the distances of levels.
    reach: f32,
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
    @size(8) high: f32,
}

@group(2) @binding(0) var<uniform> plant_frame: PlantFrame;
@group(2) @binding(1) var plant_table: texture_2d<u32>;
// The first row has the start and the length of each draw's part.
@group(2) @binding(2) var plant_list: texture_2d<u32>;
@group(3) @binding(0) var<uniform> plant_draw: PlantDraw;
@group(3) @binding(1) var plant_sampler: sampler;
@group(3) @binding(2) var plant_colors: texture_2d<f32>;
@group(3) @binding(3) var plant_normals: texture_2d<f32>;

struct Placed {
    // Metres from the eye that draws.
    foot: vec3f,
    // Zero if nothing of it is drawn.
    scale: f32,
    yaw: f32,
    // Pixels whose dither is between these are kept. The next level keeps the others.
    dissolve: vec2f,
    // Its place in a square of 1,024 m that repeats.
    place: vec2f,
    // From 0 to 1, its own.
    luck: vec2f,
}

fn place_plant(batch: u32, index: u32) -> Placed {
    let entry = batch * plant_draw.batch + index / plant_draw.vertices;
    let start = textureLoad(plant_list, vec2u(2u * plant_draw.number, 0u), 0).x;
    let count = textureLoad(plant_list, vec2u(2u * plant_draw.number + 1u, 0u), 0).x;
    let number = textureLoad(plant_list, list_texel(start + min(entry, count - 1u)), 0).x;
    let plant = unpack_plant(textureLoad(plant_table, list_texel(number), 0));

    let foot = relative(plant_frame.eye, plant.foot);
    let distance = length(foot) / plant_frame.reach;
    let dissolve = saturate((distance / vec2f(plant_draw.end, plant_draw.start) - 1.0) / (2.0 * FADE) + 0.5);
    // It shrinks away, and is gone a little short of its range.
    let grown = saturate((0.99 - distance / (plant_draw.range * plant.reach)) * 7.0);
    let scale = plant.scale * grown * f32(entry < count && dissolve.x < dissolve.y);
    let bits = bitcast<vec2u>(plant.foot.xz);
    let hash = ((bits.x * 0x9e3779b1u) ^ (bits.y * 0x85ebca6bu)) * 0xc2b2ae35u;
    let luck = vec2f(vec2u(hash >> 24u, (hash >> 16u) & 255u)) / 255.0;
    return Placed(foot + plant_frame.shift, scale, plant.yaw, dissolve, vec2f(bits & vec2u(0xfffffu)) / 1024.0, luck);
}

fn turned(vector: vec3f, yaw: vec2f) -> vec3f {
    return vec3f(yaw.x * vector.x - yaw.y * vector.z, vector.y, yaw.y * vector.x + yaw.x * vector.z);
}

// Level, and never longer than one. Gusts roll over the land, and each plant rocks at its own pace within them.
fn wind(plant: Placed, flutter: f32) -> vec3f {
    let time = plant_frame.seconds * (6.2831853 / WIND_SECONDS);
    let along = plant.place * (6.2831853 / 1024.0);
    let gust = 0.5 + 0.3 * sin(dot(along, vec2f(31.0, 17.0)) - 90.0 * time) + 0.2 * sin(dot(along, vec2f(83.0, 71.0)) - 210.0 * time);
    let pace = floor((420.0 + 160.0 * plant.luck.y) * inverseSqrt(max(plant_draw.high, 0.5)) + 60.0);
    let phase = pace * time + 6.28 * plant.luck.x + flutter;
    let lean = vec2f(0.85, 0.5) * (0.55 + 0.3 * sin(phase)) + vec2f(-0.5, 0.85) * 0.25 * sin(2.0 * phase + flutter);
    return vec3f(lean.x, 0.0, lean.y) * gust;
}

// Metres from the eye.
fn mesh_position(plant: Placed, position: vec3f, weight: f32) -> vec3f {
    let swayed = wind(plant, 0.5 * (position.x + position.z)) * plant_draw.sway * weight;
    return plant.foot + plant.scale * (turned(position, vec2f(cos(plant.yaw), sin(plant.yaw))) + swayed);
}

// A corner of an impostor.
struct Card {
    position: vec3f,
    // Metres above its foot, at a scale of one.
    height: f32,
    // Within each of the two views that it blends, from −1 to 1; and their middles in the atlas.
    within: vec4f,
    middles: vec4f,
    // The share of the second.
    blend: f32,
}

const VIEW_CELL = 1.0 / vec2f(f32(IMPOSTOR_AZIMUTHS), 4.0);
const VIEW_HALF = (VIEW_CELL / 2.0 - IMPOSTOR_MARGIN) * vec2f(1.0, -1.0);

// Where in a row's view a point lies that is `above` the model's middle on screen. The low rows are stretched so that
// the trunk stays where it is.
fn within_row(row: f32, above: f32, cosine: f32) -> f32 {
    let elevation = dot(IMPOSTOR_ELEVATIONS, vec4f(vec4f(row) == vec4f(0.0, 1.0, 2.0, 3.0)));
    let half = (plant_draw.high - plant_draw.low) / 2.0 * cos(elevation) + plant_draw.radius * sin(elevation);
    return above / half * select(1.0, cos(elevation) / max(cosine, 1e-3), row < 2.0);
}

// The card stands upright for a level eye. For a higher one it leans from the near edge of the model's base to the far
// edge of its top: that covers the model from any height, and stays inside its box.
fn card(plant: Placed, index: u32) -> Card {
    let corner = vec2f(vec2u(index & 1u, (index >> 1u) & 1u)) * 2.0 - 1.0;
    let half_height = (plant_draw.high - plant_draw.low) / 2.0;
    let middle = plant.foot + vec3f(0.0, plant.scale * (plant_draw.low + half_height), 0.0);
    let is_parallel = any(plant_frame.towards_viewer != vec3f(0.0));
    let to_eye = normalize(select(-middle, plant_frame.towards_viewer, is_parallel) + vec3f(1e-6, 0.0, 0.0));
    let cosine = max(length(to_eye.xz), 1e-9);
    let ahead = to_eye.xz / cosine;
    let elevation = atan2(to_eye.y, cosine);
    let lean = saturate(elevation * 6.0) * plant_draw.radius;
    let aside = vec2f(ahead.y, -ahead.x) * plant_draw.radius * corner.x - ahead * lean * corner.y;
    let swayed = wind(plant, 0.0) * plant_draw.sway * 0.6 * saturate(corner.y);
    let position = middle + plant.scale * (vec3f(aside.x, half_height * corner.y, aside.y) + swayed);

    // The nearest view, and the one across whichever border of it is nearer.
    let rows = saturate((elevation - IMPOSTOR_ELEVATIONS.xyz) / (IMPOSTOR_ELEVATIONS.yzw - IMPOSTOR_ELEVATIONS.xyz));
    let at = vec2f((atan2(ahead.x, ahead.y) + plant.yaw) / 6.2831853 / VIEW_CELL.x, rows.x + rows.y + rows.z);
    let nearest = floor(at + 0.5);
    let off = at - nearest;
    let other = nearest + sign(off) * select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), abs(off.x) > abs(off.y));
    let above = corner.y * (half_height * cosine + lean * to_eye.y);
    let within = vec4f(corner.x, within_row(nearest.y, above, cosine), corner.x, within_row(other.y, above, cosine));
    let middles = fract((vec4f(nearest, other) + 0.5) * VIEW_CELL.xyxy);
    let blend = saturate(2.0 * max(abs(off.x), abs(off.y)) - 0.5);
    return Card(position, plant_draw.low + half_height * (1.0 + corner.y), within, middles, blend);
}

fn card_uvs(within: vec4f, middles: vec4f) -> vec4f {
    return middles + clamp(within, vec4f(-1.04), vec4f(1.04)) * VIEW_HALF.xyxy;
}

fn card_color(uvs: vec4f, blend: f32) -> vec4f {
    return mix(textureSample(plant_colors, plant_sampler, uvs.xy), textureSample(plant_colors, plant_sampler, uvs.zw), blend);
}

fn plant_clip(eye: Eye, plant: Placed, position: vec3f) -> vec4f {
    return select(vec4f(0.0, 0.0, 0.5, 1.0), project(eye, position), plant.scale > 0.0);
}

fn is_kept(alpha: f32, dissolve: vec2f, pixel: vec2f) -> bool {
    let dither = fract(52.982919 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
    return alpha >= 0.5 && dither >= dissolve.x && dither < dissolve.y;
}
