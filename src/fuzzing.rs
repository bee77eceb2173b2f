//! Helpers for the unit tests that fuzz the readers with damaged input.

use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

/// A proptest configuration that is seeded and quick, unless `PROPTEST_RNG_SEED` and `PROPTEST_CASES` ask for a longer
/// run.
pub(crate) fn config() -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random { Config { rng_seed: RngSeed::Fixed(1), ..config } } else { config }
}

/// A copy with some bytes replaced.
pub(crate) fn overwritten(bytes: &[u8], changes: &[(Index, u8)]) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    changes.iter().for_each(|(place, byte)| copy[place.index(bytes.len())] = *byte);
    copy
}
