//! The one way to try a program.
//!
//! A `Trial` says what to try. A `Runner` has it built and run, and gives back what was observed.
//! `conclude` says what that means. Reruns, runs, captures, experiments and reductions only choose
//! their trials, so they cannot disagree about what a pass is.

mod change;
mod conclusion;
mod obstacle;
mod original;
mod runner;

pub use change::TrialChange;
pub use conclusion::{Conclusion, Verdict, conclude, observed_run};
pub use obstacle::Obstacle;
pub use original::{CopyState, FailedRun, OriginalFailure};
pub use runner::{Runner, TrialHandle};

use crate::{
    config::{Launcher, Limits},
    exec::Placement,
    model::Run,
    source::Source,
    text::OrEmpty,
};
use std::sync::Arc;

/// One build and run that we are to start.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its labels and its commands, with no results.
    pub run: Run,
    pub source: Arc<Source>,
    /// What has been changed since it was planned. `run` and `source` already show these.
    pub changes: Vec<TrialChange>,
    /// Without one, it runs on this node.
    pub launcher: Option<Launcher>,
    /// The user's. The program's own time limits, in its commands, overrule them.
    pub limits: Limits,
    pub placement: Placement,
    /// A deliberate repeat differs in this, so that an earlier observation does not answer it.
    pub attempt: usize,
}

impl Trial {
    pub fn new(run: Run, source: Arc<Source>, limits: Limits) -> Self {
        Self {
            run,
            source,
            changes: Vec::new(),
            launcher: None,
            limits,
            placement: Placement::default(),
            attempt: 0,
        }
    }

    /// The same trial as a deliberate repeat, which really runs again.
    pub fn with_attempt(mut self, attempt: usize) -> Self {
        self.attempt = attempt;
        self
    }

    /// With `{source}` in it, if its row has that.
    pub fn build(&self) -> &str {
        self.run.commands.build.or_empty()
    }

    /// Whether its program is one that we have edited, which may do anything when it runs.
    pub fn is_edited(&self) -> bool {
        self.changes
            .iter()
            .any(|change| matches!(change, TrialChange::Files(_)))
    }
}
