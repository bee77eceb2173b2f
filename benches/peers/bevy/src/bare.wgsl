// The least that draws a tile. Positions are already in world space, so no mesh transform is fetched.

#import bevy_pbr::mesh_view_bindings::view

struct Point {
    @builtin(position) @invariant clip: vec4f,
}

@vertex
fn vertex(@location(0) position: vec3f) -> Point {
    return Point(view.clip_from_world * vec4f(position, 1.0));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
#ifdef CONTOURS
    return vec4f(vec3f(fract(log2(point.clip.z))), 1.0);
#else
    return vec4f(0.8, 0.78, 0.7, 1.0);
#endif
}
