//! The sizes that the host and the shaders share. `render::shader_library` writes them into every shader.

/// Quads along one side of a tile; it has one more vertex than that.
pub const TILE_QUADS: u32 = 128;
/// Samples along one side of a tile: its 129 vertices and an apron of one sample all round, for normals.
pub const TILE_SAMPLES: u32 = TILE_QUADS + 3;
/// Quads along one side of a cluster.
pub const CLUSTER_QUADS: u32 = 4;
/// Clusters along one side of a tile.
pub const TILE_CLUSTERS: u32 = TILE_QUADS / CLUSTER_QUADS;
/// Clusters in a tile.
pub const CLUSTERS_PER_TILE: u32 = TILE_CLUSTERS * TILE_CLUSTERS;
/// Clusters along one side of a group, the step between a tile and a cluster.
pub const GROUP_CLUSTERS: u32 = 4;
/// Clusters in a group, which is also the vector width of the CPU path.
pub const CLUSTERS_PER_GROUP: u32 = GROUP_CLUSTERS * GROUP_CLUSTERS;
/// Groups along one side of a tile.
pub const TILE_GROUPS: u32 = TILE_CLUSTERS / GROUP_CLUSTERS;
/// The most root tiles along one side of the map.
pub const MAX_ROOTS: u32 = 8;
/// Neighbouring tiles differ by at most this many levels, so that a stitched vertex stays in its own cluster.
pub const MAX_GAP: u32 = CLUSTER_QUADS.ilog2();
/// The most tiles in a cache. A rim vertex has twelve bits for the slot.
pub const MAX_SLOTS: u32 = 4096;
/// Levels of the quadtree, at most.
pub const MAX_LEVELS: u32 = 9;
