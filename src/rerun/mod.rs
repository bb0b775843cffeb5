//! Runs a finding's programs again, and says whether they fail as before.
//!
//! A `Job` is planned from a finding, approved by the user, and run by `exec`. Its result is saved
//! as a row, which comes back into the campaign like any other.

mod alone;
pub mod approval;
mod confirm;
mod diagnose;
pub mod doctor;
mod experiment;
pub mod flags;
pub mod init;
mod job;
mod obstacle;
mod original;
mod plan;
mod reduced;
mod reruns;
mod verdict;

pub use alone::run_alone;
pub use confirm::{Confirmation, SeriesResult};
pub use experiment::Experiment;
pub use job::Job;
pub use original::Original;
pub use plan::{CellFilter, RerunKind, jobs_for_file, plan};
pub use reruns::{JobView, Reruns};
pub use verdict::{JobResult, Verdict};
