// The vertices of clusters and of the rim. Both cull paths draw through these, from the same kind of list.

#import constants
#import gpu/frame
#import gpu/list
#import layers/terrain/tiles

@group(1) @binding(3) var cluster_list: texture_2d<u32>;

// A vertex, before any shading.
struct Vertex {
    clip: vec4f,
    // Metres from the eye.
    position: vec3f,
    tile: Tile,
    // Its column and row in the tile.
    unstitched: vec2u,
    stitched: vec2u,
    // A wall's side, FACE_GROUND or FACE_FLOOR.
    face: u32,
    // NO_CLUSTER on the rim.
    cluster: u32,
    // Its whole values lie on the edges of the triangles.
    wire: vec2u,
}

fn tile_vertex(tile: Tile, unstitched: vec2u, on_floor: bool, face: u32, cluster: u32, exists: bool) -> Vertex {
    let stitched = stitch(tile, unstitched);
    var point = grid_point(frame.eye, tile, stitched);
    point.y = select(point.y, frame.eye.floor, on_floor);
    let position = relative(frame.eye, point);
    let clip = select(vec4f(0.0, 0.0, 0.5, 1.0), project(frame.eye, position), exists);
    return Vertex(clip, position, tile, unstitched, stitched, face, cluster, unstitched);
}

// An instance is a batch of whole clusters, or of the quads of coarse ones. The index buffer gives a whole cluster 64
// vertex numbers: three bits of column and three of row. A quad has four, which start at FIRST_QUAD_VERTEX.
fn load_cluster_vertex(batch: u32, index: u32) -> Vertex {
    let is_quad = index >= FIRST_QUAD_VERTEX;
    let nth = select(batch * BATCH_CLUSTERS + (index >> 6u), batch * BATCH_QUADS + ((index - FIRST_QUAD_VERTEX) >> 2u), is_quad);
    let entry = textureLoad(cluster_list, list_texel(nth), 0).x;
    let cluster = entry % (1u << CLUSTER_BITS);
    let corner = select(index, shape_word(entry >> CLUSTER_BITS) >> (6u * (index & 3u)), is_quad);
    let unstitched = cluster_origin(cluster % CLUSTERS_PER_TILE) + vec2u(corner & 7u, (corner >> 3u) & 7u);
    var vertex = tile_vertex(load_tile(cluster / CLUSTERS_PER_TILE), unstitched, false, FACE_GROUND, cluster, entry != NO_CLUSTER);
    if is_quad {
        vertex.wire = vec2u(index >> 1u, index ^ (index >> 1u)) & vec2u(1u);
    }
    return vertex;
}

// `packed` is a `RimVertex`.
fn load_rim_vertex(packed: u32) -> Vertex {
    let tile = load_tile(packed >> 20u);
    let unstitched = vec2u(packed & 0xffu, (packed >> 8u) & 0xffu);
    return tile_vertex(tile, unstitched, ((packed >> 16u) & 1u) != 0u, (packed >> 17u) & 7u, NO_CLUSTER, tile.selected);
}

// The smooth normal. The apron makes it agree across tiles.
fn vertex_normal(vertex: Vertex) -> vec3f {
    if vertex.face != FACE_GROUND {
        let outwards = f32(vertex.face & 1u) * 2.0 - 1.0;
        let wall = select(vec3f(0.0, 0.0, outwards), vec3f(outwards, 0.0, 0.0), vertex.face < 2u);
        return select(wall, vec3f(0.0, -1.0, 0.0), vertex.face == FACE_FLOOR);
    }
    let tile = vertex.tile;
    // Past the map's edge every vertex is the last one, so step back to the first of them.
    let on_map = (frame.eye.last_sample - tile.first_sample + (1u << tile.level) - 1u) >> vec2u(tile.level);
    let at = min(vertex.stitched, on_map);
    let texel = vec2i(tile.texel + at);
    let centre = textureLoad(height_atlas, texel, 0).x;
    let before = vec2f(vec2i(textureLoad(height_atlas, texel - vec2i(1, 0), 0).x, textureLoad(height_atlas, texel - vec2i(0, 1), 0).x) - centre);
    let after = vec2f(vec2i(textureLoad(height_atlas, texel + vec2i(1, 0), 0).x, textureLoad(height_atlas, texel + vec2i(0, 1), 0).x) - centre);
    let middle = vec2i(tile.first_sample + (at << vec2u(tile.level)));
    let stride = 1i << tile.level;
    let run = vec2f(min(middle + stride, vec2i(frame.eye.last_sample)) - max(middle - stride, vec2i(0))) * frame.eye.scale.xz;
    let slope = (after - before) * frame.eye.scale.y / run;
    return normalize(vec3f(-slope.x, 1.0, -slope.y));
}
