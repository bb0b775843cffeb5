//! One build and execution of a program: what was run, where, how, and what happened.
//!
//! A run holds facts. Its outcome is worked out from them in `signature`.

use super::{
    Commands, Expectation, HOST, Inquiry, Lang, Model, Outcome, Target, signal::status_of_signal,
    signal_name,
};
use crate::text::OrEmpty;
use itertools::Itertools;
use std::{ops::Range, sync::Arc};

/// One build and execution of a program, with one toolchain on one target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub program: Program,
    pub platform: Platform,
    pub commands: Commands,
    pub observation: Observation,
    pub origin: Origin,
}

impl Run {
    /// A run of which nothing is known but that a stage failed and printed this.
    pub fn failing_with(stage: Stage, log: String) -> Self {
        let observation = Observation {
            stage: Some(stage),
            exit: Some(1),
            stderr: log,
            ..Observation::default()
        };
        Self {
            observation,
            ..Self::default()
        }
    }

    pub fn on_host(&self) -> bool {
        self.platform
            .gpu
            .or_empty()
            .trim()
            .eq_ignore_ascii_case(HOST)
    }

    /// The stage that the row names, or else the last one that printed anything.
    pub fn last_stage(&self) -> Stage {
        let seen = &self.observation;
        if let Some(stage) = seen.stage {
            return stage;
        }

        let only_built =
            !seen.build_log.is_empty() && seen.stdout.is_empty() && seen.stderr.is_empty();
        if only_built && seen.exit != Some(0) {
            Stage::Build
        } else {
            Stage::Run
        }
    }

    /// Whether it is a failure that a successful build disproves. A compiler that drops a feature
    /// with a warning succeeds either way.
    pub fn failed_to_build(&self, outcome: Outcome) -> bool {
        let seen = &self.observation;
        let has_succeeded = seen.exit == Some(0) && outcome != Outcome::Ice;
        if !outcome.is_failure() || has_succeeded {
            return false;
        }

        match seen.stage {
            Some(stage) => stage == Stage::Build,
            None => outcome.is_of_build(),
        }
    }

    /// What the last stage printed. The stream most likely to hold an error comes first.
    pub fn streams(&self) -> [&str; 3] {
        let seen = &self.observation;
        match self.last_stage() {
            Stage::Build => [&seen.build_log, &seen.stderr, &seen.stdout],
            Stage::Run => [&seen.stderr, &seen.stdout, ""],
        }
    }

    /// What the last stage printed, in reading order.
    pub fn output(&self) -> String {
        self.streams()
            .into_iter()
            .rev()
            .filter(|text| !text.trim().is_empty())
            .map(|text| text.trim_matches('\n'))
            .join("\n")
    }

    /// How the last stage ended, such as "run ended with SIGSEGV".
    pub fn ending(&self) -> String {
        let stage = self.last_stage();
        let seen = &self.observation;
        if seen.timed_out {
            return format!("{stage} timed out");
        }
        if let Some(signal) = &seen.signal {
            return format!("{stage} ended with {signal}");
        }
        let Some(status) = seen.exit else {
            return format!("{stage} ended; no exit status was recorded");
        };

        // Python reports a signal as its negated number. -1 is too often a plain error.
        match signal_name(&status.to_string()) {
            Some(signal) if status < -1 => format!("{stage} ended with {signal}"),
            _ => format!("{stage} ended with exit status {status}"),
        }
    }
}

/// What was built.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub name: String,
    /// The source's path, relative to the folder of the file that holds the run.
    pub source: Option<String>,
    /// The source itself, where the results hold it.
    pub source_text: Option<String>,
    /// `source_text` is only the part of the source that holds this test.
    pub source_is_part: bool,
    pub source_hash: Option<String>,
    /// Further files that the build needs.
    pub files: Vec<String>,
    /// The folder that the build runs in, relative as `source` is. With it, `files` is complete.
    pub build_root: Option<String>,
    /// The files are a copy of a project, and it is the project itself that has given this result.
    pub is_untried_copy: bool,
    pub lang: Option<Lang>,
    pub model: Option<Model>,
    /// What its harness says that it uses, by OffTarget's names. The first is what it tests.
    pub features: Vec<String>,
    /// The program of which this is a one-change control.
    pub control_of: Option<String>,
    pub offload: Option<Offload>,
    /// Text that a correct run prints.
    pub expected: Option<String>,
    /// If there are any, they alone say whether a rerun is correct.
    pub expectations: Vec<Expectation>,
}

