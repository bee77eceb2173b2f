// Lights blocks: the terrain's rock or their own paint, under as much sun and sky as gets to them, and the lamp.

const LAMP_LIGHT = vec3f(3.4, 2.75, 1.95);
// What is left where neither reaches, so that a far wall is not quite black.
const GLOOM = vec3f(0.012, 0.014, 0.02);

@fragment
fn lit_fragment(point: Point) -> @location(0) vec4f {
    let face = normal_of(point.look);
    let position = point.position;
    let place = place_of(position);
    let sight = normalize(select(position, frame.forward, frame.eye.orthographic != 0u));

    // Floors are scree; walls take the cliff's pattern from the side, as the terrain's steep faces do.
    let is_wall = face.y == 0.0;
    let along = abs(face.zx);
    var on_face = place;
    if is_wall {
        on_face = Place(vec2i(select(place.block.x, place.block.y, along.y > 0.0), 0), vec2f(dot(place.metres, along), -(position.y + light.above_datum)));
    }
    let material = select(select(ROCK, GRAVEL, face.y > 0.0), CLIFF, is_wall);
    let width = pixel_width(dot(position, frame.forward)) * inverseSqrt(max(abs(dot(sight, face)), 0.05));
    let paint = paint_of(point.look);
    let grain = grain_at(material, on_face, Footprint(max(width, FINEST_TEXEL), vec2f(0.0)), 0.75 * (1.0 - paint.a), 0.0);
    let lean = select(vec3f(grain.lean.x, 0.0, grain.lean.y), vec3f(along.x * grain.lean.x, -grain.lean.y, along.y * grain.lean.x), is_wall);
    let normal = normalize(face + lean);

    // Each block differs a little from the next, and beds of three blocks differ in colour.
    let block = bitcast<vec3u>(block_eye.whole + vec3i(floor(position / block_eye.scale + block_eye.fraction - 0.5 * face)));
    let bed = random4(vec2u(block.y / 3u, 0u), 40u);
    let tint = (1.0 + 0.1 * random4(block.xz, block.y).x + 0.16 * bed.x) * (1.0 + bed.y * vec3f(0.1, 0.0, -0.12));
    let rock = mix(look.materials[CLIFF].albedo, look.materials[material].albedo, 0.5) * grain.tone * tint;
    let albedo = mix(rock, 0.7 * paint.rgb, paint.a);

    let open = corner_share(point) * grain.occlusion;
    let daylight = point.shade.y * point.shade.y;
    let sunlit = sun_share(position, 2.0 * paint.a) * smoothstep(0.86, 1.0, point.shade.y) * max(dot(normal, light.to_sun), 0.0);
    let from_sky = mix(light.sky_above * (2.2 + normal.y), ambient(normal, 1.0), daylight * daylight) * daylight * 1.3;
    let lit = light.sunlight * sunlit * mix(open, 1.0, 0.65) + (from_sky + GLOOM + LAMP_LIGHT * lamp(position, normal) * (1.0 - daylight)) * open;
    // Air glows only where it is lit, and a long sight line has mostly been outdoors.
    let air = air_before(position, sight);
    return develop(albedo * lit * air.clear + air.glow * max(daylight, smoothstep(60.0, 200.0, length(position))), point.clip.xy);
}
