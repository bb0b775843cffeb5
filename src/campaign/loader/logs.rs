//! Decides how much of a plain log is read. Beside a campaign's reports, its logs mostly repeat
//! what those say, so only the failures that no report has are taken from them.

use super::reading::FileKey;
use crate::{
    campaign::Context,
    index::{Batch, Side},
    model::Run,
    signature::{Kind, Signature},
    text,
};
use foldhash::{HashMap, HashSet, quality::FixedState};
use std::{hash::BuildHasher, path::Path, sync::Arc};

/// Knows the failures that the reports have, and how each log has been read.
#[derive(Default)]
pub struct LogPolicy {
    /// The files that hold results and are no logs. Our own reruns are not among them.
    reports: HashSet<FileKey>,
    logs: HashMap<FileKey, LogReading>,
    /// The failures of the reports, and those that have been taken from the logs beside them.
    failures: HashMap<FileKey, HashSet<FailureDigest>>,
    /// Those of all the reports, as of the last review.
    reported: Arc<HashSet<FailureDigest>>,
    /// The opened paths that have reports, as of the last review. None before the first.
    roots_with_reports: Option<Vec<FileKey>>,
}

/// How much of a log is read.
#[derive(Clone, Copy, PartialEq)]
pub enum LogReading {
    /// Nothing, until it is known what the reports have.
    Later,
    Whole,
    UnreportedFailures,
}

/// Stands for a signature, or for a signature together with one word of a program's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FailureDigest(u64);

/// Picks the failures of one log that no report has.
pub struct UnreportedFailures {
    log: FileKey,
    reported: Arc<HashSet<FailureDigest>>,
    /// Any of these would have kept one of the picked failures out.
    picked: HashSet<FailureDigest>,
}

impl LogPolicy {
    pub fn note_report(&mut self, key: &FileKey, context: &Context) {
        if !key.path.starts_with(&context.state.path) {
            self.reports.insert(key.clone());
        }
    }

    /// Takes note of the failures that a batch of this file has.
    pub fn note_failures(&mut self, key: &FileKey, failures: Vec<FailureDigest>) {
        if self.reports.contains(key) {
            self.failures
                .entry(key.clone())
                .or_default()
                .extend(failures);
        }
    }

    pub fn note_picked(&mut self, filter: UnreportedFailures) {
        if !filter.picked.is_empty() {
            self.failures
                .entry(filter.log)
                .or_default()
                .extend(filter.picked);
        }
    }

    /// Returns how much of the log is to be read now.
    pub fn admit(&mut self, key: &FileKey, context: &Context) -> LogReading {
        let reading = self.reading_of(key, context);
        self.logs.insert(key.clone(), reading);
        reading
    }

    pub fn filter_for(&self, log: &FileKey) -> UnreportedFailures {
        UnreportedFailures {
            log: log.clone(),
            reported: self.reported.clone(),
            picked: HashSet::default(),
        }
    }

    pub fn forget(&mut self, key: &FileKey) {
        self.reports.remove(key);
        self.logs.remove(key);
        self.failures.remove(key);
    }

    /// Takes in what the reports have now, and returns the logs that are to be read again.
    pub fn review(&mut self, context: &Context) -> Vec<FileKey> {
        let mut roots = opened_roots(context);
        roots.retain(|root| self.reports.iter().any(|report| report.is_below(root)));
        self.roots_with_reports = Some(roots);

        if self.logs.is_empty() {
            return Vec::new();
        }

        let of_reports = self
            .reports
            .iter()
            .filter_map(|report| self.failures.get(report));
        let reported: HashSet<FailureDigest> = of_reports.flatten().copied().collect();
        let has_lost_failures = !self.reported.is_subset(&reported);
        self.reported = Arc::new(reported);

        let mut outdated = Vec::new();
        for (log, &reading) in &self.logs {
            let is_reported_now = self
                .failures
                .get(log)
                .is_some_and(|picked| !picked.is_disjoint(&self.reported));
            let has_wrong_failures =
                reading == LogReading::UnreportedFailures && (has_lost_failures || is_reported_now);

            if has_wrong_failures || reading != self.reading_of(log, context) {
                outdated.push(log.clone());
            }
        }
        outdated.sort_by(|a, b| a.path.cmp(&b.path));
        outdated
    }

    fn reading_of(&self, log: &FileKey, context: &Context) -> LogReading {
        let Some(roots) = &self.roots_with_reports else {
            return LogReading::Later;
        };

        let is_named = context.options.paths.contains(&log.path);
        if !context.options.reads_logs && !is_named && roots.iter().any(|root| log.is_below(root)) {
            LogReading::UnreportedFailures
        } else {
            LogReading::Whole
        }
    }
}

fn opened_roots(context: &Context) -> Vec<FileKey> {
    let mut roots = Vec::new();
    for path in &context.options.paths {
        roots.push(FileKey {
            side: Side::Current,
            path: path.clone(),
        });
    }
    if let Some(path) = &context.options.baseline {
        roots.push(FileKey {
            side: Side::Baseline,
            path: path.clone(),
        });
    }
    roots
}

impl FileKey {
    fn is_below(&self, root: &Self) -> bool {
        self.side == root.side && self.path.starts_with(&root.path)
    }
}

impl FailureDigest {
    /// All that the failures of a report's batch stand for.
    pub fn all_of(batch: &Batch, side: Side) -> Vec<Self> {
        let mut digests = Vec::new();
        batch.for_each_signature(|program, signature| {
            digests.push(Self::new(side, signature, ""));
            if signature.kind == Kind::Symptom {
                let words = text::base_name(program).split(|letter: char| {
                    !letter.is_alphanumeric() && !matches!(letter, '_' | '-' | '+')
                });
                digests.extend(words.map(|word| Self::new(side, signature, word)));
            }
        });
        digests.dedup();
        digests
    }

    fn new(side: Side, signature: &Signature, word: &str) -> Self {
        Self(FixedState::default().hash_one((side, &signature.id, word)))
    }
}

impl UnreportedFailures {
    /// Returns whether the failure is to be listed.
    pub fn pick(&mut self, run: &Run, signature: &Signature) -> bool {
        let path = &self.log.path;
        let program = Path::new(&run.program.name);

        // Unrelated programs print the same symptom. So a report has to name this one, by what the
        // log calls it or by the name of the log or its folder.
        let mut words = vec![""];
        if signature.kind == Kind::Symptom && program.file_name() != path.file_name() {
            let names = [program, path, path.parent().unwrap_or(path)];
            words = names
                .iter()
                .filter_map(|name| name.file_prefix()?.to_str())
                .collect();
        }

        let digests: Vec<FailureDigest> = words
            .iter()
            .map(|word| FailureDigest::new(self.log.side, signature, word))
            .collect();
        if digests.iter().any(|digest| self.reported.contains(digest)) {
            return false;
        }
        self.picked.extend(digests);
        true
    }
}
