// The form in which the history holds light. It is close to what the display shows, so a bright sample does not
// outweigh the others of its pixel.

const MIDDLE_RADIANCE = 0.6;

fn to_perceptual(light: vec4f) -> vec4f {
    return vec4f(sqrt(light.rgb / (light.rgb + MIDDLE_RADIANCE)), light.a);
}

fn from_perceptual(stored: vec4f) -> vec4f {
    let share = stored.rgb * stored.rgb;
    return vec4f(MIDDLE_RADIANCE * share / max(1.0 - share, vec3f(1e-3)), min(stored.a, 1.0));
}
