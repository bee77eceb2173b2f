// What every draw knows about the frame.

struct Frame {
    eye: Eye,
    // From the picture's centre to its edges, in metres: at a depth of one metre, or at any if orthographic.
    right: vec3f,
    // 1 if the target holds sRGB values that it does not encode itself.
    encode_srgb: u32,
    up: vec3f,
    // The longer side of the map, in metres.
    map_size: f32,
    forward: vec3f,
    // Of an orthographic view, in metres.
    far: f32,
    size: vec2f,
    // Metres: the width of a pixel at a depth of one metre, and at any depth. One of them is zero.
    pixel_width: vec2f,
    overlay: u32,
    // 0 leaves light as it is, for the host to map.
    maps_tones: u32,
    surface_values: array<vec4f, 4>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// Where the light of the flat and debug styles comes from.
const TO_LAMP = vec3f(-0.7507, 0.454, 0.48);

// The points that a pixel sees are origin + depth × along, in metres from the eye.
struct Ray {
    origin: vec3f,
    along: vec3f,
}

fn ray_through(pixel: vec2f) -> Ray {
    let clip = pixel / frame.size * 2.0 - 1.0;
    let aside = clip.x * frame.right - clip.y * frame.up;
    let orthographic = f32(frame.eye.orthographic);
    return Ray(aside * orthographic, frame.forward + aside * (1.0 - orthographic));
}

// Metres, at a depth.
fn pixel_width(depth: f32) -> f32 {
    return frame.pixel_width.x * depth + frame.pixel_width.y;
}

// Metres along the line of sight, from a fragment's position.
fn fragment_depth(clip: vec4f) -> f32 {
    return max(select(1.0 / clip.w, frame.far * (1.0 - clip.z), frame.eye.orthographic != 0u), 1e-9);
}

// How many pixel widths a fragment's depth grows by to the next pixel across and down.
fn depth_rise(clip: vec4f, depth: f32) -> vec2f {
    let orthographic = frame.eye.orthographic != 0u;
    let nearness = select(clip.w, clip.z, orthographic);
    let rise = vec2f(dpdx(nearness), dpdy(nearness)) * (-select(depth * depth, frame.far, orthographic) / pixel_width(depth));
    return clamp(rise, vec2f(-127.0), vec2f(127.0));
}

// Linear values, to what the target holds.
fn display(linear: vec3f) -> vec4f {
    let encoded = min(12.92 * linear, max(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, vec3f(0.04045)));
    return vec4f(select(linear, encoded, frame.encode_srgb != 0u), 1.0);
}

// A colour wheel, for the debug views.
fn hue(turns: f32) -> vec3f {
    let wave = 0.5 + 0.5 * cos(6.2832 * (turns - vec3f(0.0, 0.333, 0.667)));
    return 0.06 + 0.9 * wave * wave;
}
