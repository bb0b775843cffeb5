//! Decides when each job starts. Jobs run side by side, each on a worker thread of its own.

use super::{
    JobEnding, JobHandle, JobObservation, JobSpec, StageOutput, TicketId,
    dispatch::{self, PlacedJob},
    perform::Performer,
    scratch,
    steps::StepCache,
    ticket::Ticket,
};
use crate::{config::StateDir, source::Source};
use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};
use sha2::{Digest, Sha256};
use std::{
    collections::VecDeque,
    env, io,
    path::PathBuf,
    sync::{
        Arc, Once,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};
use tempfile::TempDir;

/// OpenMP would start a thread for each of a login node's processors.
const LOCAL_THREADS: u64 = 8;

/// What a queue's jobs are for, which decides where they are built and what is remembered.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Workload {
    /// Each job runs where its program does, in a folder of the state.
    Reruns,
    /// Many programs. All are built on this node first, so that an allocation only runs them.
    Programs,
    /// Many versions of one program. No job and no compile is done twice, and local jobs work in the
    /// node's own temporary folder, which is quicker than a shared one.
    Search,
}

/// Jobs that are waiting or running. Dropping it waits for them, so drop their handles first.
pub struct Queue {
    shared: Arc<SharedQueue>,
    most_workers: usize,
    workers: Vec<JoinHandle<()>>,
    dispatcher: Option<JoinHandle<()>>,
    /// A search's jobs, by their digests.
    known: HashMap<Vec<u8>, Arc<Ticket>>,
    next_id: TicketId,
    on_finish: Sender<TicketId>,
    finished: Receiver<TicketId>,
}

/// What a queue's threads share.
pub(super) struct SharedQueue {
    pub workload: Workload,
    /// Its folder `work` is the one that all nodes see. None inside an allocation.
    state: Option<StateDir>,
    swept: Once,
    performer: Performer,
    pub backlog: Mutex<Backlog>,
    changed: Condvar,
}

/// The work that has yet to be done.
#[derive(Default)]
pub(super) struct Backlog {
    waiting: VecDeque<WaitingJob>,
    /// How many jobs are waiting for a worker, or have one.
    pub local_count: usize,
    pub for_launchers: Vec<PlacedJob>,
    pub is_closed: bool,
}

struct WaitingJob {
    spec: JobSpec,
    files: JobFiles,
    ticket: Arc<Ticket>,
}

/// Where a job's files come from.
pub(super) enum JobFiles {
    Source(Arc<Source>),
    /// Another node has put them there, and perhaps built them.
    InFolder {
        path: PathBuf,
        built: Option<StageOutput>,
    },
}

impl Queue {
    /// Inside an allocation there is no `state`.
    pub fn new(workload: Workload, most_workers: usize, state: Option<StateDir>) -> Self {
        let mut performer = Performer::default();
        performer.usual_threads = state.is_some().then_some(LOCAL_THREADS);
        performer.steps = (workload == Workload::Search).then(StepCache::default);
        scratch::sweep(&env::temp_dir());

        let shared = SharedQueue {
            workload,
            state,
            swept: Once::new(),
            performer,
            backlog: Mutex::default(),
            changed: Condvar::new(),
        };
        let (on_finish, finished) = mpsc::channel();
        Self {
            shared: Arc::new(shared),
            most_workers: most_workers.max(1),
            workers: Vec::new(),
            dispatcher: None,
            known: HashMap::default(),
            next_id: 0,
            on_finish,
            finished,
        }
    }

    pub fn submit(&mut self, spec: JobSpec, source: Arc<Source>) -> JobHandle {
        if self.shared.workload != Workload::Search {
            return JobHandle::new(self.add(spec, JobFiles::Source(source)));
        }

        let mut digest = Sha256::new_with_prefix(format!("{spec:?}"));
        for file in source.files() {
            digest.update(format!("\0{} {}\0", file.name, file.bytes.len()));
            digest.update(&file.bytes);
        }
        let digest = digest.finalize().to_vec();

        if let Some(ticket) = self.known.get(&digest)
            && ticket.can_be_shared()
        {
            tracing::debug!(parent: &ticket.span, "asked for again");
            return JobHandle::new(ticket.clone());
        }
        let ticket = self.add(spec, JobFiles::Source(source));
        self.known.insert(digest, ticket.clone());
        JobHandle::new(ticket)
    }

