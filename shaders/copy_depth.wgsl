// The bits of a depth buffer, into a colour target: OpenGL ES cannot read depth back any other way.

@group(0) @binding(0) var depth: texture_2d<f32>;

@vertex
fn copy_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn copy_fragment(@builtin(position) pixel: vec4f) -> @location(0) u32 {
    return bitcast<u32>(textureLoad(depth, vec2u(pixel.xy), 0).x);
}
