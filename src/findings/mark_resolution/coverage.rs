//! Which failures a mark covers. A mark is about what its author saw, so any other failure brings
//! the finding back for review. Diagnoses, statuses and legalities all ask here.

use super::ResolvedMarks;
use crate::{
    findings::grouping::Grouping,
    index::{CellId, Record, SourceHash},
    marks::{Anchor, AnchoredProgram, Entry, MarkAction},
    model::{Diagnosis, Status, Target},
    toolchain,
};
use foldhash::{HashMap, HashSet};

/// What some entries saw, by the names of their programs.
pub struct Sight<'a> {
    marks: &'a ResolvedMarks,
    grouping: Grouping<'a>,
    by_name: HashMap<&'a str, Vec<SeenProgram<'a>>>,
    /// Where a bug that was reported or fixed had been seen, with any of its programs.
    targets_of_bug: Vec<Target>,
    /// Such an entry is about the bug, so it also covers further programs that show it.
    is_about_bug: bool,
}

/// A program as one entry saw it.
struct SeenProgram<'a> {
    entry: &'a Entry,
    anchor: &'a Anchor,
    program: &'a AnchoredProgram,
}

impl<'a> Sight<'a> {
    pub fn new(marks: &'a ResolvedMarks, grouping: Grouping<'a>) -> Self {
        Self {
            marks,
            grouping,
            by_name: HashMap::default(),
            targets_of_bug: Vec::new(),
            is_about_bug: false,
        }
    }

    pub fn add_anchor(&mut self, entry: &'a Entry, anchor: &'a Anchor) {
        for program in &anchor.programs {
            self.add_program(entry, anchor, program);
        }
    }

    pub fn add_program(
        &mut self,
        entry: &'a Entry,
        anchor: &'a Anchor,
        program: &'a AnchoredProgram,
    ) {
        if matches!(
            entry.action.status(),
            Some(Status::Reported | Status::Fixed)
        ) {
            self.is_about_bug = true;
            for target in program.targets.iter().map(Target::from) {
                if !self.targets_of_bug.contains(&target) {
                    self.targets_of_bug.push(target);
                }
            }
        }

        let seen = SeenProgram {
            entry,
            anchor,
            program,
        };
        self.by_name.entry(&program.name).or_default().push(seen);
    }

    /// Says which of these failures nobody has seen, if any. The order of the runs decides nothing.
    pub fn unseen(&self, failures: impl IntoIterator<Item = Record>) -> Option<String> {
        let index = self.grouping.index;
        let mut failures = Vec::from_iter(failures);
        failures.sort_by_key(|failure| {
            let target = index.target_of(failure);
            (
                index.programs.name(failure.program),
                &index.toolchain_of(failure).version,
                &target.gpu,
            )
        });
        let first = failures.into_iter().find(|failure| !self.covers(failure))?;

        Some(format!(
            "nobody has judged {} with {} on {}",
            index.programs.short_name(first.program),
            index.toolchain_of(&first),
            index.target_of(&first)
        ))
    }

    /// Whether each of these cells' releases was seen with some program.
    pub fn has_releases_of(&self, cells: &[CellId]) -> bool {
        let labels = &self.grouping.index.labels;
        let version_of = |cell: &CellId| labels.toolchain(cell.toolchain).version.as_str();
        let mut missing: HashSet<&str> = cells.iter().map(version_of).collect();

        for seen in self.by_name.values().flatten() {
            if missing.is_empty() {
                break;
            }
            for release in &seen.program.releases {
                missing.remove(release.as_str());
            }
        }
        missing.is_empty()
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Whether the entries have the fingerprint of this failing run. It is taken to be so if they
    /// have none of its program, or until its own has been looked up.
    pub fn may_have_run(&self, failure: &Record) -> bool {
        let Some(facts) = self.marks.lookups.facts_of(self.grouping.index, failure) else {
            return true;
        };
        if self.targets_of_bug.is_empty() {
            return true;
        }

        let mut seen = self.seen(failure).iter();
        seen.any(|seen| seen.program.runs.contains(&facts.fingerprint))
    }

    fn covers(&self, failure: &Record) -> bool {
        if self.is_about_bug {
            let target = self.grouping.index.target_of(failure);
            let mut targets = self.targets_of_bug.iter();
            return self.targets_of_bug.is_empty()
                || targets.any(|seen| toolchain::is_same_kind_of_target(seen, target));
        }

        self.seen(failure)
            .iter()
            .any(|seen| self.is_covered_by(failure, seen))
    }

    fn seen(&self, failure: &Record) -> &[SeenProgram<'a>] {
        let name = self.grouping.index.programs.name(failure.program);
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_covered_by(&self, failure: &Record, seen: &SeenProgram) -> bool {
        let index = self.grouping.index;
        if !seen.has_kind_of_target(index.target_of(failure)) {
            return false;
        }

        // A legality is about the program, whichever compiler fails on it.
        if seen.entry.action.is_legality() {
            let outcomes = &seen.program.outcomes;
            return outcomes.is_empty() || outcomes.contains(&index.outcome(failure));
        }

        // The next release may have the feature, so a diagnosis is only about those that failed.
        let toolchain = index.toolchain_of(failure);
        let mut releases = seen.program.releases.iter();
        let has_release = seen.entry.action.diagnosis().is_none()
            || releases.any(|release| release.eq_ignore_ascii_case(&toolchain.version));

        has_release
            && toolchain::is_same_compiler(&seen.anchor.compiler, &toolchain.compiler)
            && self.is_same_source(failure, seen.program)
    }

    fn is_same_source(&self, failure: &Record, seen: &AnchoredProgram) -> bool {
        if failure.source_hash.is_known() && !seen.source_hash.is_empty() {
            // A rerun's hash is the digest of the file.
            let hashes = [&seen.source_hash, &seen.source_sha256];
            return hashes
                .into_iter()
                .any(|hash| SourceHash::of(hash) == failure.source_hash);
        }

        let side = self.grouping.index.conditions(failure).side;
        let file_digest = self.marks.lookups.source_digest(failure.program, side);
        seen.source_sha256.is_empty()
            || file_digest.is_none_or(|digest| digest == seen.source_sha256)
    }
}

impl SeenProgram<'_> {
    fn has_kind_of_target(&self, target: &Target) -> bool {
        let targets = &self.program.targets;

        // An entry that records no targets is older. Only this diagnosis tells where it was made.
        if targets.is_empty() {
            let needs_device = MarkAction::Diagnosis {
                value: Diagnosis::NeedsDevice,
            };
            return self.entry.action != needs_device || target.is_host();
        }
        targets
            .iter()
            .any(|seen| toolchain::is_same_kind_of_target(&seen.into(), target))
    }
}
