//! The words for how a run ended, what a cell says, and how people have marked a finding.

string_enum! {
    /// How a run ended. Failures come first, in the order in which they deserve a look.
    pub enum Outcome {
        WrongAnswer,
        Ice,
        RunError,
        Crash,
        Timeout,
        HostFallback,
        LinkError,
        Rejected,
        Unsupported,
        Environment,
        NoVerdict,
        Pass,
    }
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self < Self::Environment
    }

    /// Whether it says something about the compiler: it is a failure or a pass.
    pub fn is_decided(self) -> bool {
        self.is_failure() || self == Self::Pass
    }

    /// Whether it is a compiler or a linker that fails so.
    pub fn is_of_build(self) -> bool {
        matches!(
            self,
            Self::Ice | Self::LinkError | Self::Rejected | Self::Unsupported
        )
    }

    /// The kind of failure, as a bug report would name it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::WrongAnswer => "wrong result",
            Self::Ice => "compiler crash",
            Self::RunError => "run-time error",
            Self::Crash => "run-time crash",
            Self::Timeout => "time-out",
            Self::HostFallback => "host fallback",
            Self::LinkError => "link error",
            Self::Rejected => "rejected code",
            Self::Unsupported => "unsupported feature",
            Self::Environment => "set-up problem",
            Self::NoVerdict => "no verdict",
            Self::Pass => "pass",
        }
    }
}

string_enum! {
    /// What one toolchain on one target does with a finding's programs.
    pub enum CellState {
        Fails,
        FailsDifferently,
        Correct,
        Unknown,
        #[serde(rename = "n/a")]
        #[strum(serialize = "n/a")]
        NotApplicable,
    }
}

/// Why a cell is unknown.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum UnknownReason {
    #[strum(to_string = "not run")]
    NotRun,
    #[strum(to_string = "runs disagree")]
    RunsDisagree,
    /// It has failed, and has passed in every run on two days or more since. Only a person closes it.
    #[strum(to_string = "passes since {0:#}")]
    PassesSince(super::RunTime),
    /// The failure was in the build, which now works. Nothing shows that the program passes.
    #[strum(to_string = "builds")]
    Builds,
    #[strum(to_string = "only an edited program passes")]
    OnlyEditedPasses,
    #[strum(to_string = "only another variant passes")]
    OnlyOtherVariantPasses,
    #[strum(to_string = "environment")]
    Environment,
    #[strum(to_string = "no verdict")]
    NoVerdict,
    /// In the words of a curated finding's own pages.
    #[strum(to_string = "{0}")]
    Curated(&'static str),
}

string_enum! {
    /// Whether a program is valid OpenMP or OpenACC.
    #[derive(Default)]
    pub enum Legality {
        #[default]
        Unreviewed,
        Legal,
        Disputed,
        Invalid,
    }
}

string_enum! {
    /// What has become of a bug. A finding takes the first of these that any of its compilers has.
    pub enum Status {
        Regressed,
        Open,
        Reported,
        Ignored,
        Fixed,
    }
}
