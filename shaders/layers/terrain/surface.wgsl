// The terrain's surface in a pixel of the G-buffer.

#import constants
#import gpu/dither
#import gpu/gbuffer
#import layers/terrain/footprint
#import shading/environment
#import shading/host_interface
#import shading/host_function
#import shading/materials/triplanar
#import shading/surface
#ifdef DIRECT
#import shading/materials/blend
#else
#import shading/virtual_texture/lookup
#endif
#ifdef SHOW_PAGES
#import debug/pages
#endif

const WALL_ALBEDO = vec3f(0.17, 0.14, 0.11);

fn ground_material(place: Place, footprint: Footprint) -> GroundMaterial {
#ifdef DIRECT
    let material = blend_materials(place, footprint, drape_at(place, footprint.width));
#else
    let material = sample_virtual_texture(place, footprint);
#endif
#ifdef SHOW_PAGES
    return with_page_colors(material, place, footprint);
#else
    return material;
#endif
}

fn terrain_surface(pixel: Pixel) -> Surface {
    let place = place_of(pixel.position);
    let steps = pixel_steps(pixel);
    let face = cross(steps.down, steps.across);
    let is_wall = pixel.data.y != 0u;
    var from_above = ground_material(place, footprint_of(pixel, steps));
    if is_wall {
        from_above = GroundMaterial(WALL_ALBEDO, 0.9, normalize(face), 1.0, 1.0);
    }
    let width = max(sqrt(length(face)), FINEST_TEXEL);
    let own = with_cliff(from_above, pixel.position, max(width * frame.filter_pixels, FINEST_TEXEL), dither_at(pixel.at), tap_pick_at(pixel.at.yx));
    let plan = on_map(place);
    let point = HostPoint(vec3f(plan.x, light.height + pixel.position.y, plan.y), pixel.position, width, light.seconds, frame.surface_values);
    let material = host_surface(point, HostSurface(own.albedo, own.roughness, own.normal, own.occlusion, vec3f(0.0)));

    var surface = matte_surface(material.albedo, material.normal);
    surface.emission = material.emission;
    surface.roughness = material.roughness;
    surface.specular = material.occlusion * saturate(4.0 * (1.0 - material.roughness));
    // What shuts out the sky shuts out some of the sun too.
    surface.sun_visibility = mix(material.occlusion, 1.0, 0.65);
    surface.sky_openness = material.occlusion;
    // The terrain's shadows do not fall on the map's walls.
    surface.height_above_ground = select(0.0, 1e9, is_wall);
    surface.shadow_taps = 4u;
    return surface;
}
