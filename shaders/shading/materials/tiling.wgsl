// Samples one material on a plane with stochastic tiling, so that it shows no repeat.
//
// A lattice of triangles covers the plane, and each of its corners shows the image shifted and turned at random. Between
// corners the higher texel wins, so stones and blades stay whole. The image then lies over itself, magnified, which
// gives the middle distance the detail that the finest layer has lost by then.

#import constants
#import gpu/mip
#import shading/materials/look
#import shading/noise

const MAGNIFICATIONS = vec3f(1.0, 10.0, 170.0);

struct MaterialSample {
    // Albedo, over the material's mean.
    tone: vec3f,
    // −0.5 to 0.5.
    height: f32,
    // How the normal leans along the plane's two axes.
    lean: vec2f,
    roughness: f32,
    occlusion: f32,
}

// What one corner of the lattice shows, times its weight.
struct CornerSample {
    color: vec4f,
    relief: vec4f,
    weight: f32,
}

// One layer of a material at a point. `unshuffled` is the point's place in an image that simply repeats.
struct LayerPoint {
    material: u32,
    cell: vec2i,
    within: vec2f,
    // Images to half a cell.
    scale: f32,
    unshuffled: vec2f,
    level: f32,
    // The step from one tap to the next, in images.
    axis: vec2f,
    taps: f32,
}

fn sample_corner(point: LayerPoint, own: PackedMaterial, corner: vec2f, share: f32) -> CornerSample {
    let random = random4(bitcast<vec2u>(point.cell + vec2i(corner)), 16u + point.material);
    let turn = normalize(mix(vec2f(1.0, 0.0), random.zw, own.turns));
    let sheared = (point.within - corner) * point.scale;
    let shuffled = rotate(turn, vec2f(sheared.x - 0.5 * sheared.y, sheared.y)) + random.xy;
    let centre = select(point.unshuffled, shuffled, own.shuffles > 0.0);
    let axis = rotate(turn, point.axis);
    var color = vec4f(0.0);
    var relief = vec4f(0.0);
    var tap = 0.5 - 0.5 * point.taps;
    loop {
        color += textureSampleLevel(material_images, repeating, centre + tap * axis, point.material, point.level);
        relief += textureSampleLevel(material_images, repeating, centre + tap * axis, MATERIALS + point.material, point.level);
        tap += 1.0;
        if !(tap < 0.5 * point.taps) {
            break;
        }
    }
    color /= point.taps;
    relief /= point.taps;
    let weight = share * share * share * exp2(14.0 * color.a);
    return CornerSample(weight * color, weight * vec4f(rotate(turn * vec2f(1.0, -1.0), 2.0 * relief.xy - 1.0), relief.zw), weight);
}

fn sample_layer(material: u32, own: PackedMaterial, place: Place, footprint: Footprint, size: f32, shows: bool) -> MaterialSample {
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

    let mip = brilinear(log2(footprint.width / size * f32(MATERIAL_SIDE)));
    let level = select(mip, floor(mip + footprint.pick), footprint.pick >= 0.0);
    let taps = clamp(round(length(footprint.axis) / footprint.width), 1.0, f32(MAX_TAPS));
    let unshuffled = place.metres / size + fract(vec2f(place.block) * fract(BLOCK_METRES / size));
    let point = LayerPoint(material, cell, within, 0.5 / (frequency * size), unshuffled, level, footprint.axis / (size * taps), taps);
    // A layer that does not show stops after one corner.
    var sum = CornerSample();
    var is_second = false;
    loop {
        let corner = sample_corner(point, own, select(corners.xy, corners.zw, is_second), select(weights.x, weights.y, is_second) + 1e-4);
        sum = CornerSample(sum.color + corner.color, sum.relief + corner.relief, sum.weight + corner.weight);
        if is_second || !shows {
            break;
        }
        is_second = true;
    }
    let color = sum.color / sum.weight;
    let relief = sum.relief / sum.weight;
    return MaterialSample(color.rgb * color.rgb / own.mean, color.a - 0.5, relief.xy, relief.z, relief.w);
}

// `detail` fades it to the material's mean, and `crags` fades its largest layer alone.
fn sample_material(material: u32, place: Place, footprint: Footprint, detail: f32, crags: f32) -> MaterialSample {
    let own = look.materials[material];
    let sizes = own.size * MAGNIFICATIONS;
    // The layer with about a texel to the footprint leads. A coarser one would be a blur. A finer one would show its
    // features again and again, so it gives way if there is another, and is gone once a footprint is a fifth of it.
    let mips = log2(footprint.width / sizes * f32(MATERIAL_SIDE));
    let successors = vec3f(own.layers.y, own.layers.z * crags, 0.0);
    var strengths = own.layers * vec3f(1.0, 1.0, crags) * detail * saturate(2.0 - 10.0 * footprint.width / sizes);
    strengths *= mix(saturate(1.1 + 0.2 * mips), vec3f(1.0), vec3f(1.0, 0.0, 0.0)) * 0.8 + 0.2;
    strengths *= 1.0 - 0.65 * successors * saturate(0.4 * mips - 0.2);
    // Filtering flattens the largest layer, which stands for a mountain's crags, so it gets some of its relief back.
    strengths.z *= clamp(1.0 + 0.35 * mips.z, 1.0, 2.0);

    var sum = MaterialSample(vec3f(1.0), 0.0, vec2f(0.0), own.roughness, 1.0);
    loop {
        let is_next = vec3f(vec3(strengths.x > 0.0, strengths.x == 0.0 && strengths.y > 0.0, strengths.x + strengths.y == 0.0));
        let strength = dot(strengths, is_next);
        strengths *= 1.0 - is_next;
        let layer = sample_layer(material, own, place, footprint, dot(sizes, is_next), strength > 0.0);
        sum.tone *= max(mix(vec3f(1.0), layer.tone, strength), vec3f(0.2));
        sum.height += layer.height * strength;
        sum.lean += layer.lean * strength;
        sum.roughness += (layer.roughness - own.roughness) * strength * is_next.x;
        sum.occlusion *= mix(1.0, layer.occlusion, min(strength, 1.0));
        if !any(strengths > vec3f(0.0)) {
            break;
        }
    }
    return sum;
}
