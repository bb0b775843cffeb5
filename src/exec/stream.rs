//! One output stream of a command. It may be endless, so only its two ends are kept, and the lines
//! between them that decide a verdict.

use crate::{model::VerdictLine, text, toolchain};
use std::{fs::File, io::Read, os::fd::OwnedFd};

/// How much of each end is kept.
pub const KEPT_BYTES: usize = 32 << 10;

/// How much of a deciding line is kept.
const LONGEST_LINE: usize = 1000;

const LEFT_OUT: &str = "\n[... output left out ...]\n";

/// A pipe, and what has been kept of all that came through it.
#[derive(Default)]
pub struct OutputStream {
    /// None once it has closed.
    pub pipe: Option<File>,
    pub length: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    /// What has yet to be searched for deciding lines. It starts at the start of a line.
    unsearched: Vec<u8>,
    deciding_lines: Vec<String>,
    verdicts: Vec<VerdictLine>,
    has_launch: bool,
}

impl OutputStream {
    pub fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            ..Self::default()
        }
    }

    /// Reads once, and shows `on_output` what came.
    pub fn read(&mut self, on_output: &dyn Fn(&[u8])) {
        let mut buffer = [0; KEPT_BYTES];
        let Some(Ok(length @ 1..)) = self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) else {
            self.pipe = None;
            return;
        };
        let bytes = &buffer[..length];
        on_output(bytes);
        self.length += length;

        let (start, rest) = bytes.split_at(length.min(KEPT_BYTES - self.head.len()));
        self.head.extend(start);
        self.tail.extend(rest);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));

        self.unsearched.extend(bytes);
        if self.unsearched.len() > 2 * KEPT_BYTES {
            self.search();
        }
    }

    pub fn is_abridged(&self) -> bool {
        self.length > 2 * KEPT_BYTES
    }

    /// Keeps the first verdict line of each kind, and the first line that shows a kernel's launch.
    fn search(&mut self) {
        // An unfinished line is searched again, once more of it has come.
        let last_line = memchr::memrchr(b'\n', &self.unsearched).map_or(0, |newline| newline + 1);
        let again = last_line.max(self.unsearched.len().saturating_sub(LONGEST_LINE));
        let searched = String::from_utf8_lossy(&self.unsearched).into_owned();
        self.unsearched.drain(..again);

        for (position, _) in searched.match_indices("RESULT") {
            let before = &searched[..position];
            let start = before.strip_suffix("OMPVV_").unwrap_or(before).len();
            let mut lines = text::head(&searched[start..], LONGEST_LINE).lines();
            let line = lines.next().unwrap_or_default();

            let verdict = VerdictLine::in_text(line);
            if verdict != VerdictLine::default() && !self.verdicts.contains(&verdict) {
                self.verdicts.push(verdict);
                self.deciding_lines.push(line.into());
            }
        }

        if !self.has_launch && toolchain::has_kernel_launch(&searched) {
            self.has_launch = true;
            let line = searched
                .lines()
                .find(|line| toolchain::has_kernel_launch(line));
            self.deciding_lines
                .extend(line.map(|line| text::head(line, LONGEST_LINE).into()));
        }
    }

    pub fn into_text(mut self) -> String {
        if !self.is_abridged() {
            return String::from_utf8_lossy(&[self.head, self.tail].concat()).into();
        }
        self.search();

        let head = String::from_utf8_lossy(&self.head);
        let tail = String::from_utf8_lossy(&self.tail);
        let mut text = format!("{head}{LEFT_OUT}");
        for line in &self.deciding_lines {
            if !head.contains(line) && !tail.contains(line) {
                text += &format!("{line}{LEFT_OUT}");
            }
        }
        text + &tail
    }
}
