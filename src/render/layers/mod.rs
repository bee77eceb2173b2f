//! The opaque layers. Each implements [`layer::Layer`], and knows nothing of the others or of the order of phases.

pub mod caves;
pub mod layer;
pub mod plants;
pub mod terrain;
