// Tests a box against the depth pyramid (Hi-Z).

#import constants

// What an object can touch: a rectangle in pixels, y down, and its nearest depth value.
struct ScreenBounds {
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

@group(0) @binding(1) var<uniform> pyramid_levels: PyramidLevels;
@group(0) @binding(2) var<storage> pyramid: array<f32>;

// Returns pixels and a depth value. A point that reaches the near plane gets a depth that nothing can hide.
fn on_screen(clip: vec4f) -> vec3f {
    let ndc = clip.xyz / clip.w;
    let pixels = (ndc.xy * vec2f(0.5, -0.5) + 0.5) * vec2f(pyramid_levels.size);
    return select(vec3f(0.0, 0.0, 2.0), vec3f(pixels, ndc.z), clip.w > clip.z && clip.w > 0.0);
}

// The screen bounds of the box between two corners, which are in metres from the eye. `m` takes those to clip space.
fn project_box(m: mat4x4f, a: vec3f, b: vec3f) -> ScreenBounds {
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
    return ScreenBounds(least.xy, most.xy, most.z);
}

// Whether the pyramid is nearer in every pixel of the bounds. That is true also if they cover no sample.
fn is_hidden(bounds: ScreenBounds) -> bool {
    if bounds.nearest >= 1.0 {
        return false;
    }
    let reach = SNAP_PIXELS + pyramid_levels.spread;
    let low = max(ceil(bounds.low - (0.5 + reach)), vec2f(0.0));
    let high = min(floor(bounds.high - (0.5 - reach)), vec2f(pyramid_levels.size - 1u));
    if any(low > high) {
        return true;
    }
    // The finest level at which 4×4 texels cover it wherever it lies; or, if it is thin, single rows of pixels.
    let span = vec2u(high - low);
    let square = max(firstLeadingBit(max(span.x, span.y) * 11u / 32u * 2u + 1u), PYRAMID_BASE_SHIFT);
    let is_thin = ((span.x >> PYRAMID_BASE_SHIFT) + 2u) * (span.y + 1u) <= 20u && pyramid_levels.rows_start != 0u;
    let shift = select(vec2u(square), vec2u(PYRAMID_BASE_SHIFT, 0u), is_thin);
    let first = vec2u(low) >> shift;
    let last = vec2u(high) >> shift;
    var level = pyramid_levels.levels[shift.x - PYRAMID_BASE_SHIFT];
    level.x = select(level.x, pyramid_levels.rows_start, is_thin);
    let limit = bounds.nearest * (1.0 + DEPTH_SHARE) + DEPTH_STEP;
    var at = first;
    while at.y <= last.y {
        if pyramid[level.x + at.y * level.y + at.x] <= limit {
            return false;
        }
        at = select(vec2u(at.x + 1u, at.y), vec2u(first.x, at.y + 1u), at.x == last.x);
    }
    return true;
}
