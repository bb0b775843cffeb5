//! Scripts, processes and launchers. A rerun's result is a row, which comes back through the watcher.

mod confirm;
pub mod doctor;
mod experiment;
pub mod init;
mod job;
mod preprocess;
mod probe;
mod process;
mod queue;
mod verdict;

pub use confirm::confirmation;
pub use experiment::Experiment;
pub use job::{Job, Scope};
pub use preprocess::preprocess;
pub use queue::{JobView, Phase, Queue};
pub use verdict::{JobResult, Verdict};
