//! A finding's diagnosis with its reason, its family, and the checks that its program fails.

use super::{Line, Page, Role};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    diagnosis::{self, FailedCheck},
    findings::Finding,
    model::{Diagnosis, Outcome, Variation},
    text,
};
use itertools::Itertools;
use std::collections::BTreeMap;

impl Role {
    pub fn of_diagnosis(diagnosis: Diagnosis) -> Self {
        match diagnosis {
            Diagnosis::Bug => Self::Fails,
            Diagnosis::Unexplained => Self::Warning,
            _ => Self::Plain,
        }
    }
}

/// Empty for a set-up problem.
pub fn diagnosis(finding: &Finding) -> Page {
    if !finding.outcome.is_failure() {
        return Page::default();
    }

    let diagnosis = finding.diagnosis();
    let label = if finding.is_accepted() {
        format!("{diagnosis}, accepted: ")
    } else if diagnosis == Diagnosis::Unexplained || finding.is_shown() {
        format!("{diagnosis}: ")
    } else {
        format!("{diagnosis}? ")
    };
    let role = if diagnosis.is_set_aside() {
        Role::Accent
    } else {
        Role::of_diagnosis(diagnosis)
    };
    let mut line = Line::new(role, label);
    if let Some(remark) = finding.why_back_in_review() {
        line.push(Role::Warning, format!("{remark} "));
    }

    let mut page = Page::from(line.with(Role::Plain, finding.reason()));
    page.append(super::likeliest_line(finding));
    page.append(super::workaround::best_workaround(finding.workarounds()));
    page.append(super::known(finding));
    page
}

/// The finding's family, and its other findings. Empty if it stands alone.
pub fn family(detail: &FindingDetail) -> Page {
    let mut page = Page::default();
    let relatives = &detail.summary.relatives;
    if relatives.is_empty() {
        return page;
    }
    let Some(family) = &detail.finding().family else {
        return page;
    };

    page.heading(format!("Family {}: {}", family.id, family.title));
    page.indented(Role::Plain, &family.reason);
    for relative in relatives {
        page.line(
            Line::new(Role::Accent, format!("  {}  ", relative.id))
                .with(Role::Plain, &relative.title),
        );
    }

    page
}

/// Such as "14 bugs, 25 unexplained, 105 not implemented".
pub fn diagnosis_counts(counts: &BTreeMap<Diagnosis, usize>) -> Line {
    let mut line = Line::default();
    for (position, (&diagnosis, &count)) in counts.iter().enumerate() {
        if position > 0 {
            line.push(Role::Plain, ", ");
        }
        line.push(Role::of_diagnosis(diagnosis), diagnosis.counted(count));
    }

    line
}

/// The other findings that a verdict on its family covers. Empty if it stands alone.
pub fn relatives(detail: &FindingDetail) -> Page {
    let relatives = &detail.summary.relatives;
    if relatives.is_empty() {
        return Page::default();
    }

    let mut titles = relatives.iter().map(|relative| &relative.title);
    Line::new(Role::Accent, format!("With it, {} more: ", relatives.len()))
        .with(
            Role::Plain,
            text::clip(&titles.join("; "), super::LONGEST_LINE),
        )
        .into()
}

pub fn failed_check_lines(detail: &FindingDetail, loaded: &LoadedRun) -> Page {
    let mut page = Page::default();
    for check in failed_checks(detail, loaded) {
        let place = check
            .line
            .map(|line| format!(" at line {line}"))
            .unwrap_or_default();
        page.line(
            Line::new(Role::Heading, format!("  Fails{place}: ")).with(Role::Plain, check.words),
        );
    }
    page
}

/// Those of the program's own checks that this run fails, where its suite lets one tell.
pub fn failed_checks(detail: &FindingDetail, loaded: &LoadedRun) -> Vec<FailedCheck> {
    if loaded.outcome() != Outcome::WrongAnswer {
        return Vec::new();
    }

    // An experiment may have made the same program say more.
    let source = detail.source(loaded.program()).ok();
    let verbose = detail.experiments().filter(|experiment| {
        experiment.program() == loaded.program()
            && experiment.label() == loaded.label()
            && Variation::of(&experiment.run) == Some(Variation::Verbose)
    });

    let mut telling = [loaded]
        .into_iter()
        .chain(verbose)
        .map(|own| diagnosis::failed_checks(&own.run, source));
    telling
        .find(|checks| !checks.is_empty())
        .unwrap_or_default()
}
