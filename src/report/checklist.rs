//! The readiness checklist: sixteen things that a maintainer would otherwise have to ask for.

use super::{Question, Scrubbing, Subject, claims, construct};
use crate::{
    findings,
    model::{Legality, Outcome, Status, UNKNOWN, Variation, VerdictLine},
    text::OrEmpty,
};
use regex::regex;
use serde::Serialize;

/// One thing that a maintainer would ask for, and whether the draft has it.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    #[serde(rename = "point")]
    pub number: usize,
    pub title: &'static str,
    /// What is lacking. It is empty once the point is met.
    pub open: Vec<String>,
    /// What would close the first lack that has a remedy.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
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

/// `not_preprocessed` is why the preprocessed source is missing, if it is wanted and missing.
pub fn points(
    subject: &Subject,
    scrubbing: Scrubbing,
    not_preprocessed: Option<&String>,
) -> Vec<Point> {
    let mut points = vec![
        compiler_version(subject),
        platform(subject),
        exact_commands(subject),
        modules_and_variables(subject),
        complete_source(subject, not_preprocessed),
        expected_and_observed(subject),
        telling_title(subject),
        ran_on_the_device(subject),
        repeated(subject),
        where_it_passes(subject),
        debug_trace(subject),
        valid_program(subject),
        control(subject),
        not_the_setup(subject),
        one_new_problem(subject),
        fit_to_publish(subject, scrubbing),
    ];

    for (number, point) in (1..).zip(&mut points) {
        point.number = number;
    }
    points
}

/// Reasons not to send the draft at all.
pub fn warnings(subject: &Subject) -> Vec<String> {
    let mut warnings = Vec::new();

    let legality = subject.legality();
    let is_vouched_for = match legality {
        Legality::Unreviewed => subject.finding().is_judged_a_bug(),
        other => other == Legality::Legal,
    };
    if !is_vouched_for && !subject.is_about_the_test() {
        warnings.push(format!("the program is {legality}"));
    }

    if subject.diagnosis().is_set_aside() && !subject.finding().is_accepted() {
        warnings.push(format!(
            "it is drafted as {}, which nobody has accepted; mark it `bug` if it is one",
            subject.diagnosis()
        ));
    }
    if let Some(status) = earlier_report(subject) {
        warnings.push(format!("it is already {status}"));
    }
    if let Some(duplicate) = claims::duplicate(subject) {
        warnings.push(duplicate);
    }
    if looks_like_setup(subject) {
        warnings.push("it looks like a set-up problem, not a compiler bug".into());
    }
    warnings
}

impl Point {
    fn new(title: &'static str) -> Self {
        Self {
            number: 0,
            title,
            open: Vec::new(),
            remedy: None,
        }
    }

    pub fn is_met(&self) -> bool {
        self.open.is_empty()
    }

    fn lacks(&mut self, what: &str, remedy: Remedy) {
        self.open.push(what.into());
        self.remedy.get_or_insert(remedy);
    }

    fn lacks_without_remedy(&mut self, what: &str) {
        self.open.push(what.into());
    }

    /// The answer "no" leaves the point open, except that a program may well have no control.
    fn asks(&mut self, question: Question, subject: &Subject) {
        let is_settled = subject.answer(question).is_some_and(|answer| {
            let is_no = regex!(r"(?i)^(?:n|no|not yet)\b").is_match(answer);
            match question {
                Question::Publish => findings::is_plain_yes(answer) && !subject.is_withheld(),
                Question::Control => true,
                _ => !is_no,
            }
        });

        if !is_settled {
            self.lacks(question.text(), Remedy::Answer(question));
        }
    }
}

