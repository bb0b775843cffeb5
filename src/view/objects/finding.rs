//! A finding as `list` prints it, and with all that `show` adds.

use super::{EntryObject, WorkaroundObject, by_change};
use crate::{
    campaign::{ControlOutcome, FindingDetail},
    findings::{Change, Finding, Matrix, Triage},
    model::{
        Cause, CellState, ChangeResult, Diagnosis, FaultLine, KnownMatch, Legality, Outcome,
        RunTime, Status,
    },
    text::OrEmpty,
    view,
};
use indexmap::IndexMap;
use serde::Serialize;
use std::sync::Arc;

/// A finding, as `list` prints it.
#[derive(Serialize)]
pub struct FindingObject<'a> {
    id: &'a str,
    title: &'a str,
    outcome: Outcome,
    programs: Vec<&'a str>,
    compilers: &'a [String],
    legality: Legality,
    status: Status,
    statuses: Vec<StatusObject<'a>>,
    runs: usize,
    programs_judged: usize,
    stale: bool,
    host_only: bool,
    flaky: bool,
    signatures: Vec<&'a String>,
    name: Option<&'a str>,
    diagnosis: Diagnosis,
    reason: String,
    accepted: bool,
    proposed: Diagnosis,
    family: &'a str,
    feature: Option<&'a str>,
    cause: Option<Cause>,
    locations: &'a [FaultLine],
    mend: Option<&'a str>,
    known: Option<&'a KnownMatch>,
    first_failed: Option<RunTime>,
    last_passed: Option<RunTime>,
    #[serde(flatten)]
    comparison: Option<ComparisonObject<'a>>,
}

#[derive(Serialize)]
struct StatusObject<'a> {
    compiler: &'a str,
    status: Status,
    detail: &'a str,
}

#[derive(Serialize)]
struct ComparisonObject<'a> {
    change: Change,
    changes: IndexMap<Change, usize>,
    regressed_programs: Vec<&'a str>,
}

impl<'a> FindingObject<'a> {
    pub fn new(triage: &'a Triage, finding: &'a Finding) -> Self {
        let statuses = finding.statuses.iter().map(|status| StatusObject {
            compiler: &status.compiler,
            status: status.status,
            detail: &status.words,
        });
        let comparison = finding.change().map(|change| ComparisonObject {
            change,
            changes: by_change(&finding.changes),
            regressed_programs: triage.regressed_programs(finding),
        });

        let onset = triage.onset(finding);
        Self {
            id: &finding.id,
            title: &finding.title,
            outcome: finding.outcome,
            programs: triage.program_names(finding),
            compilers: &finding.compilers,
            legality: finding.legality(),
            status: finding.status,
            statuses: statuses.collect(),
            runs: finding.run_count,
            programs_judged: finding.review.programs_judged,
            stale: finding.review.is_stale(),
            host_only: finding.is_host_only,
            flaky: triage.is_flaky(finding),
            signatures: finding
                .signatures
                .iter()
                .map(|signature| &signature.id)
                .collect(),
            name: finding.curated_name(),
            diagnosis: finding.diagnosis(),
            reason: finding.reason(),
            accepted: finding.is_accepted(),
            proposed: finding.proposal.diagnosis,
            family: finding.family_id(),
            feature: finding.proposal.feature.as_deref(),
            cause: finding.cause(),
            locations: finding.locations(),
            mend: finding
                .proposal
                .inquiry
                .as_ref()
                .and_then(|inquiry| inquiry.answer.mend.as_deref()),
            known: finding.proposal.known.as_deref(),
            first_failed: onset.first_failed,
            last_passed: onset.last_passed,
            comparison,
        }
    }
}

/// The findings that share a signature.
#[derive(Serialize)]
pub struct FoldObject<'a> {
    signature: Option<&'a String>,
    title: &'a str,
    outcome: Outcome,
    findings: Vec<&'a String>,
}

impl<'a> FoldObject<'a> {
    pub fn new(findings: &'a [Arc<Finding>]) -> Self {
        let first = &findings[0];
        let shared = first.signatures.first();
        Self {
            signature: shared.map(|signature| &signature.id),
            title: shared.map_or(&first.title, |signature| &signature.title),
            outcome: first.outcome,
            findings: findings.iter().map(|finding| &finding.id).collect(),
        }
    }
}

