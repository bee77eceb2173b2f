//! The parts of a landscape that a frame draws, or that a ray can meet.

/// What is drawn, or what a ray takes in. By default, all of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layers {
    /// The ground.
    pub terrain: bool,
    /// Water, if the landscape has a level for it. [Flat](crate::Shading::Flat) shading has none.
    pub water: bool,
    /// Plants, if the landscape has any.
    pub plants: bool,
    /// The landscape's block volumes. Without them, their holes are closed.
    pub caves: bool,
    /// The instances of [models](crate::Model).
    pub models: bool,
    /// The sky, wherever nothing else is. [Flat](crate::Shading::Flat) shading has a plain one. Without it those pixels are transparent,
    /// or stay the host's under [`keeps_target`](crate::Settings::keeps_target).
    pub sky: bool,
}

impl Layers {
    /// Each layer that flags and scene files name, with its switch.
    #[doc(hidden)]
    pub fn named(&mut self) -> [(&'static str, &mut bool); 5] {
        let Self { terrain, water, plants, caves, models, .. } = self;
        [("terrain", terrain), ("water", water), ("plants", plants), ("caves", caves), ("models", models)]
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self { terrain: true, water: true, plants: true, caves: true, models: true, sky: true }
    }
}
