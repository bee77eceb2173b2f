// Names the page that a pixel wants, for a sparse grid of pixels: X, Z, its mip, and the mip that it gets plus one.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import layers/terrain/footprint
#import shading/deferred
#import shading/environment
#import shading/virtual_texture/lookup

@fragment
fn fragment(@builtin(position) texel: vec4f) -> @location(0) vec4u {
    let at = vec2f(min(vec2u(texel.xy) * page_map.stride + page_map.jitter, vec2u(frame.size) - 1u)) + 0.5;
    let pixel = unpack_gbuffer(at, load_gbuffer(at));
    let address = address_of(place_of(pixel.position));
    let mip = u32(mip_for(footprint_of(pixel, pixel_steps(pixel))));
    return vec4u(address.page >> vec2u(mip), mip, (resident(address, mip).mip + 1u) * u32(pixel.layer == LAYER_TERRAIN));
}
