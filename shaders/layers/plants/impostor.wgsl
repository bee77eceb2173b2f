// Impostors: a distant plant is one quad, which shows one or blends two of the views in its atlas.

#import constants
#import layers/plants/vertex

// A corner of an impostor.
struct Impostor {
    position: vec3f,
    // See `SwayedPoint`.
    motion: vec2f,
    // Metres above its foot, at a scale of one.
    height: f32,
    // From −1 to 1: across both of its views, and up each of them.
    within: vec3f,
    // The column and row of each view in the atlas.
    views: vec4u,
    // The share of the second.
    blend: f32,
    // The size of a view's texel in metres, times the atlas's side.
    texel: f32,
}

// The share of the angle between two views in which both show.
const VIEW_BLEND_BAND = 0.16;
const VIEW_CELL = 1.0 / vec2f(f32(IMPOSTOR_AZIMUTHS), 4.0);
const VIEW_HALF = (VIEW_CELL / 2.0 - IMPOSTOR_MARGIN) * vec2f(1.0, -1.0);

// Where in a row's view a point lies that is `above` the model's middle on screen. The low rows are stretched so that
// the trunk stays where it is.
fn within_row(row: f32, above: f32, cosine: f32) -> f32 {
    let is_row = vec4f(vec4f(row) == vec4f(0.0, 1.0, 2.0, 3.0));
    let row_cosine = dot(cos(IMPOSTOR_ELEVATIONS), is_row);
    let half = (plant_draw.high - plant_draw.low) / 2.0 * row_cosine + plant_draw.radius * dot(sin(IMPOSTOR_ELEVATIONS), is_row);
    return above / half * select(1.0, row_cosine / max(cosine, 1e-3), row < 2.0);
}

// The quad stands upright for a level eye. For a higher one it leans from the near edge of the model's base to the far
// edge of its top: that covers the model from any height, and stays inside its box.
fn impostor_corner(plant: PlantInstance, index: u32) -> Impostor {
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
    let position = middle + plant.scale * vec3f(aside.x + swayed.x, half_height * corner.y, aside.y + swayed.y);

    // The nearest view, and the one across whichever border of it is nearer.
    let rows = saturate((elevation - IMPOSTOR_ELEVATIONS.xyz) / (IMPOSTOR_ELEVATIONS.yzw - IMPOSTOR_ELEVATIONS.xyz));
    let at = vec2f((atan2(ahead.x, ahead.y) + plant.yaw) / 6.2831853 / VIEW_CELL.x, rows.x + rows.y + rows.z);
    let nearest = floor(at + 0.5);
    let off = at - nearest;
    let other = nearest + sign(off) * select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), abs(off.x) > abs(off.y));
    let above = corner.y * (half_height * cosine + lean * to_eye.y);
    let within = vec3f(corner.x, within_row(nearest.y, above, cosine), within_row(other.y, above, cosine));
    let views = vec4u(vec4i(vec4f(nearest, other)) & vec2i(i32(IMPOSTOR_AZIMUTHS) - 1, 3).xyxy);
    let blend = saturate((max(abs(off.x), abs(off.y)) - 0.5) / VIEW_BLEND_BAND + 0.5);
    let texel = plant.scale * min(plant_draw.radius / VIEW_HALF.x, (half_height * cosine + lean * abs(to_eye.y)) / -VIEW_HALF.y);
    return Impostor(position, plant.scale * swayed.zw, plant_draw.low + half_height * (1.0 + corner.y), within, views, blend, texel);
}

fn impostor_uv(within: vec2f, view: vec2f) -> vec2f {
    return (view + 0.5) * VIEW_CELL + clamp(within, vec2f(-1.04), vec2f(1.04)) * VIEW_HALF;
}
