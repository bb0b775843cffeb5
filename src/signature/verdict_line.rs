//! What a test says about itself: `RESULT ran_on_host=0 check=pass`, or OpenMP_VV's `OMPVV_RESULT`.

use crate::{model::Run, text::clean};
use memchr::memmem::Finder;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, Default)]
pub struct VerdictLine {
    pub passed: bool,
    pub failed: bool,
    pub skipped: bool,
    pub on_host: bool,
    pub on_device: bool,
    /// A program that prints `ran_on_host` is meant to offload.
    pub must_offload: bool,
}

impl VerdictLine {
    /// Reads every verdict line: one failure outweighs any number of passes.
    pub fn of(run: &Run) -> Self {
        static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new("RESULT"));
        let mut verdict = Self::default();
        for stream in [&run.stdout, &run.stderr] {
            let mut from = 0;
            while let Some(found) = RESULT.find(&stream.as_bytes()[from..]) {
                let (before, rest) = stream.split_at(from + found);
                let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
                from = before.len() + line.len();
                match line {
                    _ if before.ends_with("OMPVV_") => verdict.read_suite(&clean(line)),
                    // Nearly every row has this one.
                    "RESULT ran_on_host=0 check=pass" => {
                        (verdict.on_device, verdict.passed) = (true, true)
                    }
                    _ => verdict.read_fields(&clean(line)),
                }
            }
        }
        verdict
    }

    fn read_fields(&mut self, line: &str) {
        let mut words = line.split_ascii_whitespace();
        while let Some(word) = words.next() {
            let Some((key, value)) = word.split_once('=') else {
                continue;
            };
            // Fortran's list-directed output puts spaces before a value.
            match (
                key,
                if value.is_empty() {
                    words.next().unwrap_or("")
                } else {
                    value
                },
            ) {
                ("ran_on_host", "0") => self.on_device = true,
                ("ran_on_host", "1") => (self.on_host, self.must_offload) = (true, true),
                ("check", value) if value.eq_ignore_ascii_case("pass") => self.passed = true,
                ("check", value) if value.eq_ignore_ascii_case("fail") => self.failed = true,
                ("check", value) if value.starts_with("skip") => self.skipped = true,
                _ => {}
            }
        }
    }

    fn read_suite(&mut self, line: &str) {
        self.passed |= line.contains("Test passed");
        self.failed |= line.contains("Test failed");
        self.skipped |= line.contains("Test skipped");
        self.on_host |= line.contains("on the host");
        self.on_device |= line.contains("on the device");
    }

    pub fn is_present(&self) -> bool {
        self.passed || self.failed || self.skipped
    }
}
