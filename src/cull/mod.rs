//! Visibility on the CPU: from a selection to a list of clusters.

pub(crate) mod caves;
pub(crate) mod census;
pub(crate) mod cluster_lists;
pub(crate) mod culler;
pub(crate) mod depth_buffer;
mod horizon;
mod lanes;
pub(crate) mod models;
mod occluders;
pub(crate) mod plants;
mod sector;
mod silhouette;
pub(crate) mod worker;
