//! How large an imported model may be.

use crate::error::{Result, require};

/// The most triangles in a level of detail, counted after they are cut where their texture repeats.
pub(super) const MAX_TRIANGLES: usize = 500_000;

pub(super) fn within_limit(triangles: usize) -> Result<()> {
    require!(triangles <= MAX_TRIANGLES, "it is past the limit of {MAX_TRIANGLES} triangles; decimate it");
    Ok(())
}
