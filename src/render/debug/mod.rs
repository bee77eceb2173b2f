//! The overlays that show the renderer's workings. They are drawn over the finished picture.

pub mod boxes;
pub mod caves;
pub mod depth_image;

use self::boxes::{BoxList, BoxStyle};
use self::depth_image::DepthImage;
use super::gpu::binding::NO_GROUP;
use super::gpu::device::Gpu;
use super::gpu::pipeline::{Attachments, Pipeline};
use super::gpu::shader::Shader;
use super::shading::groups::{ENVIRONMENT_GROUP, PAGES_GROUP};
use super::uniforms::FRAME_GROUP;

pub struct Overlays {
    /// The clusters that frozen culling has rejected.
    pub culled_clusters: BoxList,
    /// The cells of plants that the ground hides whole.
    pub hidden_cells: BoxList,
    pub cave_boxes: BoxList,
    pub depth_image: DepthImage,
}

/// Shows the virtual texture's cache in a corner.
pub fn page_cache_pipeline(target: Attachments) -> Pipeline {
    let groups = [FRAME_GROUP, NO_GROUP, ENVIRONMENT_GROUP, PAGES_GROUP];
    Pipeline::new(Shader::new("debug/pages"), ["fullscreen_vertex", "cache_fragment"], target, &groups)
}

impl Overlays {
    pub fn new(gpu: &Gpu) -> Self {
        let [culled_clusters, hidden_cells, cave_boxes] = [(); 3].map(|()| BoxList::new(gpu));
        Self { culled_clusters, hidden_cells, cave_boxes, depth_image: DepthImage::new(gpu) }
    }

    pub fn pipelines(target: Attachments) -> impl Iterator<Item = Pipeline> {
        let boxes = BoxStyle::ALL.map(|style| style.pipeline(target));
        boxes.into_iter().chain([DepthImage::pipeline(target), page_cache_pipeline(target)])
    }

    pub fn box_lists(&self) -> impl Iterator<Item = &BoxList> {
        [&self.cave_boxes, &self.culled_clusters, &self.hidden_cells].into_iter().filter(|list| !list.is_empty())
    }

    pub fn clear_boxes(&mut self) {
        [&mut self.cave_boxes, &mut self.culled_clusters, &mut self.hidden_cells].into_iter().for_each(BoxList::clear);
    }
}
