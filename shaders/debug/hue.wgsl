// A colour wheel, for the debug views.

fn hue(turns: f32) -> vec3f {
    let wave = 0.5 + 0.5 * cos(6.2832 * (turns - vec3f(0.0, 0.333, 0.667)));
    return 0.06 + 0.9 * wave * wave;
}
