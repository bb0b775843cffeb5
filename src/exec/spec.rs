//! All that has to be known to run a job, apart from its files.

use crate::config::{Launcher, Limits};
use serde::{Deserialize, Serialize};

/// The commands of a job, and the terms on which they run. It is plain data, so it can be sent to
/// another node, and two jobs with the same are the same job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobSpec {
    /// Shell lines. The run command is left out if the build fails.
    pub setup: Vec<String>,
    pub build: String,
    pub run: Option<String>,
    pub device: Device,
    /// Without one, the job runs on this node.
    pub launcher: Option<Launcher>,
    pub limits: Limits,
    pub trust: Trust,
    pub placement: Placement,
    /// A deliberate repeat differs in this, so that it really runs again.
    pub attempt: usize,
}

/// What a program offloads to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Device {
    /// Offloading is off.
    None,
    /// The processor, with a copy of the data. Every node has it.
    Processor,
    /// The program is not run unless a GPU is visible, and it waits until one is free.
    Gpu,
}

/// Whose program a job runs, which decides what that may do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trust {
    /// It is as its author wrote it, and runs with the user's rights.
    Approved,
    /// We have edited it, so it may do anything. It is confined, or else it does not run.
    Edited,
    /// We have edited it, and the user lets it run even where it cannot be confined.
    EditedAtOwnRisk,
}

/// Where a job has to run, if that matters, and what becomes of its folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    /// The end of its folder's name. Jobs that share one have to run one after another.
    pub folder: Option<String>,
    /// It needs a launcher that can avoid a node.
    pub avoided_node: Option<String>,
    /// Its folder stays after it has ended.
    pub keeps_folder: bool,
}
