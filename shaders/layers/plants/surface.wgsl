// A plant's surface in a pixel of the G-buffer. Meshes and impostors share it, so they look alike.

#import gpu/gbuffer
#import layers/plants/texel
#import shading/environment
#import shading/surface

fn plant_surface(pixel: Pixel) -> Surface {
    let plant = unpack_plant_texel(pixel.data);
    var surface = matte_surface(plant.color * plant.color, plant.normal * inverseSqrt(dot(plant.normal, plant.normal) + 1e-6));
    surface.translucency = plant.translucency;
    surface.sun_visibility = plant.occlusion;
    surface.ambient_visibility = mix(plant.occlusion, 1.0, 0.25);
    surface.sky_openness = openness_and_curvature(place_of(pixel.position)).x;
    surface.height_above_ground = plant.height;
    // A plant's own shadow is in its occlusion, so it reads the shadow map from in front of its own impostor.
    surface.shadow_bias = 1.6 * plant.radius;
    surface.canopy_density = plant.crowding;
    surface.height_in_canopy = plant.relative_height;
    return surface;
}
