//! What the results of a recheck mean for one bug: whether it is fixed, and which release broke it.

use super::{RecheckResult, plan::OpenBug};
use crate::{
    campaign::marking::Decision,
    findings::{self, Finding, Focus, Triage},
    model::{Status, compare_releases, is_later_release},
    trial::Verdict,
};
use itertools::Itertools;
use std::sync::Arc;

/// One bug with one compiler, after a recheck.
#[derive(Clone)]
pub struct RecheckedBug {
    pub finding: Arc<Finding>,
    pub compiler: String,
    /// One for each target on which some release fails.
    pub targets: Vec<ReleaseHistory>,
    pub has_workaround: bool,
}

/// What the releases of one compiler do with a bug on one target. Each list has the oldest first.
#[derive(Clone, Default)]
pub struct ReleaseHistory {
    pub target: String,
    /// With those that were known to fail before.
    pub failing: Vec<String>,
    /// Those of `failing` that the recheck itself has seen to fail.
    pub still_failing: Vec<String>,
    pub passing: Vec<String>,
    pub failing_differently: Vec<String>,
    /// Why the newest release that could not be tested could not.
    pub obstacle: Option<String>,
}

pub(super) fn conclude(bug: &OpenBug, results: &[RecheckResult]) -> RecheckedBug {
    let own = results
        .iter()
        .filter(|own| own.finding_id == bug.finding.id && own.toolchain.compiler == bug.compiler)
        .sorted_by(|a, b| compare_releases(&a.toolchain.version, &b.toolchain.version))
        .collect_vec();

    let mut targets = Vec::new();
    for target in bug
        .failing
        .keys()
        .chain(own.iter().map(|result| &result.target))
        .unique()
    {
        let failing = bug.failing.get(target).cloned().unwrap_or_default();
        let mut history = ReleaseHistory {
            target: target.clone(),
            failing,
            ..ReleaseHistory::default()
        };

        for RecheckResult {
            toolchain, result, ..
        } in own.iter().filter(|result| result.target == *target)
        {
            let release = toolchain.version.clone();
            match result.verdict {
                Verdict::SameFailure => history.still_failing.push(release),
                Verdict::Passed => history.passing.push(release),
                Verdict::DifferentFailure => history.failing_differently.push(release),
                Verdict::CouldNotTest => {
                    history.obstacle = Some(format!("{toolchain}: {}", result.reason))
                }
            }
        }

        let failing = history
            .failing
            .iter()
            .chain(&history.still_failing)
            .unique()
            .cloned();
        history.failing = failing.sorted_by(|a, b| compare_releases(a, b)).collect();
        if !history.failing.is_empty() {
            targets.push(history);
        }
    }

    RecheckedBug {
        finding: bug.finding.clone(),
        compiler: bug.compiler.clone(),
        targets,
        has_workaround: bug.has_workaround,
    }
}

impl ReleaseHistory {
    /// The oldest release that works, and after which none fails in any way.
    pub fn fixed_in(&self) -> Option<&String> {
        let mut passing = self.passing.iter();
        passing.find(|good| {
            let mut bad = self.failing.iter().chain(&self.failing_differently);
            bad.all(|bad| is_later_release(good, bad))
        })
    }

    /// The newest release that works, of those before the first that fails.
    pub fn last_good(&self) -> Option<&String> {
        let first_bad = self.failing.first()?;
        self.passing
            .iter()
            .rfind(|good| is_later_release(first_bad, good))
    }
}

impl RecheckedBug {
    /// None unless it is fixed on every target on which it was seen to fail.
    pub fn fixed_in(&self) -> Option<&String> {
        let releases: Option<Vec<_>> = self.targets.iter().map(ReleaseHistory::fixed_in).collect();
        releases?.into_iter().max_by(|a, b| compare_releases(a, b))
    }

    /// Whether a campaign has read every failure that the recheck has seen.
    pub fn has_its_rows_in(&self, triage: &Triage) -> bool {
        let Some(finding) = triage.findings.by_id(&self.finding.id) else {
            return false;
        };
        let matrix = findings::summarize(triage, finding, &Focus::default()).matrix;

        let shows = |target: &str, release: &str| {
            matrix.cells.iter().any(|cell| {
                cell.reproduces
                    && matrix.target_label(cell) == target
                    && matrix.toolchain(cell).version == release
            })
        };
        self.targets.iter().all(|history| {
            history
                .still_failing
                .iter()
                .all(|release| shows(&history.target, release))
        })
    }

    /// The mark that we propose. Only a person makes it.
    pub fn proposed_mark(&self) -> Option<Decision> {
        let mut decision = Decision::status(Status::Fixed, Some(self.fixed_in()?), None)
            .with_note("a recheck has shown it");
        decision.compiler = Some(self.compiler.clone());
        Some(decision)
    }
}
