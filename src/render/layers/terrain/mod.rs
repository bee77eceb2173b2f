//! The terrain layer: lists of clusters, and the rim that closes the solid.

pub mod atlas;
pub mod cluster_list;
pub mod cull;
mod rim;
pub mod select;
pub mod tile_table;

use wgpu::{TextureUsages, VertexAttribute, VertexStepMode, vertex_attr_array};

use self::atlas::HeightAtlas;
use self::cluster_list::{ClusterList, Entries};
use self::cull::{ClusterCull, CullTargets};
use self::rim::RimBatch;
use self::select::GpuSelect;
use self::tile_table::TileTable;
use super::layer::{DrawPass, DrawTarget, Layer, LayerInput, LitShader, Output};
use crate::cull::cluster_lists::ClusterLists;
use crate::error::Result;
use crate::render::gpu::binding::{Bindable, GroupLayout, SINT_TEXTURE, UINT_TEXTURE, VERTEX};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::gpu::pipeline::{ComputePipeline, Pipeline};
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::settings::{Cull, Select};
use crate::render::stats::FrameStats;
use crate::terrain::selection::Query;
use crate::terrain::snapshot::ClusterId;
use crate::terrain::stream::Terrain;

/// The height atlas, the tile table, the table of shapes and a cluster list.
const TILES_GROUP: GroupLayout =
    &[(VERTEX, SINT_TEXTURE), (VERTEX, UINT_TEXTURE), (VERTEX, UINT_TEXTURE), (VERTEX, UINT_TEXTURE)];
const RIM_VERTEX: &[VertexAttribute] = &vertex_attr_array![0 => Uint32];

pub struct TerrainLayer {
    heights: GpuTexture,
    shape_table: GpuTexture,
    indices: GpuBuffer,
    pub tile_table: TileTable,
    /// By phase, then by the kind of their entries.
    lists: [[ClusterList; 2]; 2],
    rim: RimBatch,
    /// Each is `None` in a frame in which the CPU does its work.
    gpu_cull: Option<ClusterCull>,
    gpu_select: Option<GpuSelect>,
    is_shown: bool,
}

/// The pipelines for clusters and for the rim.
fn pipelines(target: &DrawTarget) -> [Pipeline; 2] {
    let (shader, fragment) = match target.output {
        Output::GBuffer => (Shader::new("layers/terrain/gbuffer"), "fragment"),
        Output::Forward(lit, _) => (lit, "forward_fragment"),
        Output::Flat | Output::CountAtDepth => (Shader::new("layers/terrain/flat"), "fragment"),
        Output::Debug => (Shader::new("layers/terrain/debug"), "fragment"),
        Output::ClusterId => (Shader::new("layers/terrain/cluster_id"), "fragment"),
    };
    [("cluster_vertex", None), ("rim_vertex", Some((VertexStepMode::Vertex, RIM_VERTEX)))].map(|(vertex, vertices)| {
        Pipeline { vertices, culls_back_faces: true, ..target.pipeline(shader, [vertex, fragment], TILES_GROUP) }
    })
}

impl TerrainLayer {
    pub fn new(gpu: &Gpu, atlas: &HeightAtlas, has_compute: bool) -> Self {
        let written_by = if has_compute { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() };
        Self {
            heights: atlas.heights.clone(),
            shape_table: atlas.shape_table.view.clone(),
            indices: cluster_list::index_buffer(gpu),
            tile_table: TileTable::new(gpu, atlas.slots, written_by),
            lists: CullPhase::BOTH.map(|_| Entries::BOTH.map(|entries| ClusterList::new(gpu, entries, written_by))),
            rim: RimBatch::new(gpu),
            gpu_cull: None,
            gpu_select: None,
            is_shown: false,
        }
    }

    /// Uploads the selected tiles, or what the GPU needs to select them.
    pub fn prepare(
        &mut self,
        input: LayerInput,
        atlas: &mut HeightAtlas,
        terrain: &mut Terrain,
        query: &Query,
    ) -> Result<()> {
        let LayerInput { gpu, settings, snapshot, .. } = input;
        let (camera, culls_rim) = (&snapshot.camera, settings.cull != Cull::None);
        (self.is_shown, self.heights) = (settings.layers.terrain, atlas.heights.clone());
        self.gpu_cull.take_if(|_| input.occlusion.is_none());
        self.gpu_select.take_if(|_| settings.select == Select::Cpu);
        if input.occlusion.is_some() {
            let tiles = if settings.select == Select::Cpu { snapshot.tiles.len() } else { terrain.resident_tiles() };
            for list in self.lists.as_flattened_mut() {
                let is_used = list.entries == Entries::WholeClusters || camera.cluster_rule.is_active();
                list.texture.reserve(gpu, tiles * usize::from(is_used) * list.entries.per_tile() as usize)?;
            }
            let (slots, bounds) = (atlas.slots, atlas.bounds(gpu, terrain));
            self.gpu_cull.get_or_insert_with(|| ClusterCull::new(gpu, slots, bounds)).prepare(input, bounds, tiles);
        }
        if let Some(gpu_cull) = self.gpu_cull.as_ref().filter(|_| settings.select == Select::Gpu) {
            let new = || GpuSelect::new(gpu, terrain, &gpu_cull.selected, &self.tile_table.texture);
            self.gpu_select.get_or_insert_with(new).prepare(gpu, atlas, terrain, query, camera);
            self.tile_table.give_to_gpu();
            self.rim.upload(gpu, camera, culls_rim, terrain.cache.iter().map(|(slot, node)| (slot, &*node.tile)));
        } else {
            self.tile_table.upload(gpu, atlas, snapshot);
            self.rim.upload(gpu, camera, culls_rim, snapshot.tiles.iter().map(|it| (it.slot, &*it.tile)));
        }
        Ok(())
    }

