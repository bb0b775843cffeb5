//! Decides when each job may start, and hands out what happens to the jobs as events.
//!
//! A queue has to be used inside a tokio runtime, and `shut_down` has to end it.

use super::{
    Ending, JobObservation, JobSpec, Placement,
    observation::NodeFacts,
    process::Inherited,
    supervisor::{Controls, Supervisor},
};
use crate::model::string_enum;
use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

/// Jobs are numbered from 0, in the order in which they were added.
pub type JobId = usize;

pub struct Queue {
    jobs: Vec<QueuedJob>,
    sender: UnboundedSender<JobEvent>,
    receiver: UnboundedReceiver<JobEvent>,
}

struct QueuedJob {
    spec: JobSpec,
    state: State,
    controls: Arc<Controls>,
    /// What it found on its node, once it has finished.
    node: NodeFacts,
    /// It got as far as probing its node.
    has_probed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// Its last event has yet to be handed out.
    Active,
    Over,
}

pub struct JobEvent {
    pub job: JobId,
    pub update: JobUpdate,
}

/// Every update but `Progress` ends its job.
pub enum JobUpdate {
    Progress(Progress),
    Finished(Box<JobObservation>),
    CouldNotStart(String),
    Cancelled,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub phase: Phase,
    /// Since it started on its node.
    pub seconds: u64,
    pub output: Arc<str>,
    /// Its build folder, while that exists.
    pub folder: Option<PathBuf>,
}

string_enum! {
    #[derive(Default)]
    pub enum Phase {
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

impl Phase {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

impl Default for Queue {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            jobs: Vec::new(),
            sender,
            receiver,
        }
    }
}

impl Queue {
    pub fn add(&mut self, spec: JobSpec) -> JobId {
        let controls = Arc::new(Controls::default());
        controls
            .keeps_folder
            .store(spec.keeps_folder, Ordering::Relaxed);
        self.jobs.push(QueuedJob {
            spec,
            state: State::Waiting,
            controls,
            node: NodeFacts::default(),
            has_probed: false,
        });

        self.jobs.len() - 1
    }

    /// Starts the jobs whose turn it is, and waits for something to happen. With no jobs, it
    /// waits for ever. No event is lost if the wait is given up.
    pub async fn next_event(&mut self) -> JobEvent {
        self.start_due_jobs();
        let event = self
            .receiver
            .recv()
            .await
            .expect("the queue keeps a sender");

        let job = &mut self.jobs[event.job];
        if let JobUpdate::Finished(observation) = &event.update {
            job.node = observation.node.clone();
            job.has_probed = matches!(
                observation.ending,
                Ending::BuildFailed | Ending::NoRunCommand | Ending::NoGpu | Ending::Ran
            );
        }
        if !matches!(event.update, JobUpdate::Progress(_)) {
            job.state = State::Over;
        }
        event
    }

    pub fn is_busy(&self) -> bool {
        self.jobs.iter().any(|job| job.state != State::Over)
    }

    pub fn cancel(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        match job.state {
            State::Waiting => {
                job.state = State::Active;
                self.sender
                    .send(JobEvent {
                        job: id,
                        update: JobUpdate::Cancelled,
                    })
                    .ok();
            }
            State::Active => job.controls.cancel.notify_one(),
            State::Over => {}
        }
    }

    pub fn cancel_all(&mut self) {
        for id in 0..self.jobs.len() {
            self.cancel(id);
        }
    }

    /// Keeps the folder of a job that has yet to end.
    pub fn keep_folder(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.spec.keeps_folder = true;
        job.controls.keeps_folder.store(true, Ordering::Relaxed);
    }

    /// Cancels every job, and returns once their processes are gone.
    pub async fn shut_down(mut self) {
        self.cancel_all();
        while self.is_busy() {
            self.next_event().await;
        }
    }

    fn start_due_jobs(&mut self) {
        for id in 0..self.jobs.len() {
            if self.jobs[id].state != State::Waiting || !self.is_due(id) {
                continue;
            }

            let supervisor = Supervisor {
                id,
                spec: self.jobs[id].spec.clone(),
                inherited: self.inherited_by(id),
                controls: self.jobs[id].controls.clone(),
                events: self.sender.clone(),
            };
            self.jobs[id].state = State::Active;
            tokio::spawn(supervisor.run());
        }
    }

    /// Local jobs and launched jobs each have their own limit.
    fn is_due(&self, id: JobId) -> bool {
        let spec = &self.jobs[id].spec;
        let has_launcher = spec.launcher.is_some();
        let allowed = if has_launcher {
            spec.limits.launcher_jobs
        } else {
            spec.limits.local_jobs
        };
        let active = self.jobs.iter().filter(|job| {
            job.state == State::Active && job.spec.launcher.is_some() == has_launcher
        });

        active.count() < allowed.max(1)
            && self
                .earlier_in_series(id)
                .all(|job| job.state == State::Over)
    }

    fn inherited_by(&self, id: JobId) -> Inherited {
        let mut inherited = Inherited::default();
        if let Some(job) = self.earlier_in_series(id).rfind(|job| job.has_probed) {
            inherited.known = job.node.clone();
        }
        if self.jobs[id].spec.placement == Placement::OtherNode {
            inherited.node_to_avoid = self
                .earlier_in_series(id)
                .find_map(|job| job.node.name.clone());
        }
        inherited
    }

    fn earlier_in_series(&self, id: JobId) -> impl DoubleEndedIterator<Item = &QueuedJob> {
        let series = self.jobs[id].spec.series;
        self.jobs[..id]
            .iter()
            .filter(move |job| series.is_some() && job.spec.series == series)
    }
}
