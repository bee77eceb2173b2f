//! Materials, the virtual texture, shadows, lighting, sky and water.

pub mod environment;
pub mod groups;
pub mod host_function;
pub mod host_light;
pub mod images;
pub mod landscape;
pub mod lighting;
pub mod materials;
pub mod packed_look;
pub mod sky_and_water;
pub mod slope_atlas;
pub mod terrain_shadows;
#[cfg(test)]
mod tests;
pub mod view;
pub mod virtual_texture;
