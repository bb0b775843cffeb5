//! Why a program that builds goes wrong when it runs.

use super::{
    build_failure,
    case::{Case, CaseDiagnosis, CommonGround, at_line},
    catalog::FeatureId,
    clues::{Clues, Ignored},
    input::RunResult,
    rule::Meaning,
    support::Support,
    usage::Basis,
};
use crate::{
    model::{Diagnosis, Outcome, Variation},
    text,
};
use itertools::{Itertools, chain};

pub fn explain(case: &Case) -> Option<CaseDiagnosis> {
    refused_on_host(case)
        .or_else(|| needs_device(case))
        .or_else(|| warned_of(case))
        .or_else(|| skipped(case))
        .or_else(|| build_failure::invalid_program(case))
}

pub fn by_experiment(case: &Case) -> Option<CaseDiagnosis> {
    let mistake = |reason: String| Some(CaseDiagnosis::new(Diagnosis::TestMistake, reason));

    // An error that its directives prevent is no mistake of the program.
    let error_of = |run| case.context.clues(run)?.sanitizer_error.as_ref();
    if let Some(error) = experiments(case, Variation::Sanitizers).find_map(error_of)
        && experiments(case, Variation::SanitizersWithDirectives).all(|run| error_of(run).is_some())
    {
        return mistake(format!(
            "Built as a serial program, it makes a sanitizer say \"{error}\"."
        ));
    }

    let overflows = case.finding.outcome == Outcome::Crash
        && experiments(case, Variation::Stack).any(|run| mends(case, run));
    if overflows {
        return mistake("It overflows the default stack: a rerun crashes again, and passes with a larger stack.".into());
    }

    if case.finding.outcome != Outcome::Timeout {
        return None;
    }

    // A hang that comes and goes also passes now and then, but in less time than it was given.
    let limit = case.clues?.seconds?;
    for run in experiments(case, Variation::Time).filter(|run| run.outcome == Outcome::Pass) {
        if let Some(seconds) = case.context.clues(run)?.seconds
            && seconds > limit
        {
            return mistake(format!(
                "It needs more time: it passes in {seconds:.0} s, and was stopped after {limit:.0} s."
            ));
        }
    }
    None
}

fn experiments<'a>(case: &Case<'a>, variation: Variation) -> impl Iterator<Item = &'a RunResult> {
    let failure = &case.failures[0];

    case.program.results.iter().filter(move |run| {
        run.experiment == Some(variation)
            && run.cell.toolchain == failure.cell.toolchain
            && run.source_hash.may_be(failure.source_hash)
    })
}

/// A passing experiment shows something only if the same machine fails without it.
fn mends(case: &Case, experiment: &RunResult) -> bool {
    let mut plain = case
        .comparable_runs()
        .filter(|run| run.cell == experiment.cell);
    let fails_again = case
        .failures
        .iter()
        .any(|run| run.is_rerun && run.cell == experiment.cell);

    experiment.outcome == Outcome::Pass && fails_again && !plain.any(RunResult::is_pass)
}

fn refused_on_host(case: &Case) -> Option<CaseDiagnosis> {
    let rule = case.rules(Meaning::NeedsDevice).next()?;
    if !case.fails_only_on_host() {
        return None;
    }

    let reason = format!(
        "{}: {} says {}.",
        rule.because,
        case.toolchain,
        case.quote()
    );
    let ground = CommonGround::Message(rule.because.clone());
    Some(CaseDiagnosis::new(Diagnosis::NeedsDevice, reason).sharing(ground))
}

/// It gives a wrong answer only with offloading off, and so does every toolchain that was tried.
fn needs_device(case: &Case) -> Option<CaseDiagnosis> {
    let runs = case.comparable_runs().collect_vec();
    let is_possible = case.finding.outcome == Outcome::WrongAnswer
        && case.fails_only_on_host()
        && !runs.iter().any(|run| run.is_on_host && run.is_pass());
    if !is_possible {
        return None;
    }

    let fails_only_on_host = |toolchain| {
        let own = runs
            .iter()
            .filter(|run| run.cell.toolchain == toolchain)
            .collect_vec();
        own.iter()
            .any(|run| run.is_on_host && run.outcome == Outcome::WrongAnswer)
            && own.iter().any(|run| run.is_pass())
            && !own.iter().any(|run| !run.is_on_host && run.is_failure())
    };
    if !fails_only_on_host(case.front_end.toolchain) {
        return None;
    }

    let toolchains = runs
        .iter()
        .map(|run| run.cell.toolchain)
        .unique()
        .filter(|&id| fails_only_on_host(id));
    let agreeing = toolchains
        .map(|id| case.context.toolchain(id))
        .collect_vec();
    let names = agreeing.iter().map(ToString::to_string).sorted();
    let names = text::first_few(&names.collect_vec());
    let opening = format!("It passes on a GPU, and fails with offloading off, with {names}");
    let gist = format!("host only, for {} releases", agreeing.len());

    if !agreeing
        .iter()
        .map(|toolchain| &toolchain.compiler)
        .all_equal()
    {
        return Some(
            CaseDiagnosis::new(Diagnosis::NeedsDevice, opening + " alike.").in_short(gist),
        );
    }

    // One compiler may have had a bug for several releases, so the program has to give a reason too.
    if agreeing.len() < 2 {
        return None;
    }

    let feature = device_dependent_feature(case)?;
    let reason = format!(
        "{opening}; with `{}` it can tell that it has no device.",
        case.name_of(feature)
    );
    let gist = format!("host only; uses {}", case.name_of(feature));
    Some(CaseDiagnosis::new(Diagnosis::NeedsDevice, reason).in_short(gist))
}

