//! All that a template can say. What we do not know is marked as missing.

use super::{
    Format, Question, Subject,
    headline::{summary, title},
    recipe,
    variations::{controls, experiments},
};
use crate::{
    campaign::RunRole,
    model::{CellState, Lang, Legality, Outcome, Stage},
    signature::{Kind, VerdictLine},
    text::{self, regex},
    workspace::LoadedRun,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub format: String,
    pub finding: String,
    pub title: String,
    pub summary: String,
    pub compiler: String,
    pub version: String,
    pub banner: String,
    pub gpu: String,
    pub driver: String,
    pub system: String,
    pub commands: String,
    pub level: String,
    /// For syntax highlighting.
    pub language: String,
    /// The program first.
    pub files: Vec<Named>,
    pub missing_files: Vec<String>,
    pub expected: String,
    pub observed: String,
    pub ending: String,
    pub device_evidence: String,
    pub frequency: String,
    pub targets: Vec<String>,
    /// A toolchain, and then its state on each target.
    pub matrix: Vec<Vec<String>>,
    pub known_to_fail: Vec<String>,
    pub known_to_work: Vec<String>,
    pub component: String,
    pub keywords: String,
    /// Each with its results, and its difference from the program.
    pub controls: Vec<Named>,
    pub experiments: Vec<Named>,
    pub legality: String,
    pub citations: Vec<String>,
    pub workaround: String,
    pub other_programs: Vec<String>,
    /// What a newer release that passes printed, for a report of a fix.
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    toolchain: String,
    commands: String,
    output: String,
}

pub fn gap(what: &str) -> String {
    format!("[MISSING: {what}]")
}

fn or_gap(text: &str, what: &str) -> String {
    if text.trim().is_empty() {
        gap(what)
    } else {
        text.trim_matches('\n').into()
    }
}

impl Facts {
    pub fn of(subject: &Subject, format: Format) -> Self {
        let (run, finding, matrix) = (
            subject.run(),
            subject.dossier.finding(),
            subject.dossier.failing_matrix(),
        );
        let (toolchain, declared, source) = (
            &subject.witness.pick.toolchain,
            finding.declared.as_deref(),
            subject.source(),
        );
        let source_name =
            source.map_or_else(|| recipe::expected_name(run), |source| source.name.clone());
        let at_build = run.last_stage() == Stage::Build;
        let commands = |run: &crate::model::Run| {
            recipe::command_lines(
                &crate::model::Run {
                    run: if at_build {
                        String::new()
                    } else {
                        run.run.clone()
                    },
                    ..run.clone()
                },
                &source_name,
            )
            .join("\n")
        };
        let columns = (0..matrix.targets.len())
            .filter(|&column| {
                matrix
                    .cells
                    .iter()
                    .any(|cell| cell.column == column && cell.decided > 0)
            })
            .collect_vec();
        let rows = (0..matrix.toolchains.len()).filter(|&row| {
            matrix
                .cells
                .iter()
                .any(|cell| cell.row == row && cell.decided > 0)
        });
        let files = source.into_iter().flat_map(|source| source.all_files());
        let fixed_in = matrix.trend(&toolchain.compiler).fixed_in;
        let passes = |own: &&LoadedRun| {
            own.pick.outcome == Outcome::Pass
                && own.part == RunRole::Other
                && own.pick.target == subject.witness.pick.target
        };
        let fix = subject.dossier.runs.iter().filter(passes).find(|own| {
            own.pick.toolchain.compiler == toolchain.compiler
                && Some(&own.pick.toolchain.version) == fixed_in.as_ref()
        });
        let (component, keywords) = bugzilla_fields(subject);
        Self {
            format: format.to_string(),
            finding: declared.map_or(finding.id.clone(), |declared| declared.name.clone()),
            title: title(subject, format),
            summary: summary(subject),
            compiler: toolchain.to_string(),
            version: if toolchain.has_release() {
                toolchain.version.clone()
            } else {
                String::new()
            },
            banner: or_gap(&run.banner, "the compiler's own version output"),
            gpu: match (run.on_host(), run.gpu.as_str()) {
                (true, _) => "none: offloading is off".into(),
                (_, "" | "unknown") => gap("the GPU model"),
                _ => [
                    if run.device.is_empty() {
                        &run.gpu
                    } else {
                        &run.device
                    },
                    &run.arch,
                    &run.mode,
                ]
                .iter()
                .filter(|part| !part.is_empty())
                .join(", "),
            },
            driver: if run.on_host() || (at_build && run.driver.is_empty()) {
                "not involved".into()
            } else {
                or_gap(&run.driver, "the GPU driver version")
            },
            system: or_gap(&run.system, "the operating system"),
            commands: if run.build.is_empty() {
                gap("the commands")
            } else {
                commands(run)
            },
            level: regex!(r"\s(-O\w*|-fast)\b")
                .captures_iter(&run.build)
                .last()
                .map_or("no -O level was given".into(), |level| level[1].into()),
            language: run
                .lang
                .map_or("text", |lang| {
                    if lang == Lang::Cxx {
                        "cpp"
                    } else if lang == Lang::C {
                        "c"
                    } else {
                        "fortran"
                    }
                })
                .into(),
            files: files
                .map(|(name, bytes)| Named {
                    name: name.into(),
                    text: String::from_utf8_lossy(bytes).into(),
                })
                .collect(),
            missing_files: match source {
                Some(source) => source
                    .missing
                    .iter()
                    .map(|name| gap(name))
                    .chain(source.is_part.then(|| gap("the rest of the source file")))
                    .collect(),
                None => vec![gap(&format!("the source of {}", run.program))],
            },
            expected: expected(subject).unwrap_or_else(|| gap("what a correct run prints")),
            observed: if run.output().is_empty() {
                "(no output)".into()
            } else {
                run.output()
            },
            ending: format!("The {}.", run.ending()),
            device_evidence: device_evidence(subject)
                .unwrap_or_else(|| gap("evidence that it ran on the device")),
            frequency: frequency(subject),
            targets: columns
                .iter()
                .map(|&column| matrix.targets[column].1.clone())
                .collect(),
            matrix: rows
                .map(|row| {
                    [matrix.toolchains[row].to_string()]
                        .into_iter()
                        .chain(
                            columns
                                .iter()
                                .map(|&column| cell_words(subject, matrix.at(row, column))),
                        )
                        .collect()
                })
                .collect(),
            known_to_fail: subject.releases(CellState::Fails),
            known_to_work: subject.releases(CellState::Correct),
            component: component.into(),
            keywords,
            controls: controls(subject),
            experiments: experiments(subject),
            legality: legality(subject),
            citations: declared
                .map(|declared| declared.citations.clone())
                .unwrap_or_default(),
            workaround: subject
                .answer(Question::Workaround)
                .or(declared.map(|declared| declared.workaround.as_str()))
                .unwrap_or("")
                .into(),
            other_programs: subject
                .dossier
                .study
                .programs
                .iter()
                .filter_map(|(focus, _)| focus.program.clone())
                .filter(|name| {
                    *name != run.program && name.rsplit('/').next() != Some(&source_name)
                })
                .dedup()
                .take(8)
                .collect(),
            fix: fix.map(|fix| Fix {
                toolchain: fix.label(),
                commands: recipe::command_lines(&fix.run, &source_name).join("\n"),
                output: fix.run.output(),
            }),
        }
    }
}

