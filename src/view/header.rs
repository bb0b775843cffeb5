//! The few lines that sum a finding up: its kind, its legality, its status, and where it fails.

use super::{Line, Page, Role};
use crate::{
    campaign::FindingDetail,
    findings::{Change, ChangeCount, CompilerStatus, Finding},
    marks::Entry,
    model::{Legality, Status},
    text,
};
use itertools::Itertools;
use std::sync::Arc;

const QUOTED_JUDGEMENTS: usize = 4;
const QUOTED_STALE_JUDGEMENTS: usize = 2;

pub fn header(detail: &FindingDetail) -> Page {
    let finding = detail.finding();
    let mut page = Page::from(kind_line(finding));

    page.append(changes(detail));
    if finding.outcome.is_failure() {
        page.line(legality_line(finding));
        page.line(status_line(detail));
    }
    page
}

/// How it has changed against the baseline. Empty without one.
pub(super) fn changes(detail: &FindingDetail) -> Page {
    let mut page = Page::default();
    if !detail.finding().changes.is_empty() {
        page.line(change_line(detail.finding()));
        page.lines.extend(regressed_line(detail));
    }
    page
}

/// The lines of the header that say more than the list does. It is for small screens.
pub fn header_remarks(detail: &FindingDetail) -> Page {
    let finding = detail.finding();
    let mut page = Page::default();
    if !finding.outcome.is_failure() {
        return page;
    }

    if finding.legality() != Legality::Unreviewed || !legality_remarks(finding).is_empty() {
        page.line(legality_line(finding));
    }

    let is_plainly_open = |status: &CompilerStatus| {
        status.words.eq_ignore_ascii_case("open") && status_remarks(detail, status).is_empty()
    };
    if !finding.statuses.iter().all(is_plainly_open) {
        page.line(status_line(detail));
    }
    page
}

/// Where it fails and where it passes.
pub fn sentence(detail: &FindingDetail) -> String {
    let finding = detail.finding();
    if !finding.is_baseline_only() || finding.changes.is_empty() {
        return detail.matrix().sentence();
    }

    let has_mere_builds = detail
        .matrix()
        .cells
        .iter()
        .any(|cell| cell.programs.building > 0);
    let works = if has_mere_builds { "build" } else { "pass" };
    let now = match &finding.changes[..] {
        [only] if only.change == Change::Gone => format!("Its programs now {works}"),
        [only] if only.change == Change::Changed => "Its programs now fail another way".into(),
        [_] => "NOT RUN in this campaign, so not known to be fixed".into(),
        several => mixed_changes(several, works),
    };

    format!(
        "{now}. In the baseline: {}",
        detail.failing_matrix().sentence()
    )
}

/// A few programs must not speak for all.
fn mixed_changes(changes: &[ChangeCount], works: &str) -> String {
    let mut parts = Vec::new();
    for ChangeCount { change, count } in changes {
        parts.push(match change {
            Change::Gone => format!("{count} now {works}"),
            Change::Changed => format!("{count} now fail another way"),
            _ => format!("{count} were NOT RUN"),
        });
    }

    let total: usize = changes.iter().map(|counted| counted.count).sum();
    format!(
        "Of {total} pairs of program and target, {}",
        text::list(&parts)
    )
}

pub(super) fn kind_line(finding: &Finding) -> Line {
    let mut facts = Vec::new();
    facts.extend(finding.langs.iter().map(|lang| lang.name().to_owned()));
    facts.extend(finding.models.iter().map(|model| model.name().to_owned()));
    facts.push(text::count(finding.program_count, "program"));
    facts.push(text::count(finding.run_count, "failing run"));
    if finding.is_host_only {
        facts.push("host only".into());
    }

    Line::new(Role::of(finding.outcome), finding.outcome.in_words())
        .with(Role::Dim, format!(" · {}", facts.join(" · ")))
}

fn change_line(finding: &Finding) -> Line {
    let mut counts = Vec::new();
    for counted in &finding.changes {
        if finding.changes.len() == 1 || counted.count == 0 {
            counts.push(counted.change.to_string());
        } else {
            counts.push(format!("{} in {}", counted.change, counted.count));
        }
    }

    let mut line = labelled("Change", &counts.join(", "));
    if finding.changes.len() > 1 {
        line.push(Role::Dim, " (each program counts once for each target)");
    }
    line
}

/// Names the programs that have regressed, where the finding has others too.
fn regressed_line(detail: &FindingDetail) -> Option<Line> {
    let programs = &detail.summary.regressed_programs;
    if programs.is_empty() || detail.finding().program_count == 1 {
        return None;
    }
    Some(labelled("Regressed", &text::first_few(programs)))
}

fn legality_line(finding: &Finding) -> Line {
    let mut parts = vec![finding.legality().to_string()];
    parts.extend(legality_remarks(finding));
    labelled("Legality", &parts.join(" · "))
}

fn legality_remarks(finding: &Finding) -> Vec<String> {
    let review = &finding.review;
    let mut remarks = Vec::new();

    if finding.program_count > 1 && review.programs_judged > 0 && !finding.is_curated() {
        let programs = text::count(finding.program_count, "program");
        remarks.push(format!("{} of {programs} judged", review.programs_judged));
    }
    if !review.standing.is_empty() {
        remarks.push(quote_judgements(&review.standing, QUOTED_JUDGEMENTS));
    }
    if review.people_disagree() {
        remarks.push("settle it with a mark that replaces both".into());
    }
    if review.is_stale() {
        let quoted = quote_judgements(&review.stale, QUOTED_STALE_JUDGEMENTS);
        remarks.push(format!("stale, as the source has changed: {quoted}"));
    }
    if let Some(curated) = &finding.curated {
        remarks.push(format!("its curators: {}", curated.legality_words));
    }
    remarks
}

fn quote_judgements(entries: &[Arc<Entry>], most: usize) -> String {
    let quote = |entry: &Arc<Entry>| {
        let mut words = format!("{}: {}", entry.user, entry.describe());
        if !entry.note.is_empty() {
            words += &format!(" ({})", entry.note);
        }
        words
    };
    entries.iter().map(quote).unique().take(most).join("; ")
}

fn status_line(detail: &FindingDetail) -> Line {
    let mut parts = Vec::new();
    for status in &detail.finding().statuses {
        let mut words = format!("{}: {}", status.compiler, status.words);
        for remark in status_remarks(detail, status) {
            words += &format!(" ({remark})");
        }
        parts.push(words);
    }
    labelled("Status", &parts.join(" · "))
}

/// What the runs say about a fix or a regression, beside what people have marked.
fn status_remarks(detail: &FindingDetail, status: &CompilerStatus) -> Vec<String> {
    let matrix = detail.matrix();
    let trend = matrix.trend(&status.compiler);
    let works = matrix.word_for_working(&status.compiler);
    let mut remarks = Vec::new();

    if status.status != Status::Fixed {
        if let Some(release) = trend.fixed_in {
            remarks.push(format!("runs say fixed in {release}"));
        }
    } else if let Some(entry) = &status.entry {
        remarks.push(match trend.fixed_in {
            Some(release) => format!("verified: {release} {works}"),
            None => format!("claimed by {}; no run verifies it", entry.user),
        });
    }

    if let Some(regression) = trend.regression {
        remarks.push(format!(
            "regressed in {}, {} {works}",
            regression.fails, regression.works
        ));
    }
    remarks
}

fn labelled(label: &str, text: &str) -> Line {
    Line::new(Role::Dim, format!("{label:10}")).with(Role::Plain, text)
}
