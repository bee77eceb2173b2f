// What every draw knows about the frame, and the light and air that they share.

struct Frame {
    eye: Eye,
    // The ray through clip position (x, y) is ray_forward + x × ray_right + y × ray_up.
    ray_right: vec3f,
    // 1 if the target holds sRGB values that it does not encode itself.
    encode_srgb: u32,
    ray_up: vec3f,
    // Metres over which the haze takes 63% of the light.
    haze_distance: f32,
    ray_forward: vec3f,
    // Metres; far below the ground if there is no water.
    water_level: f32,
    // The eye in world metres, for colours only.
    position: vec3f,
    overlay: u32,
    // The lowest and highest ground, in metres.
    height_range: vec2f,
    // Metres: the width of a pixel at a depth of one metre, and at any depth. One of them is zero.
    pixel_width: vec2f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const TO_SUN = vec3f(-0.7507, 0.454, 0.48);
const SUNLIGHT = vec3f(3.5, 3.05, 2.45);
const SKYLIGHT = vec3f(0.4, 0.54, 0.82);

fn sky(ray: vec3f) -> vec3f {
    let low = 1.0 - max(ray.y, 0.0);
    let low_squared = low * low;
    let blue = mix(vec3f(0.07, 0.19, 0.58), vec3f(0.19, 0.38, 0.8), low_squared);
    let towards_sun = max(dot(ray, TO_SUN), 0.0);
    let glow = towards_sun * towards_sun * towards_sun;
    return mix(blue, vec3f(0.58, 0.72, 0.95), low_squared * low_squared * low_squared * low_squared) + vec3f(0.3, 0.3, 0.16) * glow * glow;
}

// Linear light to what the target holds.
fn display(light: vec3f) -> vec4f {
    // A shoulder for snow and sky, and a little toe for contrast.
    let soft = 1.0 - exp(-1.45 * light);
    let exposed = soft * (0.62 + soft * (1.0 - 0.62 * soft));
    return vec4f(select(exposed, pow(exposed, vec3f(1.0 / 2.2)), frame.encode_srgb != 0u), 1.0);
}

// One triangle over the whole picture.
fn screen_corner(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
}
