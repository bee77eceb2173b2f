//! Places to look from, and flights between them.

pub mod demo;
pub mod follow;
pub mod route;
pub mod spot;
pub mod tour;
