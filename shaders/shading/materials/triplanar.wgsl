// Steep faces take the cliff's pattern from the side, so nothing stretches. With the pattern from above, that is triplanar.

#import constants
#import shading/environment
#import shading/materials/look
#import shading/materials/tiling
#import shading/noise

// `position` is in metres from the eye, and `width` is the metres that a pixel covers.
fn with_cliff(plain: GroundMaterial, position: vec3f, width: f32) -> GroundMaterial {
    var surface = plain;
    let place = place_of(position);
    let below = -(position.y + light.above_datum);
    let facing = plain.normal.xz * plain.normal.xz;
    let faces_east_or_west = smoothstep(0.3, 0.7, facing.x / max(facing.x + facing.y, 1e-6));
    var shares = vec2f(faces_east_or_west, 1.0 - faces_east_or_west) * step(0.01, plain.steepness);
    var tone = vec3f(0.0);
    var lean = vec3f(0.0);
    var occlusion = 0.0;
    loop {
        let is_first = shares.x > 0.0;
        let share = select(shares.y, shares.x, is_first);
        shares *= select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), is_first);
        // To the right of one who looks at the face, so that no image is mirrored.
        let along = select(vec2f(sign(plain.normal.z), 0.0), vec2f(0.0, -sign(plain.normal.x)), is_first);
        let on_face = Place(vec2i(place.block.x * i32(along.x) + place.block.y * i32(along.y), 0), vec2f(dot(place.metres, along), below));
        let texel = sample_material(CLIFF, on_face, Footprint(width, vec2f(0.0)), plain.steepness, 1.0);
        tone += share * (texel.tone - 1.0);
        lean += share * vec3f(along.x * texel.lean.x, -texel.lean.y, along.y * texel.lean.x);
        occlusion += share * (texel.occlusion - 1.0);
        if !(shares.x + shares.y > 0.0) {
            break;
        }
    }
    surface.albedo *= 1.0 + tone;
    surface.normal = normalize(plain.normal + lean);
    surface.occlusion *= 1.0 + occlusion;
    return surface;
}
