// The camera and the target of the frame, which every draw has in group 0.

#import gpu/grid

struct FrameUniform {
    eye: PackedEye,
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
    // 0, or one of the DEBUG constants.
    debug_view: u32,
    // 0 leaves tone mapping to the host.
    maps_tones: u32,
    // The picture is moved right and down by so many pixels.
    jitter: vec2f,
    // It is added to each pixel's dither threshold.
    dither: f32,
    // Textures are filtered to this width in pixels.
    filter_pixels: f32,
    // The ray through the picture's middle. It differs from `forward` if the lens is off centre.
    to_middle: vec3f,
    // The eye, in the host's metres.
    host_eye: vec3f,
    surface_values: array<vec4f, 4>,
}

@group(0) @binding(0) var<uniform> frame: FrameUniform;

// The points that a pixel sees are origin + depth × along, in metres from the eye.
struct Ray {
    origin: vec3f,
    along: vec3f,
}

fn ray_through(pixel: vec2f) -> Ray {
    let clip = (pixel - frame.jitter) / frame.size * 2.0 - 1.0;
    let aside = clip.x * frame.right - clip.y * frame.up;
    let orthographic = f32(frame.eye.orthographic);
    return Ray(aside * orthographic, frame.to_middle + aside * (1.0 - orthographic));
}

// The metres that a pixel covers at a depth.
fn pixel_width(depth: f32) -> f32 {
    return frame.pixel_width.x * depth + frame.pixel_width.y;
}

// The metres to which textures are filtered at a depth.
fn filter_width(depth: f32) -> f32 {
    return pixel_width(depth) * frame.filter_pixels;
}

// Metres along the camera's axis. Vertex shaders pass it on, since back ends disagree about a fragment's `position.w`.
fn view_depth(position: vec3f) -> f32 {
    return dot(lowered(frame.eye, position), frame.forward);
}

// Encodes a linear colour as sRGB, unless the target does that itself.
fn encode_color(linear: vec3f) -> vec4f {
    let encoded = min(12.92 * linear, max(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, vec3f(0.04045)));
    return vec4f(select(linear, encoded, frame.encode_srgb != 0u), 1.0);
}
