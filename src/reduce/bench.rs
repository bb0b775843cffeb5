//! Builds and runs one candidate, in a scratch folder and within limits.

use super::Request;
use crate::{
    campaign::Context,
    exec::{self, Direct, Memory, StopSignal, Variables},
    model::{Run, Stage},
    rerun::{self, Job},
    signature::{Classification, Classifier},
    source::Source,
};
use anyhow::{Result, anyhow};
use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

/// A candidate may take this many times as long as the original, and a few seconds more.
const PATIENCE: f64 = 5.0;
const GRACE_SECONDS: f64 = 2.0;

pub struct Bench {
    pub context: Arc<Context>,
    pub stop: StopSignal,
    scratch: tempfile::TempDir,
    /// What each list of set-up lines leaves, so that modules are loaded once.
    variables: Mutex<HashMap<Vec<String>, Variables>>,
}

impl Bench {
    pub fn new(request: &Request, stop: &StopSignal) -> Result<Self> {
        Ok(Self {
            context: request.context.clone(),
            stop: stop.clone(),
            scratch: tempfile::Builder::new()
                .prefix("offtriage-reduce-")
                .tempdir()?,
            variables: Mutex::default(),
        })
    }

    pub fn goes_through_launcher(job: &Job) -> bool {
        job.launcher.is_some() && job.run.commands.run.is_some() && !job.run.on_host()
    }

    /// The job's commands, on this source.
    pub fn run(&self, job: &Job, source: &Source) -> Result<Run> {
        if Self::goes_through_launcher(job) {
            return rerun::run_alone(
                &Job {
                    source: source.clone(),
                    ..job.clone()
                },
                &self.context,
                &self.stop,
            );
        }

        let folder = tempfile::tempdir_in(&self.scratch)?;
        source.write_into(folder.path())?;

        // A compiler that is killed leaves its temporary files behind.
        let commands = &job.run.commands;
        let mut variables = self.variables(&commands.setup)?;
        variables.push(("TMPDIR".into(), folder.path().to_string_lossy().into()));

        let limits = self.context.limits().for_commands(commands);
        let direct = |seconds| Direct {
            folder: folder.path(),
            variables: &variables,
            limit: Duration::from_secs(seconds),
            memory: Memory::Limited,
            stop: &self.stop,
        };

        let mut run = job.run.clone();
        let built = direct(limits.build_seconds).build(&commands.build_line(&source.main.name))?;
        let can_run = built.is_success() && commands.run.is_some();
        built.record(Stage::Build, &mut run.observation);

        if can_run {
            direct(limits.run_seconds)
                .run(&commands.run_line(&source.main.name))?
                .record(Stage::Run, &mut run.observation);
        }
        Ok(run)
    }

    pub fn classify(&self, run: &Run) -> Classification {
        Classifier::new(&self.context.rules).classify(run)
    }

    pub fn variables(&self, setup: &[String]) -> Result<Variables> {
        let mut known = self.variables.lock().expect("workers do not panic");
        if !known.contains_key(setup) {
            let variables = exec::variables_after(setup, self.scratch.path(), &self.stop)
                .map_err(|cause| anyhow!(cause))?;
            known.insert(setup.to_vec(), variables);
        }
        Ok(known[setup].clone())
    }
}

/// Many candidates loop for ever, so they get little more time than the original needed.
pub fn tighten_run_limit(job: &mut Job, original: &Run) {
    let seen = &original.observation;
    if let Some(seconds) = seen.seconds
        && seen.stage == Some(Stage::Run)
        && !seen.timed_out
    {
        job.run.commands.run_seconds = Some((seconds * PATIENCE + GRACE_SECONDS) as u64);
    }
}
