//! Lets the compiler use the widest vectors that this processor has, for a plain loop.

/// Evaluates an expression that is compiled once for each level of SIMD. Only code that is inlined into it gains.
macro_rules! vectorised {
    ($work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => $work)
    };
}
pub(crate) use vectorised;