    pub(super) fn add(&mut self, spec: JobSpec, files: JobFiles) -> Arc<Ticket> {
        let keeps_folder = spec.placement.keeps_folder;
        let ticket = Ticket::new(self.next_id, keeps_folder, self.on_finish.clone());
        let ticket = Arc::new(ticket);
        self.next_id += 1;
        tracing::debug!(parent: &ticket.span, build = spec.build, run = spec.run, trust = ?spec.trust, "submitted");

        if spec.launcher.is_some() && self.dispatcher.is_none() {
            match self.spawn(dispatch::follow) {
                Ok(thread) => self.dispatcher = Some(thread),
                Err(error) => {
                    ticket.finish(Some(never_started(&error)), None);
                    return ticket;
                }
            }
        }

        let mut backlog = self.shared.backlog.lock();
        backlog.waiting.push_back(WaitingJob {
            spec,
            files,
            ticket: ticket.clone(),
        });
        backlog.local_count += 1;
        let wanted_workers = backlog.local_count.min(self.most_workers);
        drop(backlog);
        self.shared.changed.notify_one();

        // A login node may refuse a thread. Then the others do its share, or else the caller does.
        if self.workers.len() < wanted_workers {
            self.workers
                .extend(self.spawn(|shared| while shared.work_on_next() {}));
        }
        if self.workers.is_empty() {
            self.shared.work_on_next();
        }
        ticket
    }

    /// The next job that ends. None if none does within that time.
    pub fn next_finished(&self, patience: Duration) -> Option<TicketId> {
        self.finished.recv_timeout(patience).ok()
    }

    fn spawn(&self, work: fn(&SharedQueue)) -> io::Result<JoinHandle<()>> {
        let shared = self.shared.clone();
        thread::Builder::new().spawn(move || work(&shared))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.backlog.lock().is_closed = true;
        self.shared.changed.notify_all();
        for thread in self.workers.drain(..).chain(self.dispatcher.take()) {
            thread.join().ok();
        }
    }
}

impl SharedQueue {
    /// A new folder that other nodes see too.
    pub fn shared_folder(&self, ending: Option<&str>) -> io::Result<TempDir> {
        let state = self.state.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let work = state.path.join("work");
        let what = format!("cannot make a folder in {}", work.display());
        let in_context = |error: io::Error| io::Error::other(format!("{what}: {error}"));

        if !work.is_dir() {
            state.create(&work).map_err(in_context)?;
        }
        self.swept.call_once(|| scratch::sweep(&work));
        scratch::folder(&work, ending).map_err(in_context)
    }

    /// Waits for a job, and does it. Returns false once the queue is closed.
    fn work_on_next(&self) -> bool {
        let is_idle = |backlog: &mut Backlog| backlog.waiting.is_empty() && !backlog.is_closed;
        let mut backlog = self.backlog.lock();
        self.changed.wait_while(&mut backlog, is_idle);
        let Some(job) = backlog.waiting.pop_front() else {
            return false;
        };
        drop(backlog);

        let ticket = job.ticket.clone();
        if let Err(error) = ticket.span.in_scope(|| self.work_on(job)) {
            let is_wanted = !ticket.stop.is_raised();
            ticket.finish(is_wanted.then(|| never_started(&error)), None);
        }
        self.backlog.lock().local_count -= 1;
        true
    }

    fn work_on(&self, job: WaitingJob) -> io::Result<()> {
        let WaitingJob { spec, ticket, .. } = job;
        ticket.stop.check()?;
        let source = match job.files {
            JobFiles::Source(source) => source,
            JobFiles::InFolder { path, built } => {
                let seen = self.performer.perform(&spec, &path, built, &ticket)?;
                ticket.finish(Some(seen), None);
                return Ok(());
            }
        };

        let ending = spec.placement.folder.as_deref();
        let folder = if self.workload == Workload::Search && spec.launcher.is_none() {
            scratch::folder(&env::temp_dir(), ending)?
        } else {
            self.shared_folder(ending)?
        };
        source.write_into(folder.path())?;
        ticket.progress.lock().folder = Some(folder.path().into());

        let mut built = None;
        if spec.launcher.is_none() || self.workload == Workload::Programs {
            let mut here = spec.clone();
            here.run.take_if(|_| spec.launcher.is_some());

            let seen = self.performer.perform(&here, folder.path(), None, &ticket);
            match seen {
                Ok(seen) if seen.ending == JobEnding::NoRunCommand && spec.run.is_some() => {
                    built = seen.build
                }
                Err(error) if !ticket.stop.is_raised() => return Err(error),
                _ => {
                    ticket.finish(seen.ok(), Some(folder));
                    return Ok(());
                }
            }
        }

        let placed = PlacedJob {
            spec,
            built,
            folder,
            ticket,
        };
        self.backlog.lock().for_launchers.push(placed);
        Ok(())
    }
}

pub(super) fn never_started(error: &io::Error) -> JobObservation {
    let log = error.to_string();
    JobObservation::of(JobEnding::NeverStarted { log })
}
