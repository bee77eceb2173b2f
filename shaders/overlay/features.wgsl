// Draws an overlay's lines, areas and points on the ground. `overlay/index.rs` describes the quadtree that it reads.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import overlay/ground
#import shading/environment

@group(3) @binding(1) var shape_index: texture_2d<u32>;

// On ground that is seen at a more glancing angle than one in so many, lines get thinner.
const MAX_STRETCH = 12.0;
// Pixels: the dark edge that sets a line off, and what a point's radius has over half a line's width.
const CASING = 1.0;
const POINT_RADIUS = 3.0;
const FILL_OPACITY = 0.25;

fn index_texel(number: u32) -> vec4u {
    return textureLoad(shape_index, vec2u(number % INDEX_WIDTH, number / INDEX_WIDTH), 0);
}

// The ground's metres east and south per pixel across and down, with its longer axis kept within `most`.
fn plan_per_pixel(ground: GroundPoint, most: f32) -> mat2x2f {
    let long = select(ground.across.xz, ground.down.xz, length(ground.down.xz) > length(ground.across.xz));
    let axis = long / max(length(long), 1e-9);
    let along = vec2f(dot(ground.across.xz, axis), dot(ground.down.xz, axis));
    let excess = 1.0 - min(most / max(length(along), 1e-9), 1.0);
    return mat2x2f(ground.across.xz - axis * along.x * excess, ground.down.xz - axis * along.y * excess);
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let ground = ground_at(at.xy);
    let steps = plan_per_pixel(ground, MAX_STRETCH * ground.pixel_width);
    let radii = 0.5 * overlay.width + vec2f(0.0, POINT_RADIUS);
    let reach = (radii.y + CASING + 0.5) * length(vec4f(steps[0], steps[1]));

    // The smallest node whose margin holds all that can touch the pixel.
    let place = place_of(ground.position);
    var corner = -vec2f(place.block) * BLOCK_METRES;
    var side = overlay.metres;
    var node = index_texel(0u);
    while node.x != 0u && 0.5 * side * NODE_MARGIN >= reach && ground.share > 0.0 {
        side *= 0.5;
        let quadrant = step(corner + side, place.metres);
        corner += quadrant * side;
        node = index_texel(node.x + u32(quadrant.x + 2.0 * quadrant.y));
    }

    let own = (place.metres - corner) / side;
    let area = determinant(steps);
    let to_pixels = mat2x2f(steps[1].y, -steps[0].y, -steps[1].x, steps[0].x) * (side / select(area, 1e-12, abs(area) < 1e-12));
    let count = select(0u, node.z, ground.share > 0.0 && all(abs(own - 0.5) <= vec2f(0.51)));
    // Pixels outside the nearest line or point.
    var outside = 1e9;
    var winding = 0i;
    for (var nth = 0u; nth < count; nth++) {
        let item = index_texel(node.y + nth);
        let ends = vec4f(vec4i(item >> vec4u(8u))) / 8388608.0 - 0.5 - own.xyxy;
        let crosses = (ends.y < 0.0) != (ends.w < 0.0) && (ends.x * ends.w > ends.y * ends.z) == (ends.w > ends.y);
        winding += select(0i, (i32(item.y & 255u) - 128i) * select(-1i, 1i, ends.w > ends.y), crosses);
        let run = ends.zw - ends.xy;
        // The point nearest on the map comes first, so that a long segment keeps its precision in pixels.
        let share = saturate(-dot(ends.xy, run) / max(dot(run, run), 1e-30));
        let start = to_pixels * (ends.xy + run * share);
        let along = to_pixels * run;
        let nearest = start + along * clamp(-dot(start, along) / max(dot(along, along), 1e-30), -share, 1.0 - share);
        outside = min(outside, length(nearest) - select(radii.x, radii.y, (item.x & 255u) == ITEM_POINT));
    }

    let color = encode_color(overlay.color).rgb;
    let fill = FILL_OPACITY * f32(winding != 0i);
    let casing = 0.45 * saturate(CASING + 0.5 - outside);
    let under = vec4f(color * fill * (1.0 - casing), casing + fill * (1.0 - casing));
    return mix(under, vec4f(color, 1.0), saturate(0.5 - outside)) * select(0.0, ground.share, count > 0u);
}
