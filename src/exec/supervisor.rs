//! Follows one job from its start to its end, as a task of its own.
//!
//! It wakes when the job's process exits, when its notes change, or when it is cancelled. A slow
//! tick finds the changes that raise no event, which are those made on other nodes.

use super::{
    JobEvent, JobId, JobSpec, JobUpdate, Progress, Trouble,
    process::{Inherited, Process},
};
use crate::watch::Notifier;
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use tokio::{
    sync::{Notify, mpsc::UnboundedSender},
    time::{self, Instant},
};

const TICK: Duration = Duration::from_secs(1);

/// Output comes in bursts, so the first change waits this long for the rest.
const BURST: Duration = Duration::from_millis(50);

/// How long a node's notes may take to show on a shared file system, and how often we look.
const NOTES_DELAY: Duration = Duration::from_secs(8);
const NOTES_RETRY: Duration = Duration::from_millis(100);

/// Time for set-up lines and probes, on top of the stages' own limits.
const SLACK_SECONDS: u64 = 300;

/// What the queue can tell a job while it runs.
#[derive(Default)]
pub struct Controls {
    pub cancel: Notify,
    pub keeps_folder: AtomicBool,
}

pub struct Supervisor {
    pub id: JobId,
    pub spec: JobSpec,
    pub inherited: Inherited,
    pub controls: Arc<Controls>,
    pub events: UnboundedSender<JobEvent>,
}

/// A job that is under way.
struct Running<'s> {
    supervisor: &'s Supervisor,
    process: Process,
    /// When it was first seen on its node. Time in the scheduler's queue does not count.
    started: Option<Instant>,
}

/// Why we have stopped waiting for a job.
#[derive(PartialEq)]
enum Stop {
    Exited,
    Stuck,
    Cancelled,
}

impl Supervisor {
    /// Its last event is always one that ends the job.
    pub async fn run(self) {
        let process = match Process::start(&self.spec, &self.inherited) {
            Ok(process) => process,
            Err(error) => return self.send(JobUpdate::CouldNotStart(format!("{error:#}"))),
        };
        let mut job = Running {
            supervisor: &self,
            process,
            started: None,
        };

        let stop = tokio::select! {
            stop = job.wait() => stop,
            () = self.controls.cancel.notified() => Stop::Cancelled,
        };
        job.process.stop().await;

        let mut progress = job.progress();
        let ending = job.last_update(stop);
        if self.controls.keeps_folder.load(Ordering::Relaxed) {
            job.process.keep_folders();
        } else {
            job.process.remove_folders();
            progress.folder = None;
        }
        self.send(JobUpdate::Progress(progress));
        self.send(ending);
    }

    fn send(&self, update: JobUpdate) {
        self.events
            .send(JobEvent {
                job: self.id,
                update,
            })
            .ok();
    }

    /// The run stage counts twice, because it may be repeated with a trace.
    fn time_limit(&self) -> u64 {
        let limits = self.spec.limits;
        limits.build_seconds + 2 * limits.run_seconds + SLACK_SECONDS
    }
}

impl Running<'_> {
    async fn wait(&mut self) -> Stop {
        let changed = Arc::new(Notify::new());
        let on_change = changed.clone();
        let mut notifier = Notifier::new(move |_| on_change.notify_one());
        notifier.watch(&self.process.notes.path);

        let status = loop {
            let progress = self.progress();
            if progress.seconds > self.supervisor.time_limit() {
                return Stop::Stuck;
            }
            self.supervisor.send(JobUpdate::Progress(progress));

            let notes_have_changed = async {
                time::timeout(TICK, changed.notified()).await.ok();
                time::sleep(BURST).await;
            };
            tokio::select! {
                status = self.process.child.wait() => break status,
                () = notes_have_changed => {}
            }
        };

        let has_launcher = self.supervisor.spec.launcher.is_some();
        if has_launcher && status.is_ok_and(|status| status.success()) {
            self.wait_for_late_notes().await;
        }
        Stop::Exited
    }

    async fn wait_for_late_notes(&self) {
        let deadline = Instant::now() + NOTES_DELAY;
        while !self.process.notes.has_ended() && Instant::now() < deadline {
            time::sleep(NOTES_RETRY).await;
        }
    }

    fn progress(&mut self) -> Progress {
        let notes = &self.process.notes;
        if self.started.is_none() && notes.has_started() {
            self.started = Some(Instant::now());
        }

        Progress {
            phase: notes.phase(),
            seconds: self
                .started
                .map_or(0, |started| started.elapsed().as_secs()),
            output: notes.transcript().into(),
            folder: Some(self.process.build_folder.clone()),
        }
    }

    fn last_update(&self, stop: Stop) -> JobUpdate {
        if stop == Stop::Cancelled {
            return JobUpdate::Cancelled;
        }

        let Inherited {
            known,
            node_to_avoid,
        } = &self.supervisor.inherited;
        let mut observation = self.process.notes.observe(known);
        if stop == Stop::Stuck {
            let seconds = self.supervisor.time_limit();
            observation.trouble = Some(Trouble::Stuck { seconds });
        } else if node_to_avoid.is_some() && observation.node.name == *node_to_avoid {
            observation.trouble = Some(Trouble::SameNode);
        }
        JobUpdate::Finished(Box::new(observation))
    }
}
