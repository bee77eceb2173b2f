// Draws models into a cascade of the shadow map.

#import layers/models/instance
#import layers/models/texture

@group(1) @binding(0) var<uniform> cascade_from_relative: mat4x4f;

struct CasterVaryings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn caster_vertex(vertex: ModelVertex) -> CasterVaryings {
    return CasterVaryings(cascade_from_relative * vec4f(vertex.origin.xyz + from_origin(vertex), 1.0), vertex.uv);
}

@fragment
fn caster_fragment(point: CasterVaryings) {
    if textureSample(model_colors, model_sampler, point.uv).a < 0.5 {
        discard;
    }
}
