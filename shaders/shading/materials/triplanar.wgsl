// Steep faces take the cliff's pattern from the side, so nothing stretches. With the pattern from above, that is triplanar.

#import constants
#import shading/environment
#import shading/materials/look
#import shading/materials/tiling
#import shading/noise

// `position` is in metres from the eye, and `width` is the metres that a pixel covers. Where a face looks between
// two axes, `dither` picks one of their projections.
fn with_cliff(plain: GroundMaterial, position: vec3f, width: f32, dither: f32, pick: f32) -> GroundMaterial {
    var surface = plain;
    let place = place_of(position);
    let below = -(position.y + light.above_datum);
    let facing = plain.normal.xz * plain.normal.xz;
    let faces_east_or_west = smoothstep(0.42, 0.58, facing.x / max(facing.x + facing.y, 1e-6)) > dither;
    // To the right of one who looks at the face, so that no image is mirrored.
    let along = select(vec2f(sign(plain.normal.z), 0.0), vec2f(0.0, -sign(plain.normal.x)), faces_east_or_west);
    let on_face = Place(vec2i(place.block.x * i32(along.x) + place.block.y * i32(along.y), 0), vec2f(dot(place.metres, along), below));
    let texel = sample_material(CLIFF, on_face, Footprint(width, vec2f(0.0), pick), plain.steepness * step(0.01, plain.steepness), 1.0);
    surface.albedo *= texel.tone;
    surface.normal = normalize(plain.normal + vec3f(along.x * texel.lean.x, -texel.lean.y, along.y * texel.lean.x));
    surface.occlusion *= texel.occlusion;
    return surface;
}
