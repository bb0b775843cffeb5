//! A draft's title and opening sentences.

use super::{DraftFormat, Question, Subject, claims, construct};
use crate::{
    findings::Cell,
    model::{CellState, Diagnosis, Lang, Model, Outcome, UNKNOWN},
    signature::Signature,
    text, toolchain,
};
use itertools::Itertools;
use regex::regex;

const LONGEST_TITLE: usize = 200;

pub fn title(subject: &Subject, format: DraftFormat) -> String {
    let title = format!("{} {}", tags(subject, format), title_body(subject));
    text::clip(&text::one_line(&title), LONGEST_TITLE).into()
}

/// Such as `[12/13 Regression] [OpenMP]`.
fn tags(subject: &Subject, format: DraftFormat) -> String {
    let program = &subject.run().program;
    let mut tags = String::new();

    let trend = subject.matrix().trend(subject.compiler());
    if format.tracker.tags_regressions && trend.regression.is_some() {
        let releases = subject.failing_releases();
        let majors = releases
            .iter()
            .filter_map(|release| release.split('.').next())
            .dedup()
            .join("/");
        tags += &format!("[{majors} Regression] ");
    }

    if let Some(tag) = &format.tracker.fortran_tag
        && program.lang == Some(Lang::Fortran)
    {
        tags += tag;
    }
    if let Some(model) = program.model {
        tags += &format!("[{}]", model.name());
    }
    tags
}

fn title_body(subject: &Subject) -> String {
    let outcome = subject.quoted.outcome();
    let failure = outcome.in_words();
    let place = place(subject);
    if let Some(curated) = &subject.finding().curated {
        return format!("{} ({failure} {place})", curated.title);
    }

    let construct = construct::of(subject).unwrap_or(subject.program().into());
    let test = text::base_name(subject.program());
    match subject.diagnosis() {
        Diagnosis::NotImplemented => {
            let feature = subject
                .finding()
                .proposal
                .feature
                .as_ref()
                .unwrap_or(&construct);
            return format!("{feature}: not implemented ({failure} {place})");
        }
        Diagnosis::TestMistake => {
            return format!("{test}: a mistake in the test ({failure} {place})");
        }
        Diagnosis::NeedsDevice => {
            return format!("{test}: the test needs a device, and fails without one");
        }
        Diagnosis::Bug | Diagnosis::Unexplained => {}
    }
    let Some(signature) = telling_signature(subject) else {
        return format!("{construct}: {failure} {place}");
    };
    if outcome == Outcome::Ice && toolchain::is_crash_site_rule(&signature.rule) {
        return format!("{construct}: ICE in {} {place}", signature.title);
    }

    let message = signature
        .title
        .strip_prefix(&format!("{construct}: "))
        .unwrap_or(&signature.title)
        .trim_end_matches(": compiler crash");
    let message = regex!(r"<[a-z]+>").replace_all(message, "...");
    format!("{construct}: {failure} {place}: {message}")
}

fn place(subject: &Subject) -> String {
    let target = &subject.quoted.reference.target;
    if subject.run().on_host() {
        "with offloading off".into()
    } else if target.starts_with(UNKNOWN) {
        "when offloading".into()
    } else if subject.was_run() {
        format!("on {target}")
    } else {
        format!("when offloading to {target}")
    }
}

/// The signature, if it says more than the outcome does.
fn telling_signature(subject: &Subject) -> Option<&Signature> {
    let signature = subject.quoted.signature()?;

    // A crash that printed nothing still has the name of its signal to tell.
    (signature.has_message() || signature.outcome == Outcome::Crash).then_some(signature)
}

pub fn summary(subject: &Subject) -> String {
    let mut sentences = Vec::new();
    if let Some(curated) = &subject.finding().curated {
        sentences.extend(text::non_empty(&curated.summary));
    }
    sentences.push(what_happens(subject));
    sentences.extend(what_it_is_put_down_to(subject));

    let trend = subject.matrix().trend(subject.compiler());
    if let Some(regression) = trend.regression {
        sentences.push(format!(
            "This is a regression: {} works and {} does not.",
            regression.works, regression.fails
        ));
    }
    if let Some(release) = trend.fixed_in {
        sentences.push(format!(
            "It {} with {release}.",
            subject.matrix().word_for_working(subject.compiler())
        ));
    }

    if let Some(newest) = newest_cell_tried(subject)
        && newest.state == CellState::FailsDifferently
    {
        let toolchain = subject.matrix().toolchain(newest);
        let state = claims::cell_words(subject, newest);
        sentences.push(format!("{toolchain}, the newest release tried, {state}."));
    }

    if let Some(answer) = subject.answer(Question::Searched) {
        sentences.push(format!(
            "Searched the tracker and tried the newest release: {answer}."
        ));
    }
    sentences.join(" ")
}

/// Nothing for a defect of the compiler, where the facts speak for themselves.
fn what_it_is_put_down_to(subject: &Subject) -> Option<String> {
    let opening = match subject.diagnosis() {
        Diagnosis::Bug | Diagnosis::Unexplained => return None,
        Diagnosis::NotImplemented => {
            "This is a request for a missing feature, and no report of a defect."
        }
        Diagnosis::TestMistake => {
            "This is for the test's authors: we think that the test is at fault, and not the compiler."
        }
        Diagnosis::NeedsDevice => {
            "This is for the test's authors: it should be skipped where there is no device."
        }
    };

    // Where a person has overruled us, our reason argues for something else.
    let finding = subject.finding();
    let reason = if finding.proposal.diagnosis == subject.diagnosis() {
        &finding.proposal.reason
    } else {
        &finding.acceptance.standing.last()?.note
    };
    let mut sentences = format!("{opening} {reason}").trim_end().to_owned();
    if !sentences.ends_with(['.', '?', '!']) {
        sentences.push('.');
    }
    Some(sentences)
}

fn what_happens(subject: &Subject) -> String {
    let what = match subject.quoted.outcome() {
        Outcome::WrongAnswer => "builds, but computes a wrong result",
        Outcome::Ice => "crashes the compiler",
        Outcome::RunError => "builds, but stops with a run-time error",
        Outcome::Crash => "builds, but crashes when it runs",
        Outcome::Timeout if subject.was_run() => "builds, but does not finish running",
        Outcome::Timeout => "does not finish compiling",
        Outcome::HostFallback => "runs on the host instead of the GPU",
        Outcome::LinkError => "does not link",
        Outcome::Rejected => "is rejected",
        Outcome::Unsupported => "is refused as unsupported",
        Outcome::Pass => "passes",
        Outcome::Environment | Outcome::NoVerdict => "could not be tested",
    };

    let program = &subject.run().program;
    let kind = [
        program.model.map(Model::name),
        program.lang.map(Lang::name),
        Some("program"),
    ];
    let kind = kind.into_iter().flatten().join(" ");

    let toolchain = subject.quoted.toolchain();
    let target = &subject.quoted.reference.target;
    format!("With {toolchain} for {target}, the {kind} below {what}.")
}

fn newest_cell_tried(subject: &Subject) -> Option<&Cell> {
    let matrix = subject.matrix();
    matrix
        .cells
        .iter()
        .filter(|cell| cell.column == subject.cell.column && cell.decided > 0)
        .rfind(|cell| matrix.toolchain(cell).compiler == subject.compiler())
}
