//! What a finished job has shown. These are facts, with no verdict on them.

use super::Gpu;

#[derive(Clone, Debug)]
pub struct JobObservation {
    pub ending: Ending,
    /// What the queue saw go wrong, beyond what the job's own notes say.
    pub trouble: Option<Trouble>,
    pub node: NodeFacts,
    pub launcher_log: String,
    pub setup_log: String,
    pub build: StageOutput,
    pub run: StageOutput,
    /// A run that did not say where it ran was repeated with a trace, which shows a kernel.
    pub trace_shows_launch: bool,
}

impl JobObservation {
    pub fn has_run(&self) -> bool {
        self.run.result.is_some()
    }

    pub fn last_stage(&self) -> &StageOutput {
        if self.has_run() {
            &self.run
        } else {
            &self.build
        }
    }
}

/// How far the job's script got.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    NeverStarted,
    /// It started, and was ended from outside.
    Interrupted,
    SetupFailed {
        line: String,
    },
    BuildFailed,
    NoRunCommand,
    NoGpu,
    Ran,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// Its stages have time limits of their own, so it was the set-up that hung.
    Stuck { seconds: u64 },
    /// It was to run on another node, but the launcher gave the same one.
    SameNode,
}

/// What a job finds out about the node that it runs on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeFacts {
    /// Without its domain.
    pub name: Option<String>,
    pub system: Option<String>,
    /// The compiler's own version output.
    pub banner: Option<String>,
    pub gpu: Option<Gpu>,
}

#[derive(Clone, Debug, Default)]
pub struct StageOutput {
    /// None if the stage did not run to its end.
    pub result: Option<StageResult>,
    pub timed_out: bool,
    /// It timed out only because something had suspended it.
    pub was_suspended: bool,
    /// Both streams were read to their ends, and what was kept of them is on disk.
    pub was_read_whole: bool,
    /// The middle of a stream is left out, apart from its verdict lines.
    pub is_abridged: bool,
    /// A build's two streams are both in `stderr`.
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug)]
pub struct StageResult {
    pub status: i64,
    pub seconds: f64,
}
