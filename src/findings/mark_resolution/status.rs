//! A finding's status, which is kept for each compiler.

use super::{Landing, ResolvedMarks};
use crate::{
    findings::{Finding, grouping::Grouping, groups::GroupId},
    marks::{Entry, MarkAction},
    model::{
        CuratedStatus, Status, Toolchain, compare_releases, is_later_release, is_numbered_release,
    },
    text::non_empty,
    toolchain,
};
use itertools::Itertools;
use std::sync::Arc;

/// The status of a finding with one compiler.
#[derive(Clone, Debug)]
pub struct CompilerStatus {
    pub compiler: String,
    pub status: Status,
    /// Who said so, unless it is the curators' word or nobody's.
    pub entry: Option<Arc<Entry>>,
    /// Such as "regressed: fails on 14.2.0, though fixed in 13.1".
    pub words: String,
    /// The ids of the entries that the next status for this compiler has to supersede.
    pub standing: Vec<String>,
    /// The newest release that shows the finding.
    pub newest_failing: Option<String>,
}

/// What somebody says of a status, before it is held against the runs.
struct Claim {
    status: Status,
    words: String,
    entry: Option<Arc<Entry>>,
    fixed_in: Option<String>,
    /// The newest release that failed when the claim was made.
    newest_then: String,
}

/// One for each compiler, in the order of their names.
pub fn statuses(
    marks: &ResolvedMarks,
    grouping: Grouping,
    finding: &Finding,
) -> Vec<CompilerStatus> {
    let mut statuses: Vec<CompilerStatus> = Vec::new();
    for &group in &finding.groups {
        for new in group_statuses(marks, grouping, finding, group) {
            let is_same =
                |known: &&mut CompilerStatus| known.compiler.eq_ignore_ascii_case(&new.compiler);
            match statuses.iter_mut().find(is_same) {
                Some(known) => known.combine(new),
                None => statuses.push(new),
            }
        }
    }

    statuses.sort_by(|a, b| a.compiler.cmp(&b.compiler));
    statuses
}

impl CompilerStatus {
    /// Of merged groups, the most urgent status stands.
    fn combine(&mut self, other: Self) {
        let standing = self
            .standing
            .iter()
            .chain(&other.standing)
            .unique()
            .cloned()
            .collect();
        let releases = self.newest_failing.iter().chain(&other.newest_failing);
        let newest_failing = releases.max_by(|a, b| compare_releases(a, b)).cloned();

        if other.status < self.status {
            *self = other;
        }
        self.standing = standing;
        self.newest_failing = newest_failing;
    }
}

fn group_statuses(
    marks: &ResolvedMarks,
    grouping: Grouping,
    finding: &Finding,
    group: GroupId,
) -> Vec<CompilerStatus> {
    let cells = grouping.failing_cells(group, finding.side);
    let failing = cells
        .iter()
        .map(|cell| grouping.index.labels.toolchain(cell.toolchain))
        .collect_vec();
    let curated = grouping.groups.curated.statuses(grouping.groups.key(group));
    let placements = marks
        .placements
        .by_group
        .get(&group)
        .map_or(&[][..], Vec::as_slice);

    let failing_compilers = failing.iter().map(|toolchain| &toolchain.compiler);
    let compilers = failing_compilers.chain(curated.iter().map(|status| &status.compiler));

    let mut statuses = Vec::new();
    for compiler in compilers.unique() {
        let mut releases = failing.clone();
        releases.retain(|toolchain| toolchain.compiler == *compiler);
        let standing = standing_placements(placements, compiler);

        // Of two marks made without knowledge of each other, the one that hides less stands.
        let by_people = standing
            .iter()
            .filter_map(|placement| Claim::of_person(placement))
            .map(|claim| claim.held_against(&releases))
            .min_by_key(|claim| claim.status);
        let claim = by_people.unwrap_or_else(|| {
            let theirs = curated.iter().find(|status| status.compiler == *compiler);
            Claim::of_curators(theirs).held_against(&releases)
        });

        statuses.push(CompilerStatus {
            compiler: compiler.clone(),
            status: claim.status,
            entry: claim.entry,
            words: claim.words,
            standing: standing.iter().map(|own| own.entry.id.clone()).collect(),
            newest_failing: newest(releases).map(|toolchain| toolchain.version.clone()),
        });
    }
    statuses
}

