// Ground coloured by slope, height and hollowness, under sun, sky and haze.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    // Metres from the eye, and 1 on walls and the floor.
    @location(0) position: vec4f,
    @location(1) shape: vec4f,
}

fn shade(vertex: Vertex) -> Point {
    return Point(vertex.clip, vec4f(vertex.position, f32(vertex.face != FACE_GROUND)), shape(vertex));
}

// Smooth noise in −0.5..0.5, fading out as its cells shrink towards a pixel.
fn noise(metres: vec2f, cell: f32, pixel: f32) -> f32 {
    // Turned, so that no lattice lines up with the grid.
    let at = vec2f(0.8 * metres.x + 0.6 * metres.y, 0.8 * metres.y - 0.6 * metres.x) / cell;
    let first = bitcast<vec2u>(vec2i(floor(at)));
    var hash = ((first.x + vec4u(0u, 1u, 0u, 1u)) * 0x9e3779b1u) ^ ((first.y + vec4u(0u, 0u, 1u, 1u)) * 0x85ebca77u);
    hash = (hash ^ (hash >> vec4u(15u))) * 0xc2b2ae3du;
    let corners = vec4f(vec4i(hash >> vec4u(16u))) / 65535.0 - 0.5;
    let blend = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    let rows = mix(corners.xz, corners.yw, blend.x);
    return mix(rows.x, rows.y, blend.y) * saturate(1.5 - 2.5 * pixel / cell);
}

fn albedo(world: vec3f, normal: vec3f, hollow: f32, pixel: f32) -> vec3f {
    let broad = noise(world.xz, 420.0, pixel) + 0.6 * noise(world.zx, 97.0, pixel);
    let medium = noise(world.xz + 0.7 * world.y, 17.0, pixel) + 0.7 * noise(world.zx + world.y, 4.1, pixel);
    let fine = noise(world.xz + world.y, 0.83, pixel) + noise(world.zx - 0.8 * world.y, 0.17, pixel) + noise(world.xz + 0.6 * world.y, 0.037, pixel);

    // Low country gets no tree line and no snow.
    let relief = max(frame.height_range.y - frame.height_range.x, 900.0);
    let altitude = (world.y - frame.height_range.x) / relief + 0.09 * broad + 0.02 * medium;
    let steep = 1.0 - normal.y + 0.05 * medium + 0.03 * broad - 0.25 * hollow;

    let meadow = mix(vec3f(0.06, 0.115, 0.028), vec3f(0.135, 0.155, 0.05), saturate(0.45 + 0.8 * broad + 0.35 * medium));
    let forest = vec3f(0.026, 0.054, 0.022) * (1.0 + 1.1 * medium + 0.4 * broad);
    let wooded = smoothstep(0.03, 0.075, steep + 0.09 * broad) * (1.0 - smoothstep(0.36, 0.44, altitude - 0.25 * hollow));
    var colour = mix(meadow, vec3f(0.14, 0.125, 0.06), smoothstep(0.42, 0.66, altitude));
    colour = mix(colour, forest, wooded);

    let strata = noise(vec2f(world.y + 30.0 * broad, 0.04 * (world.x + world.z)), 11.0, pixel);
    let rock = mix(vec3f(0.085, 0.085, 0.088), vec3f(0.2, 0.18, 0.155), saturate(0.5 + 0.6 * strata + 0.5 * broad + 0.4 * medium));
    colour = mix(colour, rock, smoothstep(0.33, 0.43, steep + 0.5 * max(altitude - 0.35, 0.0)));
    colour *= 1.0 + 0.4 * fine;

    let snow = smoothstep(0.8, 0.83, altitude + 0.5 * hollow - 0.07 * normal.z + 0.45 * min(steep, 0.25)) * (1.0 - smoothstep(0.3, 0.38, steep + 0.7 * (0.75 - altitude) + 0.04 * fine));
    colour = mix(colour, vec3f(0.52, 0.56, 0.63) * (1.0 + 0.1 * fine), snow);
    let shore = 1.0 - smoothstep(0.1, 0.5, world.y - frame.water_level + 0.3 * medium);
    return mix(colour, vec3f(0.2, 0.18, 0.125), shore);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let position = point.position.xyz;
    let world = frame.position + position;
    let normal = normalize(point.shape.xyz);
    let orthographic = frame.eye.orthographic != 0u;
    let ray = select(normalize(position), frame.ray_forward, orthographic);
    let distance = dot(position, ray);
    let pixel = dot(frame.pixel_width, vec2f(distance, 1.0)) * inverseSqrt(max(abs(dot(normal, ray)), 0.05));

    let ground = mix(albedo(world, normal, point.shape.w, pixel), vec3f(0.16, 0.125, 0.095), point.position.w);
    let open = clamp(1.0 - 1.6 * point.shape.w, 0.45, 1.15);
    let bounce = vec3f(0.2, 0.19, 0.12) * (0.5 - 0.5 * normal.y);
    var light = ground * (SUNLIGHT * max(dot(normal, TO_SUN), 0.0) + (SKYLIGHT * (0.5 + 0.5 * normal.y) + 2.0 * bounce) * open);

    let depth = frame.water_level - world.y;
    if depth > 0.0 && point.position.w == 0.0 {
        let grazing = 1.0 - abs(ray.y);
        let water = mix(light, vec3f(0.015, 0.1, 0.14), 1.0 - exp(-0.8 * depth));
        light = mix(water, sky(vec3f(ray.x, abs(ray.y) + 0.1, ray.z)), (0.03 + 0.6 * pow(grazing, 6.0)) * saturate(4.0 * depth));
    }

    // Blue scatters first, so the middle distance turns blue before the far one turns pale.
    let clear = exp(-distance / frame.haze_distance * vec3f(0.55, 0.8, 1.3) * select(1.0, 0.2, orthographic));
    return display(mix(sky(vec3f(ray.x, 0.03, ray.z)), light, clear));
}