/// A finding with all that `show` adds.
#[derive(Serialize)]
pub struct DetailObject<'a> {
    #[serde(flatten)]
    finding: FindingObject<'a>,
    summary: String,
    matrix: Vec<CellObject<'a>>,
    baseline_matrix: Option<Vec<CellObject<'a>>>,
    messages: Vec<MessageObject<'a>>,
    controls: Vec<ControlObject>,
    experiments: Vec<ExperimentObject<'a>>,
    workarounds: Vec<WorkaroundObject<'a>>,
    history: Vec<EntryObject<'a>>,
    duplicates: Vec<DuplicateObject<'a>>,
}

#[derive(Serialize)]
struct CellObject<'a> {
    toolchain: String,
    target: &'a str,
    state: CellState,
    reason: Option<String>,
    fails_since: Option<RunTime>,
    failed: usize,
    runs: usize,
}

#[derive(Serialize)]
struct MessageObject<'a> {
    state: CellState,
    text: &'a str,
    cells: Vec<String>,
    outcome: Outcome,
}

#[derive(Serialize)]
struct ControlObject {
    name: String,
    results: Vec<ControlOutcome>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ExperimentObject<'a> {
    /// One that has a row of its own.
    Single {
        change: &'a str,
        variant: &'a str,
        cell: String,
        outcome: Outcome,
    },
    OfInquiry {
        change: &'a str,
        result: ChangeResult,
        detail: &'a str,
    },
}

#[derive(Serialize)]
struct DuplicateObject<'a> {
    id: &'a str,
    reason: String,
}

impl<'a> DetailObject<'a> {
    pub fn new(triage: &'a Triage, detail: &'a FindingDetail) -> Self {
        let summary = &detail.summary;

        let messages = detail.messages().into_iter().map(|message| MessageObject {
            state: message.state,
            text: &message.example.explanation.excerpt,
            cells: message.cells,
            outcome: message.example.outcome(),
        });
        let controls = detail
            .controls(&detail.representative)
            .into_iter()
            .map(|control| ControlObject {
                name: control.name,
                results: control.results,
            });
        let experiments = detail.experiments().map(|loaded| ExperimentObject::Single {
            change: loaded.run.commands.variant.or_empty(),
            variant: loaded.run.commands.variant.or_empty(),
            cell: loaded.label(),
            outcome: loaded.outcome(),
        });
        let inquiry = &detail.finding().proposal.inquiry;
        let of_inquiry = inquiry
            .iter()
            .flat_map(|inquiry| &inquiry.experiments)
            .map(|tried| ExperimentObject::OfInquiry {
                change: &tried.change,
                result: tried.result,
                detail: &tried.detail,
            });
        let history = summary
            .history
            .iter()
            .map(|past| EntryObject::new(&past.entry, past.state));
        let duplicates = summary.duplicates.iter().map(|duplicate| DuplicateObject {
            id: &duplicate.finding.id,
            reason: duplicate.reason.to_string(),
        });

        Self {
            finding: FindingObject::new(triage, detail.finding()),
            summary: view::sentence(detail),
            matrix: cell_objects(detail.matrix()),
            baseline_matrix: summary.baseline_matrix.as_ref().map(cell_objects),
            messages: messages.collect(),
            controls: controls.collect(),
            experiments: experiments.chain(of_inquiry).collect(),
            workarounds: detail
                .finding()
                .workarounds()
                .iter()
                .map(|own| WorkaroundObject::new(own, None))
                .collect(),
            history: history.collect(),
            duplicates: duplicates.collect(),
        }
    }
}

fn cell_objects(matrix: &Matrix) -> Vec<CellObject<'_>> {
    let objects = matrix.cells.iter().map(|cell| CellObject {
        toolchain: matrix.toolchain(cell).to_string(),
        target: matrix.target_label(cell),
        state: cell.state,
        reason: cell.reason.map(|reason| reason.to_string()),
        fails_since: cell.fails_since,
        failed: cell.failed,
        runs: cell.decided,
    });
    objects.collect()
}
