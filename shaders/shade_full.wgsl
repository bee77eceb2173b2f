// The surface comes from the virtual texture.

fn surface_at(place: Place, footprint: Footprint) -> Surface {
    return sample_pages(place, footprint);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return develop(shade_ground(pixel.xy), pixel.xy);
}
