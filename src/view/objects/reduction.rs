//! What `reduce --json` prints.

use crate::reduce::Reduction;
use serde::Serialize;
use std::{borrow::Cow, path::Path};

/// The result of a reduction, as `reduce --json` prints it.
#[derive(Serialize)]
pub struct ReductionObject<'r> {
    finding: &'r str,
    program: &'r str,
    complete: bool,
    original_tokens: usize,
    tokens: usize,
    tries: usize,
    seconds: u64,
    build: &'r str,
    files: Vec<FileObject<'r>>,
    conditions: &'r [String],
    doubts: &'r [String],
    controls: &'r [String],
    rows: &'r Path,
}

#[derive(Serialize)]
struct FileObject<'r> {
    name: &'r str,
    text: Cow<'r, str>,
}

impl<'r> ReductionObject<'r> {
    pub fn new(finding: &'r str, reduction: &'r Reduction) -> Self {
        let progress = &reduction.progress;
        Self {
            finding,
            program: &reduction.program,
            complete: reduction.is_complete,
            original_tokens: progress.original_tokens,
            tokens: progress.tokens,
            tries: progress.tries,
            seconds: progress.seconds,
            build: &progress.build,
            files: progress
                .source
                .files()
                .map(|file| FileObject {
                    name: &file.name,
                    text: file.text(),
                })
                .collect(),
            conditions: &reduction.conditions,
            doubts: &reduction.doubts,
            controls: &reduction.controls,
            rows: &reduction.rows,
        }
    }
}
