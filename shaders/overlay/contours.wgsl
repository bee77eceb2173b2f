// Contour lines, with every fifth one stronger. Where they would crowd, they fade out.

#import gpu/frame
#import gpu/fullscreen
#import overlay/ground
#import shading/atmosphere
#import shading/environment

// The share of a pixel that the lines at one interval cover. `rise` is the metres from one pixel to the next.
fn contour_cover(height: f32, interval: f32, rise: f32, crowding: f32, width: f32) -> f32 {
    let pixels = abs(fract(height / interval + 0.5) - 0.5) * interval / rise;
    return saturate(0.5 * width + 0.5 - pixels) * smoothstep(2.5, 6.0, interval / crowding);
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let ground = ground_at(at.xy);
    let height = light.height + ground.position.y;
    let rise = max(length(vec2f(ground.across.y, ground.down.y)), 1e-9);
    // From the side, the lines of many slopes crowd together however gentle each is.
    let view_direction = normalize(ray_through(at.xy * overlay.scale).along);
    let crowding = max(rise, ground.pixel_width * length(view_direction.xz) * f32(1u - frame.eye.orthographic));
    let cover = max(0.65 * contour_cover(height, overlay.metres, rise, crowding, overlay.width), 0.85 * contour_cover(height, 5.0 * overlay.metres, rise, crowding, 1.8 * overlay.width));
    // A plain or a lake may lie at a contour's very height, and is no line.
    let normal = normalize(cross(ground.down, ground.across));
    let is_sloping = smoothstep(0.004, 0.012, length(normal.xz) - 2.0 * frame.eye.curvature * length(ground.position.xz));
    let is_dry = f32(ground.position.y > light.water_level + 0.2 * ground.pixel_width);
    let clearness = aerial_perspective(ground.position, view_direction).transmittance.g;
    return vec4f(encode_color(overlay.color).rgb, select(0.0, cover * is_sloping * is_dry * clearness * ground.share, ground.share > 0.0));
}
