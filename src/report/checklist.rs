//! Sixteen things that a maintainer would otherwise have to ask for.

use super::{Subject, facts};
use crate::{
    model::{Legality, Outcome, Stage, Status},
    signature::VerdictLine,
    text::regex,
};
use serde::Serialize;

crate::model::string_enum! {
    pub enum Question { Reduced, Expected, SelfCheck, Valid, Control, Searched, Publish, Workaround }
}

impl Question {
    pub fn text(self) -> &'static str {
        match self {
            Self::Reduced => "Is the program reduced, and the very file that failed?",
            Self::Expected => "What does a correct run print?",
            Self::SelfCheck => "Does the program check its own result?",
            Self::Valid => "Why is the program valid, and by which section of the specification?",
            Self::Control => "Is there a nearly identical program that works?",
            Self::Searched => "Was the tracker searched, and the newest release tried?",
            Self::Publish => "May the source be published?",
            Self::Workaround => "Is there a workaround?",
        }
    }
}

/// What closes a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Rerun,
    Confirm,
    AtO0,
    OnHost,
    Trace,
    MarkLegal,
    Answer(Question),
}

impl Remedy {
    pub fn command(self, id: &str) -> String {
        match self {
            Self::Rerun => format!("offtriage rerun {id}"),
            Self::Confirm => format!("offtriage rerun {id} --confirm"),
            Self::AtO0 => format!("offtriage rerun {id} --experiment O0"),
            Self::OnHost => format!("offtriage rerun {id} --experiment host"),
            Self::Trace => format!("offtriage rerun {id} --experiment debug"),
            Self::MarkLegal => format!("offtriage mark {id} legal --note TEXT"),
            Self::Answer(question) => format!("offtriage answer {id} {question} TEXT"),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub point: usize,
    pub title: &'static str,
    /// What is lacking. Empty once the point is met.
    pub open: Vec<String>,
    #[serde(skip)]
    pub remedy: Option<Remedy>,
}

/// A lack: whether it applies, what it is, and what closes it.
type Lack<'t> = (bool, &'t str, Option<Remedy>);

pub fn points(subject: &Subject, was_scrubbed: bool) -> Vec<Point> {
    use Remedy::*;
    let (run, outcome, source) = (
        subject.run(),
        subject.witness.pick.outcome,
        subject.source(),
    );
    let (ran, on_gpu) = (run.last_stage() == Stage::Run, !run.on_host());
    // "No" leaves a point open, except where there may be nothing to have.
    let ask = |question: Question| {
        let refused = |answer: &str| {
            question != Question::Control && regex!(r"(?i)^(?:n|no|not yet)\b").is_match(answer)
        };
        (
            subject.answer(question).is_none_or(refused),
            question.text(),
            Some(Answer(question)),
        )
    };
    let ask_if =
        |needed: bool, question| (needed && ask(question).0, ask(question).1, ask(question).2);
    let has_level = regex!(r"\s-(?:O\w*|fast)\b").is_match(&run.build);
    let at_o0 = subject.tried("O0") || run.build.contains(" -O0");
    let edited = source
        .is_some_and(|source| !run.source_hash.is_empty() && !source.has_hash(&run.source_hash))
        && subject.dossier.finding().declared.is_none();
    let lacks: [(&str, &[Lack]); 16] = [
        (
            "Compiler version",
            &[(
                run.banner.is_empty(),
                "the compiler's full version output (such as gcc -v) is missing",
                Some(Rerun),
            )],
        ),
        (
            "GPU, driver and system",
            &[
                (
                    on_gpu && ["", "unknown"].contains(&run.gpu.as_str()),
                    "the GPU model is missing",
                    Some(Rerun),
                ),
                (
                    on_gpu && ran && run.driver.is_empty(),
                    "the driver version is missing",
                    Some(Rerun),
                ),
                (
                    run.system.is_empty(),
                    "the operating system is missing",
                    Some(Rerun),
                ),
            ],
        ),
        (
            "Exact commands",
            &[
                (
                    run.build.is_empty() || (ran && run.run.is_empty()),
                    "the commands are missing",
                    None,
                ),
                (
                    !has_level && !at_o0,
                    "no optimisation level is stated: was -O0 meant?",
                    Some(AtO0),
                ),
            ],
        ),
        (
            "Modules and variables",
            &[(
                !run.rerun && run.setup.is_empty() && !run.run.contains('='),
                "the row names no modules or variables",
                Some(Rerun),
            )],
        ),
        (
            "Complete source",
            &[
                (
                    source.is_none_or(|source| source.is_part || !source.missing.is_empty()),
                    "the source, or a file that it needs, is missing; try --source-root DIR",
                    None,
                ),
                (
                    edited,
                    "the source does not match the hash of the one that failed",
                    Some(Rerun),
                ),
                ask(Question::Reduced),
            ],
        ),
        (
            "Expected and observed",
            &[
                ask_if(facts::expected(subject).is_none(), Question::Expected),
                (
                    run.exit.is_none() && run.signal.is_empty() && !run.timed_out,
                    "the exit status is missing",
                    Some(Rerun),
                ),
            ],
        ),
        (
            "A telling title",
            &[(
                subject.construct().is_none() && subject.dossier.finding().declared.is_none(),
                "no construct could be found for the title",
                None,
            )],
        ),
        (
            "It ran on the device",
            &[
                (
                    facts::device_evidence(subject).is_none(),
                    "nothing shows that it ran on the device",
                    Some(Trace),
                ),
                ask_if(
                    ran && !VerdictLine::of(run).is_present()
                        && source
                            .is_none_or(|source| !regex!("check=|OMPVV_").is_match(&source.text())),
                    Question::SelfCheck,
                ),
            ],
        ),
        (
            "Rerun, n of m",
            &[(
                subject.cell.decided < 2,
                "it has been run only once",
                Some(Confirm),
            )],
        ),
        (
            "Where it passes and fails",
            &[
                (!at_o0, "it has not been tried at -O0", Some(AtO0)),
                (
                    on_gpu && !subject.tried_on_host(),
                    "it has not been tried with offloading off",
                    Some(OnHost),
                ),
            ],
        ),
        (
            "Debug trace",
            &[(
                ran && on_gpu && !subject.tried("debug"),
                "there is no trace with the runtime's debug variable (such as GOMP_DEBUG=1)",
                Some(Trace),
            )],
        ),
        (
            "The program is valid",
            &[
                (
                    facts::program_legality(subject) != Legality::Legal,
                    "the program is not marked legal: check its data clauses, races and initial values",
                    Some(MarkLegal),
                ),
                ask_if(facts::legality_argument(subject).is_none(), Question::Valid),
            ],
        ),
        (
            "A control",
            &[ask_if(
                subject.dossier.controls(&run.program).is_empty(),
                Question::Control,
            )],
        ),
        (
            "Not a set-up problem",
            &[(
                looks_like_setup(subject),
                "it looks like a set-up problem or a limit of this machine",
                None,
            )],
        ),
        (
            "One new problem",
            &[
                (!outcome.is_failure(), "this cell does not fail", None),
                (
                    already_reported(subject).is_some(),
                    "it has been reported already",
                    None,
                ),
                ask(Question::Searched),
            ],
        ),
        (
            "Fit to publish",
            &[
                (
                    !was_scrubbed,
                    "names and paths have not been scrubbed",
                    None,
                ),
                ask(Question::Publish),
            ],
        ),
    ];
    let point = |(number, (title, lacks)): (usize, (&'static str, &[Lack]))| {
        let open = lacks.iter().filter(|lack| lack.0);
        Point {
            point: number + 1,
            title,
            open: open.clone().map(|lack| lack.1.into()).collect(),
            remedy: open.filter_map(|lack| lack.2).next(),
        }
    };
    lacks.into_iter().enumerate().map(point).collect()
}

fn looks_like_setup(subject: &Subject) -> bool {
    let signs = regex!(
        r"(?i)command not found|no (?:\S+ )?device|device not found|launch timed out|DUE TO TIME LIMIT|out of memory|No space left"
    );
    subject.witness.pick.outcome == Outcome::Environment || signs.is_match(&subject.run().output())
}

fn already_reported(subject: &Subject) -> Option<&str> {
    let mut own = subject
        .dossier
        .finding()
        .statuses
        .iter()
        .filter(|status| status.compiler == subject.witness.pick.toolchain.compiler);
    own.find(|status| status.status == Status::Reported)
        .map(|status| status.words.as_str())
}

pub fn warnings(subject: &Subject) -> Vec<String> {
    let legality =
        Some(facts::program_legality(subject)).filter(|&legality| legality != Legality::Legal);
    let warnings = [
        legality.map(|legality| format!("the program is {legality}")),
        already_reported(subject).map(|words| format!("it is already {words}")),
        looks_like_setup(subject)
            .then(|| "it looks like a set-up problem, not a compiler bug".into()),
    ];
    warnings.into_iter().flatten().collect()
}
