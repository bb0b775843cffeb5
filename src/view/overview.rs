//! The overview of a campaign: a grid of pass rates, and a few sections on what needs attention.

use super::{Grid, HOW_TO_LABEL, Line, Page, Role, short_time};
use crate::{
    findings::{self, Finding, Overview, OverviewCell, Query, Regression, Sort, Triage, View},
    index::{Counts, Unfinished},
    model::UNKNOWN,
    text,
};
use itertools::Itertools;
use std::sync::Arc;

const LISTED_REGRESSIONS: usize = 20;

/// In percent.
const ALL_PASS: usize = 100;

pub(super) const REVIEW: &str = "Review";
pub(super) const REGRESSIONS: &str = "Regressions";
pub(super) const LARGEST: &str = "Largest findings";

/// A heading of the overview, with the things that it lists.
#[derive(serde::Serialize)]
pub struct Section {
    pub heading: &'static str,
    pub items: Vec<String>,
}

pub fn overview_grid(overview: &Overview) -> Grid {
    let labels = overview
        .toolchains
        .iter()
        .map(ToString::to_string)
        .collect_vec();
    let cells = overview.cells.iter().map(overview_cell).collect();
    Grid::new(&labels, &overview.columns, cells)
}

/// The pass rate and the number of findings, such as `87% 12`. A `!` marks a cell that a set-up
/// problem spoils.
pub fn overview_cell(cell: &OverviewCell) -> Line {
    if cell.counts.total() == 0 {
        return Line::new(Role::Dim, "·");
    }

    let mut line = Line::default();
    if cell.only_builds() {
        line.push(Role::Accent, format!("○ {} built", cell.counts.built));
        line.push(Role::Fails, format!(" {}", cell.findings));
    } else if let Some(rate) = cell.pass_rate() {
        let role = if rate == ALL_PASS {
            Role::Correct
        } else {
            Role::Plain
        };
        line.push(role, format!("{rate}%"));
        line.push(Role::Fails, format!(" {}", cell.findings));
    } else {
        line.push(Role::Unknown, "?");
    }

    if cell.spoiled_by.is_some() {
        line.push(Role::Warning, "!");
    }
    line
}

/// Such as "87% pass, 12 findings".
pub fn overview_cell_in_words(cell: &OverviewCell) -> String {
    let mut parts = Vec::new();
    if cell.only_builds() {
        parts.push(format!("{} only built", cell.counts.built));
        parts.push(text::count(cell.findings, "finding"));
    } else if let Some(rate) = cell.pass_rate() {
        parts.push(format!("{rate}% pass"));
        parts.push(text::count(cell.findings, "finding"));
    } else if cell.counts.total() > 0 {
        parts.push("no verdict".into());
    }
    if cell.spoiled_by.is_some() {
        parts.push("spoiled by the set-up".into());
    }
    parts.join(", ")
}

/// Such as "7,523 runs: 15 bugs, 37 unexplained".
pub fn headline(overview: &Overview) -> String {
    let runs = text::count(overview.run_count, "run");
    if overview.diagnoses.is_empty() {
        return format!("{runs}, and no finding");
    }
    format!("{runs}: {}", super::diagnosis_counts(&overview.diagnoses))
}

/// Such as "52 left to review". The screen, `summary` and the page all say it in these words.
pub fn left_to_review(count: usize) -> String {
    format!("{} left to review", text::thousands(count))
}

/// What a review has come to, once nothing is left.
pub fn review_end(triage: &Triage) -> Page {
    let counts = super::diagnosis_counts(&findings::count_families(triage));
    let ready = findings::list(triage, View::Ready, &Query::default(), Sort::default());
    let bugs = text::count(findings::by_family(&ready).len(), "bug");

    Page::joined([
        Page::of(Role::Correct, "The review is done."),
        counts.into(),
        Page::of(Role::Heading, &format!("Ready to report: {bugs}.")),
    ])
}

pub fn unread_section(triage: &Triage) -> Option<Section> {
    let count = triage.problems(Unfinished::Report).len();
    if count == 0 {
        return None;
    }

    let problems = text::count(count, "problem");
    Some(Section {
        heading: "Could not be read",
        items: vec![format!("{problems}: see offtriage check")],
    })
}

