//! The pages about a whole campaign.

use super::{Line, Page, Role, finding::entry_line};
use crate::{
    campaign::{Campaign, Finding, Overview, OverviewCell, View},
    model::Problem,
    text,
};
use itertools::Itertools;

pub const HOW_TO_LABEL: &str = "These results name no GPU or no release. Give them in .offtriage/config.toml: [[label]] with path, gpu and version.";

/// Such as `87% 12`: the pass rate and the number of findings. `!` marks a cell that a set-up problem spoils.
pub fn overview_cell(cell: &OverviewCell) -> Line {
    let spoiled = if cell.spoiled_by.is_some() { "!" } else { "" };
    match cell.pass_rate() {
        _ if cell.counts.total() == 0 => Line::new(Role::Dim, "·"),
        None => Line::new(Role::Unknown, "?").with(Role::Warning, spoiled),
        Some(rate) => Line::new(
            if rate == 100 {
                Role::Correct
            } else {
                Role::Plain
            },
            format!("{rate}%"),
        )
        .with(Role::Fails, format!(" {}", cell.findings))
        .with(Role::Warning, spoiled),
    }
}

/// All of the overview but its grid, as headings with their items.
pub fn overview_facts(overview: &Overview) -> Vec<(&'static str, Vec<String>)> {
    let count = |wanted| {
        overview
            .views
            .iter()
            .find(|(view, _)| *view == wanted)
            .map_or(0, |(_, count)| *count)
    };
    let named = |finding: &std::sync::Arc<Finding>| {
        format!(
            "{} {} {}{}, {}: {}",
            finding.id,
            finding.fails_on(),
            finding.outcome,
            if finding.host_only {
                " on the host only"
            } else {
                ""
            },
            text::count(finding.programs, "program"),
            finding.title
        )
    };
    let views = overview
        .views
        .iter()
        .filter(|(view, _)| *view != View::All)
        .map(|(view, count)| format!("{} {count}", view.name().to_lowercase()))
        .join(", ");
    let last = overview
        .last_written
        .and_then(|time| jiff::Timestamp::try_from(time).ok())
        .map(|time| {
            format!(
                "The last row was written at {}.",
                super::short_time(&time.to_string())
            )
        });
    let places = overview
        .toolchains
        .iter()
        .cartesian_product(&overview.targets)
        .zip(&overview.cells);
    let spoiled = places.filter_map(|((toolchain, (_, target)), cell)| {
        Some(format!(
            "{toolchain}, {target}: {} ({} of {} runs are set-up problems)",
            cell.spoiled_by.as_ref()?,
            cell.counts.environment,
            cell.counts.total()
        ))
    });
    let unlabelled = overview
        .targets
        .iter()
        .any(|(target, _)| target.gpu == "unknown")
        || overview
            .toolchains
            .iter()
            .any(|toolchain| toolchain.version == "unknown");
    let more = overview
        .regressions
        .len()
        .checked_sub(20)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more"));
    let sections = [
        (
            "Review",
            [format!(
                "{}, {}: {views}.",
                text::count(overview.runs, "run"),
                text::count(count(View::All), "finding")
            )]
            .into_iter()
            .chain(last)
            .chain(unlabelled.then(|| HOW_TO_LABEL.into()))
            .collect(),
        ),
        (
            "Against the baseline",
            Vec::from_iter((!overview.changes.is_empty()).then(|| {
                overview
                    .changes
                    .iter()
                    .map(|(change, count)| format!("{change} {count}"))
                    .join(", ")
            })),
        ),
        ("Cells spoiled by the set-up", spoiled.collect()),
        (
            "Regressions",
            overview
                .regressions
                .iter()
                .take(20)
                .map(named)
                .chain(more)
                .collect(),
        ),
        (
            "Largest findings",
            overview.largest.iter().map(named).collect_vec(),
        ),
    ];
    sections
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .collect()
}

/// What could not be read, what was passed over, and the marks that find nothing.
pub fn problems(campaign: &Campaign, settings: &[Problem]) -> Page {
    let mut page = Page::default();
    let here = std::env::current_dir().unwrap_or_default();
    for (heading, problems) in [
        ("Settings", settings.to_vec()),
        ("Could not be read", campaign.problems(true)),
        ("Passed over", campaign.passed_over()),
    ] {
        if !problems.is_empty() {
            page.heading(format!("{heading} ({})", problems.len()));
        }
        for problem in problems {
            let file = problem
                .file
                .strip_prefix(&here)
                .unwrap_or(&problem.file)
                .to_owned();
            page.text(Role::Plain, "  ", &Problem { file, ..problem }.to_string());
        }
    }
    for (position, entry) in campaign.orphans().iter().enumerate() {
        if position == 0 {
            page.heading("Marks that find nothing in this campaign; they are kept");
        }
        page.line(
            Line::new(Role::Plain, "  ")
                .then(entry_line(entry, ""))
                .with(
                    Role::Dim,
                    format!(
                        "  {}",
                        entry.anchors.first().map_or("", |anchor| &anchor.title)
                    ),
                ),
        );
    }
    page
}
