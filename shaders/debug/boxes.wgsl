// Draws boxes, as outlines or as solids. Their corners are in metres from the eye.

#import debug/hue
#import gpu/frame

struct BoxVaryings {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
}

fn box_corner(bits: u32, low: vec3f, high: vec3f, color: vec3f) -> BoxVaryings {
    let corner = ((vec3u(bits) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) != vec3u(0u);
    return BoxVaryings(frame.eye.clip_from_relative * vec4f(lowered(frame.eye, select(low, high, corner)), 1.0), color);
}

// A place on the colour wheel; a negative one is red.
fn box_color(turns: f32) -> vec3f {
    return select(hue(turns), vec3f(0.79, 0.002, 0.002), turns < 0.0);
}

// Two vertices for each of twelve edges: four edges along each axis.
@vertex
fn outline_vertex(@builtin(vertex_index) index: u32, @location(0) low: vec3f, @location(1) high: vec3f, @location(2) turns: f32) -> BoxVaryings {
    let turned = (index & 7u) << (index >> 3u);
    return box_corner(turned | (turned >> 3u), low, high, box_color(turns));
}

// Six vertices for each of six faces.
@vertex
fn solid_vertex(@builtin(vertex_index) index: u32, @location(0) low: vec3f, @location(1) high: vec3f, @location(2) turns: f32) -> BoxVaryings {
    let face = index / 6u;
    let turned = ((face & 1u) | ((index % 3u + index / 3u % 2u) << 1u)) << (face >> 1u);
    return box_corner(turned | (turned >> 3u), low, high, box_color(turns) * (0.4 + 0.12 * f32(face)));
}

@fragment
fn fragment(point: BoxVaryings) -> @location(0) vec4f {
    return encode_color(point.color);
}
