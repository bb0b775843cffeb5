//! What a series of experiments has concluded about one failure. It is stored in a row, so its keys
//! may not change.

use super::{Diagnosis, WorkaroundSearch};
use serde::{Deserialize, Serialize};

string_enum! {
    /// What exactly is wrong.
    pub enum Cause {
        /// Data is missing or stale on a device, or is not copied back.
        Mapping,
        Race,
        Uninitialised,
        OutOfBounds,
        /// A legal order of operations exceeds the program's tolerance.
        Rounding,
        Stack,
        /// The program is wrong without any directive.
        Logic,
        /// A flag is missing, or two clash.
        Flags,
        Compiler,
    }
}

/// The experiments on one failure of one program, and what follows from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    /// The ids of the signatures of the failure.
    pub signatures: Vec<String>,
    /// It goes up each time that the inquiry is saved, which may be twice in one second.
    #[serde(default)]
    pub revision: u32,
    /// It has come to its end. Otherwise the next inquiry goes on from its experiments.
    pub is_complete: bool,
    #[serde(flatten)]
    pub answer: InquiryAnswer,
    pub experiments: Vec<TriedChange>,
    /// None until a workaround has been looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workarounds: Option<WorkaroundSearch>,
}

/// Whose fault a failure is, why, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InquiryAnswer {
    pub diagnosis: Diagnosis,
    pub cause: Option<Cause>,
    pub reason: String,
    /// The change with which it was seen to work, such as "adding `map(from: x)`".
    pub mend: Option<String>,
    /// The likeliest first.
    pub locations: Vec<FaultLine>,
    /// It is unexplained, but some experiment speaks against the program.
    #[serde(default)]
    pub doubts_program: bool,
    /// The flags without which it works.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags_to_drop: Vec<String>,
    /// The other releases of the same compiler that do not have this failure of a build.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub working_releases: Vec<String>,
}

/// A line of one of the user's own files.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FaultLine {
    pub file: String,
    pub line: usize,
    /// The text of that line.
    pub source: String,
}

/// One experiment: what was changed, and what happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriedChange {
    pub change: String,
    pub result: ChangeResult,
    /// The other failure, a sanitizer's complaint, or why it could not be tested. It may be empty.
    pub detail: String,
    /// The lines that its messages name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<FaultLine>,
    /// How long its program ran.
    pub seconds: f64,
    /// The time that its program has reported of itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_seconds: Option<f64>,
    /// It works only as far as can be told here: it was not run, or no GPU was seen to run it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unproven: bool,
    #[serde(default)]
    pub has_built: bool,
    /// A digest of its files and commands.
    pub key: String,
}

string_enum! {
    /// What became of the failure in an experiment.
    pub enum ChangeResult {
        Passes,
        SameFailure,
        DifferentFailure,
        /// It passed once, and failed when it was repeated.
        SometimesFails,
        DoesNotBuild,
        CouldNotTest,
    }
}

impl InquiryAnswer {
    pub const MOST_LOCATIONS: usize = 5;

    /// The diagnosis follows from the cause.
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        let diagnosis = match cause {
            Cause::Compiler => Diagnosis::Bug,
            _ => Diagnosis::TestMistake,
        };
        Self {
            cause: Some(cause),
            ..Self::without_cause(diagnosis, reason)
        }
    }

    pub fn without_cause(diagnosis: Diagnosis, reason: impl Into<String>) -> Self {
        Self {
            diagnosis,
            cause: None,
            reason: reason.into(),
            mend: None,
            locations: Vec::new(),
            doubts_program: false,
            flags_to_drop: Vec::new(),
            working_releases: Vec::new(),
        }
    }

    /// An answer that proves nothing, and speaks against the program.
    pub fn doubting_program(reason: impl Into<String>) -> Self {
        Self {
            doubts_program: true,
            ..Self::without_cause(Diagnosis::Unexplained, reason)
        }
    }

    /// Whether a change that makes the failure go away might only hide a mistake of the program.
    pub fn points_at_program(&self) -> bool {
        self.doubts_program || (self.diagnosis.is_set_aside() && self.cause != Some(Cause::Flags))
    }

    pub fn mended_by(mut self, mend: impl Into<String>) -> Self {
        self.mend = Some(mend.into());
        self
    }

    /// Adds locations after those that it has.
    pub fn at(mut self, locations: impl IntoIterator<Item = FaultLine>) -> Self {
        for location in locations {
            if !self.locations.contains(&location) && self.locations.len() < Self::MOST_LOCATIONS {
                self.locations.push(location);
            }
        }
        self
    }
}

impl TriedChange {
    /// What happened, for the middle of a sentence.
    pub fn in_words(&self) -> &str {
        match self.result {
            ChangeResult::Passes => "it works here",
            _ if self.detail.is_empty() => self.result.in_words(),
            _ => &self.detail,
        }
    }
}

impl Cause {
    /// In the words of an application's developer.
    pub fn whose_fault(self) -> &'static str {
        match self {
            Self::Compiler => "the compiler",
            Self::Flags => "the build's flags",
            _ => "the program",
        }
    }
}

impl ChangeResult {
    /// Whether the program ran and went wrong, in any way.
    pub fn fails(self) -> bool {
        matches!(
            self,
            Self::SameFailure | Self::DifferentFailure | Self::SometimesFails
        )
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Passes => "works",
            Self::SameFailure => "same failure",
            Self::DifferentFailure => "other failure",
            Self::SometimesFails => "fails at times",
            Self::DoesNotBuild => "does not build",
            Self::CouldNotTest => "could not test",
        }
    }
}

impl std::fmt::Display for FaultLine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The reason, with the likeliest place and the mend.
impl std::fmt::Display for InquiryAnswer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let (Some(cause), Some(location)) = (self.cause, self.locations.first()) {
            write!(f, "{cause} at {location}: ")?;
        }

        write!(f, "{}", self.reason)?;
        if let Some(mend) = &self.mend {
            write!(f, " It works after {mend}.")?;
        }
        Ok(())
    }
}
