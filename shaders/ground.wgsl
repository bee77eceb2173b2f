// What `style_ground.wgsl` left in a pixel.

@group(3) @binding(0) var ground_image: texture_2d<u32>;

struct Ground {
    // Metres along the line of sight; 0 for sky.
    depth: f32,
    is_wall: bool,
    // Metres from the eye.
    position: vec3f,
    // From there to the next pixel across and down, on the triangle's plane.
    across: vec3f,
    down: vec3f,
    // The unit vector along which the eye sees it.
    sight: vec3f,
}

fn ground_at(pixel: vec2u) -> Ground {
    let texel = textureLoad(ground_image, pixel, 0).xy;
    let rise = (vec2f(vec2i(vec2u(texel.y & 0xffffu, texel.y >> 16u))) - 32768.0) / 256.0;
    return ground_of(vec2f(pixel) + 0.5, bitcast<f32>(texel.x), rise);
}

// `signed` is the depth, negative on a wall, and `widths` is its `depth_rise`.
fn ground_of(pixel: vec2f, signed: f32, widths: vec2f) -> Ground {
    let depth = abs(signed);
    let ray = ray_through(pixel);
    let width = pixel_width(depth);
    let rise = widths * width;
    let per_pixel = 2.0 * width / (frame.size * (frame.pixel_width.x + frame.pixel_width.y));
    let across = frame.right * per_pixel.x + ray.along * rise.x;
    let down = ray.along * rise.y - frame.up * per_pixel.y;
    return Ground(depth, signed < 0.0, ray.origin + ray.along * depth, across, down, normalize(ray.along));
}

fn footprint_of(ground: Ground) -> Footprint {
    let axis = select(ground.across.xz, ground.down.xz, dot(ground.down.xz, ground.down.xz) > dot(ground.across.xz, ground.across.xz));
    let narrow = max(pixel_width(ground.depth) * light.texel_pixels, FINEST_TEXEL);
    let long = length(axis);
    // The bound keeps a sliver's slope from blurring its pixels.
    let width = clamp(long / f32(MAX_TAPS), narrow, 4.0 * narrow);
    return Footprint(width, axis * min(1.0, f32(MAX_TAPS) * width / max(long, 1e-9)));
}
