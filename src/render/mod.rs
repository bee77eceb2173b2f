//! All that touches wgpu.

mod atlas;
mod caves;
mod cluster_list;
mod debug;
mod depth_pyramid;
pub(crate) mod frame;
mod gpu;
mod gpu_cull;
mod gpu_select;
mod host_boxes;
mod host_surface;
pub(crate) mod offscreen;
mod pipelines;
mod plants;
mod readback;
pub(crate) mod renderer;
mod rim;
pub(crate) mod settings;
mod shaders;
mod surface;
mod tier;
mod tile_table;
mod timing;
mod uniforms;
pub(crate) mod view;