/// The compiler, the GPU and the machine, as the results spell them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Platform {
    pub compiler: String,
    pub version: Option<String>,
    pub gpu: Option<String>,
    pub arch: Option<String>,
    pub mode: Option<String>,
    pub node: Option<String>,
    /// The compiler's own version output.
    pub banner: Option<String>,
    /// The GPU's full product name.
    pub device: Option<String>,
    /// The version of the GPU's driver.
    pub driver: Option<String>,
    /// The operating system.
    pub system: Option<String>,
}

impl Platform {
    pub fn target(&self) -> Target {
        Target::new(self.gpu.or_empty(), self.mode.or_empty())
    }
}

/// One of the outputs of a run.
pub struct Log<'r> {
    pub name: &'static str,
    pub text: &'r str,
}

impl Observation {
    /// How the last stage ended, as a shell would give it: 128 more than the number of a signal.
    pub fn shell_status(&self) -> Option<i64> {
        self.exit
            .or_else(|| status_of_signal(self.signal.as_ref()?))
    }

    /// All that was printed, whatever the stage.
    pub fn logs(&self) -> [Log<'_>; 3] {
        let log = |name, text| Log { name, text };
        [
            log("build log", &self.build_log),
            log("stdout", &self.stdout),
            log("stderr", &self.stderr),
        ]
    }
}

/// What happened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The last stage reached. The next four fields say how it ended.
    pub stage: Option<Stage>,
    pub exit: Option<i64>,
    pub signal: Option<String>,
    pub timed_out: bool,
    pub seconds: Option<f64>,
    pub build_log: String,
    pub stdout: String,
    pub stderr: String,
    pub oracle: Option<Oracle>,
    /// What the harness says about the run, for people.
    pub remark: Option<String>,
    /// What the harness's own later checks made of the run, as OffTarget's gate does.
    pub gate: Option<String>,
    /// For the one row that sums up the experiments of `diagnose`.
    pub inquiry: Option<Arc<Inquiry>>,
    pub time: Option<String>,
    pub environment: Option<Environment>,
}

/// Who made the run, and what it counts for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// We ran it ourselves.
    pub is_rerun: bool,
    /// It is shown beside a finding, and never counted in its matrix.
    pub is_experiment: bool,
    /// Its harness expected it to fail.
    pub is_unexpected_pass: bool,
    /// A curated finding's cells already count this run.
    pub is_curated: bool,
    /// The name of the curated finding that this failure is an instance of.
    pub instance_of: Option<String>,
}

/// How a run differs from the original run of its cell. Rows give it as a letter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub enum Environment {
    #[strum(serialize = "a")]
    Original,
    #[strum(serialize = "b")]
    OtherFolder,
    #[strum(serialize = "c")]
    OtherNode,
    #[strum(serialize = "d")]
    Repeat,
    /// A harness's own word.
    #[strum(default)]
    Other(String),
}

impl Environment {
    pub fn in_words(&self) -> &str {
        match self {
            Self::Original => "original",
            Self::OtherFolder => "another folder",
            Self::OtherNode => "another node",
            Self::Repeat => "repeat",
            Self::Other(word) => word,
        }
    }

    /// None for empty text.
    pub fn from_word(word: &str) -> Option<Self> {
        if word.is_empty() {
            return None;
        }
        word.parse().ok()
    }
}

/// A harness's own verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oracle {
    /// It stands, unless it is a pass that the run's ending or its output contradicts.
    Exact(Outcome),
    /// The harness has held the run against its own expectations, but has fewer outcomes than we do.
    /// The run's text may refine a failure.
    Coarse(Outcome),
}

impl Oracle {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Exact(outcome) | Self::Coarse(outcome) => outcome,
        }
    }
}

string_enum! {
    /// The two steps of a run.
    pub enum Stage {
        Build,
        Run,
    }
}

string_enum! {
    /// Whether a program has to run on the GPU for a pass to count.
    pub enum Offload {
        Required,
        Optional,
        None,
    }
}

/// Where a run lies in its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The line to show a person, from 1.
    pub line: u32,
    /// The record that holds the run: the bytes of the unpacked file that can be parsed alone.
    pub bytes: Range<u64>,
    /// Which of the record's runs it is, from 0.
    pub part: u32,
}
