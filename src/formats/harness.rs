//! What the readers of test harnesses share: verdicts, output, and what a command line tells.

use super::ParseError;
use crate::{
    model::{Build, HOST, Lang, Observation, Oracle, Outcome, Platform, Run, UNKNOWN},
    text,
    toolchain::{self, ArgumentKind, CompilerCall},
    watch::{TextLine, TextLines},
};
use itertools::Itertools;
use regex::regex;
use std::path::Path;

/// What a rerun calls the file that its build makes.
const OUTPUT_NAME: &str = "./repro";

/// A verdict that needs no look at the run's output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HarnessResult {
    Pass,
    /// The harness has dropped the part of its output that could speak against it.
    UnprovenPass,
    /// It was expected to fail.
    UnexpectedPass,
    ExpectedFailure,
    /// It was skipped, or did not run.
    NotRun,
    /// The harness could not run it, and counts that as trouble.
    SetupProblem,
}

impl HarnessResult {
    /// `remark` is the harness's own reason, if it gives one.
    pub fn apply(self, run: &mut Run, remark: &str) {
        let outcome = match self {
            Self::Pass | Self::UnexpectedPass => Outcome::Pass,
            Self::UnprovenPass | Self::ExpectedFailure | Self::NotRun => Outcome::NoVerdict,
            Self::SetupProblem => Outcome::Environment,
        };
        let remark = match self {
            Self::UnexpectedPass => format!("It was expected to fail, and passes. {remark}"),
            Self::ExpectedFailure => format!("It fails, as its harness expects. {remark}"),
            _ => remark.into(),
        };

        let seen = &mut run.observation;
        seen.oracle = Some(Oracle::Exact(outcome));
        if self == Self::UnprovenPass {
            // With no verdict and no exit status, only an error in the rest of its output decides.
            seen.oracle = None;
        }
        seen.remark = text::non_empty(text::one_line(&remark));
        run.origin.is_unexpected_pass = self == Self::UnexpectedPass;

        // With an exit status, a run that has no verdict would count as one that builds.
        if outcome == Outcome::NoVerdict {
            seen.exit = None;
        }
    }
}

/// A run of which only the name is known so far.
pub fn named_run(name: &str) -> Run {
    let mut run = Run::default();
    run.program.name = text::one_line(name);
    run.program.lang = Lang::of_file(name);
    run.platform.compiler = UNKNOWN.into();
    run
}

/// The harness has found the output wrong, in a way that only it can judge. An error in the output
/// still tells more.
pub fn call_wrong_answer(seen: &mut Observation) {
    seen.oracle = Some(Oracle::Coarse(Outcome::WrongAnswer));
}

/// Returns the number of the last line.
pub fn for_each_line(path: &Path, mut take: impl FnMut(&TextLine)) -> Result<u32, ParseError> {
    let mut lines = TextLines::open(path).map_err(ParseError::unreadable)?;

    loop {
        match lines.next_line() {
            Ok(Some(line)) => take(&line),
            Ok(None) => return Ok(lines.line_number()),
            Err(error) => return Err(ParseError::at_line(lines.line_number() + 1, error)),
        }
    }
}

/// The compiler that a command line calls, such as `/usr/bin/gcc-12`.
pub fn driver_in(command: &str) -> Option<String> {
    let commands = Build::parse(command).commands;
    let mut drivers = commands
        .iter()
        .filter_map(|command| Some(CompilerCall::of(command)?.driver.value()));
    drivers.find(|driver| toolchain::is_driver(driver))
}

/// The source files that a command line names.
pub fn sources_in(command: &str) -> Vec<String> {
    let sources =
        paths_in(command, ArgumentKind::Source).filter(|path| Lang::of_file(path).is_some());
    sources.unique().collect()
}

/// The last output that a command line names.
pub fn output_of(command: &str) -> Option<String> {
    paths_in(command, ArgumentKind::Output).last()
}

fn paths_in(command: &str, kind: ArgumentKind) -> impl Iterator<Item = String> {
    let arguments = toolchain::arguments_in(command).into_iter();
    arguments
        .filter(move |argument| argument.kind == kind)
        .map(|argument| argument.value)
}

/// Gives a run the commands of its harness, in a form that works on a copy of its source, and the
/// labels that they tell. `folder` is where they ran, if that is known.
pub fn take_commands(run: &mut Run, build: &str, execution: Option<&str>, folder: Option<&Path>) {
    let source = sources_in(build).into_iter().next();
    let output = output_of(build);

    let portable = |command: &str| {
        let mut parsed = Build::parse(command);
        parsed.edit_commands(&mut |command| {
            for word in &mut command.arguments {
                let value = word.value();
                if Some(&value) == source.as_ref() {
                    word.written = "{source}".into();
                } else if output
                    .as_ref()
                    .is_some_and(|output| is_same_path(output, &value))
                {
                    word.written = OUTPUT_NAME.into();
                } else if let Some(flag) =
                    folder.and_then(|folder| with_absolute_folder(&value, folder))
                {
                    word.written = text::quote(&flag);
                }
            }
        });
        parsed.to_string().trim().to_owned()
    };
    run.commands.build = Some(portable(build));
    run.commands.run = execution.map(portable);

    if let Some(source) = source {
        run.program.lang = Lang::of_file(&source);
        let path = folder.unwrap_or(Path::new("")).join(source);
        run.program.source = Some(path.to_string_lossy().into());
    }
    run.program.model = toolchain::model_in(build);
    if let Some(driver) = driver_in(build) {
        take_driver(&mut run.platform, &driver);
    }
    if toolchain::target_in(build).as_deref() == Some(HOST) {
        run.platform.gpu = Some(HOST.into());
    }
}

/// `gcc-12` tells both a compiler and a release.
fn take_driver(platform: &mut Platform, driver: &str) {
    let release = regex!(r"-(\d[\d.]*)$").captures(driver);

    platform.compiler = toolchain::compiler_of_driver(driver);
    platform.version = Some(release.map_or(UNKNOWN.into(), |found| found[1].into()));
}

/// The tests of one suite that show no command have the toolchain of the others, if those agree.
pub fn share_toolchain<'r>(runs: impl Iterator<Item = &'r mut Run>) {
    let (unknown, known): (Vec<_>, Vec<_>) = runs.partition(|run| run.platform.compiler == UNKNOWN);
    let Ok(toolchain) = known
        .iter()
        .map(|run| toolchain::of(&run.platform))
        .all_equal_value()
    else {
        return;
    };

    for run in unknown {
        run.platform.compiler.clone_from(&toolchain.compiler);
        run.platform.version = Some(toolchain.version.clone());
    }
}

fn is_same_path(a: &str, b: &str) -> bool {
    a.trim_start_matches("./") == b.trim_start_matches("./")
}

/// A rerun works in another folder, where a relative `-I` would find nothing.
fn with_absolute_folder(flag: &str, folder: &Path) -> Option<String> {
    let found = regex!(r"^(-[ILB])([^/].*)").captures(flag)?;
    Some(format!("{}{}", &found[1], folder.join(&found[2]).display()))
}
