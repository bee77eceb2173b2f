// The terrain's shadows, from cascades of shadow heights.

#import constants
#import gpu/frame
#import shading/environment

const_assert MAX_CASCADES == 5u;

// How much a cascade counts at a position. It fades out at its edges and at its reach.
fn cascade_share(own: Cascade, position: vec3f, distance: f32) -> f32 {
    let inside = min(position.xz - own.edges.xy, own.edges.zw - position.xz);
    return saturate(min(min(inside.x, inside.y) * 10.0, (own.reach - distance) * 3.0) / own.reach);
}

// The shares of all cascades but the last, which takes what they leave. Drivers read constant indices faster.
fn cascade_shares(position: vec3f, distance: f32) -> vec4f {
    return vec4f(cascade_share(light.cascades[0], position, distance), cascade_share(light.cascades[1], position, distance), cascade_share(light.cascades[2], position, distance), cascade_share(light.cascades[3], position, distance));
}

// The first cascade that has a share.
fn finest_cascade(shares: vec4f) -> i32 {
    return select(select(select(select(4, 3, shares.w > 0.0), 2, shares.z > 0.0), 1, shares.y > 0.0), 0, shares.x > 0.0);
}

// The finest cascade that covers a position.
fn cascade_at(position: vec3f, distance: f32) -> Cascade {
    return light.cascades[finest_cascade(cascade_shares(position, distance))];
}

// Returns depth in shadow, the penumbra's height, and how far the position is above the ground; in metres.
fn cascade_texel(own: Cascade, position: vec3f) -> vec3f {
    let at = clamp(position.xz * own.to_atlas.xy + own.to_atlas.zw, own.texels.xy, own.texels.zw);
    let texel = textureSampleLevel(shadow_atlas, clamped, at, 0.0);
    return vec3f(texel.xy * own.unit, position.y + light.above_datum - texel.z * light.altitude_unit);
}

// The share of the sun that the terrain lets through to a point `lift` metres above the ground. The ground's own height
// does not enter, so the answer holds at every level of detail.
fn terrain_shadow_at(position: vec3f, lift: f32) -> f32 {
    var shares = cascade_shares(position, length(position) * f32(1u - frame.eye.orthographic));
    var lit = 0.0;
    var left = 1.0;
    loop {
        let index = finest_cascade(shares);
        let is_own = vec4f(vec4i(index) == vec4i(0, 1, 2, 3));
        let share = left * (1.0 - dot(1.0 - shares, is_own));
        let texel = cascade_texel(light.cascades[index], position);
        lit += share * (1.0 - smoothstep(0.0, 1.0, (texel.x - lift) / max(texel.y, 1e-9)));
        left -= share;
        shares *= 1.0 - is_own;
        if !(left > 0.0) {
            break;
        }
    }
    return lit;
}
