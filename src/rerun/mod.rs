//! Chooses the jobs that run a finding's programs again: one cell or many, a series that confirms a
//! failure, or the reduced program everywhere.

mod confirm;
mod plan;

pub use confirm::{Confirmation, SeriesResult};
pub use plan::{RerunKind, plan, with_compiler};
