//! Proposes a diagnosis for each finding, from the verdicts on its cases.

use super::{
    DiagnosisInput, Evidence, Knowledge, build_failure,
    case::{Case, CaseDiagnosis},
    context::DiagnosisContext,
    families,
    input::FindingRuns,
    inquiries, other_runs,
    rule::Meaning,
    run_failure,
};
use crate::{
    findings::{Proposal, Proposals},
    model::{CuratedFinding, Diagnosis, Legality, Outcome, compare_releases},
    parallel, text,
};
use itertools::Itertools;
use std::sync::Arc;

/// A finding with the verdict on it.
pub struct Explained<'a> {
    pub runs: &'a FindingRuns,
    pub verdict: CaseDiagnosis,
}

/// `evidence` has the answers to the input's questions, as far as they could be had.
pub fn propose(knowledge: &Knowledge, input: &DiagnosisInput, evidence: &Evidence) -> Proposals {
    let context = DiagnosisContext::new(knowledge, input, evidence);

    let explained = parallel::map(&input.findings, |runs| Explained {
        runs,
        verdict: explain_finding(&context, runs),
    });
    let memberships = families::assign(&context, &explained);

    let mut proposals = Proposals::default();
    for (Explained { runs, verdict }, membership) in explained.into_iter().zip(memberships) {
        let name_of = |id| context.feature(id).name.clone();
        let features = runs
            .programs
            .iter()
            .flat_map(|&program| context.usage(program).features());

        let proposal = Proposal {
            diagnosis: verdict.diagnosis,
            reason: text::one_line(&verdict.reason),
            gist: verdict.gist,
            program: verdict.program,
            is_objection: verdict.is_objection,
            feature: verdict.feature.or(membership.feature).map(name_of),
            features: features.sorted().dedup().map(name_of).collect(),
            family: membership.family,
            inquiry: inquiries::of_finding(&context, &runs.finding, &runs.cases).cloned(),
            known: None,
        };
        proposals.insert(runs.finding.key().into(), Arc::new(proposal));
    }
    proposals
}

fn explain_finding(context: &DiagnosisContext, runs: &FindingRuns) -> CaseDiagnosis {
    let finding = &*runs.finding;

    if finding.outcome == Outcome::Ice {
        return CaseDiagnosis::new(Diagnosis::Bug, Proposal::CRASH);
    }
    if let Some(curated) = &finding.curated {
        return by_curators(curated);
    }

    let cases = runs
        .cases
        .iter()
        .map(|case| Case::new(context, finding, case))
        .collect_vec();
    let mut judged = cases
        .iter()
        .map(|case| Judged {
            case,
            verdict: explain_case(case),
        })
        .collect_vec();

    // The newest release's story is the one that a reader wants.
    judged.sort_by(|a, b| {
        let toolchain_a = a.case.toolchain;
        let toolchain_b = b.case.toolchain;
        toolchain_a
            .compiler
            .cmp(&toolchain_b.compiler)
            .then_with(|| compare_releases(&toolchain_b.version, &toolchain_a.version))
    });
    combine(&judged)
}

struct Judged<'a> {
    case: &'a Case<'a>,
    verdict: CaseDiagnosis,
}

pub fn explain_case(case: &Case) -> CaseDiagnosis {
    let by_runs = explain_by_runs(case);

    // A runtime that fails an assertion of its own has a bug, whatever else the program gets wrong.
    match inquiries::latest(case.context, case.finding, case.program_id, case.failures) {
        Some(inquiry) if case.rules(Meaning::Bug).next().is_none() => {
            inquiries::weigh(inquiry, by_runs)
        }
        _ => by_runs,
    }
}

fn explain_by_runs(case: &Case) -> CaseDiagnosis {
    if let Some(rule) = case.rules(Meaning::Bug).next() {
        let reason = format!("{}: {}.", rule.because, case.quote());
        return CaseDiagnosis::new(Diagnosis::Bug, reason);
    }

    // An experiment has shown the mistake, which an earlier release may well have got away with.
    if !case.fails_to_build()
        && let Some(verdict) = run_failure::by_experiment(case)
    {
        return verdict;
    }

    let explained = if case.fails_to_build() || case.finding.outcome == Outcome::Unsupported {
        build_failure::explain(case)
    } else {
        run_failure::explain(case)
    };
    match explained {
        Some(verdict) => held_against_runs(case, verdict),
        None => other_runs::explain(case),
    }
}

/// The runs outrank what is known beforehand, whichever rule would set the failure aside.
fn held_against_runs(case: &Case, verdict: CaseDiagnosis) -> CaseDiagnosis {
    if verdict.diagnosis.is_set_aside()
        && let Some(earlier) = case.earlier_release_that_passes()
    {
        let reason = format!("{} Yet {earlier} passes the program.", verdict.reason);
        return CaseDiagnosis {
            feature: verdict.feature,
            ..CaseDiagnosis::objection(reason)
        };
    }
    verdict
}

/// A finding is set aside only if every one of its cases is.
fn combine(judged: &[Judged]) -> CaseDiagnosis {
    let (aside, open): (Vec<&Judged>, Vec<&Judged>) = judged
        .iter()
        .partition(|own| own.verdict.diagnosis.is_set_aside());

    if let Some(first) = open.iter().min_by_key(|own| {
        // A reduced program has controls, and so more to tell.
        (
            own.verdict.diagnosis,
            !own.verdict.is_objection,
            !own.case.program.has_working_control,
        )
    }) {
        let mut verdict = first.verdict.clone();

        if !judged.iter().map(|own| own.case.program_id).all_equal() {
            verdict.reason = format!("{}: {}", first.case.program.short_name, verdict.reason);
            verdict.program = Some(first.case.program.short_name.clone());
        }
        if let Some(other) = aside.first() {
            verdict.reason += &format!(
                " Its failure with {} alone would be {}.",
                other.case.toolchain, other.verdict.diagnosis
            );
        }
        return verdict;
    }

    // Of several explanations, the one that is given most often stands for the finding.
    let counts = aside.iter().map(|own| &own.verdict.ground).counts();
    match aside.iter().min_by_key(|own| {
        (
            own.verdict.diagnosis,
            usize::MAX - counts[&own.verdict.ground],
        )
    }) {
        Some(chosen) => chosen.verdict.clone(),
        None => CaseDiagnosis::new(Diagnosis::Unexplained, "No run of it is here to look at."),
    }
}

fn by_curators(curated: &CuratedFinding) -> CaseDiagnosis {
    let words = curated.legality_words.trim_end_matches('.');

    if curated.legality == Legality::Invalid {
        CaseDiagnosis::new(
            Diagnosis::TestMistake,
            format!("Its curators say of the program: {words}."),
        )
    } else if curated.outcome == Outcome::Unsupported {
        CaseDiagnosis::new(
            Diagnosis::NotImplemented,
            "Its curators have filed it as a feature that the compiler refuses as unsupported.",
        )
    } else if curated.legality == Legality::Legal {
        CaseDiagnosis::new(
            Diagnosis::Bug,
            "Its curators have judged the program legal.",
        )
    } else {
        CaseDiagnosis::new(
            Diagnosis::Unexplained,
            "Its curators have not agreed that the program is legal.",
        )
    }
}
