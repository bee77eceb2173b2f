// Builds the horizon map from the height pyramid, and tests boxes against it. The CPU's version in `cull/plants/`
// explains the method.

#import constants

struct EyeInSector {
    line: i32,
    segment: i32,
    past_line: f32,
    past_segment: f32,
}

struct HorizonFrame {
    eyes: array<EyeInSector, 4 * MAX_HEIGHT_LEVELS>,
    slack: vec3f,
    snap: f32,
    units_per_metre: vec2f,
    // Far above all if the ground may hide nothing.
    floor: f32,
    last_row: u32,
    // The eye's height in steps: whole, and what is left. Then metres to a step.
    whole: i32,
    fraction: f32,
    step: f32,
}

// It is in storage, since loops depend on it.
@group(0) @binding(6) var<storage> horizon_frame: HorizonFrame;
@group(0) @binding(7) var<storage> heights: array<i32>;
@group(0) @binding(8) var<storage, read_write> horizons: array<f32>;

fn horizon_index(sector: u32, row: u32, column: u32) -> u32 {
    return (row * 4u + sector) * HORIZON_COLUMNS + column;
}

fn line_depth(eye: EyeInSector, line: i32) -> f32 {
    return max(f32(line * i32(LINE_GAP)) - eye.past_line, 1e-4);
}

fn segments_at(eye: EyeInSector, across: vec2f) -> vec2u {
    return vec2u(eye.segment + vec2i(floor(across + eye.past_segment)));
}

// In metres above the eye, for each unit of a level's depth.
fn rise(steps: i32, level: u32) -> f32 {
    return (f32(steps - horizon_frame.whole) - horizon_frame.fraction) * horizon_frame.step / f32(1u << level);
}

fn page_high(level: u32, axis: u32, line: i32, segment: u32) -> i32 {
    let page = vec2u(u32(line) / (PAGE_SEGMENTS / LINE_GAP), segment / PAGE_SEGMENTS) % LEVEL_PAGES;
    return heights[level * LEVEL_WORDS + HIGHS_START + select(page.x * LEVEL_PAGES + page.y, page.y * LEVEL_PAGES + page.x, axis == 0u)];
}

// A thread for each column.
@compute @workgroup_size(CULL_GROUP)
fn build_horizon_map(@builtin(global_invocation_id) id: vec3u) {
    let sector = id.x / HORIZON_COLUMNS;
    let column = id.x % HORIZON_COLUMNS;
    let axis = sector / 2u;
    let forwards = 1 - 2 * i32(sector % 2u);
    let slopes = vec2f(vec2u(column, column + 1u)) / f32(REACH_SEGMENTS) - 1.0;
    var horizon = -1e30;
    horizons[horizon_index(sector, 0u, column)] = horizon;
    for (var row = 0u; row < horizon_frame.last_row; row += STEP_ROWS) {
        let level = max(row / LEVEL_ROWS, 1u) - 1u;
        let eye = horizon_frame.eyes[sector * MAX_HEIGHT_LEVELS + level];
        let first = i32(row + 1u - level * LEVEL_ROWS);
        let last = first + i32(STEP_ROWS) - 1;
        let depths = vec2f(line_depth(eye, first), line_depth(eye, last));
        let ends = segments_at(eye, vec2f(min(slopes.x * depths.x, slopes.x * depths.y), max(slopes.y * depths.x, slopes.y * depths.y)));
        let lines = eye.line + forwards * vec2i(first, last);
        let near = max(page_high(level, axis, lines.x, ends.x), page_high(level, axis, lines.x, ends.y));
        let far = max(page_high(level, axis, lines.y, ends.x), page_high(level, axis, lines.y, ends.y));
        let steepest = rise(max(near, far), level) / depths;
        let is_clear = max(steepest.x, steepest.y) <= horizon;
        for (var line = first; line <= last; line++) {
            if !is_clear {
                let depth = line_depth(eye, line);
                let start = level * LEVEL_WORDS + (axis * LEVEL_LINES + u32(eye.line + forwards * line) % LEVEL_LINES) * LEVEL_SEGMENTS;
                let segments = start + segments_at(eye, slopes * depth) % LEVEL_SEGMENTS;
                horizon = max(horizon, rise(min(heights[segments.x], heights[segments.y]), level) / depth);
            }
            horizons[horizon_index(sector, u32(line) + level * LEVEL_ROWS, column)] = horizon;
        }
    }
}

fn row_before(sector: u32, depth: f32) -> u32 {
    let level = min(firstLeadingBit(u32(clamp(depth / f32(LEVEL_ROWS * LINE_GAP), 1.0, 1e9))), horizon_frame.last_row / LEVEL_ROWS - 2u);
    let lead = horizon_frame.eyes[sector * MAX_HEIGHT_LEVELS + level].past_line * f32(1u << level);
    let share = (depth + lead) / f32(LEVEL_ROWS * LINE_GAP);
    let rows = select(f32(bitcast<i32>(share) - 0x3f000000) / 8388608.0, share, share < 1.0) * f32(LEVEL_ROWS);
    return u32(clamp(rows - 1e-3, 0.0, f32(horizon_frame.last_row)));
}

// The box is in metres from the eye.
fn is_behind_ground(low: vec3f, high: vec3f) -> bool {
    let farthest = length(max(high, -low));
    let margin = horizon_frame.snap * farthest;
    let slack = dot(horizon_frame.slack, vec3f(1.0, farthest, farthest * farthest)) * horizon_frame.units_per_metre;
    let least = (low.xz - margin) * horizon_frame.units_per_metre;
    let most = (high.xz + margin) * horizon_frame.units_per_metre;
    var is_open = low.y <= horizon_frame.floor;
    for (var sector = 0u; sector < 4u && !is_open; sector++) {
        let spans = select(vec4f(least.y, most.y, least.x, most.x), vec4f(least.x, most.x, least.y, most.y), sector < 2u);
        let depths = select(spans.xy, -spans.yx, sector % 2u == 1u);
        let by_depth = 1.0 / max(depths, vec2f(1e-6));
        let left = spans.z * by_depth;
        let right = spans.w * by_depth;
        let edges = (vec2f(min(left.x, left.y), max(right.x, right.y)) + 1.0) * f32(REACH_SEGMENTS) + vec2f(0.0, 1.0);
        let columns = vec2u(clamp(edges, vec2f(0.0), vec2f(f32(HORIZON_COLUMNS) * f32(depths.y > 0.0))));
        let tops = (high.y + margin) * by_depth;
        let start = horizon_index(sector, row_before(sector, depths.x - select(slack.y, slack.x, sector < 2u)), 0u);
        for (var column = columns.x; column < columns.y && !is_open; column++) {
            is_open = horizons[start + column] <= max(tops.x, tops.y);
        }
    }
    return !is_open;
}
