//! What an inquiry of `diagnose` adds to the evidence of the campaign's own runs.

use super::{
    case::CaseDiagnosis,
    context::DiagnosisContext,
    input::{CaseRuns, RunResult},
};
use crate::{
    findings::Finding,
    index::ProgramId,
    model::{Diagnosis, Inquiry, Variation},
};
use std::sync::Arc;

/// The newest inquiry into this failure of this version of the program.
pub fn latest<'a>(
    context: &DiagnosisContext<'a>,
    finding: &Finding,
    program: ProgramId,
    failures: &[RunResult],
) -> Option<&'a Arc<Inquiry>> {
    let results = context.program(program).results.iter();
    let rows = results.filter(|run| {
        run.experiment == Some(Variation::Inquiry)
            && run.source_hash.may_be(failures[0].source_hash)
    });

    let is_about_it = |inquiry: &Inquiry| {
        finding
            .signatures
            .iter()
            .any(|signature| inquiry.signatures.contains(&signature.id))
    };
    let stored = rows.filter_map(|run| context.clues(run)?.inquiry.as_ref());
    let newest = stored
        .filter(|stored| is_about_it(&stored.inquiry))
        .max_by_key(|stored| (&stored.time, stored.inquiry.revision))?;
    Some(&newest.inquiry)
}

pub fn of_finding<'a>(
    context: &DiagnosisContext<'a>,
    finding: &Finding,
    cases: &[CaseRuns],
) -> Option<&'a Arc<Inquiry>> {
    cases
        .iter()
        .find_map(|case| latest(context, finding, case.program, &case.failures))
}

/// `by_runs` is the diagnosis that the campaign's runs give alone.
pub fn weigh(inquiry: &Inquiry, by_runs: CaseDiagnosis) -> CaseDiagnosis {
    let answer = &inquiry.answer;
    let outranks = match answer.diagnosis {
        // A release that lacks a feature also gets wrong what other compilers get right.
        Diagnosis::Bug => !matches!(
            by_runs.diagnosis,
            Diagnosis::NotImplemented | Diagnosis::NeedsDevice
        ),
        Diagnosis::Unexplained => {
            by_runs.diagnosis == Diagnosis::Unexplained && !by_runs.is_objection
        }
        // An earlier release may well have got away with the program's mistake.
        _ => by_runs.diagnosis != Diagnosis::NotImplemented,
    };

    if outranks {
        CaseDiagnosis {
            feature: by_runs.feature,
            ..CaseDiagnosis::new(answer.diagnosis, answer.to_string())
        }
    } else {
        by_runs
    }
}
