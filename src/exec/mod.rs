//! Runs jobs, on this node or through a launcher: a `JobSpec` goes in, and a `JobObservation`
//! comes out. Nothing here knows of rows or findings.
//!
//! The `Queue` decides when and where a job runs, and a `Performer` takes it through its stages.
//! Each stage is one `Shell` command under a `warden`, which ends every process that it starts. In
//! an allocation, our own binary runs a queue of its own, so a job is performed alike everywhere.

mod allocation;
mod confine;
mod dispatch;
mod gpu;
pub mod node;
mod observation;
mod perform;
mod processes;
mod queue;
mod scratch;
pub mod serve;
mod setup;
mod shell;
mod spec;
mod steps;
mod stream;
mod ticket;
pub mod warden;

pub use confine::can_confine;
pub use gpu::Gpu;
pub use observation::{JobEnding, JobObservation, Limit, StageOutput};
pub use processes::parent_of;
pub use queue::{Queue, Workload};
pub use shell::{StopSignal, run_attached};
pub use spec::{Device, JobSpec, Placement, Trust};
pub use ticket::{JobHandle, JobPhase, JobProgress, TicketId};
