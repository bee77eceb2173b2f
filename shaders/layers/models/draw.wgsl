// Draws models, into the G-buffer or with flat shading. Both cull paths use the same kind of list.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import gpu/grid
#import layers/models/instance
#import layers/models/texel
#import layers/models/texture
#import shading/flat

struct ModelFrame {
    // From this frame's clip space to the last one's.
    reprojection: mat4x4f,
    // Metres from this camera's eye to the one that culls.
    shift: vec3f,
}

@group(1) @binding(0) var<uniform> model_frame: ModelFrame;

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    // Metres from the eye.
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    // X, Y and W in clip space, in this frame and in the last.
    @location(4) now: vec3f,
    @location(5) before: vec3f,
}

@vertex
fn model_vertex(vertex: ModelVertex) -> Varyings {
    let origin = vertex.origin.xyz + model_frame.shift;
    let position = origin + from_origin(vertex);
    let spin = vec3f(vertex.origin.w, vertex.scale.w, vertex.moved.w);
    let earlier = origin - vertex.moved.xyz + turned(vec4f(spin, sqrt(saturate(1.0 - dot(spin, spin)))), from_origin(vertex));
    let now = frame.eye.clip_from_relative * vec4f(lowered(frame.eye, position), 1.0);
    let before = model_frame.reprojection * (frame.eye.clip_from_relative * vec4f(lowered(frame.eye, earlier), 1.0));
    let normal = normalize(turned(vertex.rotation, vertex.normal.xyz / vertex.scale.xyz));
    return Varyings(project(frame.eye, position), position, normal, vertex.uv, vertex.color, now.xyw, before.xyw);
}

// Both sides of a triangle are drawn, each with a normal that points away from it.
fn sample_model(point: Varyings) -> ModelTexel {
    let face = cross(dpdx(point.position), dpdy(point.position));
    let texel = textureSample(model_colors, model_sampler, point.uv);
    if texel.a < 0.5 {
        discard;
    }
    let is_behind = (dot(face, point.normal) > 0.0) == (dot(face, ray_through(point.clip.xy).along) > 0.0);
    let motion = select(vec2f(1.0), (point.now.xy / point.now.z - point.before.xy / point.before.z) * vec2f(0.5, -0.5), point.before.z > 0.0);
    let color = saturate(point.color);
    return ModelTexel(texel.rgb * color.rgb, color.a, normalize(point.normal) * select(1.0, -1.0, is_behind), motion);
}

fn model_texel(point: Varyings) -> vec4u {
    return pack_gbuffer(LAYER_MODELS, view_depth(point.position), pack_model_texel(sample_model(point)));
}

@fragment
fn gbuffer_fragment(point: Varyings) -> @location(0) vec4u {
    return model_texel(point);
}

@fragment
fn flat_fragment(point: Varyings) -> @location(0) vec4f {
    let own = sample_model(point);
    return encode_color(own.color * own.color * (0.22 + 0.08 * own.normal.y + 0.7 * max(dot(own.normal, TO_FLAT_LIGHT), 0.0)));
}
