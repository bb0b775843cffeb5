//! The cheap experiments that could settle why a program fails. Their rows become evidence for
//! `diagnosis`.

use super::{Experiment, Job, flags};
use crate::{
    campaign::{Context, FindingDetail},
    findings::Cell,
    model::{Lang, Outcome, Variation},
    text::OrEmpty,
    toolchain,
};
use anyhow::{Context as _, Result, ensure};

/// The main thread gets all that the node allows, and the other threads this much.
const LARGER_STACK: &str = "ulimit -s \"$(ulimit -H -s)\"; export OMP_STACKSIZE=512M";

/// How many times the usual time limit the experiment has.
const TIME_FACTOR: u64 = 5;

/// What makes OpenMP_VV's tests name the condition that fails.
const VERBOSE_FLAG: &str = "-DVERBOSE_MODE=1";

/// `plain` is the plain rerun of the cell.
pub fn jobs(plain: Job, detail: &FindingDetail, cell: &Cell) -> Result<Vec<Job>> {
    ensure!(
        !plain.original.failed_to_build,
        "its build fails, and these experiments are for programs that go wrong when they run"
    );

    let outcome = detail.finding().outcome;
    let mut jobs = Vec::new();
    let mut experiments = vec![Experiment::Warnings, Experiment::Sanitizers];
    if outcome == Outcome::Crash {
        // A larger stack shows something only if this node fails without it.
        jobs.push(plain.clone());
        experiments.push(Experiment::Stack);
    } else if outcome == Outcome::Timeout {
        experiments.push(Experiment::Time);
    } else if outcome == Outcome::WrongAnswer {
        experiments.push(Experiment::Verbose);
    }

    // An experiment that does not apply to this compiler or this program is left out.
    for experiment in experiments {
        jobs.extend(
            experiment
                .jobs(plain.clone(), detail, cell)
                .unwrap_or_default(),
        );
    }

    ensure!(!jobs.is_empty(), "no experiment applies to it");
    Ok(jobs)
}

impl Job {
    pub(super) fn turn_warnings_on(&mut self, context: &Context) -> Result<()> {
        let compiler = toolchain::of(&self.run.platform).compiler;
        let flag = context
            .knowledge()
            .warning_flag(&compiler, self.run.program.lang)
            .with_context(|| {
                format!("{compiler} needs no flag to name what it ignores in this language")
            })?;

        self.add_flags(flag)?;
        self.make_experiment(Variation::Warnings);
        Ok(())
    }

    pub(super) fn enlarge_stack(&mut self) -> Result<()> {
        let run = self
            .run
            .commands
            .run
            .as_mut()
            .context("it has no run command")?;
        *run = format!("{LARGER_STACK}; {run}");

        self.make_experiment(Variation::Stack);
        Ok(())
    }

    pub(super) fn allow_more_time(&mut self, context: &Context) {
        let usual = context
            .limits()
            .for_commands(&self.run.commands)
            .run_seconds;
        self.run.commands.run_seconds = Some(usual * TIME_FACTOR);
        self.make_experiment(Variation::Time);
    }

    /// The program is built without its directives, so that what the sanitizers find is its own
    /// fault and not the runtime's.
    pub fn use_sanitizers(&mut self, context: &Context) -> Result<()> {
        let compiler = toolchain::of(&self.run.platform).compiler;
        let lang = self.run.program.lang.unwrap_or(Lang::C);
        let sanitizers = context
            .knowledge()
            .sanitizer_flags(&compiler, lang)
            .with_context(|| format!("we know no sanitizers of {compiler} for {}", lang.name()))?;

        self.turn_offloading_off()?;
        let commands = &mut self.run.commands;
        commands.build = Some(flags::without_directives(commands.build.or_empty()));
        if let Some(run) = &mut commands.run {
            *run = format!("export ASAN_OPTIONS=detect_leaks=0; {run}");
        }

        self.add_flags(sanitizers)?;
        self.make_experiment(Variation::Sanitizers);
        Ok(())
    }

    pub(super) fn make_verbose(&mut self) -> Result<()> {
        let heeds_flag = self
            .source
            .files()
            .any(|file| file.text().contains("VERBOSE_MODE"));
        ensure!(heeds_flag, "the program has no VERBOSE_MODE");

        self.add_flags(VERBOSE_FLAG)?;
        self.make_experiment(Variation::Verbose);
        Ok(())
    }

    fn add_flags(&mut self, added: &str) -> Result<()> {
        let build = &mut self.run.commands.build;
        *build = Some(flags::with_added(build.or_empty(), added)?);
        Ok(())
    }
}