/// The status entries for a compiler that no other of them supersedes.
fn standing_placements<'p>(placements: &'p [Landing], compiler: &str) -> Vec<&'p Landing> {
    let all = placements
        .iter()
        .filter(|own| matches!(own.entry.action, MarkAction::Status { .. }))
        .filter(|own| toolchain::is_same_compiler(&own.compiler, compiler))
        .collect_vec();

    let is_replaced = |own: &Landing| all.iter().any(|later| later.entry.replaces(&own.entry));
    all.iter()
        .copied()
        .filter(|own| !is_replaced(own))
        .collect()
}

impl Claim {
    fn of_person(placement: &Landing) -> Option<Self> {
        let MarkAction::Status { value, release, .. } = &placement.entry.action else {
            return None;
        };
        let mut claim = Self {
            status: *value,
            words: placement.entry.describe(),
            entry: Some(placement.entry.clone()),
            fixed_in: non_empty(release),
            newest_then: placement.newest.clone(),
        };

        // Nobody has seen the added programs, so they must not be hidden.
        if placement.is_partial && matches!(value, Status::Fixed | Status::Ignored) {
            claim.status = Status::Open;
            claim.words = format!(
                "open: it was {}, but new rules have added programs",
                claim.words
            );
        }
        Some(claim)
    }

    /// Open, if they say nothing of this compiler.
    fn of_curators(theirs: Option<&CuratedStatus>) -> Self {
        Self {
            status: theirs.map_or(Status::Open, |theirs| theirs.status),
            words: theirs.map_or("open", |theirs| &theirs.words).into(),
            entry: None,
            fixed_in: theirs.and_then(|theirs| theirs.fixed_in.clone()),
            newest_then: String::new(),
        }
    }

    /// A fix stops holding with a failure on its release or a later one. If it names no release,
    /// it stops with a failure on one newer than those that failed when it was claimed.
    fn held_against(mut self, failing: &[&Toolchain]) -> Self {
        if self.status != Status::Fixed {
            return self;
        }

        let contradicting = failing
            .iter()
            .copied()
            .filter(|toolchain| self.is_contradicted_by(toolchain));
        if let Some(toolchain) = newest(contradicting) {
            self.status = Status::Regressed;
            self.words = format!(
                "regressed: fails on {}, though {}",
                toolchain.version,
                self.words.to_lowercase()
            );
        }
        self
    }

    fn is_contradicted_by(&self, failing: &Toolchain) -> bool {
        let version = &failing.version;
        if is_numbered_release(version) {
            return match &self.fixed_in {
                Some(release) => compare_releases(version, release).is_ge(),
                None => {
                    is_later_release(version, &self.newest_then)
                        || !Toolchain::is_release(&self.newest_then)
                }
            };
        }

        // Any other release may be the newest. It is harmless only if it is known to be older
        // than the fix, or if it is the very one that the person saw fail.
        let was_seen = compare_releases(version, &self.newest_then).is_eq();
        match &self.fixed_in {
            Some(release) if failing.has_release() && is_numbered_release(release) => true,
            Some(release) => {
                release == version || !(was_seen || is_later_release(release, version))
            }
            None => !was_seen && !is_later_release(&self.newest_then, version),
        }
    }
}

fn newest<'t>(releases: impl IntoIterator<Item = &'t Toolchain>) -> Option<&'t Toolchain> {
    releases
        .into_iter()
        .max_by(|a, b| compare_releases(&a.version, &b.version))
}
