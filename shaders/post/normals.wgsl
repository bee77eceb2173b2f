// The normal and the class of each pixel of the G-buffer. Still water is drawn over it afterwards.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import layers/caves/block
#import layers/models/texel
#import layers/plants/texel
#import layers/terrain/footprint
#import shading/deferred
#import shading/environment
#import shading/rivers
#import shading/water/surface

// The normal of the triangle as it is drawn, on the flat map.
fn ground_normal(pixel: Pixel) -> vec3f {
    let steps = pixel_steps(pixel);
    let drawn = normalize(cross(normalize(steps.down), normalize(steps.across)));
    return drawn - vec3f(pixel.position.x, 0.0, pixel.position.z) * (2.0 * frame.eye.curvature * drawn.y);
}

fn is_river(pixel: Pixel) -> bool {
    let cover = river_cover(pixel.position, inland_water_at(place_of(pixel.position)), 0.0);
    return light.river_rise > 0.0 && pixel.data.y == 0u && cover > 0.5;
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let pixel = unpack_gbuffer(at.xy, load_gbuffer(at.xy));
    var found = vec4f(0.0);
    if pixel.layer == LAYER_TERRAIN {
        found = select(vec4f(ground_normal(pixel), f32(CLASS_GROUND)), vec4f(0.0, 1.0, 0.0, f32(CLASS_WATER)), is_river(pixel));
    } else if pixel.layer == LAYER_PLANTS {
        found = vec4f(unpack_plant_texel(pixel.data).normal, f32(CLASS_PLANT));
    } else if pixel.layer == LAYER_CAVES {
        found = vec4f(normal_of(pixel.data.x), f32(CLASS_CAVE));
    } else if pixel.layer == LAYER_MODELS {
        found = vec4f(unpack_model_texel(pixel.data).normal, f32(CLASS_MODEL));
    }
    return vec4f(found.xyz * inverseSqrt(dot(found.xyz, found.xyz) + 1e-12), found.w);
}
