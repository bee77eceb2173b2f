// A plant as the instance table holds it. Drawing and culling share this. The CPU packs the same bits.

struct Plant {
    // Where it stands, on the plants' grid.
    foot: vec3i,
    model: u32,
    // A share of its kind's range.
    reach: f32,
    // In radians, clockwise from above.
    yaw: f32,
    // Zero if there is no plant.
    scale: f32,
}

fn unpack_plant(texel: vec4u) -> Plant {
    let traits = texel.w;
    let reach = bitcast<f32>(0x3f800000u - ((traits << 14u) & (63u << 20u)));
    let scale = bitcast<f32>(0x3d800000u + ((traits >> 21u) << 15u)) * f32(traits >> 21u != 0u);
    return Plant(bitcast<vec3i>(texel.xyz), traits & 63u, reach, f32((traits >> 12u) & 511u) * (6.2831853 / 512.0), scale);
}
