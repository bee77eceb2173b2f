// The surface comes from the virtual texture.

fn surface_at(place: Place, footprint: Footprint) -> Surface {
    return sample_pages(place, footprint);
}
