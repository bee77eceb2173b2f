// Screen-space ambient occlusion, which darkens the creases where things meet the ground and each other.

#import gpu/dither
#import gpu/frame
#import gpu/gbuffer
#import shading/deferred

// The metres that it reaches, and the most and least of that in heights of the picture.
const OCCLUSION_REACH = 0.7;
const OCCLUSION_SHARES = vec2f(0.002, 0.035);

// How far the two pixels at an offset either side of one rise above it. On a plane that cancels, and the shallow creases
// between the terrain's triangles do not count.
fn crease(pixel: Pixel, offset: vec2f, reach: f32) -> f32 {
    let words = vec2u(load_gbuffer(clamp(pixel.at + offset, vec2f(0.0), frame.size - 1.0)).x, load_gbuffer(clamp(pixel.at - offset, vec2f(0.0), frame.size - 1.0)).x);
    let depths = select(vec2f(1e12), bitcast<vec2f>(words), words != vec2u(0u));
    // In perspective it is the depth's reciprocal that is linear on screen.
    let nearer = select(pixel.depth * (pixel.depth / depths - 1.0), pixel.depth - depths, frame.eye.orthographic != 0u) / reach;
    let is_inside = all(abs(pixel.at - 0.5 * frame.size) + abs(offset) < 0.5 * frame.size);
    // What is far in front is not near enough to shade it.
    let sines = nearer * inverseSqrt(1.0 + nearer * nearer);
    return saturate(1.6 * (sines.x + sines.y) - 0.45) * saturate(2.0 - 0.5 * (nearer.x + nearer.y)) * f32(is_inside);
}

// The share of the ambient light that gets past what is near a pixel.
fn ambient_occlusion(pixel: Pixel) -> f32 {
    let pixels = OCCLUSION_REACH / pixel_width(pixel.depth);
    let radius = min(pixels, OCCLUSION_SHARES.y * frame.size.y);
    let turn = 2.0 * dither_at(pixel.at) - 1.0;
    let direction = normalize(vec2f(turn, 1.0 - abs(turn))) * radius;
    let reach = radius * pixel_width(pixel.depth);
    let creases = crease(pixel, round(direction), reach) + crease(pixel, round(vec2f(-direction.y, direction.x) * 0.4), 0.6 * reach);
    return 1.0 - 0.4 * creases * saturate(pixels / (OCCLUSION_SHARES.x * frame.size.y) - 1.0);
}
