// A threshold from 0 to 1 for each pixel, evenly spread over any few neighbours and frames: interleaved gradient noise.

#import gpu/frame

fn dither_at(pixel: vec2f) -> f32 {
    return fract(52.982919 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))) + frame.dither);
}

// Where frames are blended, a filter may take one tap at random, which this picks. Elsewhere it is negative.
fn tap_pick_at(pixel: vec2f) -> f32 {
    return select(-1.0, dither_at(pixel), frame.filter_pixels < 1.0);
}
