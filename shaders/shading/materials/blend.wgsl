// Blends the ground's materials at a place. Pages are baked from it, and direct shading calls it for every pixel.

#import constants
#import shading/environment
#import shading/materials/look
#import shading/materials/roads
#import shading/materials/rules
#import shading/materials/slopes
#import shading/materials/tiling
#import shading/noise
#import shading/rivers

@group(3) @binding(6) var drape: texture_2d<f32>;

// What a deep river scatters back.
const RIVER_ALBEDO = vec3f(0.012, 0.05, 0.052);
// What gravel and dirt turn into under wheels.
const ROAD_DUST = vec3f(0.3, 0.25, 0.185);
// Degrees between which a pattern from above gives way to one from the side.
const STEEP = vec2f(41.0, 52.0);

// The crowns of a forest, seen from afar: how high the canopy is from 0 to 1, a number for the tree, and how it leans.
fn crowns_at(place: Place) -> vec4f {
    let at = rotate(vec2f(160.0, 60.0), place.metres) / BLOCK_METRES - 0.5;
    let first = vec2i(160 * place.block.x - 60 * place.block.y, 60 * place.block.x + 160 * place.block.y);
    var best = vec4f(0.0);
    for (var nth = 0u; nth < 4u; nth++) {
        let corner = floor(at) + vec2f(vec2i(vec2u(nth & 1u, nth >> 1u)));
        let random = random4(bitcast<vec2u>(first + vec2i(corner)), 31u);
        let away = at - corner - 0.42 * random.xy;
        let height = (0.7 + 0.3 * random.z) * (1.0 - 1.5 * length(away));
        best = select(best, vec4f(height, random.w, normalize(away + 1e-6)), height > best.x);
    }
    return best;
}

// Factors on the albedo that no image is large enough to hold: dry and lush meadow, beds and stains in the rock.
fn weathering(green: f32, stone: f32, soil: f32, altitude: f32, curvature: f32, noise: Noise, width: f32) -> vec3f {
    let dry = 0.25 + 0.55 * noise.broad.y + 0.3 * noise.medium.y + 0.2 * noise.fine.y - 0.7 * curvature;
    let growth = 0.2 * noise.broad.z + 0.06 * noise.medium.z + 0.05 * noise.fine.z;
    let meadow = vec3f(0.5, 0.06, 0.3) * dry + vec3f(0.9, 1.0, 0.7) * (growth - 0.12);
    let bed = Place(vec2i(0), vec2f(altitude + 45.0 * noise.broad.w + 6.0 * noise.medium.x, 0.0));
    let beds = octave(bed, 3u, width).values + 0.8 * octave(bed, 5u, 2.0 * width).values;
    let rust = 0.6 * noise.broad.z + 0.4 * noise.medium.z + 0.6 * beds.y;
    let rock = vec3f(0.12, 0.0, -0.15) * rust + 0.24 * (beds.x + 0.8 * noise.broad.x + 0.5 * noise.medium.y) - 0.5 * curvature - 0.45;
    // Level beds from deep red to buff, which also colour the soil that has come down from them.
    let strata = look.strata * (stone + 0.45 * soil) * (octave(Place(vec2i(0), vec2f(altitude + 8.0 * noise.broad.w, 0.0)), 2u, 0.5 * width).values.z + 0.55 * beds.z);
    return exp2(vec3f(0.3, 0.68, 0.9) * strata + green * meadow + stone * rock + soil * (0.13 * noise.broad.x + 0.03 * noise.medium.x) + (0.13 * soil + 0.1 * green + 0.3 * stone + 0.05) * noise.specks.z);
}

// A cartographer's tints, from green lowland through buff and brown to white. `height` runs from 0 to 1.
fn height_tint(height: f32) -> vec3f {
    var tint = mix(vec3f(0.1, 0.21, 0.11), vec3f(0.23, 0.32, 0.13), saturate(height / 0.2));
    tint = mix(tint, vec3f(0.46, 0.41, 0.19), saturate((height - 0.2) / 0.2));
    tint = mix(tint, vec3f(0.38, 0.22, 0.11), saturate((height - 0.4) / 0.25));
    return mix(tint, vec3f(0.62, 0.6, 0.6), saturate((height - 0.68) / 0.27));
}

// The drape's colour as its square root, times its alpha.
fn drape_at(place: Place, width: f32) -> vec4f {
    let at = on_image(place, look.to_drape);
    let level = image_level(at, look.to_drape, textureDimensions(drape), width);
    return textureSampleLevel(drape, clamped, at, level.x) * level.y;
}

