// What a model leaves in the G-buffer.

#import gpu/gbuffer

struct ModelTexel {
    // The square root of its albedo.
    color: vec3f,
    roughness: f32,
    normal: vec3f,
    // How far it has moved right and down since the last frame, in widths and heights of the picture: at most a half.
    motion: vec2f,
}

fn pack_model_texel(texel: ModelTexel) -> vec3u {
    let normal = vec3u(vec3i(511.5 + 511.0 * texel.normal)) << vec3u(0u, 10u, 20u);
    return vec3u(pack_bytes(vec4f(texel.color, texel.roughness)), normal.x | normal.y | normal.z, pack_unorm16((texel.motion + 0.5) * (65534.0 / 65535.0)));
}

fn unpack_model_texel(data: vec3u) -> ModelTexel {
    let color = unpack_bytes(data.x);
    let normal = vec3f(vec3i((data.yyy >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) - 511);
    return ModelTexel(color.rgb, color.a, normal * inverseSqrt(dot(normal, normal) + 1e-6), unpack_unorm16(data.z) * (65535.0 / 65534.0) - 0.5);
}
