//! What a recheck has shown: what is fixed, what still fails, and which workarounds can go.

use super::{Line, Page, Role};
use crate::{
    recheck::{Recheck, RecheckResult, RecheckedBug, ReleaseHistory},
    text,
};
use itertools::Itertools;

/// Where a bug stands after a recheck. The sections come in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Standing {
    Fixed,
    #[strum(to_string = "Fixed on some targets, and not known to be on the others")]
    PartlyFixed,
    #[strum(to_string = "Still failing")]
    StillFailing,
    #[strum(to_string = "Failing another way")]
    FailingDifferently,
    #[strum(to_string = "Not known")]
    Unknown,
}

pub fn recheck(recheck: &Recheck) -> Page {
    let mut page = Page::default();
    if recheck.was_stopped {
        page.text(
            Role::Warning,
            "The recheck was stopped, so some releases have no result.",
        );
    }

    let bugs = recheck
        .bugs
        .iter()
        .sorted_by_key(|bug| standing(bug))
        .collect_vec();
    for alike in bugs.chunk_by(|a, b| standing(a) == standing(b)) {
        page.heading(format!("{}: {}", standing(alike[0]), alike.len()));

        for bug in alike {
            page.line(
                Line::new(Role::Accent, format!("  {}  ", bug.finding.id)).with(
                    Role::Plain,
                    format!("{}: {}", bug.compiler, bug.finding.title),
                ),
            );
            for same in bug.targets.chunk_by(|a, b| story(a) == story(b)) {
                let targets = same.iter().map(|history| &history.target).collect_vec();
                page.prefixed(
                    "      ",
                    Role::Plain,
                    &format!("On {}: {}", text::list(&targets), story(&same[0])),
                );
            }

            if let Some(release) = bug.fixed_in().filter(|_| bug.has_workaround) {
                page.prefixed(
                    "      ",
                    Role::Correct,
                    &format!(
                        "Its workaround can go, once all its users have {} {release}.",
                        bug.compiler
                    ),
                );
            }
        }
    }
    page
}

fn standing(bug: &RecheckedBug) -> Standing {
    let fails_another_way_now = |history: &ReleaseHistory| {
        let newest = history.failing_differently.last();
        newest.is_some_and(|other| {
            history
                .still_failing
                .iter()
                .all(|same| crate::model::is_later_release(other, same))
        })
    };
    let mut unfixed = bug
        .targets
        .iter()
        .filter(|history| history.fixed_in().is_none());

    if bug.fixed_in().is_some() {
        Standing::Fixed
    } else if unfixed.clone().count() < bug.targets.len() {
        Standing::PartlyFixed
    } else if unfixed.clone().any(fails_another_way_now) {
        Standing::FailingDifferently
    } else if unfixed.any(|history| !history.still_failing.is_empty()) {
        Standing::StillFailing
    } else {
        Standing::Unknown
    }
}

fn story(history: &ReleaseHistory) -> String {
    let mut sentences = Vec::new();
    if let Some(release) = history.fixed_in() {
        sentences.push(format!("fixed in {release}."));
    }

    sentences.push(format!("It fails with {}.", text::list(&history.failing)));
    if let Some(good) = history.last_good() {
        sentences.push(format!(
            "The first bad release is {}, since {good} works.",
            history.failing[0]
        ));
    }
    if !history.failing_differently.is_empty() {
        sentences.push(format!(
            "It fails another way with {}.",
            text::list(&history.failing_differently)
        ));
    }

    let mut unsteady = history
        .passing
        .iter()
        .filter(|good| history.failing.contains(good));
    if let Some(release) = unsteady.next() {
        sentences.push(format!("But this time it has worked with {release}."));
    }
    if let Some(obstacle) = history
        .obstacle
        .as_ref()
        .filter(|_| history.fixed_in().is_none())
    {
        sentences.push(format!("Not tested with {obstacle}."));
    }
    sentences.join(" ")
}

/// One line, for the result that has just come in.
pub fn recheck_status(latest: &RecheckResult, done: usize, all: usize) -> String {
    let RecheckResult {
        program,
        toolchain,
        target,
        result,
        ..
    } = latest;
    format!(
        "{done} of {all}: {} with {toolchain} on {target}: {}",
        text::base_name(program),
        result.verdict
    )
}
