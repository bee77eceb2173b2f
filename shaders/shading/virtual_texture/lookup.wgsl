// Reads the virtual texture. See `surface/pages.rs` and `surface/sectors.rs`.

#import constants
#import gpu/atlas
#import gpu/list
#import gpu/mip
#import shading/environment
#import shading/materials/look
#import shading/noise

struct PageMap {
    // The first sector that has an entry in the indirection.
    first_sector: vec2i,
    // The last page of mip 0 that is on the map.
    last_page: vec2i,
    // The mips of the world's image.
    top_mip: u32,
    world_mip: u32,
    // Pages along a side of the cache.
    columns: f32,
    // The feedback looks at one pixel in each square of this side, at this offset.
    stride: u32,
    @size(16) jitter: vec2u,
}

@group(3) @binding(3) var<uniform> page_map: PageMap;
@group(3) @binding(4) var indirection: texture_2d<u32>;
// Albedo, as its square root, and roughness.
@group(3) @binding(5) var page_colors: texture_2d<f32>;
// The normal's X and Z, occlusion, and steepness.
@group(3) @binding(6) var page_reliefs: texture_2d<f32>;

// A point of the virtual texture.
struct Address {
    // The page of mip 0, and where in it.
    page: vec2u,
    within: vec2f,
    // Where its sector's image starts in the indirection, and that image's finest mip; past every mip if it has none.
    image: u32,
    image_mip: u32,
}

fn indirect(index: u32) -> u32 {
    return textureLoad(indirection, list_texel(index), 0).x;
}

fn address_of(place: Place) -> Address {
    let per_metre = 1.0 / (FINEST_TEXEL * f32(PAGE_TEXELS));
    let at = place.metres * per_metre;
    let unbounded = place.block * i32(BLOCK_METRES * per_metre) + vec2i(floor(at));
    let page = clamp(unbounded, vec2i(0), page_map.last_page);
    let sector = (page >> vec2u(SECTOR_MIP)) - page_map.first_sector;
    let near = vec2u(clamp(sector, vec2i(0), vec2i(i32(NEAR_SECTORS) - 1)));
    let entry = indirect(near.y * NEAR_SECTORS + near.x) * u32(all(vec2i(near) == sector));
    return Address(vec2u(page), fract(at), entry >> 4u, select(entry & 15u, 99u, entry == 0u));
}

// A resident page: its slot plus one, or 0 if there is none at all.
struct Resident {
    slot: u32,
    mip: u32,
}

// The page of a mip, or the nearest coarser one that is in the cache.
fn resident(address: Address, wanted: u32) -> Resident {
    var found = Resident(0u, 0u);
    var mip = min(max(wanted, min(address.image_mip, page_map.world_mip)), page_map.top_mip);
    while found.slot == 0u && mip <= page_map.top_mip {
        let in_sector = mip >= address.image_mip && mip <= SECTOR_MIP;
        mip = select(max(mip, page_map.world_mip), mip, in_sector);
        // An image lists its mips from the coarsest, each row by row.
        let depth = select(page_map.top_mip, SECTOR_MIP, in_sector) - mip;
        let page = (address.page >> vec2u(mip)) & vec2u((1u << depth) - 1u);
        let start = select(NEAR_SECTORS * NEAR_SECTORS, address.image, in_sector) + (((1u << (2u * depth)) - 1u) & 0x55555555u);
        found = Resident(indirect(start + (page.y << depth) + page.x), mip);
        mip++;
    }
    return found;
}

// From 0 to 1 across the page of a mip.
fn within_page(address: Address, mip: u32) -> vec2f {
    return (vec2f(vec2i(address.page & vec2u((1u << mip) - 1u))) + address.within) / f32(1i << mip);
}

// The mip for a footprint, and how far it has faded into the next.
fn mip_for(footprint: Footprint) -> f32 {
    return clamp(log2(footprint.width / FINEST_TEXEL), 0.0, f32(page_map.top_mip));
}

// The filter is brilinear and anisotropic. The taps are taken here, as no sampler can filter between two pages.
fn sample_virtual_texture(place: Place, footprint: Footprint) -> GroundMaterial {
    let address = address_of(place);
    let picks = footprint.pick >= 0.0;
    let wanted = select(brilinear(mip_for(footprint)), floor(brilinear(mip_for(footprint)) + 0.999 * footprint.pick), picks);
    let side = f32(PAGE_TEXELS + 2u * PAGE_BORDER);
    var color = vec4f(0.0);
    var relief = vec4f(0.0);
    var mip = floor(wanted);
    loop {
        let page = resident(address, u32(mip));
        let corner = slot_corner(page.slot, page_map.columns, side);
        let centre = f32(PAGE_BORDER) + within_page(address, page.mip) * f32(PAGE_TEXELS);
        let axis = footprint.axis / (FINEST_TEXEL * f32(1i << page.mip));
        let taps = select(clamp(round(0.75 * length(axis)), 1.0, f32(MAX_TAPS)), 1.0, picks);
        let weight = (1.0 - abs(wanted - mip)) / taps;
        var tap = select(0.5 - 0.5 * taps, (footprint.pick - 0.5) * saturate(length(axis) - 1.0), picks);
        loop {
            let at = atlas_uv(corner, centre + axis * (tap / taps), page_map.columns * side);
            color += weight * textureSampleLevel(page_colors, clamped, at, 0.0);
            relief += weight * textureSampleLevel(page_reliefs, clamped, at, 0.0);
            tap += 1.0;
            if !(tap < 0.5 * taps) {
                break;
            }
        }
        mip += 1.0;
        if !(mip < wanted + 1.0) {
            break;
        }
    }
    let lean = 2.0 * relief.xy - 1.0;
    let normal = vec3f(lean.x, sqrt(max(1.0 - dot(lean, lean), 0.0)), lean.y);
    return GroundMaterial(color.rgb * color.rgb, color.a, normal, relief.z, relief.w);
}
