// Shows a coarse depth image over the whole picture: near is bright, and a pixel that hides nothing is blue.

#import constants
#import gpu/frame
#import gpu/fullscreen

fn show_depth(metres: f32) -> vec4f {
    let nearness = 1.0 - saturate(log2(1.0 + 160.0 * metres / max(frame.map_size, 18000.0)) / 8.0);
    return encode_color(select(vec3f(nearness * nearness * nearness + 0.004), vec3f(0.02, 0.06, 0.25), metres > 1e20));
}

// The software rasteriser's buffer, in metres, or a level of the pyramid, as depth values.
@group(1) @binding(0) var depths: texture_2d<f32>;

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let size = textureDimensions(depths);
    if frame.debug_view == DEBUG_CPU_BUFFER {
        return show_depth(textureLoad(depths, min(vec2u(pixel.xy / frame.size * vec2f(size)), size - 1u), 0).x);
    }
    let texel = vec2u(pixel.xy) >> vec2u(frame.debug_view - DEBUG_PYRAMID + PYRAMID_BASE_SHIFT);
    let value = textureLoad(depths, min(texel, size - 1u), 0).x;
    // Solve z / w = value along the line of sight.
    let at_eye = frame.eye.clip_from_relative[3].zw;
    let per_metre = (frame.eye.clip_from_relative * vec4f(frame.forward, 0.0)).zw;
    return show_depth(select(1e30, (value * at_eye.y - at_eye.x) / (per_metre.x - value * per_metre.y), value > 0.0));
}
