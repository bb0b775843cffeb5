//! What the unit tests of several folders share.

use proptest::test_runner::{Config, RngSeed};
use std::path::{Path, PathBuf};

/// Settings for a property test that tries the same cases on every run.
///
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more cases, or for others.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A file or folder of the sample campaign.
pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("sample-results")
        .join(name)
}
