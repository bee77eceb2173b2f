// Places on the map, and the noise that lies on it. `geometry/map_noise.rs` computes the same noise on the CPU.

#import constants

// Metres east and south of the corner of a block of BLOCK_METRES.
struct Place {
    block: vec2i,
    metres: vec2f,
}

// The ground that a pixel or texel covers: a stroke of this width in metres, along `axis`.
struct Footprint {
    width: f32,
    axis: vec2f,
    // From 0 to 1, it picks one of a filter's taps to stand for all. If it is negative, all are taken.
    pick: f32,
}

// Coarser far from the origin, so only for what has no fine detail.
fn on_map(place: Place) -> vec2f {
    return vec2f(place.block) * BLOCK_METRES + place.metres;
}

fn hash(cell: vec2u, seed: u32) -> u32 {
    var bits = (cell.x * 0x9e3779b1u) ^ (cell.y * 0x85ebca77u) ^ ((seed + 1u) * 0x27d4eb2fu);
    bits = (bits ^ (bits >> 15u)) * 0xc2b2ae3du;
    bits = (bits ^ (bits >> 13u)) * 0x2c1b3c6du;
    return bits ^ (bits >> 16u);
}

// Four numbers from −1 to 1.
fn random4(cell: vec2u, seed: u32) -> vec4f {
    return vec4f(vec4i((vec4u(hash(cell, seed)) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u))) / 127.5 - 1.0;
}

fn rotate(turn: vec2f, point: vec2f) -> vec2f {
    return vec2f(turn.x * point.x - turn.y * point.y, turn.y * point.x + turn.x * point.y);
}

// Four independent noises, and the gradient of the last: its rise across one cell.
struct Octave {
    values: vec4f,
    gradient: vec2f,
}

// Its cells are BLOCK_METRES / √5 / 2^number across. It fades out as they shrink towards `width`.
fn octave(place: Place, number: u32, width: f32) -> Octave {
    let side = 1 - 2 * i32(number & 1u);
    let turn = vec2f(2.0, f32(side));
    let frequency = f32(1i << number) / BLOCK_METRES;
    let at = rotate(turn, place.metres) * frequency;
    let corner = vec2i(2 * place.block.x - side * place.block.y, side * place.block.x + 2 * place.block.y) << vec2u(number);
    let first = bitcast<vec2u>(corner + vec2i(floor(at)));
    let a = random4(first, number);
    let b = random4(first + vec2u(1u, 0u), number);
    let c = random4(first + vec2u(0u, 1u), number);
    let d = random4(first + 1u, number);
    let t = fract(at);
    let share = t * t * (3.0 - 2.0 * t);
    let north = mix(a, b, share.x);
    let south = mix(c, d, share.x);
    let rise = vec2f(mix(b.w - a.w, d.w - c.w, share.y), south.w - north.w) * 6.0 * t * (1.0 - t);
    let strength = saturate(1.6 - 3.6 * width * frequency);
    return Octave(mix(north, south, share.y) * strength, rotate(turn * vec2f(0.447, -0.447), rise) * strength);
}

// Four noises in each of three sizes: about 300, 30 and 3 metres.
struct Noise {
    broad: vec4f,
    medium: vec4f,
    fine: vec4f,
    // The part of the fine noise that is under a metre.
    specks: vec4f,
    // The gradients of rough ground in the two finer sizes.
    knolls: vec2f,
    lumps: vec2f,
}

fn octaves(place: Place, first: u32, count: u32, width: f32) -> Octave {
    var sum = Octave(vec4f(0.0), vec2f(0.0));
    var gain = 1.0;
    for (var number = first; number < first + count && width * f32(1i << number) < 0.45 * BLOCK_METRES; number++) {
        let own = octave(place, number, width);
        sum = Octave(sum.values + gain * own.values, sum.gradient + own.gradient);
        gain *= OCTAVE_GAIN;
    }
    return sum;
}

fn noise_at(place: Place, width: f32) -> Noise {
    let broad = octaves(place, 0u, BROAD_OCTAVES, width);
    let medium = octaves(place, BROAD_OCTAVES, MEDIUM_OCTAVES, width);
    let fine = octaves(place, BROAD_OCTAVES + MEDIUM_OCTAVES, 2u, width);
    let specks = octaves(place, BROAD_OCTAVES + MEDIUM_OCTAVES + 2u, 2u, width);
    return Noise(broad.values, medium.values, fine.values + 0.4 * specks.values, specks.values, medium.gradient, fine.gradient + 1.3 * specks.gradient);
}
