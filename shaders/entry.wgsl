// The vertex entry points of every style. A style supplies `Point`, `shade` and `fragment`.

@vertex
fn clusters(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> Point {
    return shade(cluster_vertex(batch, index));
}

@vertex
fn rim(@location(0) packed: u32) -> Point {
    return shade(rim_vertex(packed));
}
