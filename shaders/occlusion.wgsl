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
    let a = relative(eye, low);
    let b = relative(eye, high);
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

// True also if it covers no pixel's centre.
fn is_hidden(footprint: Footprint) -> bool {
    if footprint.nearest >= 1.0 {
        return false;
    }
    let low = max(ceil(footprint.low - (0.5 + SNAP_PIXELS)), vec2f(0.0));
    let high = min(floor(footprint.high - (0.5 - SNAP_PIXELS)), vec2f(pyramid_shape.size - 1u));
    if any(low > high) {
        return true;
    }
    // The finest level at which 4×4 texels cover it wherever it lies.
    let span = u32(max(high.x - low.x, high.y - low.y));
    let shift = max(firstLeadingBit(max(span, 1u) * 11u / 32u * 2u + 1u), PYRAMID_BASE_SHIFT);
    let first = vec2u(low) >> vec2u(shift);
    let last = vec2u(high) >> vec2u(shift);
    let level = pyramid_shape.levels[shift - PYRAMID_BASE_SHIFT];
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
