//! The virtual texture: a cache of baked pages that all views share, and each view's feedback and indirection.

mod drape_pages;
pub mod feedback;
pub mod page_cache;
pub mod page_table;
