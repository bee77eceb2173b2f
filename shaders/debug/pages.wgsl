// The debug view of the virtual texture: a colour for each mip, the edges of pages and sectors, and the cache in a corner.

#import constants
#import debug/hue
#import gpu/frame
#import gpu/fullscreen
#import shading/environment
#import shading/materials/look
#import shading/noise
#import shading/virtual_texture/lookup

fn with_page_colors(material: GroundMaterial, place: Place, footprint: Footprint) -> GroundMaterial {
    var surface = material;
    let address = address_of(place);
    let mip = resident(address, u32(mip_for(footprint))).mip;
    let page = 0.5 - abs(within_page(address, mip) - 0.5);
    let sector = 0.5 - abs(within_page(address, SECTOR_MIP) - 0.5);
    let line = (footprint.width + 0.5 * abs(footprint.axis)) / (FINEST_TEXEL * f32(PAGE_TEXELS));
    surface.albedo = mix(surface.albedo, 0.3 * hue(f32(mip) * 0.19), 0.6) * f32(all(page * f32(1i << mip) > 0.7 * line));
    if address.image_mip <= SECTOR_MIP && any(sector * f32(1u << SECTOR_MIP) < 1.2 * line) {
        surface.albedo = vec3f(0.9);
    }
    return surface;
}

@fragment
fn cache_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let side = 0.4 * min(frame.size.x, frame.size.y);
    let at = (pixel.xy - frame.size) / side + 1.0;
    if any(at < vec2f(0.0)) {
        discard;
    }
    let color = textureSampleLevel(page_colors, clamped, at, 0.0).rgb;
    return encode_color(saturate(2.0 * color * color));
}
