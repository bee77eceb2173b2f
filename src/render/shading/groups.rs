//! The bind groups of a lit draw. wgpu's OpenGL back end allows a pipeline 16 textures in all, so group 3 has variants.
//! Direct shading of the terrain under multisampling uses all 16.

use wgpu::BindGroup;

use crate::render::gpu::binding::*;

/// Group 1 of the passes that read the G-buffer: `shaders/shading/deferred.wgsl`.
pub const GBUFFER_GROUP: GroupLayout = &[(FRAGMENT, UINT_TEXTURE)];

/// Group 2: `shaders/shading/environment.wgsl`, then the shadow map, the clouds' noise and the water map.
pub const ENVIRONMENT_GROUP: GroupLayout = HOST_LIGHT_GROUP.split_at(11).0;
/// The same, followed by the frame and the exposure: all that `shaders/shading/host_light.wgsl` reads.
pub const HOST_LIGHT_GROUP: GroupLayout = &[
    (BOTH_STAGES, UNIFORM),
    (FRAGMENT, SAMPLER),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, UNIFORM),
    (FRAGMENT, DEPTH_TEXTURE),
    (FRAGMENT, COMPARISON_SAMPLER),
    (FRAGMENT, SAMPLER),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, UINT_TEXTURE),
    (FRAGMENT, UNIFORM),
    (FRAGMENT, UNFILTERED_TEXTURE),
];

/// Group 3: `shaders/shading/materials/look.wgsl`.
pub const MATERIALS_GROUP: GroupLayout = BLEND_GROUP.split_at(3).0;

/// The same, followed by the slope atlas's table, that atlas, the splat maps, the drape and the paint.
pub const BLEND_GROUP: GroupLayout = &[
    (FRAGMENT, UNIFORM),
    (FRAGMENT, SAMPLER),
    (FRAGMENT, TEXTURE_ARRAY),
    (FRAGMENT, UINT_TEXTURE),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, TEXTURE_ARRAY),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, TEXTURE_ARRAY),
];

/// The materials, followed by `shaders/shading/virtual_texture/lookup.wgsl`.
pub const PAGES_GROUP: GroupLayout = &[
    (FRAGMENT, UNIFORM),
    (FRAGMENT, SAMPLER),
    (FRAGMENT, TEXTURE_ARRAY),
    (FRAGMENT, UNIFORM),
    (FRAGMENT, UINT_TEXTURE),
    (FRAGMENT, TEXTURE),
    (FRAGMENT, TEXTURE),
];

/// The groups of one view's lit frame.
#[derive(Debug, Clone)]
pub struct LightingGroups {
    pub environment: BindGroup,
    pub materials: BindGroup,
    pub blend: BindGroup,
    /// Direct shading has none.
    pub pages: Option<BindGroup>,
}

impl LightingGroups {
    /// Binds groups 2 and 3. Only a draw that reads the ground's material gets more than the materials' images.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, reads_ground_material: bool) {
        let ground = self.pages.as_ref().unwrap_or(&self.blend);
        pass.set_bind_group(2, &self.environment, &[]);
        pass.set_bind_group(3, if reads_ground_material { ground } else { &self.materials }, &[]);
    }
}
