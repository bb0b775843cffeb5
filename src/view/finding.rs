//! All about one finding on one page, as `offtriage show` prints it.

use super::{
    HOW_TO_LABEL, Page, Role, Size, controls, diagnosis, evidence, header, history, matrix_grid,
    messages, program, runs, sentence,
};
use crate::{campaign::FindingDetail, model::UNKNOWN};

const LISTED_PROGRAMS: usize = 40;

/// How much of a finding `offtriage show` prints.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Brief,
    /// With the program, and the whole output of its runs.
    Full,
}

/// `programs` are the names of all the finding's programs.
pub fn finding(detail: &FindingDetail, programs: &[&str], extent: Extent) -> Page {
    let mut parts = vec![
        summary(detail),
        messages(detail),
        program_names(programs),
        diagnosis::family(detail),
        evidence(detail),
    ];

    // A curated program has been reduced, so it is short enough to show unasked.
    if let Some(run) = detail.representative_run()
        && (extent == Extent::Full || detail.finding().is_curated())
    {
        parts.push(program(detail, run));
    }
    parts.push(controls(detail, &detail.representative));
    if extent == Extent::Full {
        parts.push(runs(detail));
    }
    parts.push(history(detail));

    Page::joined(parts)
}

fn summary(detail: &FindingDetail) -> Page {
    let finding = detail.finding();
    let matrix = detail.matrix();
    let baseline = detail.summary.baseline_matrix.as_ref();

    let mut page = Page::of(Role::Heading, &format!("{}  {}", finding.id, finding.title));
    page.append(header(detail));
    page.append(diagnosis::diagnosis(finding));
    if let Some(run) = detail.representative_run() {
        page.append(diagnosis::failed_check_lines(detail, run));
    }
    page.append(super::nights(detail));
    page.heading(sentence(detail));
    page.append(matrix_grid(matrix, baseline).page(None, Size::UNLIMITED));
    page.line(super::legend(matrix, baseline));

    for cell in &matrix.cells {
        if cell.reason.is_some() && !cell.is_not_run() {
            page.text(
                Role::Plain,
                &format!("{}: {}", matrix.label(cell), cell.summary()),
            );
        }
    }
    if matrix
        .columns
        .iter()
        .any(|column| column.target.gpu == UNKNOWN)
    {
        page.text(Role::Warning, HOW_TO_LABEL);
    }
    page
}

fn program_names(programs: &[&str]) -> Page {
    if programs.len() <= 1 {
        return Page::default();
    }

    let mut names = programs.to_vec();
    if names.len() > LISTED_PROGRAMS {
        names.truncate(LISTED_PROGRAMS);
        names.push("...");
    }
    Page::of(Role::Plain, &format!("Programs: {}", names.join(", ")))
}
