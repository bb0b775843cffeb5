//! What a finished job has shown. These are facts, with no verdict on them.

use super::Gpu;
use crate::{model::signal_name, text::OrEmpty};
use serde::{Deserialize, Serialize};

/// All that is known of a job that has ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobObservation {
    pub ending: JobEnding,
    pub node: NodeFacts,
    pub build: Option<StageOutput>,
    pub run: Option<StageOutput>,
    /// A runtime's trace shows a kernel being launched. A run that exits well and does not say where
    /// it ran is repeated with a trace.
    pub shows_launch: bool,
}

/// How far a job got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum JobEnding {
    /// `log` is what the launcher said, or our own error.
    NeverStarted {
        log: String,
    },
    /// It started, and was ended from outside.
    Interrupted {
        log: String,
    },
    /// It is an edited program, and its node has no way to confine one.
    CannotConfine,
    SetupFailed {
        line: String,
        log: String,
    },
    BuildFailed,
    NoRunCommand,
    NoGpu,
    #[default]
    Ran,
}

/// What a job finds out about the node that it runs on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NodeFacts {
    /// Without its domain.
    pub name: Option<String>,
    pub system: Option<String>,
    /// The compiler's own version output.
    pub banner: Option<String>,
    pub gpu: Option<Gpu>,
}

/// How one shell command ended, and what it printed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StageOutput {
    /// If we ended it at a limit, it has neither an exit status nor a signal.
    pub exit: Option<i64>,
    pub signal: Option<String>,
    pub limit: Option<Limit>,
    pub seconds: f64,
    /// Its time ran out only because something had suspended it.
    pub was_suspended: bool,
    /// A process still held one of its streams when we stopped reading.
    pub was_cut_off: bool,
    /// The middle of a stream is left out, apart from its verdict lines.
    pub is_abridged: bool,
    /// A build's two streams are both in `stderr`.
    pub stdout: String,
    pub stderr: String,
}

/// What a command had used too much of when it was ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Output,
    #[strum(serialize = "processor time")]
    ProcessorTime,
    #[strum(serialize = "file size")]
    FileSize,
}

impl JobObservation {
    pub(super) fn of(ending: JobEnding) -> Self {
        Self {
            ending,
            ..Self::default()
        }
    }

    pub fn last_stage(&self) -> Option<&StageOutput> {
        self.run.as_ref().or(self.build.as_ref())
    }

    /// Whether it tells of the node or the moment, so that the same job might do better next time.
    pub fn is_accidental(&self) -> bool {
        let has_ended_by_itself = matches!(
            self.ending,
            JobEnding::BuildFailed | JobEnding::NoRunCommand | JobEnding::Ran
        );
        !has_ended_by_itself
            || self
                .last_stage()
                .is_some_and(|stage| stage.was_suspended || stage.was_killed())
    }
}

impl StageOutput {
    pub fn is_success(&self) -> bool {
        self.exit == Some(0)
    }

    /// Whether it ended by a signal that comes from outside a program.
    pub fn was_killed(&self) -> bool {
        let by_status = self.exit.and_then(crate::model::signal_number);
        let name = self.signal.clone();
        let name = name.or_else(|| signal_name(&by_status?.to_string()));
        matches!(name.or_empty(), "SIGHUP" | "SIGINT" | "SIGKILL" | "SIGTERM")
    }
}
