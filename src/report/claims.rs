//! The sentences of a draft that are worked out from the runs and the marks.

use super::{Question, Subject};
use crate::{
    campaign::LoadedRun,
    findings::{Cell, RunRole},
    model::{CellState, Environment, Legality, Likeness, Outcome, Run, Variation, VerdictLine},
    text::{self, OrEmpty},
    toolchain,
};
use itertools::Itertools;
use regex::regex;

/// What a correct run prints.
pub fn expected(subject: &Subject) -> Option<String> {
    let run = subject.run();
    if let Some(answer) = subject.answer(Question::Expected) {
        return Some(answer.into());
    }
    if !subject.was_run() {
        return Some("The program builds.".into());
    }

    if let Some(example) = passing_example(subject) {
        let stdout = example.run.observation.stdout.trim_matches('\n');
        return Some(format!(
            "This is what it prints with {}:\n{stdout}",
            example.label()
        ));
    }
    if let Some(expected) = &run.program.expected {
        return Some(format!("It prints {expected} and exits with status 0."));
    }

    let has_check = subject
        .source()
        .is_some_and(|source| source.main.text().contains("check="));
    if has_check || run.output().contains("check=fail") {
        Some("It prints check=pass and exits with status 0.".into())
    } else if VerdictLine::of(run).failed {
        Some("It prints \"Test passed\" and exits with status 0.".into())
    } else if subject.quoted.outcome() != Outcome::WrongAnswer {
        Some("It runs to its end and exits with status 0.".into())
    } else {
        None
    }
}

/// A passing run of the program that printed something: on a GPU if possible, and then with the
/// same toolchain.
fn passing_example(subject: &Subject) -> Option<&LoadedRun> {
    subject
        .passing_runs()
        .filter(|passing| passing.program() == subject.program())
        .filter(|passing| !passing.run.observation.stdout.trim().is_empty())
        .min_by_key(|passing| {
            let is_other_toolchain = passing.toolchain() != subject.quoted.toolchain();
            (passing.run.on_host(), is_other_toolchain)
        })
}

/// What shows where the program ran.
pub fn device_evidence(subject: &Subject) -> Option<&'static str> {
    let run = subject.run();
    let verdict = VerdictLine::of(run);

    if !subject.was_run() {
        Some("The build fails, so no GPU is needed to reproduce this.")
    } else if run.on_host() {
        Some("Offloading is off, so no GPU is needed to reproduce this.")
    } else if verdict.on_host {
        Some("The program's own check says that it ran on the host.")
    } else if verdict.on_device {
        Some("The program's own check says that it ran on the device.")
    } else if toolchain::has_driver_error(&run.output()) {
        Some("The error comes from the GPU's driver.")
    } else if subject.experiments().into_iter().any(traces_a_launch) {
        Some("The runtime's trace shows the kernel being launched.")
    } else {
        None
    }
}

fn traces_a_launch(experiment: &LoadedRun) -> bool {
    let run = &experiment.run;
    Variation::of(run) == Some(Variation::Debug) && toolchain::has_kernel_launch(&run.output())
}

/// How often it fails in the reported cell.
pub fn frequency(subject: &Subject) -> String {
    let runs = subject
        .detail
        .runs_in(&subject.cell, subject.quoted.reference.side);
    let environments = runs
        .iter()
        .filter(|loaded| loaded.role == RunRole::Reproduces)
        .filter_map(|loaded| loaded.run.observation.environment.as_ref())
        .collect_vec();

    let mut ways = Vec::new();
    if environments.contains(&&Environment::Repeat) {
        ways.push("a repeat");
    }
    if environments.contains(&&Environment::OtherFolder) {
        ways.push("another build folder");
    }
    if environments.contains(&&Environment::OtherNode) {
        ways.push("another node");
    }

    // A repeat, or another folder, needs a first failure to differ from.
    let failed = subject.cell.failed;
    let decided = text::count(subject.cell.decided, "run");
    if ways.is_empty() || failed < 2 {
        format!("It fails in {failed} of {decided}.")
    } else {
        format!(
            "It fails in {failed} of {decided}, including {}.",
            text::list(&ways)
        )
    }
}

/// The arguments for the program's legality that people have given.
pub fn legality_argument(subject: &Subject) -> Option<String> {
    let finding = subject.finding();
    let mut arguments = Vec::new();

    if let Some(curated) = &finding.curated
        && curated.legality != Legality::Unreviewed
    {
        arguments.push(format!("Legality is {}", curated.legality_words));
    }

    for entry in &finding.review.standing {
        let is_about_program = entry
            .programs()
            .any(|judged| judged.name == subject.program());
        if is_about_program && !entry.note.is_empty() {
            arguments.push(entry.note.clone());
        }
    }

    arguments.extend(subject.answer(Question::Valid).map(String::from));
    text::non_empty(arguments.join(" "))
}

/// The last `-O` flag of the build, which is the one that counts.
pub fn optimisation_level(run: &Run) -> Option<String> {
    let flags = regex!(r"\s(-O\w*|-fast)\b").captures_iter(run.commands.build.or_empty());
    flags.last().map(|flag| flag[1].into())
}

/// A cell of the matrix, as a report words it.
pub fn cell_words(subject: &Subject, cell: &Cell) -> String {
    match cell.state {
        CellState::Fails => format!("FAILS ({} of {})", cell.failed, cell.decided),
        CellState::FailsDifferently => match subject.detail.run_for(cell) {
            Some(other) => format!("fails another way ({})", other.outcome().in_words()),
            None => "fails another way".into(),
        },
        CellState::Correct => "passes".into(),
        CellState::Unknown if cell.reproduces => {
            format!("FAILS sometimes ({} of {})", cell.failed, cell.decided)
        }
        CellState::Unknown => match cell.reason {
            Some(reason) => reason.to_string(),
            None => "unknown".into(),
        },
        CellState::NotApplicable => "n/a".into(),
    }
}

/// A warning, if the finding matches a known bug.
pub fn duplicate(subject: &Subject) -> Option<String> {
    let known = subject.finding().proposal.known.as_ref()?;
    let verb = if known.likeness == Likeness::Same {
        "is"
    } else {
        "may be"
    };

    let mut warning = format!(
        "it {verb} a duplicate of {}",
        known.url.as_ref().unwrap_or(&known.name)
    );
    warning.extend(
        known
            .fixed_in
            .iter()
            .map(|release| format!(" (fixed in {release})")),
    );
    Some(warning)
}
