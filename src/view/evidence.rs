//! What curators and experiments add to a finding.

use super::{Line, Page, Role};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    findings::Matrix,
    model::{CellState, CuratedFinding},
    text::OrEmpty,
};
use itertools::Itertools;

pub fn evidence(detail: &FindingDetail) -> Page {
    let mut page = super::inquiry::inquiry(detail.finding());
    if let Some(curated) = &detail.finding().curated {
        add_curated(&mut page, detail, curated);
    }

    let experiments = detail
        .experiments()
        .sorted_by_key(|loaded| &loaded.run.observation.time)
        .collect_vec();
    if !experiments.is_empty() {
        page.heading("Experiments, which never count in the matrix");
    }
    for experiment in experiments {
        let variant = experiment.run.commands.variant.or_empty();

        let mut line = Line::new(
            Role::Plain,
            format!("  {variant:8} {}  ", experiment.label()),
        );
        line.push(
            Role::of(experiment.outcome()),
            experiment_result(detail, experiment),
        );
        line.push(Role::Dim, format!("  {}", experiment.program()));
        page.line(line);
    }
    page
}

fn add_curated(page: &mut Page, detail: &FindingDetail, curated: &CuratedFinding) {
    let mut add = |heading: &str, text: &str| {
        if !text.is_empty() {
            page.heading(heading);
            page.indented(Role::Plain, text);
        }
    };

    add(
        &curated.name,
        format!("{}\n{}", curated.title, curated.summary).trim(),
    );
    add("Expected", curated.program.expected.or_empty());
    if let Some(message) = detail.messages().first()
        && message.state == CellState::Fails
    {
        add("Observed", &message.example.explanation.excerpt);
    }
    add(
        "What the specification requires",
        &curated.citations.join("\n"),
    );
    add("Workaround", &curated.workaround);
    add(
        "Other compilers run it correctly",
        &correct_elsewhere(detail.matrix()),
    );

    for note in &curated.notes {
        add(&note.heading, &note.text);
    }
}

/// The toolchains that pass, of the compilers that fail nowhere.
fn correct_elsewhere(matrix: &Matrix) -> String {
    let toolchains_where = |state: CellState| {
        let cells = matrix.cells.iter().filter(move |cell| cell.state == state);
        cells.map(|cell| matrix.toolchain(cell))
    };
    let failing = toolchains_where(CellState::Fails)
        .map(|toolchain| &toolchain.compiler)
        .collect_vec();

    toolchains_where(CellState::Correct)
        .filter(|toolchain| !failing.contains(&&toolchain.compiler))
        .dedup()
        .join(", ")
}

fn experiment_result(detail: &FindingDetail, experiment: &LoadedRun) -> String {
    if detail
        .failures()
        .any(|failure| failure.fails_like(experiment))
    {
        return "the same failure".into();
    }

    if !experiment.outcome().is_failure()
        && let Some(remark) = &experiment.run.observation.remark
    {
        return format!("could not test: {remark}");
    }

    match experiment.signature() {
        Some(signature) => format!("{}: {}", signature.outcome, signature.title),
        None => experiment.outcome().to_string(),
    }
}
