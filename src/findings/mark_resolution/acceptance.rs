//! Whether a person's diagnosis of a finding stands, and what people have said of its family.
//!
//! A diagnosis is about the programs and the releases that failed when it was given. It does not
//! stand once there are others, or once evidence against it has come that its author did not see.

use super::{Landing, ResolvedMarks};
use crate::{
    findings::{Finding, grouping::Grouping},
    index::{Record, SourceHash},
    marks::{Anchor, AnchoredProgram, Entry, MarkAction},
    model::Diagnosis,
    toolchain,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// What people have said of a finding's diagnosis and of its family.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    pub accepted: Option<Diagnosis>,
    /// The diagnoses that nothing has replaced, the oldest first.
    pub standing: Vec<Arc<Entry>>,
    /// Why they do not settle the finding.
    pub remark: Option<String>,
    /// The latest entry that gives its family a title.
    pub naming: Option<Arc<Entry>>,
    /// A person has taken it out of its family.
    pub is_detached: bool,
}

/// A program as an entry saw it.
struct SeenProgram<'e> {
    anchor: &'e Anchor,
    program: &'e AnchoredProgram,
}

pub fn acceptance(marks: &ResolvedMarks, grouping: Grouping, finding: &Finding) -> Acceptance {
    let placements: Vec<&Landing> = finding
        .groups
        .iter()
        .filter_map(|group| marks.placements.by_group.get(group))
        .flatten()
        .collect();
    let entries = placements
        .iter()
        .map(|placement| &placement.entry)
        .unique_by(|entry| &entry.id)
        .sorted_by(|a, b| a.compare_by_time(b))
        .collect_vec();

    let is_replaced = |entry: &Entry| entries.iter().any(|later| later.replaces(entry));
    let standing = entries.iter().copied().filter(|entry| !is_replaced(entry));

    let mut acceptance = Acceptance::default();
    for entry in standing {
        match entry.action {
            MarkAction::Diagnosis { .. } => acceptance.standing.push(entry.clone()),
            MarkAction::NameFamily => acceptance.naming = Some(entry.clone()),
            MarkAction::LeaveFamily => acceptance.is_detached = true,
            _ => {}
        }
    }

    if let Some(latest) = acceptance.standing.last() {
        match obstacle(marks, grouping, finding, &acceptance.standing) {
            Some(obstacle) => {
                acceptance.remark = Some(format!(
                    "{} said {}, but {obstacle}.",
                    latest.user,
                    latest.describe()
                ))
            }
            None => acceptance.accepted = latest.action.diagnosis(),
        }
    }
    acceptance
}

/// What keeps these entries from settling the finding.
fn obstacle(
    marks: &ResolvedMarks,
    grouping: Grouping,
    finding: &Finding,
    entries: &[Arc<Entry>],
) -> Option<String> {
    let latest = entries.last()?;
    if let Some(other) = entries.iter().find(|entry| entry.action != latest.action) {
        return Some(format!("{} said {}", other.user, other.describe()));
    }

    let mut seen_by_name = HashMap::<&str, Vec<SeenProgram>>::default();
    for anchor in entries.iter().flat_map(|entry| &entry.anchors) {
        for program in &anchor.programs {
            seen_by_name
                .entry(&program.name)
                .or_default()
                .push(SeenProgram { anchor, program });
        }
    }

    let mut knew_the_objection = false;
    for program in grouping
        .members(finding)
        .sorted_by_key(|&id| grouping.index.programs.name(id))
    {
        let name = grouping.index.programs.name(program);
        let seen = seen_by_name.get(name).map_or(&[][..], Vec::as_slice);
        let file_digest = marks.lookups.source_digest(program, finding.side);

        knew_the_objection |= seen
            .iter()
            .any(|own| own.anchor.is_of(finding) && !own.anchor.objection.is_empty());

        // Its curators stand for a curated finding's instances.
        if finding.is_curated() {
            continue;
        }

        for failure in grouping.failures(finding, program) {
            if !seen
                .iter()
                .any(|own| own.covers(failure, file_digest, grouping))
            {
                let toolchain = grouping.index.toolchain_of(failure);
                let short_name = grouping.index.programs.short_name(program);
                return Some(format!(
                    "nobody has judged this {short_name} with {toolchain}"
                ));
            }
        }
    }

    let is_set_aside = latest
        .action
        .diagnosis()
        .is_some_and(Diagnosis::is_set_aside);
    if is_set_aside && finding.proposal.is_objection && !knew_the_objection {
        return Some("the evidence has turned since".into());
    }
    None
}

impl Anchor {
    /// An entry may be about several findings of one program.
    fn is_of(&self, finding: &Finding) -> bool {
        self.outcome == finding.outcome
            && finding
                .compilers
                .iter()
                .any(|compiler| toolchain::is_same_compiler(&self.compiler, compiler))
    }
}

impl SeenProgram<'_> {
    fn covers(&self, failure: &Record, file_digest: Option<&str>, grouping: Grouping) -> bool {
        let index = grouping.index;
        let toolchain = index.toolchain_of(failure);
        let source_hash = &self.program.source_hash;
        let source_sha256 = &self.program.source_sha256;

        // A rerun's hash is the digest of the file.
        let has_same_hash = [source_hash, source_sha256]
            .into_iter()
            .any(|hash| SourceHash::of(hash) == failure.source_hash);
        let is_same_version = if failure.source_hash.is_known() && !source_hash.is_empty() {
            has_same_hash
        } else {
            source_sha256.is_empty() || file_digest.is_none_or(|digest| digest == source_sha256)
        };

        is_same_version
            && toolchain::is_same_compiler(&self.anchor.compiler, &toolchain.compiler)
            && self
                .program
                .releases
                .iter()
                .any(|release| release.eq_ignore_ascii_case(&toolchain.version))
    }
}
