//! Thin layers over wgpu that know nothing of terrain.

pub mod bind_group;
pub mod binding;
pub mod capabilities;
pub mod device;
pub mod errors;
pub mod growable;
pub mod kernel;
pub mod list;
pub mod memory;
pub mod pipeline;
pub mod pipeline_cache;
pub mod readback;
pub mod recorder;
pub mod shader;
pub mod shared_struct;
#[cfg(all(test, target_os = "linux"))]
mod tests;
pub mod timing;
