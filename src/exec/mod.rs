//! Runs jobs, on this node or through a launcher: a `JobSpec` goes in, and a `JobObservation`
//! comes out.
//!
//! Nothing here knows of rows or findings. A job is a bash script that leaves notes in a folder,
//! because an exit status cannot tell a scheduler's trouble from a test's.

mod direct;
mod gpu;
mod job_dir;
mod leftovers;
pub mod node;
mod observation;
mod process;
mod queue;
mod script;
mod spec;
mod supervisor;
#[cfg(test)]
mod tests;

pub use direct::{Direct, Ended, Memory, StopSignal, Variables, in_parallel, variables_after};
pub use gpu::Gpu;
pub use observation::{Ending, JobObservation, Trouble};
pub use queue::{JobEvent, JobId, JobUpdate, Phase, Progress, Queue};
pub use spec::{JobSpec, Placement, SeriesId};
