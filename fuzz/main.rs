//! Hands libFuzzer's inputs to the target that `FUZZ_TARGET` names. `fuzz/run` builds and starts it.

#![no_main]

use offtriage::fuzzing::FuzzTarget;
use std::{env, sync::LazyLock};

static TARGET: LazyLock<FuzzTarget> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    name.parse()
        .expect("FUZZ_TARGET is results, source or line")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET.read(bytes));
