// Blocks in the terrain's passes: in one lit colour, or as nothing in the images of the ground and of cluster numbers.

@fragment
fn flat_fragment(point: Point) -> @location(0) vec4f {
    let normal = normal_of(point.look);
    let daylight = (0.16 + 0.08 * normal.y + 0.7 * max(dot(normal, TO_LAMP), 0.0)) * point.shade.y * point.shade.y;
    let paint = paint_of(point.look);
    let light = max(daylight, 0.7 * lamp(point.position, normal)) * corner_share(point);
    return display(mix(vec3f(0.62, 0.58, 0.48), paint.rgb, paint.a) * light);
}

@fragment
fn ground_fragment() -> @location(0) vec2u {
    return vec2u(0u);
}

@fragment
fn id_fragment() -> @location(0) u32 {
    return 0u;
}

// The debug views' boxes, in metres from the eye.
struct Marker {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
}

fn marker(bits: u32, low: vec3f, high: vec3f, color: vec3f) -> Marker {
    let corner = ((vec3u(bits) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) != vec3u(0u);
    return Marker(frame.eye.clip_from_relative * vec4f(select(low, high, corner), 1.0), color);
}

// Two vertices for each of twelve edges: four edges along each axis.
@vertex
fn outline_vertex(@builtin(vertex_index) index: u32, @location(0) low: vec3f, @location(1) high: vec3f, @location(2) turns: f32) -> Marker {
    let turned = (index & 7u) << (index >> 3u);
    return marker(turned | (turned >> 3u), low, high, hue(turns));
}

// Six vertices for each of six faces.
@vertex
fn solid_vertex(@builtin(vertex_index) index: u32, @location(0) low: vec3f, @location(1) high: vec3f, @location(2) turns: f32) -> Marker {
    let face = index / 6u;
    let turned = ((face & 1u) | ((index % 3u + index / 3u % 2u) << 1u)) << (face >> 1u);
    return marker(turned | (turned >> 3u), low, high, hue(turns) * (0.4 + 0.12 * f32(face)));
}

@fragment
fn marker_fragment(marker: Marker) -> @location(0) vec4f {
    return display(marker.color);
}
