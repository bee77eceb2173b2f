// Asks the depth pyramid whether something is hidden.

// What an object can touch: a rectangle in pixels, y down, and its nearest depth value.
struct Footprint {
    low: vec2f,
    high: vec2f,
    nearest: f32,
}

// For each level: where it starts in the buffer, and its width.
struct PyramidLevels {
    levels: array<vec4u, MAX_PYRAMID_LEVELS>,
    // Of the depth buffer that it was built from.
    size: vec2u,
    // Where the level of 4×1 pixels starts; 0 if there is none.
    rows_start: u32,
    // How far from a pixel's centre its samples may lie.
    spread: f32,
}

@group(0) @binding(3) var<uniform> pyramid_shape: PyramidLevels;
@group(0) @binding(4) var<storage> pyramid: array<f32>;

// Pixels and a depth value. A point that reaches the near plane gets a depth that nothing can hide.
fn on_screen(clip: vec4f) -> vec3f {
    let ndc = clip.xyz / clip.w;
    let pixels = (ndc.xy * vec2f(0.5, -0.5) + 0.5) * vec2f(pyramid_shape.size);
    return select(vec3f(0.0, 0.0, 2.0), vec3f(pixels, ndc.z), clip.w > clip.z && clip.w > 0.0);
}

fn box_footprint(eye: Eye, low: vec3i, high: vec3i) -> Footprint {
    return footprint_between(eye, relative(eye, low), relative(eye, high));
}

// Of a box between two corners, in metres from the eye.
fn footprint_between(eye: Eye, a: vec3f, b: vec3f) -> Footprint {
    let m = eye.clip_from_relative;
    let bottom = m[1] * a.y + m[3];
    let top = m[1] * b.y + m[3];
    let north_west = m[0] * a.x + m[2] * a.z;
    let north_east = m[0] * b.x + m[2] * a.z;
    let south_west = m[0] * a.x + m[2] * b.z;
    let south_east = m[0] * b.x + m[2] * b.z;
    let p0 = on_screen(north_west + bottom);
    let p1 = on_screen(north_east + bottom);
    let p2 = on_screen(south_west + bottom);
    let p3 = on_screen(south_east + bottom);
    let p4 = on_screen(north_west + top);
    let p5 = on_screen(north_east + top);
    let p6 = on_screen(south_west + top);
    let p7 = on_screen(south_east + top);
    let least = min(min(min(p0, p1), min(p2, p3)), min(min(p4, p5), min(p6, p7)));
    let most = max(max(max(p0, p1), max(p2, p3)), max(max(p4, p5), max(p6, p7)));
    return Footprint(least.xy, most.xy, most.z);
}

// The quad from vertex `first`, as it is stitched.
fn quad_footprint(eye: Eye, tile: Tile, first: vec2u) -> Footprint {
    let a = vertex_on_screen(eye, tile, first);
    let b = vertex_on_screen(eye, tile, first + vec2u(1u, 0u));
    let c = vertex_on_screen(eye, tile, first + vec2u(0u, 1u));
    let d = vertex_on_screen(eye, tile, first + 1u);
    let most = max(max(a, b), max(c, d));
    return Footprint(min(min(a, b), min(c, d)).xy, most.xy, most.z);
}

fn vertex_on_screen(eye: Eye, tile: Tile, vertex: vec2u) -> vec3f {
    return on_screen(eye.clip_from_relative * vec4f(relative(eye, grid_point(eye, tile, stitch(tile, vertex))), 1.0));
}

// True also if it covers no sample.
fn is_hidden(footprint: Footprint) -> bool {
    if footprint.nearest >= 1.0 {
        return false;
    }
    let reach = SNAP_PIXELS + pyramid_shape.spread;
    let low = max(ceil(footprint.low - (0.5 + reach)), vec2f(0.0));
    let high = min(floor(footprint.high - (0.5 - reach)), vec2f(pyramid_shape.size - 1u));
    if any(low > high) {
        return true;
    }
    // The finest level at which 4×4 texels cover it wherever it lies; or, if it is thin, single rows of pixels.
    let span = vec2u(high - low);
    let square = max(firstLeadingBit(max(span.x, span.y) * 11u / 32u * 2u + 1u), PYRAMID_BASE_SHIFT);
    let is_thin = ((span.x >> PYRAMID_BASE_SHIFT) + 2u) * (span.y + 1u) <= 20u && pyramid_shape.rows_start != 0u;
    let shift = select(vec2u(square), vec2u(PYRAMID_BASE_SHIFT, 0u), is_thin);
    let first = vec2u(low) >> shift;
    let last = vec2u(high) >> shift;
    var level = pyramid_shape.levels[shift.x - PYRAMID_BASE_SHIFT];
    level.x = select(level.x, pyramid_shape.rows_start, is_thin);
    let limit = footprint.nearest * (1.0 + DEPTH_SHARE) + DEPTH_STEP;
    var at = first;
    while at.y <= last.y {
        if pyramid[level.x + at.y * level.y + at.x] <= limit {
            return false;
        }
        at = select(vec2u(at.x + 1u, at.y), vec2u(first.x, at.y + 1u), at.x == last.x);
    }
    return true;
}
