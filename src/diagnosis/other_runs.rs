//! What other releases and other compilers say of a program that nothing else explains.

use super::{
    build_failure,
    case::{Case, CaseDiagnosis, at_line},
    support::Support,
    usage::Basis,
};
use crate::{
    index::ToolchainId,
    model::{Diagnosis, Outcome, Toolchain, compare_releases, is_later_release},
    text,
};
use itertools::Itertools;

pub fn explain(case: &Case) -> CaseDiagnosis {
    let toolchain = case.toolchain;

    if let Some(earlier) = case.earlier_release_that_passes() {
        let place = if case.fails_only_on_host() {
            "with offloading off too"
        } else {
            "in the same place"
        };
        let reason =
            format!("It is a regression: {toolchain} fails it, and {earlier} passes it {place}.");
        return CaseDiagnosis::new(Diagnosis::Bug, reason);
    }

    let passing = toolchains_that_pass(case);
    let is_later = |other: &&&Toolchain| {
        other.compiler == toolchain.compiler && is_later_release(&other.version, &toolchain.version)
    };

    if let Some(later) = passing.iter().find(is_later)
        && has_all_it_uses(case)
    {
        let reason = format!(
            "{toolchain} is said to have every feature that the program uses, and {later} passes it."
        );
        return CaseDiagnosis::new(Diagnosis::Bug, reason);
    }

    fails_with_every_compiler(case).unwrap_or_else(|| unexplained(case, &passing))
}

impl<'a> Case<'a> {
    /// One whose pass is not owed to its ignoring some part of the program.
    pub fn earlier_release_that_passes(&self) -> Option<&'a Toolchain> {
        let is_earlier = |&id: &ToolchainId| {
            let other = self.context.toolchain(id);
            other.compiler == self.toolchain.compiler
                && is_later_release(&self.toolchain.version, &other.version)
        };

        let takes_all_of_it = |&toolchain: &ToolchainId| {
            let front_end = self.front_end_of(toolchain);
            let quoted = self
                .message()
                .into_iter()
                .flat_map(|message| message.features.iter().copied());
            let clues = self.context.clues_of_a_pass(self.program_id, toolchain);

            clues.is_none_or(|clues| clues.ignored.is_empty())
                && !self
                    .usage
                    .features()
                    .chain(quoted)
                    .any(|feature| self.context.skips(feature, front_end))
        };

        self.passing_toolchains()
            .filter(is_earlier)
            .filter(|&id| self.passes_in_its_place(id))
            .filter(takes_all_of_it)
            .map(|id| self.context.toolchain(id))
            .max_by(|a, b| compare_releases(&a.version, &b.version))
    }

    /// Those with which the program passes somewhere.
    fn passing_toolchains(&self) -> impl Iterator<Item = ToolchainId> {
        let passes = self.comparable_runs().filter(|run| run.is_pass());
        passes.map(|run| run.cell.toolchain).sorted().dedup()
    }

    /// Whether another toolchain passes the program, and never fails it, where this one fails.
    pub fn passes_in_its_place(&self, toolchain: ToolchainId) -> bool {
        let is_failing_target = |target| self.failures.iter().any(|own| own.cell.target == target);
        let runs = self
            .comparable_runs()
            .filter(|run| run.cell.toolchain == toolchain && is_failing_target(run.cell.target))
            .collect_vec();

        runs.iter().any(|run| run.is_pass()) && !runs.iter().any(|run| run.is_failure())
    }
}

fn toolchains_that_pass<'a>(case: &Case<'a>) -> Vec<&'a Toolchain> {
    case.passing_toolchains()
        .filter(|&id| case.passes_in_its_place(id))
        .map(|id| case.context.toolchain(id))
        .sorted_by_cached_key(|toolchain| toolchain.key())
        .collect()
}

fn has_all_it_uses(case: &Case) -> bool {
    let mut features = case.usage.features().peekable();

    case.usage.basis == Basis::Source
        && features.peek().is_some()
        && features.all(|id| case.support(id) == Support::Has)
}

