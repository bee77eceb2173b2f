//! All that touches wgpu. `frame.rs` has the phases of a frame in order, and `docs/architecture.md` explains them.
//!
//! Imports run one way: `gpu` ← `occlusion` ← `layers` ← `shading` ← `post`, `debug` ← `view` ← `frame`.

mod debug;
mod frame;
mod gpu;
mod ground_overlays;
mod history;
mod host;
mod landscapes;
mod layers;
mod occlusion;
pub(crate) mod offscreen;
mod opaque_layers;
mod plan;
mod post;
mod precompile;
mod prepare;
pub(crate) mod quality;
pub(crate) mod renderer;
mod sensors;
pub(crate) mod settings;
mod shader_library;
mod shading;
pub(crate) mod stats;
pub(crate) mod target;
mod uniforms;
pub(crate) mod view;
