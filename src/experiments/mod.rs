//! Experiments: trials that change one thing. Their runs are shown beside a finding, and never count
//! in its matrix.
//!
//! An `Experiment` is one that a maintainer will ask for, such as `-O0`. An `inquiry` is a series of
//! them that finds whose fault a failure is: `runs` and `builds` have its questions.

mod arithmetic;
mod blame;
mod builds;
mod controls;
mod inquiry;

mod locate;
mod mends;
mod optimiser;
mod runs;
mod serial_faults;
mod shared_memory;

mod threads;

pub use inquiry::{InquiryRequest, inquire};

use crate::{
    campaign::{FindingDetail, Job},
    findings::Cell,
    model::{Variation, string_enum},
    toolchain::{self, FlagEdit},
    trial::{Trial, TrialChange},
};
use anyhow::{Context as _, Result, ensure};
use std::sync::Arc;

/// The main thread gets all that the node allows, and the other threads this much.
const LARGER_STACK: &str = "ulimit -s \"$(ulimit -H -s)\"; export OMP_STACKSIZE=512M";

/// How many times the usual time limit the experiment has.
const TIME_FACTOR: u64 = 5;

/// What makes OpenMP_VV's tests name the condition that fails.
const VERBOSE_FLAG: &str = "-DVERBOSE_MODE=1";

string_enum! {
    /// The experiments that need no input from the user.
    pub enum Experiment {
        #[strum(serialize = "O0")]
        O0,
        Host,
        Debug,
        Controls,
        Warnings,
        Stack,
        Time,
        Sanitizers,
        Verbose,
    }
}

impl Experiment {
    /// `cell` is one of the finding's failing matrix.
    pub fn jobs(self, detail: &FindingDetail, cell: &Cell) -> Result<Vec<Job>> {
        let mut job = detail.job_in(cell)?;
        let trial = &mut job.trial;
        let adding = |flags: &str| TrialChange::Flags(FlagEdit::Add(flags.into()));

        let variation = match self {
            Self::Controls => return controls::jobs(&job, detail, cell),
            Self::Sanitizers => return sanitizer_jobs(job, detail),
            Self::O0 => {
                trial.change(TrialChange::Flags(FlagEdit::Unoptimised))?;
                Variation::O0
            }
            Self::Host => {
                trial.change(TrialChange::OnHost)?;
                Variation::Host
            }
            Self::Debug => {
                let variable = trial
                    .compiler()
                    .debug_variable
                    .as_ref()
                    .or(toolchain::fallback_compiler().debug_variable.as_ref());
                trial.change(TrialChange::BeforeRun(format!(
                    "export {}",
                    variable.context("we know no debug variable")?
                )))?;
                Variation::Debug
            }
            Self::Warnings => {
                trial.change(adding(warning_flag(trial, detail)?))?;
                Variation::Warnings
            }
            Self::Stack => {
                trial.change(TrialChange::BeforeRun(LARGER_STACK.into()))?;
                Variation::Stack
            }
            Self::Time => {
                let usual = trial.limits.for_commands(&trial.run.commands).run_seconds;
                trial.run.commands.run_seconds = Some(usual * TIME_FACTOR);
                Variation::Time
            }
            Self::Verbose => {
                let heeds_flag = trial
                    .source
                    .files()
                    .any(|file| file.text().contains("VERBOSE_MODE"));
                ensure!(heeds_flag, "the program has no VERBOSE_MODE");
                trial.change(adding(VERBOSE_FLAG))?;
                Variation::Verbose
            }
        };
        Ok(vec![job.into_experiment(variation)])
    }
}

/// The same commands on a copy of the program that the user has changed, which its row will hold.
pub fn with_users_edit(mut job: Job, bytes: Vec<u8>) -> Result<Job> {
    job.insist_on_our_copy()?;
    job.original = job.original.map(|original| original.for_another_program());

    let source = Arc::make_mut(&mut job.trial.source);
    source.main.bytes = bytes;
    source.path = None;
    job.trial.run.program.source_hash = Some(source.digest());
    Ok(job.into_experiment(Variation::Edited))
}

fn warning_flag<'d>(trial: &Trial, detail: &'d FindingDetail) -> Result<&'d str> {
    let compiler = toolchain::of(&trial.run.platform).compiler;
    let flag = detail
        .context
        .knowledge()
        .warning_flag(&compiler, trial.run.program.lang);
    flag.with_context(|| {
        format!("{compiler} needs no flag to name what it ignores in this language")
    })
}

/// Without its directives, what the sanitizers find cannot be the runtime's fault. But a legal program
/// may need them, as it does a `firstprivate`, so it is also tried with them.
fn sanitizer_jobs(plain: Job, detail: &FindingDetail) -> Result<Vec<Job>> {
    let changes = plain.trial.sanitizer_changes(detail.context.knowledge())?;
    let mut serial = plain.clone();
    serial
        .trial
        .change(TrialChange::Flags(FlagEdit::WithoutDirectives))?;
    let has_directives = serial.trial.build() != plain.trial.build();

    serial.trial = serial.trial.with(changes.clone())?;
    let mut jobs = vec![serial.into_experiment(Variation::Sanitizers)];
    if has_directives {
        let trial = plain.trial.with(changes)?;
        jobs.push(Job { trial, ..plain }.into_experiment(Variation::SanitizersWithDirectives));
    }
    Ok(jobs)
}
