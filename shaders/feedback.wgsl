// Names the page that a pixel wants, for a sparse grid of pixels: X, Z, its mip, and the mip that it gets plus one.

@fragment
fn fragment(@builtin(position) texel: vec4f) -> @location(0) vec4u {
    let ground = ground_at(min(vec2u(texel.xy) * page_map.stride + page_map.jitter, vec2u(frame.size) - 1u));
    let address = address_of(place_of(ground.position));
    let mip = u32(mip_for(footprint_of(ground)));
    return vec4u(address.page >> vec2u(mip), mip, (resident(address, mip).mip + 1u) * u32(ground.depth > 0.0));
}
