// Copies the bits of a depth buffer into a colour target: OpenGL ES cannot read depth back any other way.

#import gpu/fullscreen

@group(0) @binding(0) var depth: texture_2d<f32>;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) u32 {
    return bitcast<u32>(textureLoad(depth, vec2u(pixel.xy), 0).x);
}
