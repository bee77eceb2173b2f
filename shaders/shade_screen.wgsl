// Lights each pixel of the image of the ground once.

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ground = ground_at(vec2u(pixel.xy));
    // A block, or something of the host's.
    if ground.depth == 0.0 {
        discard;
    }
    return develop(shade_ground(ground), pixel.xy);
}
