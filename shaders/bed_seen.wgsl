// Metres of water over the ground that a pixel shows.
fn water_depth(pixel: vec2f, position: vec3f, depth: f32) -> f32 {
    let bed = ground_at(vec2u(pixel)).depth;
    return select(1e4, max(bed - depth, 0.0) * abs(ray_through(pixel).along.y), bed > 0.0);
}
