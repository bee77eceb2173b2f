// The terrain's shadows, from cascades of shadow heights.

#import constants
#import gpu/frame
#import shading/environment

// How much a cascade counts at a position. It fades out at its edges and at its reach.
fn cascade_share(index: u32, position: vec3f, distance: f32) -> f32 {
    let edges = light.cascades[index].edges;
    let inside = min(position.xz - edges.xy, edges.zw - position.xz);
    let reach = light.cascades[index].reach;
    return saturate(min(min(inside.x, inside.y) * 10.0, (reach - distance) * 3.0) / reach);
}

// The first cascade from `first` on that covers a position.
fn finest_cascade(first: u32, position: vec3f, distance: f32) -> u32 {
    var index = first;
    loop {
        if cascade_share(index, position, distance) != 0.0 || index + 1u >= MAX_CASCADES {
            break;
        }
        index++;
    }
    return index;
}

// Returns depth in shadow, the penumbra's height, and how far the position is above the ground; in metres.
fn cascade_texel(index: u32, position: vec3f) -> vec3f {
    let own = light.cascades[index];
    let at = clamp(position.xz * own.to_atlas.xy + own.to_atlas.zw, own.texels.xy, own.texels.zw);
    let texel = textureSampleLevel(shadow_atlas, clamped, at, 0.0);
    return vec3f(texel.xy * own.unit, position.y + light.above_datum - texel.z * light.altitude_unit);
}

// The share of the sun that the terrain lets through to a point `lift` metres above the ground. The ground's own height
// does not enter, so the answer holds at every level of detail.
fn terrain_shadow_at(position: vec3f, lift: f32) -> f32 {
    let distance = length(position) * f32(1u - frame.eye.orthographic);
    var lit = 0.0;
    var left = 1.0;
    var index = 0u;
    loop {
        index = finest_cascade(index, position, distance);
        let share = left * cascade_share(index, position, distance);
        let texel = cascade_texel(index, position);
        lit += share * (1.0 - smoothstep(0.0, 1.0, (texel.x - lift) / max(texel.y, 1e-9)));
        left -= share;
        index++;
        if index == MAX_CASCADES || !(left > 0.0) {
            break;
        }
    }
    return lit + left;
}
