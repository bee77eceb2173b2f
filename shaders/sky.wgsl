// The sky, drawn last and only where nothing else was.

struct SkyPoint {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyPoint {
    let corner = screen_corner(index);
    return SkyPoint(vec4f(corner, 0.0, 1.0), frame.ray_forward + corner.x * frame.ray_right + corner.y * frame.ray_up);
}

@fragment
fn sky_fragment(point: SkyPoint) -> @location(0) vec4f {
    let ray = normalize(point.ray);
    let disc = smoothstep(0.9998, 0.99995, dot(ray, TO_SUN));
    return display(sky(ray) * (1.0 + 0.45 * min(ray.y, 0.0)) + 6.0 * disc);
}