impl Remedy {
    pub fn command(self, finding: &str) -> String {
        match self {
            Self::Rerun => format!("offtriage rerun {finding}"),
            Self::Confirm => format!("offtriage rerun {finding} --confirm"),
            Self::AtO0 => format!("offtriage rerun {finding} --experiment O0"),
            Self::OnHost => format!("offtriage rerun {finding} --experiment host"),
            Self::Trace => format!("offtriage rerun {finding} --experiment debug"),
            Self::MarkLegal => format!("offtriage mark {finding} legal --note TEXT"),
            Self::Answer(question) => format!("offtriage answer {finding} {question} TEXT"),
        }
    }
}

fn compiler_version(subject: &Subject) -> Point {
    let mut point = Point::new("Compiler version");
    if subject.run().platform.banner.is_none() {
        let what = "the compiler's full version output (such as gcc -v) is missing";
        point.lacks(what, Remedy::Rerun);
    }
    point
}

fn platform(subject: &Subject) -> Point {
    let platform = &subject.run().platform;
    let mut point = Point::new("GPU, driver and system");

    if matches!(platform.gpu.as_deref(), None | Some(UNKNOWN)) {
        point.lacks("the GPU model is missing", Remedy::Rerun);
    }
    if subject.ran_on_gpu() && platform.driver.is_none() {
        point.lacks("the driver version is missing", Remedy::Rerun);
    }
    if platform.system.is_none() {
        point.lacks("the operating system is missing", Remedy::Rerun);
    }
    point
}

fn exact_commands(subject: &Subject) -> Point {
    let commands = &subject.run().commands;
    let mut point = Point::new("Exact commands");

    let lacks_run_command = subject.was_run() && commands.run.is_none();
    if commands.build.is_none() || lacks_run_command {
        point.lacks_without_remedy("the commands are missing");
    }
    if claims::optimisation_level(subject.run()).is_none() && !tried_at_o0(subject) {
        let what = "no optimisation level is stated: was -O0 meant?";
        point.lacks(what, Remedy::AtO0);
    }
    point
}

fn modules_and_variables(subject: &Subject) -> Point {
    let run = subject.run();
    let mut point = Point::new("Modules and variables");

    let sets_variables = run.commands.run.or_empty().contains('=');
    if !run.origin.is_rerun && run.commands.setup.is_empty() && !sets_variables {
        point.lacks("the row names no modules or variables", Remedy::Rerun);
    }
    point
}

fn complete_source(subject: &Subject, not_preprocessed: Option<&String>) -> Point {
    let source = subject.source();
    let mut point = Point::new("Complete source");

    if source.is_none_or(|source| source.is_part || !source.missing.is_empty()) {
        point.lacks_without_remedy(
            "the source, or a file that it needs, is missing; try --source-root DIR",
        );
    }

    if let Some(source) = source
        && let Some(hash) = &subject.run().program.source_hash
        && !source.has_hash(hash)
        && !subject.finding().is_curated()
    {
        let what = "the source does not match the hash of the one that failed";
        point.lacks(what, Remedy::Rerun);
    }

    point.asks(Question::Reduced, subject);
    if let Some(cause) = not_preprocessed {
        point.lacks_without_remedy(&format!(
            "the tracker wants the preprocessed source, but {cause}"
        ));
    }
    point
}

fn expected_and_observed(subject: &Subject) -> Point {
    let observation = &subject.run().observation;
    let mut point = Point::new("Expected and observed");

    if claims::expected(subject).is_none() {
        point.asks(Question::Expected, subject);
    }
    if observation.exit.is_none() && observation.signal.is_none() && !observation.timed_out {
        point.lacks("the exit status is missing", Remedy::Rerun);
    }
    point
}

fn telling_title(subject: &Subject) -> Point {
    let mut point = Point::new("A telling title");
    if construct::of(subject).is_none() && !subject.finding().is_curated() {
        point.lacks_without_remedy("no construct could be found for the title");
    }
    point
}

