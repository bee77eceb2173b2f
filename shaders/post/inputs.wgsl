// What the passes of the post stage read, in group 1.

#import gpu/frame

struct PostUniform {
    // From this frame's clip space to the last one's, which is given the same jitter.
    reprojection: mat4x4f,
    // The finished picture's, in pixels.
    size: vec2f,
    // The new frame's share where the picture stands still.
    least_share: f32,
    // 1 if nothing has changed since the last frame, so that all of the history holds.
    is_held: f32,
    // How far the exposure moves towards what this frame asks for: 1 after a cut.
    adaptation: f32,
    // The exposure brightens by no more than this factor.
    most_gain: f32,
    // 1 if the frame has a G-buffer, in which plants and models leave their motion.
    has_gbuffer: u32,
}

@group(1) @binding(0) var<uniform> post: PostUniform;
@group(1) @binding(1) var post_sampler: sampler;
// Linear light with premultiplied alpha. Alpha is 0 where the host's own picture shows.
@group(1) @binding(2) var image: texture_2d<f32>;
// What the pass wrote in the last frame; for tone mapping, the exposure.
@group(1) @binding(3) var earlier: texture_2d<f32>;
