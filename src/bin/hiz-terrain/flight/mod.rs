//! Places to look from, and flights between them.

pub mod route;
pub mod spot;
pub mod tour;