fn ran_on_the_device(subject: &Subject) -> Point {
    let mut point = Point::new("It ran on the device");
    if claims::device_evidence(subject).is_none() {
        point.lacks("nothing shows that it ran on the device", Remedy::Trace);
    }

    let self_check = regex!("check=|OMPVV_");
    let checks_itself = VerdictLine::of(subject.run()).is_present()
        || subject
            .source()
            .is_some_and(|source| self_check.is_match(&source.main.text()));
    if subject.was_run() && !checks_itself {
        point.asks(Question::SelfCheck, subject);
    }
    point
}

fn repeated(subject: &Subject) -> Point {
    let mut point = Point::new("Rerun, n of m");
    if subject.cell.decided <= 1 {
        point.lacks("it has been run only once", Remedy::Confirm);
    }
    point
}

fn where_it_passes(subject: &Subject) -> Point {
    let mut point = Point::new("Where it passes and fails");
    if !tried_at_o0(subject) {
        point.lacks("it has not been tried at -O0", Remedy::AtO0);
    }
    if !subject.run().on_host() && !subject.tried_on_host() {
        point.lacks("it has not been tried with offloading off", Remedy::OnHost);
    }
    point
}

fn debug_trace(subject: &Subject) -> Point {
    let mut point = Point::new("Debug trace");
    if subject.ran_on_gpu() && !subject.tried(Variation::Debug) {
        let what = "there is no trace with the runtime's debug variable (such as GOMP_DEBUG=1)";
        point.lacks(what, Remedy::Trace);
    }
    point
}

fn valid_program(subject: &Subject) -> Point {
    let mut point = Point::new("The program is valid");
    if subject.is_about_the_test() {
        return point;
    }
    if subject.legality() != Legality::Legal {
        let what =
            "the program is not marked legal: check its data clauses, races and initial values";
        point.lacks(what, Remedy::MarkLegal);
    }
    if claims::legality_argument(subject).is_none() {
        point.asks(Question::Valid, subject);
    }
    point
}

fn control(subject: &Subject) -> Point {
    let mut point = Point::new("A control");
    if subject.controls().is_empty() {
        point.asks(Question::Control, subject);
    }
    point
}

fn not_the_setup(subject: &Subject) -> Point {
    let mut point = Point::new("Not a set-up problem");
    if looks_like_setup(subject) {
        point.lacks_without_remedy("it looks like a set-up problem or a limit of this machine");
    }
    point
}

fn one_new_problem(subject: &Subject) -> Point {
    let mut point = Point::new("One new problem");
    if !subject.quoted.outcome().is_failure() {
        point.lacks_without_remedy("this cell does not fail");
    }
    if earlier_report(subject).is_some() {
        point.lacks_without_remedy("it has been reported already");
    }

    if let Some(duplicate) = claims::duplicate(subject) {
        point.lacks_without_remedy(&duplicate);
    }
    point.asks(Question::Searched, subject);
    point
}

fn fit_to_publish(subject: &Subject, scrubbing: Scrubbing) -> Point {
    let mut point = Point::new("Fit to publish");
    if scrubbing == Scrubbing::Off {
        point.lacks_without_remedy("names and paths have not been scrubbed");
    }

    point.asks(Question::Publish, subject);
    point
}

fn tried_at_o0(subject: &Subject) -> bool {
    subject.tried(Variation::O0) || subject.run().commands.build.or_empty().contains(" -O0")
}

fn looks_like_setup(subject: &Subject) -> bool {
    let signs = regex!(
        r"(?ix)command\ not\ found|no\ (?:\S+\ )?device|device\ not\ found|launch\ timed\ out
        |DUE\ TO\ TIME\ LIMIT|out\ of\ memory|No\ space\ left"
    );
    subject.quoted.outcome() == Outcome::Environment || signs.is_match(&subject.run().output())
}

/// This compiler's status in words, if it is `reported`.
fn earlier_report(subject: &Subject) -> Option<&str> {
    subject
        .finding()
        .statuses
        .iter()
        .find(|own| own.compiler == subject.compiler() && own.status == Status::Reported)
        .map(|own| own.words.as_str())
}
