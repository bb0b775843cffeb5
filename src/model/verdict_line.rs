//! Reads what a test says about itself: `RESULT ran_on_host=0 check=pass`, or OpenMP_VV's
//! `OMPVV_RESULT`.

use super::Run;
use crate::text;
use memchr::memmem::Finder;
use std::sync::LazyLock;

/// Nearly every row has this line, so it is recognised without being parsed.
const PASSED_ON_DEVICE: &str = "RESULT ran_on_host=0 check=pass";

/// What any of a run's verdict lines say. Several lines may contradict each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    pub fn of(run: &Run) -> Self {
        let mut verdict = Self::default();
        for stream in [&run.observation.stdout, &run.observation.stderr] {
            if !stream.is_empty() {
                verdict.read_stream(stream);
            }
        }
        verdict
    }

    pub fn in_text(text: &str) -> Self {
        let mut verdict = Self::default();
        verdict.read_stream(text);
        verdict
    }

    /// The output without the usual line of a pass at its end.
    pub fn before_pass(output: &str) -> &str {
        let output = output.trim_ascii_end();
        output.strip_suffix(PASSED_ON_DEVICE).unwrap_or(output)
    }

    pub fn is_present(&self) -> bool {
        self.passed || self.failed || self.skipped
    }

    fn read_stream(&mut self, stream: &str) {
        static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new("RESULT"));

        let mut from = 0;
        while let Some(found) = RESULT.find(&stream.as_bytes()[from..]) {
            let (before, rest) = stream.split_at(from + found);
            let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
            let line = &rest[..length];
            from = before.len() + length;

            if before.ends_with("OMPVV_") {
                self.read_sentence(&text::clean(line));
            } else if line == PASSED_ON_DEVICE {
                self.on_device = true;
                self.passed = true;
            } else {
                self.read_fields(&text::clean(line));
            }
        }
    }

    fn read_fields(&mut self, line: &str) {
        let mut words = line.split_ascii_whitespace();
        while let Some(word) = words.next() {
            let Some((key, mut value)) = word.split_once('=') else {
                continue;
            };
            // Fortran's list-directed output puts spaces before a value.
            if value.is_empty() {
                value = words.next().unwrap_or_default();
            }

            if key == "ran_on_host" {
                self.on_device |= value == "0";
                self.on_host |= value == "1";
                self.must_offload |= value == "1";
            } else if key == "check" {
                self.read_check(value);
            }
        }
    }

    /// A word that is neither a pass nor a skip is a failure, such as `FAILED` or `error`.
    fn read_check(&mut self, value: &str) {
        let word = value
            .trim_end_matches(['.', ',', ';', '!'])
            .to_ascii_lowercase();

        // A line may be cut short, or only be quoted from the source, as `check=%s` is.
        let is_word =
            word.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !word.contains('|');
        if matches!(word.as_str(), "pass" | "passed" | "ok" | "success") {
            self.passed = true;
        } else if word.starts_with("skip") {
            self.skipped = true;
        } else if is_word && !"pass".starts_with(&word) {
            self.failed = true;
        }
    }

    fn read_sentence(&mut self, line: &str) {
        self.passed |= line.contains("Test passed");
        self.failed |= line.contains("Test failed");
        self.skipped |= line.contains("Test skipped");
        self.on_host |= line.contains("on the host");
        self.on_device |= line.contains("on the device");
    }
}
