// What a triangle of a block says about its face: its direction and its paint, in one word.

#import constants

// A block with less sky light than this is out of the sun.
const SUNLIT_OPENNESS = 0.86;

fn normal_of(face_word: u32) -> vec3f {
    let face = face_word >> FACE_SHIFT;
    return vec3f(vec3u(face >> 1u) == vec3u(0u, 1u, 2u)) * (f32(face & 1u) * 2.0 - 1.0);
}

// A painted block's linear colour. Alpha is 1 for that, and 0 for rock.
fn paint_of(face_word: u32) -> vec4f {
    let encoded = vec3f((vec3u(face_word) >> vec3u(0u, 8u, 16u)) & vec3u(255u)) / 255.0;
    return vec4f(pow(encoded, vec3f(2.2)), f32((face_word & PAINTED) != 0u));
}

// Ambient occlusion, from how free of blocks a corner is.
fn corner_occlusion(openness: f32) -> f32 {
    return 0.3 + 0.7 * openness * (0.4 + 0.6 * openness);
}
