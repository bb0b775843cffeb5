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

/// The `[[case]]` tables of a file in `tests/fixtures/cases`.
pub fn cases<T: serde::de::DeserializeOwned>(name: &str) -> Vec<T> {
    let path = format!("{}/tests/fixtures/cases/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut file: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    file.remove("case").unwrap().try_into().unwrap()
}
