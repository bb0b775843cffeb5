//! What the screen asks of the outside world, and what comes back.

use super::{
    background::{Task, TaskResult},
    panes::{DetailContent, DetailRequest},
    work::{Work, WorkKind, WorkResult},
};
use crate::{
    campaign::{self, Context, Job, JobId, JobView, Options},
    diagnosis::{FeatureTable, Scope},
    findings::{Lookup, Proposals},
    view::Page,
};
use anyhow::Result;
use std::{path::PathBuf, sync::Arc};

/// Something that the screen asks the outside world to do.
pub enum Effect {
    /// The newest request replaces one that still waits.
    LoadDetail(DetailRequest),
    LookUp(Vec<Lookup>),
    /// Propose diagnoses, or with `Scope::AllPrograms` make the feature table.
    Diagnose(Scope),
    Task(Task),
    Jobs(JobCommand),
    StartWork(Work),
    StopWork(WorkKind),
    Reload(Options),
    /// Ask the terminal to put this on the user's clipboard.
    CopyByTerminal(String),
    /// Give the terminal to another program. The task runs if that ends well.
    Leave {
        command: ExternalCommand,
        then: Option<Task>,
    },
    Redraw,
    Quit,
}

impl Effect {
    pub fn leave_for(command: ExternalCommand) -> Self {
        Self::Leave {
            command,
            then: None,
        }
    }
}

/// What the screen asks of the thread that runs its jobs.
pub enum JobCommand {
    Add {
        jobs: Vec<Job>,
        context: Arc<Context>,
    },
    Cancel(JobId),
    CancelAll,
    KeepFolder(JobId),
    ShutDown,
}

/// A program that gets the terminal for a while.
pub enum ExternalCommand {
    Editor(PathBuf),
    Shell(PathBuf),
    /// A command of ours that adds rows to a folder. It needs the terminal, as a build does.
    Own {
        command: &'static str,
        results: PathBuf,
        state: Option<PathBuf>,
        shell_words: String,
    },
    Suspend,
}

/// Something that has happened, and that the screen has to take in.
pub enum ScreenEvent {
    Input(crossterm::event::Event),
    Campaign(campaign::Event),
    Detail(DetailContent),
    Diagnosed(Proposals),
    Features(Arc<FeatureTable>),
    TaskDone {
        result: Result<TaskResult>,
        held_keys: bool,
    },
    Jobs {
        views: Vec<JobView>,
        news: Option<String>,
    },
    Work {
        kind: WorkKind,
        news: WorkNews,
    },
    /// The terminal is gone, or a thread has panicked.
    Fatal(String),
}

/// What long work tells the screen.
pub enum WorkNews {
    Progress(Page),
    Ended(Result<WorkResult>),
}
