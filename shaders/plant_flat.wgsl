// Plants in their own colours, under the lamp of the flat and debug styles.

struct Lighting {
    sun: vec4f,
    sky: vec4f,
    glow: vec4f,
    in_shadow_map: vec4f,
}

fn lighting_of(plant: Placed, position: vec3f, height: f32) -> Lighting {
    return Lighting();
}

fn shade_plant(lit: Lighting, color: vec3f, normal: vec3f, occlusion: f32, pixel: vec2f) -> vec4f {
    return display(color * color * occlusion * (1.5 + dot(normal, TO_LAMP)));
}
