// The ground that a pixel of the finished picture shows, for what is drawn on it.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import gpu/grid
#import layers/terrain/footprint
#import shading/deferred
#import shading/environment
#import shading/shadows

struct OverlayUniform {
    // Linear red, green and blue.
    color: vec3f,
    // Of a line, in pixels.
    width: f32,
    // Drawn pixels per pixel of the picture.
    scale: vec2f,
    // The jitter that the picture no longer has.
    jitter: vec2f,
    // The side of the index's root, or the interval of the contours, in metres.
    @size(16) metres: f32,
}

@group(3) @binding(0) var<uniform> overlay: OverlayUniform;

// Between so many metres from the eye, trees cease to hide what is drawn on the ground.
const THROUGH_TREES = vec2f(120.0, 300.0);

struct GroundPoint {
    // Metres from the eye, and from there to the next pixel across and down.
    position: vec3f,
    across: vec3f,
    down: vec3f,
    pixel_width: f32,
    // 0 where the pixel shows no ground.
    share: f32,
}

// The ground behind a plant, from the heights that the terrain's shadows keep.
fn ground_behind(pixel: Pixel) -> GroundPoint {
    let cascade = cascade_at(pixel.position, length(pixel.position));
    // Secant steps along the ray, from a guess at how fast it nears the ground.
    var descent = max(-pixel.view_direction.y, 0.0) + 0.4;
    var position = pixel.position;
    var above = cascade_texel(cascade, position).z;
    for (var nth = 0u; nth < 6u; nth++) {
        let advance = above / descent;
        position += pixel.view_direction * advance;
        let next = cascade_texel(cascade, position).z;
        descent = select(descent, clamp((above - next) / advance, 0.05, 3.0), abs(advance) > 0.5);
        above = next;
    }
    let reach = max(light.node_spacing.x, light.node_spacing.y);
    let normal = vec3f(cascade_texel(cascade, position + vec3f(reach, 0.0, 0.0)).z - above, reach, cascade_texel(cascade, position + vec3f(0.0, 0.0, reach)).z - above);
    let width = pixel_width(view_depth(position));
    let facing = min(dot(normal, pixel.ray.along), -0.02 * reach);
    let across = normalize(frame.right) * width;
    let down = -normalize(frame.up) * width;
    let is_far = select(smoothstep(THROUGH_TREES.x, THROUGH_TREES.y, pixel.depth), 1.0, frame.eye.orthographic != 0u);
    let is_low = 1.0 - smoothstep(1.0, 2.0, cascade_texel(cascade, pixel.position).z);
    let share = max(is_far, is_low) * saturate(2.0 - abs(above) / (0.5 + width));
    return GroundPoint(position, across - pixel.ray.along * dot(normal, across) / facing, down - pixel.ray.along * dot(normal, down) / facing, width, share);
}

fn ground_at(at: vec2f) -> GroundPoint {
    let drawn = at * overlay.scale + overlay.jitter;
    let centre = clamp(floor(drawn), vec2f(0.0), frame.size - 1.0) + 0.5;
    let pixel = unpack_gbuffer(centre, load_gbuffer(centre));
    let steps = pixel_steps(pixel);
    var ground = GroundPoint(pixel.position, steps.across, steps.down, pixel_width(pixel.depth), f32(pixel.layer == LAYER_TERRAIN && pixel.data.y == 0u));
    if pixel.layer == LAYER_PLANTS {
        ground = ground_behind(pixel);
    }
    let position = ground.position + ground.across * (drawn.x - centre.x) + ground.down * (drawn.y - centre.y);
    return GroundPoint(position, ground.across * overlay.scale.x, ground.down * overlay.scale.y, ground.pixel_width * overlay.scale.x, ground.share);
}
