// The ground that one of the terrain's pixels covers.

#import constants
#import gpu/dither
#import gpu/frame
#import gpu/gbuffer
#import shading/environment
#import shading/noise

// The steepest depth gradient that the G-buffer holds, in pixel widths to a pixel.
const MAX_DEPTH_GRADIENT = 128.0;

// Metres from a pixel's position to those of the next pixel across and down, on the triangle's plane.
struct PixelSteps {
    across: vec3f,
    down: vec3f,
}

fn pixel_steps(pixel: Pixel) -> PixelSteps {
    let width = pixel_width(pixel.depth);
    let rise = (unpack_unorm16(pixel.data.x) - 0.5) * (2.0 * MAX_DEPTH_GRADIENT * width);
    let per_pixel = 2.0 * width / (frame.size * (frame.pixel_width.x + frame.pixel_width.y));
    return PixelSteps(frame.right * per_pixel.x + pixel.ray.along * rise.x, pixel.ray.along * rise.y - frame.up * per_pixel.y);
}

fn footprint_of(pixel: Pixel, steps: PixelSteps) -> Footprint {
    let axis = min(light.texel_pixels, 1.0) * select(steps.across.xz, steps.down.xz, dot(steps.down.xz, steps.down.xz) > dot(steps.across.xz, steps.across.xz));
    let narrow = max(pixel_width(pixel.depth) * light.texel_pixels, FINEST_TEXEL);
    let long = length(axis);
    // The bound keeps a sliver's slope from blurring its pixels.
    let width = clamp(long / f32(MAX_TAPS), narrow, 4.0 * narrow);
    return Footprint(width, axis * min(1.0, f32(MAX_TAPS) * width / max(long, 1e-9)), tap_pick_at(pixel.at));
}
