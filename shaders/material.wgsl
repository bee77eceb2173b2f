// One material on a plane, with no repeat.
//
// A lattice of triangles covers the plane, and each of its corners shows the image shifted and turned at random. Between
// corners the higher texel wins, so stones and blades stay whole. The image then lies over itself, magnified, which
// gives the middle distance the detail that the finest layer has lost by then.

const MAGNIFICATIONS = vec3f(1.0, 13.0, 210.0);

struct Grain {
    // Albedo, over the material's mean.
    tone: vec3f,
    // −0.5 to 0.5.
    height: f32,
    // How the normal leans along the plane's two axes.
    lean: vec2f,
    roughness: f32,
    occlusion: f32,
}

fn layer_at(material: u32, place: Place, footprint: Footprint, size: f32) -> Grain {
    let own = look.materials[material];
    // Cells are a power of two of a block, about 0.4 of the image, and sheared into equal triangles.
    let doublings = u32(clamp(round(log2(BLOCK_METRES / (0.8 * size))), 0.0, 20.0));
    let frequency = f32(1i << doublings) / BLOCK_METRES;
    let at = vec2f(2.0 * place.metres.x + place.metres.y, 2.0 * place.metres.y) * frequency;
    let cell = (vec2i(2 * place.block.x + place.block.y, 2 * place.block.y) << vec2u(doublings)) + vec2i(floor(at));
    let within = fract(at);

    // The two nearest corners of the triangle do, if the third's weight is taken from both.
    let shares = vec3f(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y));
    let middle = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), within.x > within.y);
    let least = min(shares.x, min(shares.y, shares.z));
    let corners = vec4f(select(vec2f(0.0), middle, shares.x == least), select(vec2f(1.0), middle, shares.z == least && shares.x != least));
    let weights = vec2f(select(shares.x, shares.y, shares.x == least), select(shares.z, shares.y, shares.z == least && shares.x != least)) - least;

    let level = log2(footprint.width / size * f32(MATERIAL_SIDE));
    let taps = clamp(round(length(footprint.axis) / footprint.width), 1.0, f32(MAX_TAPS));
    var color = vec4f(0.0);
    var relief = vec4f(0.0);
    var total = 0.0;
    for (var nth = 0u; nth < 2u; nth++) {
        let corner = select(corners.xy, corners.zw, nth == 1u);
        let random = random4(bitcast<vec2u>(cell + vec2i(corner)), 16u + material);
        let turn = normalize(mix(vec2f(1.0, 0.0), random.zw, own.turns));
        let sheared = (within - corner) / (2.0 * frequency);
        let shuffled = rotate(turn, vec2f(sheared.x - 0.5 * sheared.y, sheared.y)) / size + random.xy;
        let centre = select(place.metres / size + fract(vec2f(place.block) * fract(BLOCK_METRES / size)), shuffled, own.shuffles > 0.0);
        let axis = rotate(turn, footprint.axis) / (size * taps);
        var own_color = vec4f(0.0);
        var own_relief = vec4f(0.0);
        for (var tap = 0.5 - 0.5 * taps; tap < 0.5 * taps; tap += 1.0) {
            own_color += textureSampleLevel(material_colors, repeating, centre + tap * axis, material, level) / taps;
            own_relief += textureSampleLevel(material_reliefs, repeating, centre + tap * axis, material, level) / taps;
        }
        let share = select(weights.x, weights.y, nth == 1u) + 1e-4;
        let weight = share * share * share * exp2(14.0 * own_color.a);
        color += weight * own_color;
        relief += weight * vec4f(rotate(turn * vec2f(1.0, -1.0), 2.0 * own_relief.xy - 1.0), own_relief.zw);
        total += weight;
    }
    color /= total;
    relief /= total;
    return Grain(color.rgb * color.rgb / own.mean, color.a - 0.5, relief.xy, relief.z, relief.w);
}

// `detail` fades it to the material's mean.
fn grain_at(material: u32, place: Place, footprint: Footprint, detail: f32) -> Grain {
    let own = look.materials[material];
    var grain = Grain(vec3f(1.0), 0.0, vec2f(0.0), own.roughness, 1.0);
    var sizes = own.size * MAGNIFICATIONS;
    // A layer is gone once a footprint covers a fifth of its image.
    var strengths = own.layers * saturate(2.0 - 10.0 * footprint.width / sizes) * detail;
    while any(strengths > vec3f(0.0)) {
        let is_next = vec3f(vec3(strengths.x > 0.0, strengths.x == 0.0 && strengths.y > 0.0, strengths.x + strengths.y == 0.0));
        let size = dot(sizes, is_next);
        // One layer leads at each distance: a magnified one would be a blur from close by.
        let strength = dot(strengths, is_next) * mix(saturate(0.3 + 900.0 * footprint.width / size), 1.0, is_next.x);
        strengths *= 1.0 - is_next;
        let layer = layer_at(material, place, footprint, size);
        // Filtering flattens a layer, so the magnified ones, which stand for crags, get some of their relief back.
        let relief = strength * mix(clamp(0.45 * log2(footprint.width / size * f32(MATERIAL_SIDE)) + 1.0, 1.0, 2.1), 1.0, is_next.x);
        grain.tone *= max(mix(vec3f(1.0), layer.tone, relief), vec3f(0.2));
        grain.height += layer.height * strength;
        grain.lean += layer.lean * relief;
        grain.roughness += (layer.roughness - own.roughness) * strength * is_next.x;
        grain.occlusion *= mix(1.0, layer.occlusion, strength);
    }
    return grain;
}
