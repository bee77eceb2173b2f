// A block's surface in a pixel of the G-buffer: the terrain's rock, or its own paint.

#import constants
#import gpu/dither
#import gpu/frame
#import gpu/gbuffer
#import layers/caves/block
#import shading/environment
#import shading/materials/look
#import shading/materials/tiling
#import shading/noise
#import shading/surface

fn cave_surface(pixel: Pixel) -> Surface {
    let face = normal_of(pixel.data.x);
    let place = place_of(pixel.position);

    // Floors are scree; walls take the cliff's pattern from the side, as the terrain's steep faces do.
    let is_wall = face.y == 0.0;
    let along = abs(face.zx);
    var on_face = place;
    if is_wall {
        on_face = Place(vec2i(select(place.block.x, place.block.y, along.y > 0.0), 0), vec2f(dot(place.metres, along), -(pixel.position.y + light.above_datum)));
    }
    let material = select(select(ROCK, GRAVEL, face.y > 0.0), CLIFF, is_wall);
    let width = filter_width(pixel.depth) * inverseSqrt(max(abs(dot(pixel.view_direction, face)), 0.05));
    let paint = paint_of(pixel.data.x);
    let texel = sample_material(material, on_face, Footprint(max(width, FINEST_TEXEL), vec2f(0.0), tap_pick_at(pixel.at)), 0.75 * (1.0 - paint.a), 0.0);
    let lean = select(vec3f(texel.lean.x, 0.0, texel.lean.y), vec3f(along.x * texel.lean.x, -texel.lean.y, along.y * texel.lean.x), is_wall);
    let normal = normalize(face + lean);

    // Each block differs a little from the next, and strata differ in colour.
    let random = 2.0 * unpack_bytes(pixel.data.z) - 1.0;
    let tint = (1.0 + 0.1 * random.z + 0.16 * random.x) * (1.0 + random.y * vec3f(0.1, 0.0, -0.12));
    let rock = mix(look.materials[CLIFF].albedo, look.materials[material].albedo, 0.5) * texel.tone * tint;

    let openness = unpack_unorm16(pixel.data.y);
    let occlusion = corner_occlusion(openness.x) * texel.occlusion;
    var surface = matte_surface(mix(rock, 0.7 * paint.rgb, paint.a), normal);
    surface.sun_visibility = smoothstep(SUNLIT_OPENNESS, 1.0, openness.y) * mix(occlusion, 1.0, 0.65);
    surface.ambient_visibility = 1.3 * occlusion;
    surface.daylight = openness.y * openness.y;
    surface.height_above_ground = 2.0 * paint.a;
    return surface;
}
