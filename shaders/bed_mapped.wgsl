// Metres of water under a point of its surface, from the finest map of the ground's altitude. Under multisampling
// there is no image of the ground that every cull mode agrees on.
fn water_depth(pixel: vec2f, position: vec3f, depth: f32) -> f32 {
    var index = 0u;
    while index + 1u < MAX_CASCADES && cascade_share(index, position, 0.0) == 0.0 {
        index++;
    }
    return select(1e4, max(cascade_texel(index, position).z, 0.0), is_over_map(position));
}