pub(super) fn cell_words(subject: &Subject, cell: &crate::campaign::Cell) -> String {
    match cell.state {
        CellState::Fails => format!("FAILS ({} of {})", cell.failed, cell.decided),
        CellState::FailsDifferently => {
            let how = subject
                .dossier
                .run_for(cell)
                .map(|other| format!(" ({})", other.pick.outcome.in_words()));
            format!("fails another way{}", how.unwrap_or_default())
        }
        CellState::Correct => "passes".into(),
        CellState::Unknown if cell.shows_it => {
            format!("FAILS sometimes ({} of {})", cell.failed, cell.decided)
        }
        CellState::Unknown => cell.reason.unwrap_or("unknown").into(),
        CellState::NotApplicable => "n/a".into(),
    }
}

pub(super) fn expected(subject: &Subject) -> Option<String> {
    let run = subject.run();
    let passing = subject.dossier.runs.iter().filter(|own| {
        own.part == RunRole::Other
            && own.pick.outcome == Outcome::Pass
            && own.run.program == run.program
    });
    let example = passing
        .filter(|own| !own.run.stdout.trim().is_empty())
        .min_by_key(|own| {
            (
                own.run.on_host(),
                own.pick.toolchain != subject.witness.pick.toolchain,
            )
        });
    Some(match (subject.answer(Question::Expected), example) {
        (Some(answer), _) => answer.into(),
        _ if run.last_stage() == Stage::Build => "The program builds.".into(),
        (_, Some(example)) => {
            format!(
                "This is what it prints with {}:\n{}",
                example.label(),
                example.run.stdout.trim_matches('\n')
            )
        }
        _ if !run.expected.is_empty() => {
            format!("It prints {} and exits with status 0.", run.expected)
        }
        _ if subject
            .source()
            .is_some_and(|source| source.text().contains("check="))
            || run.output().contains("check=fail") =>
        {
            "It prints check=pass and exits with status 0.".into()
        }
        _ if VerdictLine::of(run).failed => {
            "It prints \"Test passed\" and exits with status 0.".into()
        }
        _ if subject.witness.pick.outcome != Outcome::WrongAnswer => {
            "It runs to its end and exits with status 0.".into()
        }
        _ => return None,
    })
}

