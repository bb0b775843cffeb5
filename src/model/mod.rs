//! Plain data that every other folder shares: a run, its labels, its build commands, and the
//! words for outcomes and marks. Nothing here reads a file or knows a vendor.

/// Declares an enum whose variants are kebab-case words in text, JSON and TOML alike.
macro_rules! string_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($body:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        $(#[$meta])*
        $vis enum $name { $($body)* }
    };
}
pub(crate) use string_enum;

mod build;
mod commands;
mod curated;
mod diagnosis;
mod expectation;
mod inquiry;
mod known;
mod labels;
mod language;
mod outcome;
mod problem;
mod reduced;
mod release;
mod run;
mod run_time;
mod signal;
mod variation;
mod verdict_line;
mod workaround;

pub use build::{Build, BuildCommand, Word};
pub use commands::Commands;
pub use curated::{
    ControlResult, ControlSettings, CuratedCell, CuratedControl, CuratedFinding, CuratedNote,
    CuratedStatus, Curation,
};
pub use diagnosis::Diagnosis;
pub use expectation::Expectation;
pub use inquiry::{Cause, ChangeResult, FaultLine, Inquiry, InquiryAnswer, TriedChange};
pub use known::{KnownMatch, Likeness};
pub use labels::{HOST, LabelKey, Layout, LayoutRow, Target, Toolchain, UNKNOWN};
pub use language::{Lang, Model, ProgramKind};
pub use outcome::{CellState, Legality, Outcome, Status, UnknownReason};
pub use problem::Problem;
pub use reduced::{reduced_from, reduced_name};
pub use release::{
    ParsedRelease, compare_releases, is_later_release, is_numbered_release, may_be_release,
    release_order, release_series,
};
pub use run::{
    Environment, Observation, Offload, Oracle, Origin, Platform, Position, Program, Run, Stage,
};
pub use run_time::RunTime;
pub use signal::{signal_name, signal_number};
pub use variation::Variation;
pub use verdict_line::VerdictLine;
pub use workaround::{Workaround, WorkaroundKind, WorkaroundSearch};
