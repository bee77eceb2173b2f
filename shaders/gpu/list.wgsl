// Long lists are stored row by row in textures, which every tier can read in a vertex shader.

#import constants

fn list_texel(entry: u32) -> vec2u {
    return vec2u(entry % LIST_WIDTH, entry / LIST_WIDTH);
}