pub(super) fn device_evidence(subject: &Subject) -> Option<String> {
    let (run, line) = (subject.run(), VerdictLine::of(subject.run()));
    let from_the_gpu = regex!(r"\bcu[A-Z]\w+|CUDA|HSA_STATUS|hip[A-Z]|by GPU|ZE_RESULT");
    let launched = |trial: &&LoadedRun| {
        trial.run.variant == "debug"
            && regex!(r"kernel .*: launch|Launching kernel|launch CUDA kernel|Execute kernel")
                .is_match(&trial.run.output())
    };
    Some(
        match () {
            () if run.last_stage() == Stage::Build => {
                "The build fails, so no GPU is needed to reproduce this."
            }
            () if run.on_host() => "Offloading is off, so no GPU is needed to reproduce this.",
            () if line.on_host => "The program's own check says that it ran on the host.",
            () if line.on_device => "The program's own check says that it ran on the device.",
            () if from_the_gpu.is_match(&run.output()) => "The error comes from the GPU's driver.",
            () if subject.experiments().iter().any(launched) => {
                "The runtime's trace shows the kernel being launched."
            }
            () => return None,
        }
        .into(),
    )
}

fn frequency(subject: &Subject) -> String {
    let runs = subject.dossier.runs_in(
        subject.dossier.failing_matrix(),
        &subject.cell,
        subject.witness.pick.side,
    );
    let envs = runs
        .iter()
        .filter(|own| own.part == RunRole::Reproduces)
        .map(|own| own.run.env.as_str())
        .collect_vec();
    let ways = [
        ("d", "a repeat"),
        ("b", "another build folder"),
        ("c", "another node"),
    ]
    .into_iter()
    .filter(|(env, _)| envs.contains(env))
    .map(|(_, way)| way)
    .collect_vec();
    let among = if ways.is_empty() {
        String::new()
    } else {
        format!(", including {}", text::list(&ways))
    };
    format!(
        "It fails in {} of {}{among}.",
        subject.cell.failed,
        text::count(subject.cell.decided, "run")
    )
}

/// The arguments that people have given, if any.
pub(super) fn legality_argument(subject: &Subject) -> Option<String> {
    let finding = subject.dossier.finding();
    let own = finding.review.standing.iter().filter(|entry| {
        entry
            .programs()
            .any(|judged| judged.name == subject.run().program)
    });
    let notes = own
        .filter(|entry| !entry.note.is_empty())
        .map(|entry| entry.note.clone());
    let curated = finding
        .declared
        .iter()
        .filter(|declared| declared.legality != Legality::Unreviewed)
        .map(|declared| format!("Legality is {}", declared.legality_words));
    Some(
        curated
            .chain(notes)
            .chain(subject.answer(Question::Valid).map(Into::into))
            .join(" "),
    )
    .filter(|text| !text.is_empty())
}

/// Of the reported program: a finding is legal as soon as any of its programs is.
pub(super) fn program_legality(subject: &Subject) -> Legality {
    let own = subject
        .dossier
        .study
        .programs
        .iter()
        .find(|(focus, _)| focus.program.as_ref() == Some(&subject.run().program));
    own.map(|(_, legality)| *legality)
        .filter(|_| subject.dossier.finding().declared.is_none())
        .unwrap_or(subject.dossier.finding().legality())
}

fn legality(subject: &Subject) -> String {
    let verdict = match program_legality(subject) {
        Legality::Legal => "We have reviewed the program and believe that it is valid.",
        Legality::Disputed => "Whether the program is valid is disputed among us.",
        Legality::Invalid => "We believe that the program is not valid.",
        Legality::Unreviewed => "Nobody has marked the program as valid.",
    };
    format!(
        "{verdict} {}",
        legality_argument(subject)
            .unwrap_or_else(|| gap("why it is valid, with the section of the specification"))
    )
}

/// GCC's component and keywords. Maintainers reassign the first, and we claim validity only where somebody has judged it.
fn bugzilla_fields(subject: &Subject) -> (&'static str, String) {
    let (run, pick) = (subject.run(), &subject.witness.pick);
    let legality = program_legality(subject);
    let in_back_end = pick.signature.as_ref().is_some_and(|signature| {
        signature.kind == Kind::Cause
            && regex!("nvptx|gcn|target cannot|this configuration").is_match(&signature.title)
    });
    let component = match pick.outcome {
        _ if in_back_end => "target",
        Outcome::Rejected | Outcome::Unsupported => run.lang.map_or("middle-end", |lang| {
            if lang == Lang::Fortran {
                "fortran"
            } else if lang == Lang::C {
                "c"
            } else {
                "c++"
            }
        }),
        Outcome::Ice | Outcome::WrongAnswer => "middle-end",
        _ => "libgomp",
    };
    let kind = match (pick.outcome, legality) {
        (Outcome::Ice, Legality::Legal) => "ice-on-valid-code",
        (Outcome::Ice, Legality::Invalid) => "ice-on-invalid-code",
        (Outcome::Rejected, Legality::Legal) => "rejects-valid",
        (
            Outcome::WrongAnswer | Outcome::RunError | Outcome::Crash,
            Legality::Legal | Legality::Unreviewed,
        ) => "wrong-code",
        _ => "",
    };
    (
        component,
        run.model
            .map(|model| model.to_string())
            .into_iter()
            .chain((!kind.is_empty()).then(|| kind.into()))
            .join(", "),
    )
}
