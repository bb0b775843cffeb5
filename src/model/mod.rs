//! Plain data that every other module shares. It knows nothing else.

/// An enum whose variants are kebab-case words in text, JSON and TOML alike.
macro_rules! string_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($body:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        $(#[$meta])*
        $vis enum $name { $($body)* }
    };
}
pub(crate) use string_enum;

mod declared;
mod labels;
mod run;

pub use declared::*;
pub use labels::*;
pub use run::*;

use std::{fmt, path::PathBuf};

string_enum! {
    /// Failures come first, in the order in which they deserve a look.
    pub enum Outcome {
        WrongAnswer, Ice, RunError, Crash, Timeout, HostFallback, LinkError, Rejected, Unsupported,
        Environment, NoVerdict, Pass,
    }
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self < Self::Environment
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
    pub enum CellState {
        Fails, FailsDifferently, Correct, Unknown,
        #[serde(rename = "n/a")]
        #[strum(serialize = "n/a")]
        NotApplicable,
    }
}

string_enum! {
    #[derive(Default)]
    pub enum Legality { #[default] Unreviewed, Legal, Disputed, Invalid }
}

string_enum! {
    /// In order of precedence: a finding takes the first status that any of its compilers has.
    pub enum Status { Regressed, Open, Reported, Ignored, Fixed }
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<u32>,
    pub cause: String,
}

impl Problem {
    pub fn new(file: impl Into<PathBuf>, line: Option<u32>, cause: impl ToString) -> Self {
        Self {
            file: file.into(),
            line,
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file.display(), self.cause),
            None => write!(f, "{}: {}", self.file.display(), self.cause),
        }
    }
}

impl std::error::Error for Problem {}
