// The entry points that draw plants. A style supplies `Lighting`, `lighting_of` and `shade_plant`.

struct MeshPoint {
    @builtin(position) @invariant clip: vec4f,
    @location(0) sun: vec4f,
    @location(1) sky: vec4f,
    @location(2) glow: vec4f,
    @location(3) in_shadow_map: vec4f,
    @location(4) @interpolate(flat, either) dissolve: vec2f,
    @location(5) uv: vec2f,
    @location(6) normal: vec3f,
    @location(7) color: vec4f,
}

@vertex
fn mesh_vertex(
    @builtin(instance_index) batch: u32,
    @builtin(vertex_index) index: u32,
    @location(0) own: vec3f,
    @location(1) normal: vec4f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> MeshPoint {
    let plant = place_plant(batch, index);
    let position = mesh_position(plant, own, saturate(normal.w));
    let lit = lighting_of(plant, position, own.y);
    let outwards = turned(normal.xyz, vec2f(cos(plant.yaw), sin(plant.yaw)));
    let clip = plant_clip(frame.eye, plant, position);
    return MeshPoint(clip, lit.sun, lit.sky, lit.glow, lit.in_shadow_map, plant.dissolve, uv, outwards, color);
}

@fragment
fn mesh_fragment(point: MeshPoint) -> @location(0) vec4f {
    let texel = textureSample(plant_colors, plant_sampler, point.uv);
    if !is_kept(texel.a, point.dissolve, point.clip.xy) {
        discard;
    }
    let lit = Lighting(point.sun, point.sky, point.glow, point.in_shadow_map);
    return shade_plant(lit, texel.rgb * point.color.rgb, point.normal, point.color.a, point.clip.xy);
}

struct CardPoint {
    @builtin(position) @invariant clip: vec4f,
    @location(0) sun: vec4f,
    @location(1) sky: vec4f,
    @location(2) glow: vec4f,
    @location(3) in_shadow_map: vec4f,
    @location(4) @interpolate(flat, either) dissolve: vec2f,
    @location(5) within: vec4f,
    @location(6) @interpolate(flat, either) middles: vec4f,
    // The cosine and sine of its yaw, and the share of the second view.
    @location(7) @interpolate(flat, either) turn: vec3f,
}

@vertex
fn card_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> CardPoint {
    let plant = place_plant(batch, index);
    let own = card(plant, index);
    let lit = lighting_of(plant, own.position, own.height);
    let turn = vec3f(cos(plant.yaw), sin(plant.yaw), own.blend);
    let clip = plant_clip(frame.eye, plant, own.position);
    return CardPoint(clip, lit.sun, lit.sky, lit.glow, lit.in_shadow_map, plant.dissolve, own.within, own.middles, turn);
}

@fragment
fn card_fragment(point: CardPoint) -> @location(0) vec4f {
    let uvs = card_uvs(point.within, point.middles);
    let texel = card_color(uvs, point.turn.z);
    let shape = textureSample(plant_normals, plant_sampler, uvs.xy);
    if !is_kept(texel.a, point.dissolve, point.clip.xy) {
        discard;
    }
    let lit = Lighting(point.sun, point.sky, point.glow, point.in_shadow_map);
    return shade_plant(lit, texel.rgb, turned(2.0 * shape.xyz - 1.0, point.turn.xy), shape.w, point.clip.xy);
}
