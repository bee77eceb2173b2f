// The lamp on the camera, which lights caves.

#import gpu/frame

// The light that it throws on a surface. It falls off more gently than a bare flame's.
fn headlamp(position: vec3f, normal: vec3f) -> f32 {
    let distance = length(position);
    let facing = 0.25 + 0.75 * max(-dot(normal, position) / distance, 0.0);
    return facing / (1.0 + distance * (0.1 + 0.0012 * distance)) * f32(1u - frame.eye.orthographic);
}
