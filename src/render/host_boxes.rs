//! Which of a host's own boxes are hidden: by the software depth buffer, or by Hi-Z.

use glam::{UVec2, Vec4};
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use super::depth_pyramid::{DepthPyramid, PyramidKernels, Source};
use super::frame::Target;
use super::gpu::{Bound, Gpu, Kernel};
use super::gpu_cull::CULL_GROUP;
use super::renderer::Renderer;
use super::settings::{Cull, Settings};
use super::shaders::Module;
use super::uniforms::Eye;
use super::view::View;
use crate::cull::culler::{Culler, Stages};
use crate::error::{Error, Result, require};
use crate::geometry::bounds::Bounds;
use crate::terrain::stream::Terrain;

const MAX_BOXES: usize = 1 << 21;

impl View {
    /// For each box, whether it is sure to show in no pixel of the frame that was last prepared: it is outside the
    /// frustum, or behind the ground or the walls of a cave. Under [`Cull::None`], and before any frame, none is.
    ///
    /// It needs no GPU and works in every mode. The first call of a frame fills the software depth buffer, unless
    /// [`Cull::Cpu`] has done so under [`Settings::occluder_boxes`].
    pub fn hidden_boxes(&mut self, terrain: &Terrain, boxes: &[Bounds]) -> Vec<bool> {
        let Some(plan) = self.plan.filter(|plan| plan.settings.cull != Cull::None) else {
            return vec![false; boxes.len()];
        };
        let Settings { cull, layers, sabotage, .. } = plan.settings;
        let is_filled = cull == Cull::Cpu && self.worker.finish().culler.has_buffer();
        if !is_filled && !std::mem::replace(&mut self.has_culled_for_host, true) {
            self.selection(terrain);
            let culler = self.host_culler.get_or_insert_with(Culler::with_boxes);
            culler.sabotaged = sabotage;
            culler.run(&self.selection.snapshot, Stages::All);
        }
        let culler = if is_filled { Some(&self.worker.finish().culler) } else { self.host_culler.as_ref() };
        let (culler, frustum) = (culler.filter(|_| layers.terrain), &self.selection.snapshot.camera.frustum);
        let is_hidden = |aabb| !frustum.touches(&aabb) || culler.is_some_and(|culler| culler.hides(&aabb));
        boxes.iter().map(|bounds| bounds.seen_from(plan.query.position).is_some_and(is_hidden)).collect()
    }
}

#[derive(Debug)]
pub(super) struct BoxKernels(Kernel, PyramidKernels);

impl Renderer {
    /// Records the culling of a host's own draws against the depth that `target` holds at this point of the encoder,
    /// which after [`Renderer::draw`] is the terrain's, the plants', the water's and the host's own.
    ///
    /// Returns a new buffer of `draws`, for `draw_indexed_indirect` or a shader to read, in which each draw whose box
    /// is hidden has no instances. Nothing is read back. It fails where [`Cull::Gpu`] cannot run.
    pub fn cull_draws(
        &mut self,
        view: &mut View,
        encoder: &mut wgpu::CommandEncoder,
        target: Target,
        draws: &[(Bounds, DrawIndexedIndirectArgs)],
    ) -> Result<wgpu::Buffer> {
        require!(draws.len() <= MAX_BOXES, "{} draws is past the limit of {MAX_BOXES}", draws.len());
        let plan = view.plan.ok_or_else(|| Error::Invalid("a view must be prepared before it culls draws".into()))?;
        self.resolve(&Settings { cull: Cull::Gpu, ..plan.settings })?;
        self.check(view, target, true)?;
        let (gpu, sight) = (&self.gpu, &plan.sight);

        // The near plane runs through this box, so nothing can hide it.
        let everywhere = [Vec4::splat(-1e9), Vec4::splat(1e9)];
        let each = draws.iter().map(|&(bounds, mut draw)| {
            let aabb = bounds.seen_from(plan.position).filter(|_| plan.settings.cull != Cull::None);
            draw.instance_count *= u32::from(aabb.is_none_or(|aabb| sight.frustum.touches(&aabb)));
            (aabb.map_or(everywhere, |aabb| [aabb.min, aabb.max].map(|corner| corner.extend(0.0))), draw)
        });
        let (boxes, draws): (Vec<_>, Vec<_>) = each.unzip();
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        let culled = gpu.buffer_of("host's draws", &draws, usage);
        let Some(resources) = view.resources.as_mut().filter(|_| !draws.is_empty()) else { return Ok(culled) };

        let BoxKernels(kernel, pyramids) = self.box_kernels.get_or_insert_with(|| BoxKernels::new(gpu));
        let source = Source::new(sight, plan.settings.sabotage);
        resources.host_pyramid.take_if(|pyramid| pyramid.source != source);
        let pyramid = resources.host_pyramid.get_or_insert_with(|| DepthPyramid::new(gpu, pyramids, source));
        pyramid.bind_depth(gpu, target.depth);
        let eye = gpu.buffer_of("host's eye", &[Eye::new(sight)], BufferUsages::UNIFORM);
        let boxes = gpu.buffer_of("host's boxes", &boxes, BufferUsages::STORAGE);
        let all = [(0, &eye), (3, &pyramid.shape), (4, &pyramid.values), (5, &boxes), (6, &culled)];
        let bound =
            gpu.bind_kernel(kernel, &all.map(|(number, buffer)| (number, Bound::Buffer(buffer))), &all.map(|it| it.0));
        let pass = &mut encoder.begin_compute_pass(&Default::default());
        pyramid.build_always(pass);
        bound.dispatch(pass, UVec2::new((draws.len() as u32).div_ceil(CULL_GROUP), 1));
        Ok(culled)
    }
}

impl BoxKernels {
    fn new(gpu: &Gpu) -> Self {
        Self(gpu.kernel(&Module::HostCull.compile(gpu), "cull_boxes"), PyramidKernels::new(gpu))
    }
}
