// Does in small what the GPU path relies on: a compute shader writes a texture and the arguments of a draw that reads it.

#import constants
#import gpu/fullscreen

@group(0) @binding(0) var<storage, read_write> arguments: array<u32, 5>;
@group(0) @binding(1) var written: texture_storage_2d<r32uint, write>;
@group(0) @binding(0) var read: texture_2d<u32>;

@compute @workgroup_size(1)
fn probe_compute() {
    arguments[0] = 3u;
    textureStore(written, vec2u(0u), vec4u(PROBE_VALUE));
}

@fragment
fn fragment() -> @location(0) u32 {
    return textureLoad(read, vec2u(0u), 0).x;
}
