// Draws impostors, turned to the sun, into the plants' shadow map.

struct CastPoint {
    @builtin(position) clip: vec4f,
    @location(0) within: vec2f,
    @location(1) @interpolate(flat, either) middle: vec2f,
}

@vertex
fn cast_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> CastPoint {
    let plant = place_plant(batch, index);
    let own = card(plant, index);
    return CastPoint(plant_clip(plant_frame.eye, plant, own.position), own.within.xy, own.middles.xy);
}

@fragment
fn cast_fragment(point: CastPoint) {
    if textureSample(plant_colors, plant_sampler, card_uvs(point.within.xyxy, point.middle.xyxy).xy).a < 0.5 {
        discard;
    }
}
