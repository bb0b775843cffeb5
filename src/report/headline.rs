//! A draft's title and opening sentences.

use super::{Format, Question, Subject, facts::cell_words};
use crate::{
    model::{CellState, Lang, Model, Outcome, Stage},
    text::{self, regex},
};
use itertools::Itertools;

pub fn title(subject: &Subject, format: Format) -> String {
    let (run, pick) = (subject.run(), &subject.witness.pick);
    let trend = subject
        .dossier
        .failing_matrix()
        .trend(&pick.toolchain.compiler);
    let majors = subject
        .releases(CellState::Fails)
        .iter()
        .filter_map(|release| release.split('.').next().map(String::from))
        .dedup()
        .join("/");
    let regression = trend
        .regressed
        .filter(|_| format == Format::Gcc)
        .map(|_| format!("[{majors} Regression] "));
    let front_end =
        (format == Format::Llvm && run.lang == Some(Lang::Fortran)).then_some("[Flang]".to_owned());
    let tags = regression
        .into_iter()
        .chain(front_end)
        .chain(run.model.map(|model| format!("[{}]", model.name())))
        .join("");
    let place = match (run.last_stage(), run.on_host()) {
        (_, true) => "with offloading off".into(),
        (Stage::Build, _) => format!("when offloading to {}", pick.target),
        (Stage::Run, _) => format!("on {}", pick.target),
    };
    let said = pick.signature.as_ref().filter(|signature| {
        (signature.rule != "how-it-ended" || pick.outcome == Outcome::Crash)
            && signature.title != pick.outcome.in_words()
    });
    let body = match (
        &subject.dossier.finding().declared,
        subject.construct().unwrap_or_else(|| run.program.clone()),
        said,
    ) {
        (Some(declared), ..) => format!("{} ({} {place})", declared.title, pick.outcome.in_words()),
        (_, construct, Some(said))
            if pick.outcome == Outcome::Ice && said.rule == "gcc-ice-site" =>
        {
            format!("{construct}: ICE in {} {place}", said.title)
        }
        (_, construct, Some(said)) => {
            let message = said
                .title
                .strip_prefix(&format!("{construct}: "))
                .unwrap_or(&said.title)
                .trim_end_matches(": compiler crash");
            format!(
                "{construct}: {} {place}: {}",
                pick.outcome.in_words(),
                regex!(r"<[a-z]+>").replace_all(message, "...")
            )
        }
        (_, construct, None) => format!("{construct}: {} {place}", pick.outcome.in_words()),
    };
    text::clip(text::one_line(&format!("{tags} {body}")).trim(), 200).into()
}

pub fn summary(subject: &Subject) -> String {
    let (run, pick, matrix) = (
        subject.run(),
        &subject.witness.pick,
        subject.dossier.failing_matrix(),
    );
    let what = match pick.outcome {
        Outcome::WrongAnswer => "builds, but computes a wrong result",
        Outcome::Ice => "crashes the compiler",
        Outcome::RunError => "builds, but stops with a run-time error",
        Outcome::Crash => "builds, but crashes when it runs",
        Outcome::Timeout if run.last_stage() == Stage::Build => "does not finish compiling",
        Outcome::Timeout => "builds, but does not finish running",
        Outcome::HostFallback => "runs on the host instead of the GPU",
        Outcome::LinkError => "does not link",
        Outcome::Rejected => "is rejected",
        Outcome::Unsupported => "is refused as unsupported",
        Outcome::Pass => "passes",
        Outcome::Environment | Outcome::NoVerdict => "could not be tested",
    };
    let kind = run
        .model
        .map(Model::name)
        .into_iter()
        .chain(run.lang.map(Lang::name))
        .chain(["program"])
        .join(" ");
    let trend = matrix.trend(&pick.toolchain.compiler);
    let newest = matrix.cells.iter().rfind(|cell| {
        cell.column == subject.cell.column
            && cell.decided > 0
            && matrix.toolchain(cell).compiler == pick.toolchain.compiler
    });
    let sentences = [
        subject
            .dossier
            .finding()
            .declared
            .as_ref()
            .map(|declared| declared.summary.clone())
            .filter(|summary| !summary.is_empty()),
        Some(format!(
            "With {} for {}, the {kind} below {what}.",
            pick.toolchain, pick.target
        )),
        trend.regressed.map(|(fails, works)| {
            format!("This is a regression: {works} works and {fails} does not.")
        }),
        trend
            .fixed_in
            .map(|release| format!("It passes with {release}.")),
        newest
            .filter(|cell| cell.state == CellState::FailsDifferently)
            .map(|cell| {
                format!(
                    "{}, the newest release tried, {}.",
                    matrix.toolchain(cell),
                    cell_words(subject, cell)
                )
            }),
        subject
            .answer(Question::Searched)
            .map(|answer| format!("Searched the tracker and tried the newest release: {answer}.")),
    ];
    sentences.into_iter().flatten().join(" ")
}
