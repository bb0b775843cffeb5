//! A workaround as `workaround`, `investigate` and `show` print it.

use crate::model::{Workaround, WorkaroundKind};
use indexmap::IndexMap;
use serde::Serialize;
use std::path::PathBuf;

/// A workaround, for scripts.
#[derive(Serialize)]
pub struct WorkaroundObject<'a> {
    kind: WorkaroundKind,
    summary: &'a str,
    evidence: &'a str,
    /// The file that has `diff`, if one was written.
    patch: Option<PathBuf>,
    diff: Option<&'a str>,
    flags: &'a [String],
    dropped_flags: &'a [String],
    files: &'a [String],
    environment: &'a IndexMap<String, String>,
    toolchain: Option<&'a str>,
    slowdown: Option<f64>,
    last_resort: bool,
}

impl<'a> WorkaroundObject<'a> {
    pub fn new(workaround: &'a Workaround, patch: Option<PathBuf>) -> Self {
        Self {
            kind: workaround.kind,
            summary: &workaround.summary,
            evidence: &workaround.evidence,
            patch,
            diff: workaround.patch.as_deref(),
            flags: &workaround.flags,
            dropped_flags: &workaround.dropped_flags,
            files: &workaround.files,
            environment: &workaround.environment,
            toolchain: workaround.toolchain.as_deref(),
            slowdown: workaround.slowdown,
            last_resort: workaround.is_last_resort,
        }
    }
}