// `photo` is as `drape_at` returns it.
fn blend_materials(place: Place, footprint: Footprint, photo: vec4f) -> GroundMaterial {
    let width = footprint.width;
    let sampled = sample_ground(place, width);
    let shape = sampled[0];
    let noise = noise_at(place, width);
    let broad = openness_and_curvature(place);
    let level = inverseSqrt(1.0 + dot(shape.xy, shape.xy));
    let slope = degrees(atan(length(shape.xy)));
    let curvature = broad.y + 0.6 * shape.z;
    let water = inland_water_at(place);
    var left = overlaid(weights_at(place, width, vec3f(slope, shape.w, curvature), shape.y * level, noise, water), sampled[1], sampled[2]);
    let road = roads_at(place, width, clamp(noise.fine.y + noise.specks.x, -1.0, 1.0));
    left = overlaid(left, road.weights.first, road.weights.second);
    let steepness = smoothstep(STEEP.x, STEEP.y, slope + 3.0 * noise.fine.x) * (1.0 - road.share);

    // The strongest materials in turn. Where they meet, the higher texel wins.
    var shown = Weights(vec4f(0.0), vec4f(0.0));
    var albedo = vec3f(0.0);
    var relief = vec4f(0.0);
    for (var nth = 0u; nth < 4u; nth++) {
        let pairs = max(left.first, left.second);
        let most = max(max(pairs.x, pairs.y), max(pairs.z, pairs.w));
        let numbers = max(vec4f(0.0, 1.0, 2.0, 3.0) * vec4f(left.first == vec4f(most)), vec4f(4.0, 5.0, 6.0, 7.0) * vec4f(left.second == vec4f(most)));
        let material = u32(max(max(numbers.x, numbers.y), max(numbers.z, numbers.w)));
        let texel = sample_material(material, place, footprint, 1.0 - steepness, saturate(0.1 + slope / 30.0));
        let weight = (most - 0.04) * (most - 0.04) * exp2(9.0 * texel.height);
        let own = only(material);
        albedo += weight * look.materials[material].albedo * texel.tone;
        relief += weight * vec4f(texel.lean, texel.roughness, texel.occlusion);
        shown = Weights(shown.first + weight * own.first, shown.second + weight * own.second);
        left = Weights(left.first * (1.0 - own.first), left.second * (1.0 - own.second));
        if all(max(left.first, left.second) <= vec4f(0.04)) {
            break;
        }
    }
    let total = dot(shown.first + shown.second, vec4f(1.0));
    shown = Weights(shown.first / total, shown.second / total);
    relief /= total;
    albedo /= total;

    let stone = dot(shown.second.xyz, vec3f(1.0));
    let snow = shown.second.w;
    // Old snow is not white, and its shape shows only below the film's shoulder.
    albedo *= 1.0 - 0.36 * snow;
    // A pattern from above would run down a wall in streaks.
    var stains = noise;
    stains.medium *= 1.0 - 0.7 * steepness;
    stains.fine *= 1.0 - steepness;
    stains.specks *= 1.0 - steepness;
    albedo *= weathering(shown.first.x + shown.first.y, stone, shown.first.z + shown.first.w, shape.w, curvature, stains, width);
    // Ground is rougher than its samples can say.
    let unsampled = saturate(max(look.spacing.x, look.spacing.y) / 20.0);
    let rugged = (0.15 + saturate(slope / 30.0)) * (0.05 + 0.09 * stone - 0.015 * snow) * (1.0 - steepness);
    var lean = relief.xy - rugged * (noise.knolls * (0.3 + unsampled) + 0.7 * noise.lumps);
    let occlusion = relief.w * (1.0 - 0.6 * saturate(shape.z));

    // A road is rolled flat, and pale with dust.
    lean *= 1.0 - 0.55 * road.share - 0.25 * road.worn;
    let dust = ROAD_DUST * exp2(0.2 * noise.medium.y + 0.12 * noise.fine.z + 0.06 * noise.specks.y);
    albedo = mix(albedo, dust, (0.4 * road.share + 0.35 * road.worn) * (road.weights.second.x + 0.3 * road.weights.first.z));

    let wooded = shown.first.y * look.canopy * smoothstep(0.06, 0.3, width);
    let crowns = crowns_at(place);
    let resolved = smoothstep(0.3, 1.2, width) * saturate(1.3 - 0.25 * width);
    let stand = noise.medium.w + 0.7 * noise.broad.w + 1.2 * resolved * crowns.y;
    let leaves = look.canopy_albedo * exp2(vec3f(0.42, 0.3, 0.12) * stand + 0.25 * noise.medium.z) * mix(1.0, 0.6 + 1.6 * crowns.x, resolved);
    albedo = mix(albedo, leaves, wooded);
    lean += wooded * (0.6 * resolved * crowns.zw - 0.12 * noise.knolls);
    // Blades and leaves face every way, so they have no common highlight.
    let roughness = mix(relief.z, 1.0, max(wooded, 0.9 * shown.first.x));

    // An orthophoto holds its own detail and shadows, so the materials' bumps, gloss and occlusion fade with their colour.
    let color = photo.rgb / max(photo.a, 1e-3);
    let opacity = saturate(photo.a * look.drape_opacity) * (1.0 - road.share);
    albedo = mix(mix(albedo, height_tint(shape.w * look.to_tints.x), look.to_tints.y * (1.0 - road.share)), color * color, opacity);
    let draped = max(opacity, look.to_tints.y);
    lean *= 1.0 - draped;

    // The bed of a river or a lake is wet, and daylight loses its red on the way there. The sea's is tinted when it is lit.
    let in_lake = lake_level(water) - shape.w;
    let in_river = share_within(water, water.half_width, width) * step(in_lake, 0.0);
    let river = max(river_depth(water), 0.5 * saturate(width / water.half_width)) * in_river;
    let wet = max(share_within(water, 1.04 * water.half_width + 0.25, max(width, 0.3)), smoothstep(-0.18, -0.03, in_lake));
    albedo *= (1.0 - 0.4 * wet) * exp(-WATER_ABSORPTION * 2.0 * max(river, in_lake));
    albedo = mix(albedo, RIVER_ALBEDO, 1.0 - exp(-1.1 * river));
    lean *= 1.0 - 0.7 * in_river;

    let normal = normalize(vec3f(-shape.x, 1.0, -shape.y) * level + vec3f(lean.x, dot(lean, shape.xy) * level * level, lean.y));
    return GroundMaterial(saturate(albedo), mix(roughness, 1.0, max(draped, in_river)), normalize(vec3f(normal.x, max(normal.y, 0.02), normal.z)), broad.x * mix(occlusion, 1.0, draped), steepness * (1.0 - draped));
}