/// All of the overview but its grid. Empty sections are left out.
pub fn overview_sections(overview: &Overview) -> Vec<Section> {
    let mut sections = vec![
        Section {
            heading: REVIEW,
            items: review(overview),
        },
        Section {
            heading: "Against the baseline",
            items: changes(overview),
        },
        Section {
            heading: "Results that are missing",
            items: overview.lost.iter().map(ToString::to_string).collect(),
        },
        Section {
            heading: "Cells spoiled by the set-up",
            items: spoiled_cells(overview),
        },
        Section {
            heading: REGRESSIONS,
            items: regressions(overview),
        },
        Section {
            heading: "Expected to fail, but passing",
            items: overview.unexpected_passes.clone(),
        },
        Section {
            heading: LARGEST,
            items: overview.largest.iter().map(describe).collect(),
        },
    ];

    sections.retain(|section| !section.items.is_empty());
    sections
}

fn review(overview: &Overview) -> Vec<String> {
    let mut finding_count = 0;
    let mut views = Vec::new();
    for (&view, &count) in &overview.views {
        if view == View::All {
            finding_count = count;
        } else if view != View::ToReview {
            views.push(format!("{} {count}", view.name().to_lowercase()));
        }
    }

    let runs = text::count(overview.run_count, "run");
    let findings = text::count(finding_count, "finding");
    let mut items = vec![
        format!("{}.", left_to_review(overview.left_to_review)),
        format!("{runs}, {findings}: {}.", views.join(", ")),
    ];

    if !overview.diagnoses.is_empty() {
        items.push(format!(
            "By family: {}.",
            super::diagnosis_counts(&overview.diagnoses)
        ));
    }

    if let Some(time) = last_written(overview) {
        let time = short_time(&time.to_string());
        items.push(format!("The last row was written at {time}."));
    }

    let lacks_gpu = overview
        .columns
        .iter()
        .any(|column| column.target.gpu == UNKNOWN);
    let lacks_release = overview
        .toolchains
        .iter()
        .any(|toolchain| toolchain.version == UNKNOWN || toolchain.compiler == UNKNOWN);
    if lacks_gpu || lacks_release {
        items.push(HOW_TO_LABEL.into());
    }
    items
}

pub(super) fn last_written(overview: &Overview) -> Option<jiff::Timestamp> {
    overview.last_written?.try_into().ok()
}

fn changes(overview: &Overview) -> Vec<String> {
    if overview.changes.is_empty() {
        return Vec::new();
    }

    let mut counts = overview
        .changes
        .iter()
        .map(|counted| format!("{} {}", counted.change, counted.count));
    let mut items = vec![counts.join(", ")];

    let old_rate = overview.baseline_counts.and_then(Counts::pass_rate);
    if let Some(now) = overview.counts.pass_rate()
        && let Some(before) = old_rate
    {
        items.push(format!("The pass rate is {now}%, and was {before}%."));
    }
    items
}

fn spoiled_cells(overview: &Overview) -> Vec<String> {
    let mut items = Vec::new();
    for cell in &overview.cells {
        if let Some(problem) = &cell.spoiled_by {
            items.push(format!(
                "{}, {}: {problem} ({} of {} runs are set-up problems)",
                overview.toolchain(cell),
                overview.column(cell).label,
                cell.counts.environment,
                cell.counts.total()
            ));
        }
    }
    items
}

fn regressions(overview: &Overview) -> Vec<String> {
    let mut items = overview
        .regressions
        .iter()
        .take(LISTED_REGRESSIONS)
        .map(describe_regression)
        .collect_vec();

    let more = overview.regressions.len() - items.len();
    if more > 0 {
        items.push(format!("and {more} more"));
    }
    items
}

fn describe_regression(regression: &Regression) -> String {
    let mut words = describe(&regression.finding);
    if regression.is_flaky {
        words += " (in some runs only)";
    }
    if regression.finding.program_count > 1 && !regression.programs.is_empty() {
        words += &format!("; regressed: {}", text::first_few(&regression.programs));
    }
    words
}

fn describe(finding: &Arc<Finding>) -> String {
    let mut words = format!("{} {} {}", finding.id, finding.fails_on(), finding.outcome);
    if finding.is_host_only {
        words += " on the host only";
    }

    let programs = text::count(finding.program_count, "program");
    format!("{words}, {programs}: {}", finding.title)
}
