//! What the owner of a job and the threads that work on it share: its progress, and its result.

use super::{JobObservation, StopSignal, scratch};
use crate::{model::string_enum, signature::KEPT_OF_EACH_END, text};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc::Sender,
    },
};
use tempfile::TempDir;

/// The jobs of a queue are numbered from 0, in the order in which they were submitted.
pub type TicketId = usize;

/// A job's place in a queue.
pub struct Ticket {
    pub id: TicketId,
    pub stop: StopSignal,
    /// The span that the log's lines about this job belong to.
    pub span: tracing::Span,
    handle_count: AtomicUsize,
    keeps_folder: AtomicBool,
    pub progress: Mutex<JobProgress>,
    /// It holds None for a job that was cancelled.
    result: OnceLock<Option<JobObservation>>,
    on_finish: Sender<TicketId>,
}

/// A job that has been submitted. Dropping the last handle of a job cancels it.
pub struct JobHandle {
    ticket: Arc<Ticket>,
}

/// How far a job is, for a person to follow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobProgress {
    pub phase: JobPhase,
    /// Since it started on its node.
    pub seconds: u64,
    /// The end of what it has printed.
    pub output: String,
    /// Its build folder, while that exists.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    #[serde(skip)]
    pub started: Option<std::time::Instant>,
}

string_enum! {
    /// What a job is doing.
    #[derive(Default)]
    pub enum JobPhase {
        /// In our own queue.
        #[default]
        Waiting,
        /// In the scheduler's queue.
        Queued,
        Preparing,
        Building,
        Running,
        Done,
        Cancelled,
    }
}

impl Ticket {
    pub fn new(id: TicketId, keeps_folder: bool, on_finish: Sender<TicketId>) -> Self {
        Self {
            id,
            stop: StopSignal::default(),
            span: tracing::debug_span!("trial", id),
            handle_count: AtomicUsize::new(0),
            keeps_folder: AtomicBool::new(keeps_folder),
            progress: Mutex::default(),
            result: OnceLock::new(),
            on_finish,
        }
    }

    pub fn enter(&self, phase: JobPhase) {
        let mut progress = self.progress.lock();
        progress.phase = phase;
        progress.started.get_or_insert_with(std::time::Instant::now);
    }

    pub fn add_output(&self, bytes: &[u8]) {
        let output = &mut self.progress.lock().output;
        *output += &String::from_utf8_lossy(bytes);
        if output.len() > 2 * KEPT_OF_EACH_END {
            *output = text::tail(output, KEPT_OF_EACH_END).into();
        }
    }

    /// Whether an identical job may take this one's result, in place of running itself.
    pub fn can_be_shared(&self) -> bool {
        match self.result.get() {
            Some(result) => result.as_ref().is_some_and(|seen| !seen.is_accidental()),
            None => !self.stop.is_raised(),
        }
    }

    /// The folder is removed, unless it is to be kept.
    pub fn finish(&self, result: Option<JobObservation>, folder: Option<TempDir>) {
        let last_stage = result.as_ref().and_then(JobObservation::last_stage);
        tracing::debug!(
            parent: &self.span,
            ending = ?result.as_ref().map(|seen| &seen.ending),
            exit = last_stage.and_then(|stage| stage.exit),
            errors = last_stage.map(|stage| text::tail(&stage.stderr, 500)),
            "ended"
        );

        let is_kept = self.keeps_folder.load(Ordering::Relaxed);
        let kept = folder.filter(|_| is_kept).map(scratch::keep);
        self.progress.lock().folder = kept;
        self.result.set(result).ok();
        self.on_finish.send(self.id).ok();
    }
}

impl JobHandle {
    pub(super) fn new(ticket: Arc<Ticket>) -> Self {
        ticket.handle_count.fetch_add(1, Ordering::Relaxed);
        Self { ticket }
    }

    pub fn id(&self) -> TicketId {
        self.ticket.id
    }

    /// None until it has ended.
    pub fn observation(&self) -> Option<&JobObservation> {
        self.ticket.result.get()?.as_ref()
    }

    pub fn progress(&self) -> JobProgress {
        let mut progress = self.ticket.progress.lock().clone();
        progress.output = text::clean(&progress.output).into();
        if let Some(started) = progress.started {
            progress.seconds = started.elapsed().as_secs();
        }
        progress
    }

    /// It has no effect once the job has ended.
    pub fn keep_folder(&self) {
        self.ticket.keeps_folder.store(true, Ordering::Relaxed);
    }
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        if self.ticket.handle_count.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.ticket.stop.raise();
        }
    }
}

impl JobPhase {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Preparing | Self::Building | Self::Running)
    }
}
