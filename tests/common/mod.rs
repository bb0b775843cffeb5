//! What the tests share: rows, a scratch site to run the real binary in, and a terminal.

// Each test file is its own crate, and uses only some of these.
#![allow(dead_code, unused_imports, clippy::unwrap_used)]

mod causes;
mod planted;
mod process;
mod row;
mod screen;
mod site;

pub use causes::check_causes;
pub use planted::{CRASHES_ON_COLLAPSE, SCALE};
pub use process::{eventually, gcc_version, only_gcc, processes_in, send_signal};
pub use row::{Row, failing_on_host, ice, pass, rejected, row, wrong};
pub use screen::Screen;
pub use site::{Site, Verdict};

pub const BINARY: &str = env!("CARGO_BIN_EXE_offtriage");

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} in:\n{text}");
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
