//! What happens in one cell of a finding's matrix.

use super::{HOW_TO_LABEL, Line, Page, Role, diagnosis, matrix::CellSymbol, messages};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    findings::Cell,
    index::Side,
    model::{CellState, Environment, UNKNOWN},
    signature::Classification,
    text::{self, OrEmpty},
};
use itertools::Itertools;

/// Such as "GCC 12.2.0, H100: fails in 3 of 3 runs".
pub fn cell_heading(detail: &FindingDetail, cell: &Cell) -> Line {
    let runs = detail.runs_in(cell, Side::Current);

    let mut heading = Line::new(Role::Heading, format!("{}: ", detail.matrix().label(cell)));
    heading.push(CellSymbol::of(cell.state).role, cell.summary());
    for remark in remarks(detail, cell, &runs) {
        heading.push(Role::Dim, format!(" · {remark}"));
    }
    heading
}

/// What a cell's run printed. The first lines say the most, since a small screen shows no more.
pub fn cell_message(detail: &FindingDetail, cell: &Cell) -> Page {
    let matrix = detail.matrix();
    let mut page = Page::default();

    if let Some(run) = detail.runs_in(cell, Side::Current).first()
        && (cell.decided > 0 || !cell.is_not_run())
    {
        page.append(what_it_printed(detail, cell, run));
    }

    if matrix.target_label(cell).starts_with(UNKNOWN) || matrix.toolchain(cell).version == UNKNOWN {
        page.text(Role::Warning, HOW_TO_LABEL);
    }
    page
}

fn remarks(detail: &FindingDetail, cell: &Cell, runs: &[&LoadedRun]) -> Vec<String> {
    let finding = detail.finding();
    let matrix = detail.matrix();
    let mut remarks = Vec::new();

    let shows_all_programs = detail.summary.focus.program.is_none() && !finding.is_curated();
    if finding.program_count > 1 && shows_all_programs {
        remarks.extend(program_counts(cell, finding.program_count));
    }

    let environments = runs
        .iter()
        .filter_map(|loaded| loaded.run.observation.environment.as_ref())
        .sorted()
        .dedup()
        .map(Environment::in_words)
        .collect_vec();
    if cell.curated_environments.is_empty() && environments.len() > 1 {
        remarks.push(environments.join(", "));
    }

    let other_runs = detail.runs.iter().filter(|run| run.is_in(matrix, cell));
    let mut all_runs = runs.iter().copied().chain(other_runs);
    if let Some(gate) = all_runs.find_map(|loaded| loaded.run.observation.gate.as_ref()) {
        remarks.push(format!("gate: {gate}"));
    }

    if let Some(baseline) = &detail.summary.baseline_matrix
        && let Some(old) = baseline.counterpart(matrix, cell)
    {
        remarks.push(format!(
            "baseline {}: {}",
            baseline.toolchain(old).version,
            old.state
        ));
    }
    remarks
}

/// Such as "2 of 33 programs, 31 pass". The first count is of those that the cell's state is about.
fn program_counts(cell: &Cell, all: usize) -> Option<String> {
    let programs = cell.programs;
    let counts = [
        programs.failing,
        programs.failing_differently,
        programs.passing,
        programs.building,
    ];
    let verbs = ["fail", "fail another way", "pass", "only build"];

    let mut occurring = counts
        .into_iter()
        .zip(verbs)
        .filter(|&(count, _)| count > 0);
    let (first, _) = occurring.next()?;
    let mut words = format!("{first} of {}", text::count(all, "program"));
    for (count, verb) in occurring {
        words += &format!(", {count} {verb}");
    }
    Some(words)
}

fn what_it_printed(detail: &FindingDetail, cell: &Cell, loaded: &LoadedRun) -> Page {
    let explanation = &loaded.explanation;
    let mut page = Page::default();

    if let Classification::NoVerdict(reason) | Classification::Built(reason) =
        explanation.classification
    {
        let remark = loaded.run.observation.remark.or_empty();
        page.indented(Role::Dim, &format!("{reason}. {remark}"));
        return page;
    }
    if cell.state == CellState::NotApplicable {
        return page;
    }

    page.append(diagnosis::failed_check_lines(detail, loaded));

    page.append(messages::gist(explanation));
    page
}
