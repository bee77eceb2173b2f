//! What the ground looks like, as far as that needs no GPU: materials, the rules that place them, sun, sky and shadow.

pub(crate) mod analysis;
pub(crate) mod atmosphere;
pub(crate) mod climate;
pub(crate) mod clouds;
pub(crate) mod generate;
pub(crate) mod images;
pub(crate) mod look;
pub(crate) mod material;
pub(crate) mod mips;
pub(crate) mod moment;
pub(crate) mod pages;
pub(crate) mod placement;
pub(crate) mod preset;
pub(crate) mod probes;
pub(crate) mod road_index;
pub(crate) mod rules;
pub(crate) mod sea;
pub(crate) mod sectors;
pub(crate) mod shadow;
pub(crate) mod slots;
pub(crate) mod sun;
pub(crate) mod water_map;
