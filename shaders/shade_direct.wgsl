// The surface is blended for every pixel: the reference for the virtual texture.

fn surface_at(place: Place, footprint: Footprint) -> Surface {
    return blend(place, footprint);
}
