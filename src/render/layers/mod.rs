//! The opaque layers. Each implements [`layer::Layer`], and knows nothing of the others or of the order of phases.

pub mod caves;
pub mod layer;
mod mesh;
pub mod models;
pub mod plants;
pub mod shadow_map;
pub mod terrain;
