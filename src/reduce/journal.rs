//! The verdicts on the candidates so far. They are on disk too, so that a reduction that was killed
//! gets back to where it was without a compiler.

use crate::watch;
use serde::{Deserialize, Serialize};
use std::{
    cell::RefCell,
    collections::HashMap,
    fs::{self},
    path::PathBuf,
};

/// What came of trying a candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CandidateResult {
    /// It is valid, and fails in the same way. With the lines that the message names, the error's
    /// own first.
    Same(Vec<BlamedLine>),
    Other,
}

/// A line of one of a candidate's files.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlamedLine {
    /// A position among the candidate's files.
    pub file: usize,
    /// From 1.
    pub line: usize,
}

#[derive(Serialize, Deserialize)]
struct TriedCandidate {
    digest: String,
    verdict: CandidateResult,
}

/// The results of the candidates that have been tried, by their digests.
#[derive(Default)]
pub struct ResultLog {
    path: PathBuf,
    verdicts: RefCell<HashMap<String, CandidateResult>>,
}

impl ResultLog {
    pub fn open(path: PathBuf) -> Self {
        let earlier = fs::read_to_string(&path).unwrap_or_default();
        let entries = earlier
            .lines()
            .flat_map(serde_json::from_str::<TriedCandidate>);
        let verdicts = RefCell::new(entries.map(|entry| (entry.digest, entry.verdict)).collect());
        Self { path, verdicts }
    }

    pub fn verdict(&self, digest: &str) -> Option<CandidateResult> {
        self.verdicts.borrow().get(digest).cloned()
    }

    pub fn len(&self) -> usize {
        self.verdicts.borrow().len()
    }

    /// If the file cannot be written, the reduction still works.
    pub fn note(&self, digest: String, verdict: CandidateResult) {
        let entry = TriedCandidate { digest, verdict };
        watch::append_line(&self.path, &serde_json::json!(entry).to_string()).ok();
        self.verdicts
            .borrow_mut()
            .insert(entry.digest, entry.verdict);
    }

    pub fn discard(&self) {
        fs::remove_file(&self.path).ok();
    }
}
