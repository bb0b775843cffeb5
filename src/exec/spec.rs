//! All that has to be known to run a job.

use crate::{
    config::{Launcher, Limits, StateDir},
    source::Source,
};

#[derive(Clone, Debug)]
pub struct JobSpec {
    /// The files to put into the build folder.
    pub source: Source,
    /// Shell lines. The run command is left out if the build fails.
    pub setup: Vec<String>,
    pub build: String,
    pub run: Option<String>,
    /// The run command is left out if no GPU is visible.
    pub needs_gpu: bool,
    /// Without one, the job runs on this node.
    pub launcher: Option<Launcher>,
    pub limits: Limits,
    /// Its folders lie in the state, since a node's `/tmp` is its own.
    pub state: StateDir,
    pub series: Option<SeriesId>,
    pub placement: Placement,
    pub keeps_folder: bool,
}

/// Jobs with the same set-up and compiler that run one after another.
///
/// They use one path for their build folder, and probe each node only once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesId {
    random: u64,
}

impl SeriesId {
    pub fn fresh() -> Self {
        Self {
            random: fastrand::u64(..),
        }
    }

    pub(super) fn folder_name(self) -> String {
        format!("build-{:016x}", self.random)
    }
}

/// How a job is to differ from the others of its series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    Usual,
    OtherFolder,
    /// Not the node of the series' first job. It needs a launcher that can avoid a node.
    OtherNode,
}
