// The roads at a place, from their centre lines. `surface/road_index.rs` lists those.

#import constants
#import gpu/list
#import shading/materials/look
#import shading/materials/rules
#import shading/materials/slopes
#import shading/noise

// Metres from the middle of a road to the tracks of its wheels, and half the width of each.
const WHEEL_TRACK = vec2f(0.85, 0.38);

struct RoadCover {
    // The share of each material that roads lay down, and of all together.
    weights: Weights,
    share: f32,
    // How much of it wheels have worn smooth.
    worn: f32,
}

fn road_word(index: u32) -> u32 {
    return textureLoad(slope_table, list_texel(look.roads_start + index), 0).x;
}

// `width` is the footprint's, and `fray`, from −1 to 1, moves the edges.
fn roads_at(place: Place, width: f32, fray: f32) -> RoadCover {
    let cell = clamp(vec2i(on_map(place) / look.road_cell), vec2i(0), vec2i(i32(ROAD_CELLS) - 1));
    let at = (vec2f(place.block) * BLOCK_METRES - vec2f(cell) * look.road_cell) + place.metres;
    let entry = u32(cell.y) * ROAD_CELLS + u32(cell.x);
    let end = road_word(entry + 1u);
    var laid = Weights(vec4f(0.0), vec4f(0.0));
    // The distance to the nearest middle, and half the width of that road.
    var nearest = vec2f(1e9, 0.0);
    for (var word = road_word(entry); word < end; word += ROAD_SEGMENT_WORDS) {
        let ends = bitcast<vec4f>(vec4u(road_word(word), road_word(word + 1u), road_word(word + 2u), road_word(word + 3u)));
        let style = road_word(word + 4u);
        let span = ends.zw - ends.xy;
        let distance = length(at - ends.xy - span * saturate(dot(at - ends.xy, span) / max(dot(span, span), 1e-12)));
        let half_width = bitcast<f32>(style);
        let reach = half_width + fray * min(0.12 * half_width, 0.2);
        let blur = max(width, min(0.1 * half_width, 0.12));
        let share = saturate((min(distance + 0.5 * blur, reach) - max(distance - 0.5 * blur, -reach)) / blur);
        // Neighbouring segments overlap, so shares do not add up.
        let own = only(style & 7u);
        laid = Weights(mix(min(laid.first, vec4f(1.0 - share)), max(laid.first, vec4f(share)), own.first), mix(min(laid.second, vec4f(1.0 - share)), max(laid.second, vec4f(share)), own.second));
        nearest = select(nearest, vec2f(distance, half_width), distance < nearest.x);
    }
    // A cell lists no road that is farther away than its margin.
    let fade = saturate(2.0 - width / (ROAD_MARGIN * look.road_cell));
    let share = fade * saturate(dot(laid.first + laid.second, vec4f(1.0)));
    let track = 1.0 - smoothstep(0.3, 1.0 + width / WHEEL_TRACK.y, abs(nearest.x - WHEEL_TRACK.x + 0.1 * fray) / WHEEL_TRACK.y);
    return RoadCover(Weights(laid.first * fade, laid.second * fade), share, share * track * saturate(2.0 * nearest.y - 2.0) * saturate(1.5 - width));
}
