//! Has trials built and run, side by side.

use super::{Conclusion, OriginalFailure, Trial, conclude};
use crate::{
    config::StateDir,
    exec::{
        Device, JobHandle, JobObservation, JobSpec, Queue, StopSignal, TicketId, Trust, Workload,
    },
    signature::Rules,
    text::non_empty,
    toolchain::{self, FlagRole},
};
use std::{cell::RefCell, io, sync::Arc, time::Duration};

/// How often a wait looks at its stop signal.
const TICK: Duration = Duration::from_millis(100);

/// Runs the trials of one sitting or one search. Dropping it waits for those that still have a handle.
pub struct Runner {
    queue: RefCell<Queue>,
    rules: Arc<Rules>,
    /// The user lets an edited program run on a node that cannot confine it.
    pub allows_unconfined: bool,
}

/// A trial that has been submitted. Dropping it cancels the trial.
pub struct TrialHandle {
    pub trial: Trial,
    pub job: JobHandle,
}

impl Runner {
    /// At most `workers` trials use this node at once.
    pub fn new(workload: Workload, workers: usize, state: &StateDir, rules: Arc<Rules>) -> Self {
        Self {
            queue: RefCell::new(Queue::new(workload, workers, Some(state.clone()))),
            rules,
            allows_unconfined: false,
        }
    }

    /// The trial starts once a worker is free, and its program runs once a GPU is.
    pub fn submit(&self, trial: Trial) -> TrialHandle {
        let spec = self.spec(&trial);
        let job = self.queue.borrow_mut().submit(spec, trial.source.clone());
        tracing::debug!(
            trial = job.id(),
            program = trial.run.program.name,
            "planned"
        );
        TrialHandle { trial, job }
    }

    /// The job of the next trial that ends. None if none does within a moment.
    pub fn next_finished(&self) -> Option<TicketId> {
        self.queue.borrow().next_finished(TICK)
    }

    /// It fails if the stop signal is raised first.
    pub fn wait<'h>(
        &self,
        handle: &'h TrialHandle,
        stop: &StopSignal,
    ) -> io::Result<&'h JobObservation> {
        loop {
            stop.check()?;
            if let Some(observation) = handle.job.observation() {
                return Ok(observation);
            }
            self.next_finished();
        }
    }

    /// Waits for a trial, and says what it has shown.
    pub fn finish(
        &self,
        handle: &TrialHandle,
        original: Option<&OriginalFailure>,
        stop: &StopSignal,
    ) -> io::Result<Conclusion> {
        let observation = self.wait(handle, stop)?;
        let conclusion = conclude(&handle.trial, observation, original, &self.rules);
        let signature = conclusion
            .signature
            .as_ref()
            .map(|signature| &signature.title);
        tracing::debug!(trial = handle.job.id(), verdict = %conclusion.verdict, signature, obstacle = ?conclusion.obstacle, "concluded");
        Ok(conclusion)
    }

    fn spec(&self, trial: &Trial) -> JobSpec {
        let commands = &trial.run.commands;
        let source_name = &trial.source.main.name;

        let mut device = Device::Gpu;
        if trial.run.on_host() {
            device = Device::None;
        } else if toolchain::has_flag(trial.build(), FlagRole::ProcessorAsDevice) {
            device = Device::Processor;
        }

        let trust = match trial.is_edited() {
            false => Trust::Approved,
            true if self.allows_unconfined => Trust::EditedAtOwnRisk,
            true => Trust::Edited,
        };

        JobSpec {
            setup: commands.setup.clone(),
            build: commands.build_line(source_name),
            run: non_empty(commands.run_line(source_name)),
            device,
            launcher: trial.launcher.clone(),
            limits: trial.limits.for_commands(commands),
            trust,
            placement: trial.placement.clone(),
            attempt: trial.attempt,
        }
    }
}
