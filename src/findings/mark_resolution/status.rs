//! A finding's status, which is kept for each compiler.

use super::{Landing, ResolvedMarks, coverage::Sight};
use crate::{
    findings::{Finding, grouping::Grouping, groups::GroupId},
    index::Record,
    marks::{Entry, MarkAction},
    model::{
        CuratedStatus, Status, Toolchain, compare_releases, is_later_release, is_numbered_release,
        release_order,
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
    /// The release that is said to fix it.
    pub fixed_in: Option<String>,
    /// The ids of the entries that the next status for this compiler has to supersede.
    pub standing: Vec<String>,
    /// The newest release that shows the finding.
    pub newest_failing: Option<String>,
    /// Says which failure has come since the status was given, if one has.
    pub unseen: Option<String>,
}

/// What somebody says of a status, before it is held against the runs.
struct Claim {
    status: Status,
    words: String,
    entry: Option<Arc<Entry>>,
    fixed_in: Option<String>,
    /// The newest release that failed when the claim was made.
    newest_then: String,
    /// The releases with no number, such as `trunk`, that have failed again since.
    failed_again: Vec<String>,
    unseen: Option<String>,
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
    let placements = marks.landings_on(group);

    let failing_compilers = failing.iter().map(|toolchain| &toolchain.compiler);
    let compilers = failing_compilers.chain(curated.iter().map(|status| &status.compiler));

    let mut statuses = Vec::new();
    for compiler in compilers.dedup().sorted().dedup() {
        let mut releases = failing.clone();
        releases.retain(|toolchain| toolchain.compiler == *compiler);
        let standing = standing_placements(placements, compiler);

        // Of two marks made without knowledge of each other, the one that hides less stands.
        let mut claims = Vec::new();
        for landings in standing.chunk_by(|a, b| a.entry.id == b.entry.id) {
            let mut claim = Claim::of_person(landings[0]);
            if claim.status > Status::Open && !finding.is_curated() {
                // Only its very runs tell whether a release with no number has failed again.
                let needs_every_run = claim.status == Status::Fixed
                    && grouping.has_unnumbered_release(group, finding.side);
                let runs = if needs_every_run {
                    Runs::All
                } else {
                    Runs::Telling
                };
                let failures = failures_with(compiler, grouping, finding, group, runs);
                claim.narrow_to_what_was_seen(landings, &failures, marks, grouping);
            }
            claims.push(claim.held_against(&releases).without_the_unseen());
        }
        let by_people = claims.into_iter().min_by_key(|claim| claim.status);
        let claim = by_people.unwrap_or_else(|| {
            let theirs = curated.iter().find(|status| status.compiler == *compiler);
            Claim::of_curators(theirs).held_against(&releases)
        });

        let labels = &grouping.index.labels;
        let newest_failing = cells
            .iter()
            .map(|cell| cell.toolchain)
            .filter(|&id| labels.toolchain(id).compiler == *compiler)
            .max_by_key(|&id| labels.release(id));

        statuses.push(CompilerStatus {
            compiler: compiler.clone(),
            status: claim.status,
            entry: claim.entry,
            words: claim.words,
            fixed_in: claim.fixed_in,
            unseen: claim.unseen,
            standing: standing
                .iter()
                .map(|own| own.entry.id.clone())
                .dedup()
                .collect(),
            newest_failing: newest_failing.map(|id| labels.toolchain(id).version.clone()),
        });
    }
    statuses
}

/// Which of a program's runs are gone through.
#[derive(Clone, Copy)]
enum Runs {
    All,
    Telling,
}

/// The runs of one of the finding's groups with this compiler.
fn failures_with<'t>(
    compiler: &str,
    grouping: Grouping<'t>,
    finding: &Finding,
    group: GroupId,
    runs: Runs,
) -> Vec<Record> {
    let Grouping { index, groups } = grouping;
    let mut failures = Vec::new();

    for &program in &groups.get(group).side(finding.side).programs {
        if grouping.is_member(finding, program) {
            let of_program = match runs {
                Runs::All => grouping.failures(finding, program).collect(),
                Runs::Telling => grouping.telling_failures(finding, program),
            };
            failures.extend(of_program.into_iter().filter(|record| {
                groups.of(index, record) == Some(group)
                    && index.toolchain_of(record).compiler == compiler
            }));
        }
    }
    failures
}

/// The status entries for a compiler that no other of them supersedes.
fn standing_placements<'p>(placements: &'p [Landing], compiler: &str) -> Vec<&'p Landing> {
    let all = placements
        .iter()
        .filter(|own| matches!(own.entry.action, MarkAction::Status { .. }))
        .filter(|own| toolchain::is_same_compiler(&own.anchor().compiler, compiler))
        .collect_vec();

    let is_replaced = |own: &Landing| all.iter().any(|later| later.entry.replaces(&own.entry));
    all.iter()
        .copied()
        .filter(|own| !is_replaced(own))
        .collect()
}

impl Claim {
    fn of_person(landing: &Landing) -> Self {
        let entry = &landing.entry;
        let mut claim = Self::of_curators(None);

        if let MarkAction::Status { value, release, .. } = &entry.action {
            claim.status = *value;
            claim.fixed_in = non_empty(release);
        }
        claim.words = entry.describe();
        claim.entry = Some(entry.clone());
        claim.newest_then.clone_from(&landing.anchor().newest);
        claim
    }

    /// Notes the failures that the author of these landings did not see.
    fn narrow_to_what_was_seen(
        &mut self,
        landings: &[&Landing],
        failures: &[Record],
        marks: &ResolvedMarks,
        grouping: Grouping,
    ) {
        let index = grouping.index;
        let mut sight = Sight::new(marks, grouping);
        for landing in landings {
            sight.add_anchor(&landing.entry, landing.anchor());
        }

        let mut unseen = sight.unseen(failures.iter().copied());
        if self.status == Status::Fixed {
            let is_new_program =
                |failure: &Record| !sight.has_program(index.programs.name(failure.program));
            if landings.iter().any(|landing| landing.by_new_rules)
                && failures.iter().any(is_new_program)
            {
                unseen = Some("new rules have added programs".into());
            }

            let again = failures
                .iter()
                .filter(|failure| !sight.may_have_run(failure));
            self.failed_again = again
                .map(|failure| index.toolchain_of(failure).version.clone())
                .unique()
                .collect();
        }

        let user = &landings[0].entry.user;
        self.unseen = unseen.map(|unseen| format!("{user} said {}, but {unseen}.", self.words));
    }

    /// A status that hides a finding does not stand beside failures that its author did not see.
    fn without_the_unseen(mut self) -> Self {
        if let Some(unseen) = &self.unseen
            && matches!(self.status, Status::Fixed | Status::Ignored)
        {
            self.status = Status::Open;
            self.words = format!("open: {}", unseen.trim_end_matches('.'));
        }
        self
    }

    /// Open, if they say nothing of this compiler.
    fn of_curators(theirs: Option<&CuratedStatus>) -> Self {
        Self {
            status: theirs.map_or(Status::Open, |theirs| theirs.status),
            words: theirs.map_or("open", |theirs| &theirs.words).into(),
            entry: None,
            fixed_in: theirs.and_then(|theirs| theirs.fixed_in.clone()),
            newest_then: String::new(),
            failed_again: Vec::new(),
            unseen: None,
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
        // than the fix, or if its failures are the very ones that the person saw.
        let was_seen = compare_releases(version, &self.newest_then).is_eq()
            && !self.failed_again.contains(version);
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
        .max_by_key(|toolchain| release_order(&toolchain.version))
}