/// Two compilers seldom have the same bug, on the host and on the GPU.
fn fails_with_every_compiler(case: &Case) -> Option<CaseDiagnosis> {
    if case.usage.basis < Basis::Source {
        return None;
    }

    let runs = case
        .comparable_runs()
        .filter(|run| run.outcome.is_decided())
        .collect_vec();
    let toolchains = runs
        .iter()
        .map(|run| case.context.toolchain(run.cell.toolchain))
        .unique()
        .collect_vec();

    let has_all_features = runs.iter().all(|run| {
        let front_end = case.front_end_of(run.cell.toolchain);
        case.usage
            .features()
            .all(|id| !matches!(case.context.support(id, front_end), Support::Lacks(_)))
    });

    let is_unanimous = runs.iter().all(|run| run.outcome == Outcome::WrongAnswer)
        && runs.iter().any(|run| run.is_on_host)
        && runs.iter().any(|run| !run.is_on_host)
        && !toolchains
            .iter()
            .map(|toolchain| &toolchain.compiler)
            .all_equal();

    if !is_unanimous || !has_all_features {
        return None;
    }

    let names = toolchains
        .iter()
        .map(ToString::to_string)
        .sorted()
        .collect_vec();
    let reason = format!(
        "It gives a wrong answer with {} alike, on the GPU and with offloading off.",
        text::first_few(&names)
    );
    Some(CaseDiagnosis::new(Diagnosis::TestMistake, reason))
}

/// What its experiments and its controls show, if any of them passes.
fn passes_when_changed(case: &Case) -> Option<String> {
    let results = case.program.results.iter();
    let passing = results.filter(|run| {
        run.outcome == Outcome::Pass && run.cell.toolchain == case.front_end.toolchain
    });
    let names = passing
        .filter_map(|run| run.experiment)
        .map(|variation| format!("`{variation}`"))
        .sorted()
        .dedup()
        .collect_vec();

    if !names.is_empty() {
        let noun = if names.len() == 1 {
            "experiment"
        } else {
            "experiments"
        };
        Some(format!(
            "It passes in the {noun} {}, which does not yet show whose fault it is.",
            text::list(&names)
        ))
    } else if case.program.has_working_control {
        Some("A control with one change works, which does not yet show whose fault it is.".into())
    } else {
        None
    }
}

fn unexplained(case: &Case, passing: &[&Toolchain]) -> CaseDiagnosis {
    let names = passing.iter().map(ToString::to_string).collect_vec();
    let verb = if names.len() == 1 { "passes" } else { "pass" };
    let others = format!("{} {verb} it", text::first_few(&names));

    let suspect = case
        .message()
        .and_then(|message| build_failure::suspects(case, message).into_iter().next());
    if let Some(feature) = suspect
        && case.fails_to_build()
    {
        let mut reason = format!(
            "{} rejects `{}`{}, which it is not known to lack",
            case.toolchain,
            case.name_of(feature),
            at_line(case.blamed_line())
        );
        if !passing.is_empty() {
            reason += &format!("; {others}");
        }
        return CaseDiagnosis::new(Diagnosis::Unexplained, reason + ".").blaming(feature);
    }

    if passing.is_empty() {
        let reason = if case.comparable_runs().any(|run| run.is_pass()) {
            "It passes elsewhere, but no toolchain always passes it where it fails.".into()
        } else {
            passes_when_changed(case)
                .unwrap_or("No run of it passes, and nothing shows whose fault that is.".into())
        };
        return CaseDiagnosis::new(Diagnosis::Unexplained, reason);
    }

    if case.fails_only_on_host() {
        return CaseDiagnosis::objection(format!(
            "It fails only with offloading off, but needs no device: {others} there."
        ));
    }
    let reason = format!("No message or missing feature explains it, and {others}.");
    CaseDiagnosis::new(Diagnosis::Unexplained, reason)
}