/// None if the program is asynchronous, since the host may only be showing a lost dependence.
fn device_dependent_feature(case: &Case) -> Option<FeatureId> {
    let feature_of = |id| case.context.feature(id);
    if case
        .usage
        .features()
        .any(|id| feature_of(id).is_asynchronous)
    {
        return None;
    }

    let mut features = case.usage.named_first();
    features.find(|&id| feature_of(id).is_device_dependent)
}

/// Those of the failure, and of the experiments with warnings on.
fn clues_of_builds<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Clues> {
    let with_warnings = experiments(case, Variation::Warnings);
    chain(
        case.clues,
        with_warnings.filter_map(|run| case.context.clues(run)),
    )
}

/// The compiler has said that it ignores something that matters.
fn warned_of(case: &Case) -> Option<CaseDiagnosis> {
    for Ignored { feature, line } in clues_of_builds(case).flat_map(|clues| &clues.ignored) {
        let Some(feature) = *feature else {
            continue;
        };

        // Where the release has the routine, the program has merely forgotten its header.
        if !case.context.feature(feature).is_hint && case.support(feature) != Support::Has {
            let evidence = format!(
                "{} warns{} that it does not know `{}`",
                case.toolchain,
                at_line(*line),
                case.name_of(feature)
            );
            return Some(unless_a_bystander(case, feature, evidence));
        }
    }
    None
}

/// The release is known to pass over something that matters, without a word.
fn skipped(case: &Case) -> Option<CaseDiagnosis> {
    let matters = |&feature: &FeatureId| {
        case.context.skips(feature, case.front_end) && !case.context.feature(feature).is_hint
    };
    let mut features = case.usage.named_first();
    let feature = features.find(matters)?;
    let name = case.name_of(feature);

    // With its warnings on, the compiler would have named a directive that it does not know.
    let has_kept_silent =
        clues_of_builds(case).any(|clues| clues.has_warnings_on && clues.ignored.is_empty());
    if has_kept_silent && matches!(case.support(feature), Support::Lacks(lack) if !lack.is_skipped)
    {
        return None;
    }

    if case.usage.basis > Basis::Name {
        let line = case.usage.first_use(feature)?.line();
        let evidence = format!(
            "{} takes `{name}`{} without acting on it",
            case.toolchain,
            at_line(line)
        );
        return Some(unless_a_bystander(case, feature, evidence));
    }

    // A name may hold a word such as `reverse` by chance, so the matrix has to fit too.
    let passes_somewhere = case
        .comparable_runs()
        .any(|run| run.is_pass() && run.cell.toolchain == case.front_end.toolchain);
    if passes_somewhere || !case.failures.iter().any(|run| run.is_on_host) {
        return None;
    }

    let evidence = format!(
        "By its name it uses `{name}`, which {} takes without acting on it",
        case.toolchain
    );
    Some(unless_a_bystander(case, feature, evidence))
}

/// A missing feature is not the cause if a release that lacks it too passes in the same place.
fn unless_a_bystander(case: &Case, feature: FeatureId, evidence: String) -> CaseDiagnosis {
    for pass in case.comparable_runs().filter(|run| run.is_pass()) {
        let other = case.context.toolchain(pass.cell.toolchain);
        let front_end = case.front_end_of(pass.cell.toolchain);

        let is_other_release =
            other.compiler == case.toolchain.compiler && front_end != case.front_end;
        if is_other_release
            && case.context.skips(feature, front_end)
            && case.passes_in_its_place(pass.cell.toolchain)
        {
            return CaseDiagnosis::objection(format!(
                "{evidence}, but so does {other}, which passes the program."
            ));
        }
    }
    case.not_implemented(feature, evidence)
}
