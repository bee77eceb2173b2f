//! What the renderer does for a host's own objects and shaders: culling its boxes, lighting them, and calling its surface function.

use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use super::gpu::binding::Bindable;
use super::gpu::errors::ErrorScope;
use super::occlusion::depth_pyramid::{DepthPyramid, DepthSource};
use super::occlusion::host_draws::cull_host_draws;
use super::renderer::Renderer;
use super::settings::{Cull, Settings};
use super::shading::groups::HOST_LIGHT_GROUP;
use super::shading::host_function::{HOST_FUNCTION_PATH, validate};
use super::shading::host_light::host_light_source;
use super::target::Target;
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
        let is_hidden = |aabb| {
            let aabb = frustum.curvature.with_or_without_drop(aabb);
            !frustum.touches(&aabb) || culler.is_some_and(|culler| culler.hides(&aabb))
        };
        boxes.iter().map(|bounds| bounds.seen_from(plan.query.position).is_some_and(is_hidden)).collect()
    }
}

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
        self.check_target(&plan, target)?;
        let own = view.resources.as_mut().filter(|own| self.landscapes.with_token(&own.landscape).is_some());
        let own = own.ok_or_else(|| Error::Invalid("the view was prepared by another renderer".into()))?;
        let (gpu, camera) = (&self.gpu, &plan.camera);
        let each = draws.iter().map(|&(bounds, mut draw)| {
            let aabb = bounds.seen_from(plan.position).filter(|_| plan.settings.cull != Cull::None);
            let aabb = aabb.map(|aabb| camera.frustum.curvature.with_or_without_drop(aabb));
            draw.instance_count *= u32::from(aabb.is_none_or(|aabb| camera.frustum.touches(&aabb)));
            (aabb.map(|aabb| camera.frustum.curvature.around(&aabb)), draw)
        });
        let (boxes, draws): (Vec<_>, Vec<_>) = each.unzip();
        let scope = ErrorScope::push(&gpu.device);
        let culled = gpu.buffer_of(
            "host's draws",
            &draws,
            BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC,
        );
        if !draws.is_empty() {
            let source = DepthSource::new(camera, plan.settings.sabotage);
            own.host_pyramid.take_if(|pyramid| pyramid.source != source);
            let pyramid = own.host_pyramid.get_or_insert_with(|| DepthPyramid::new(gpu, source));
            let pass = &mut encoder.begin_compute_pass(&Default::default());
            pyramid.build(gpu, pass, target.depth, None);
            cull_host_draws(gpu, pass, pyramid, camera, &boxes, &culled);
        }
        scope.pop().map(|()| culled.hand_over())
    }

    /// WGSL that gives a host's own fragment shader the sun, sky, shadows, haze and exposure of a view. Put it before
    /// or after the host's source. Its bindings are all in the group with the number `group`, which has
    /// [`Renderer::light_layout`] and is filled by [`Renderer::light_group`].
    ///
    /// ```wgsl
    /// @fragment
    /// fn fragment(corner: Corner) -> @location(0) vec4f {
    ///     var input = TerrainLightInput();
    ///     input.position = corner.position; // in the host's metres
    ///     input.normal = corner.normal;
    ///     input.albedo = vec3f(0.6, 0.1, 0.05); // linear
    ///     input.roughness = 0.8; // `input.emission` is light of its own, where 1 is about white
    ///     return terrain_light(input, corner.clip.xy);
    /// }
    /// ```
    ///
    /// The result is ready for the frame's colour target: tone-mapped and encoded as the terrain is. Every other name
    /// in the source begins with `hiz_`, and may change.
    pub fn light_shader(&self, group: u32) -> String {
        host_light_source(self.gpu.pipelines().library(), group)
    }

    /// The layout of the group that [`Renderer::light_shader`] reads. It has seven textures.
    pub fn light_layout(&self) -> wgpu::BindGroupLayout {
        self.gpu.pipelines().group_layout(HOST_LIGHT_GROUP)
    }

    /// That group, for the frame that a view was last prepared for. Ask for it in each frame, best after
    /// [`Renderer::draw`], which brings the shadows and the exposure up to date.
    ///
    /// It is `None` if the frame is not lit: under flat shading or a debug view, and while the first tiles load.
    pub fn light_group(&mut self, view: &mut View) -> Option<wgpu::BindGroup> {
        let (plan, own) = (view.plan.as_ref().filter(|plan| plan.ground_source.is_some())?, view.resources.as_mut()?);
        let shading = self.landscapes.with_token(&own.landscape)?.shading.as_ref()?;
        let (environment, (turn, exposure)) =
            (own.shading.environment(shading, own.shadow_map.bindings())?, own.post.exposure(plan));
        let bindings = [&environment[..], &[own.frame_uniforms[1].binding(), exposure.binding()]].concat();
        Some(own.host_light[turn].get(&self.gpu, HOST_LIGHT_GROUP, &bindings).clone())
    }

    /// Lets a WGSL function change the ground's surface in every lit pixel, after the materials and before the light.
    /// `None` removes it. A source that does not compile is refused with its line, and the last one stays.
    ///
    /// ```wgsl
    /// fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {
    ///     var out = surface;
    ///     // A glowing contour line every 50 m.
    ///     out.emission = point.values[0].rgb * f32(abs(fract(point.position.y / 50.0) - 0.5) < 0.01);
    ///     return out;
    /// }
    /// ```
    ///
    /// | Field | Meaning |
    /// | --- | --- |
    /// | `point.position`, `point.from_eye` | `vec3f`: metres on the map, and from the camera |
    /// | `point.pixel_width`, `point.seconds` | `f32`: the metres that a pixel covers, and the clock |
    /// | `point.values` | `array<vec4f, 4>`: [`Settings::surface_values`](crate::Settings::surface_values) |
    /// | `surface.albedo`, `surface.emission` | `vec3f`: linear colour, and light of its own, where 1 is about white |
    /// | `surface.normal` | `vec3f`, of unit length |
    /// | `surface.roughness`, `surface.occlusion` | `f32` from 0 to 1; an occlusion of 1 is open to the whole sky |
    ///
    /// Every name that the source declares begins with `host`, in any letter case. Later versions may add fields, so
    /// change a copy of `surface` and do not construct one.
    pub fn set_surface_function(&mut self, source: Option<&str>) -> Result<()> {
        source.into_iter().try_for_each(validate)?;
        let scope = ErrorScope::push(&self.gpu.device);
        self.gpu.pipelines().replace_file(HOST_FUNCTION_PATH, source);
        scope.pop()
    }
}