    /// Whether the terrain knows which tiles this frame lacks. Where the GPU selects, it learns that some frames later.
    pub fn has_made_requests(&self) -> bool {
        self.gpu_select.as_ref().is_none_or(GpuSelect::has_made_requests)
    }

    /// Records the selection of tiles, unless the CPU has selected them.
    pub fn select(&mut self, recorder: &mut Recorder) {
        self.gpu_select.iter_mut().for_each(|gpu_select| gpu_select.record(recorder));
    }

    /// Uploads the clusters that the CPU's cull has left, and counts them.
    pub fn take_lists(&mut self, gpu: &Gpu, culled: &mut ClusterLists, stats: &mut FrameStats) -> Result<()> {
        (stats.clusters_drawn, stats.clusters_drawn_late) = (culled.count() as u32, 0);
        stats.triangles_drawn = self.triangles(culled.whole.len() as u32, culled.quads.len() as u32);
        let [whole, quads] = &mut self.lists[CullPhase::Early as usize];
        whole.upload(gpu, &mut culled.whole).and_then(|()| quads.upload(gpu, &mut culled.quads))
    }

    fn triangles(&self, whole: u32, quads: u32) -> u32 {
        let ground = whole * Entries::WholeClusters.triangles() + quads * Entries::Quads.triangles();
        (ground + self.rim.buffer.count / 3) * u32::from(self.is_shown)
    }

    /// The clusters that the GPU last reported as drawn, in order. It reports them only while culling is frozen.
    pub fn drawn_clusters(&mut self) -> Option<Vec<ClusterId>> {
        self.gpu_cull.as_mut()?.drawn_clusters()
    }
}

impl Layer for TerrainLayer {
    fn name(&self) -> &'static str {
        "terrain"
    }

    fn is_empty(&self) -> bool {
        !self.is_shown
    }

    fn cull(&mut self, pass: &mut CullPass) {
        let (heights, shape_table, tile_table) = (&self.heights, &self.shape_table, &self.tile_table.texture);
        let targets = CullTargets { heights, shape_table, tile_table, lists: &self.lists[pass.phase as usize] };
        self.gpu_cull.iter_mut().for_each(|gpu_cull| gpu_cull.cull(pass, targets));
    }

    fn draw(&mut self, DrawPass { gpu, pass, target, phase, .. }: &mut DrawPass) {
        let [clusters, rim] = pipelines(target);
        gpu.set_pipeline(pass, &clusters);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        for ClusterList { entries, texture, group, batches } in &mut self.lists[*phase as usize] {
            let tiles = [&self.heights, &self.tile_table.texture, &self.shape_table, &texture.view];
            pass.set_bind_group(1, group.get(gpu, TILES_GROUP, &tiles.map(Bindable::binding)), &[]);
            match &self.gpu_cull {
                Some(gpu_cull) => gpu_cull.draw(pass, *phase, *entries),
                None => pass.draw_indexed(entries.indices(), 0, 0..*batches),
            }
        }
        if *phase == CullPhase::Early && self.rim.buffer.count > 0 {
            gpu.set_pipeline(pass, &rim);
            self.rim.buffer.draw_vertices(pass);
        }
    }

    fn lit_shader(&self) -> LitShader {
        LitShader { reads_ground_material: true, ..LitShader::new("layers/terrain/lit") }
    }

    fn pipelines(&self, target: &DrawTarget) -> Vec<Pipeline> {
        pipelines(target).into()
    }

    fn kernels(&self) -> Vec<ComputePipeline> {
        [&cull::KERNELS[..], &select::KERNELS].concat()
    }

    fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.gpu_cull.iter_mut().for_each(|gpu_cull| gpu_cull.request_counts(encoder));
    }

    fn collect_counts(&mut self, stats: &mut FrameStats) {
        if let Some([whole, coarse, quads]) = self.gpu_cull.as_mut().map(ClusterCull::counts) {
            stats.clusters_drawn_late = whole[1] + coarse[1];
            stats.clusters_drawn = whole[0] + coarse[0] + stats.clusters_drawn_late;
            stats.triangles_drawn = self.triangles(whole[0] + whole[1], quads[0] + quads[1]);
        }
    }
}
