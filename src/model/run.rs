//! One build and execution of a program, with all its text.

use super::{HOST, Outcome, Target, Toolchain};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub program: String,
    /// Relative to the folder of the file that holds the run.
    pub source: String,
    /// The source itself, where the results hold it.
    pub source_text: String,
    /// `source_text` is only the part of the source that holds this test.
    pub source_is_part: bool,
    pub source_hash: String,
    pub files: Vec<String>,
    pub lang: Option<Lang>,
    pub model: Option<Model>,
    pub control_of: String,
    pub variant: String,
    /// A triager's trial: shown beside a finding, and never counted in its matrix.
    pub experiment: bool,
    pub offload: Option<Offload>,

    pub compiler: String,
    pub version: String,
    pub gpu: String,
    pub arch: String,
    pub mode: String,
    pub node: String,
    pub env: String,
    pub time: String,
    /// The compiler's own version output.
    pub banner: String,
    /// The GPU's full product name.
    pub device: String,
    pub driver: String,
    pub system: String,

    pub setup: Vec<String>,
    pub build: String,
    pub run: String,

    pub stage: Option<Stage>,
    pub exit: Option<i64>,
    pub signal: String,
    pub timed_out: bool,
    pub seconds: Option<f64>,
    pub build_log: String,
    pub stdout: String,
    pub stderr: String,
    pub oracle: Option<Oracle>,
    /// Text that a correct run prints.
    pub expected: String,
    /// What the harness says about the run, for people.
    pub remark: String,

    /// The name of the declared finding that this failure is an instance of.
    pub instance_of: String,
    /// A declared finding's cells already count this run.
    pub curated: bool,
    /// We ran it ourselves.
    pub rerun: bool,
}

/// A harness's own verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oracle {
    /// It stands, unless it is a pass that the program's own verdict line contradicts.
    Exact(Outcome),
    /// It has weighed the verdict line already, but has fewer words than we do: the text may refine it.
    Coarse(Outcome),
}

string_enum! {
    pub enum Stage { Build, Run }
}

string_enum! {
    pub enum Offload { Required, Optional, None }
}

string_enum! {
    pub enum Lang {
        Fortran, C,
        #[serde(rename = "c++")]
        #[strum(serialize = "c++")]
        Cxx,
    }
}

string_enum! {
    pub enum Model { Openmp, Openacc }
}

impl Lang {
    /// From a language's name or a file extension.
    pub fn from_word(word: &str) -> Option<Self> {
        let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        if is(&["fortran", "f90", "f", "f95", "f03", "f08", "f77", "for"]) {
            Some(Self::Fortran)
        } else if is(&["c"]) {
            Some(Self::C)
        } else {
            is(&["c++", "cpp", "cxx", "cc"]).then_some(Self::Cxx)
        }
    }

    pub fn of_file(name: &str) -> Option<Self> {
        Self::from_word(name.rsplit_once('.')?.1)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Fortran => "Fortran",
            Self::C => "C",
            Self::Cxx => "C++",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Fortran => "f90",
            Self::C => "c",
            Self::Cxx => "cpp",
        }
    }
}

impl Model {
    pub fn from_word(word: &str) -> Option<Self> {
        let is = |names: [&str; 2]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        if is(["openmp", "omp"]) {
            Some(Self::Openmp)
        } else {
            is(["openacc", "acc"]).then_some(Self::Openacc)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Openmp => "OpenMP",
            Self::Openacc => "OpenACC",
        }
    }
}

impl Run {
    pub fn toolchain(&self) -> Toolchain {
        Toolchain::new(&self.compiler, &self.version)
    }

    pub fn target(&self) -> Target {
        Target::new(&self.gpu, &self.mode)
    }

    pub fn on_host(&self) -> bool {
        self.gpu.trim().eq_ignore_ascii_case(HOST)
    }

    /// The stage that the row names, or else the last one that printed anything.
    pub fn last_stage(&self) -> Stage {
        let only_built =
            !self.build_log.is_empty() && self.stdout.is_empty() && self.stderr.is_empty();
        self.stage.unwrap_or(if only_built && self.exit != Some(0) {
            Stage::Build
        } else {
            Stage::Run
        })
    }

    /// What the last stage printed, the stream most likely to hold an error first.
    pub fn streams(&self) -> [&str; 3] {
        match self.last_stage() {
            Stage::Build => [&self.build_log, &self.stderr, &self.stdout],
            Stage::Run => [&self.stderr, &self.stdout, ""],
        }
    }

    /// What the last stage printed, in reading order.
    pub fn output(&self) -> String {
        let printed = self
            .streams()
            .into_iter()
            .rev()
            .filter(|text| !text.trim().is_empty());
        printed
            .map(|text| text.trim_matches('\n'))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// How the last stage ended, such as "run ended with SIGSEGV".
    pub fn ending(&self) -> String {
        let stage = self.last_stage();
        match self.exit {
            _ if self.timed_out => format!("{stage} timed out"),
            _ if !self.signal.is_empty() => format!("{stage} ended with {}", self.signal),
            Some(status @ ..=-2) if let Some(signal) = signal_name(&status.to_string()) => {
                format!("{stage} ended with {signal}")
            }
            Some(status) => format!("{stage} ended with exit status {status}"),
            None => format!("{stage} ended; no exit status was recorded"),
        }
    }
}

/// `SIGSEGV`, from `11`, `-11`, `segv` or `Segmentation fault`. None for no signal.
pub fn signal_name(spelling: &str) -> Option<String> {
    const SIGNALS: [(&str, &str, &str); 14] = [
        ("1", "HUP", "HANGUP"),
        ("2", "INT", "INTERRUPT"),
        ("3", "QUIT", "QUIT"),
        ("4", "ILL", "ILLEGAL INSTRUCTION"),
        ("5", "TRAP", "TRACE/BREAKPOINT TRAP"),
        ("6", "ABRT", "ABORTED"),
        ("7", "BUS", "BUS ERROR"),
        ("8", "FPE", "FLOATING POINT EXCEPTION"),
        ("9", "KILL", "KILLED"),
        ("11", "SEGV", "SEGMENTATION FAULT"),
        ("13", "PIPE", "BROKEN PIPE"),
        ("14", "ALRM", "ALARM CLOCK"),
        ("15", "TERM", "TERMINATED"),
        ("24", "XCPU", "CPU TIME LIMIT EXCEEDED"),
    ];
    let upper = spelling.trim().to_uppercase();
    let word = upper.trim_start_matches('-').trim_start_matches("SIG");
    if matches!(word, "" | "0" | "NONE" | "FALSE") {
        return None;
    }
    let known = SIGNALS
        .iter()
        .find(|(number, name, text)| [*number, name, text].contains(&word));
    Some(format!("SIG{}", known.map_or(word, |signal| signal.1)))
}
