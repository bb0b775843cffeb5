//! What our binary does inside an allocation: it performs the jobs that appear in a folder.
//!
//! `N.job` asks for a job, and removing that file cancels it. The node writes `N.progress` while it
//! works, and `N.seen` at the end. `started`, `closed` and `ended` are about the whole allocation.

use super::{
    JobHandle, JobSpec, Queue, StageOutput, StopSignal, Workload, dispatch::TICK, node,
    queue::JobFiles,
};
use anyhow::Context;
use foldhash::HashSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

/// The hidden command that does this.
pub const COMMAND: &str = "serve-jobs";

/// It holds the scheduler's id for the allocation.
pub(super) const STARTED: &str = "started";
pub(super) const CLOSED: &str = "closed";
pub(super) const ENDED: &str = "ended";

/// With no job for this long, the offtriage that asked for the allocation has been killed.
const LONGEST_IDLE: Duration = Duration::from_secs(120);

const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

/// One job, as it is sent to a node.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct JobRequest {
    pub spec: JobSpec,
    /// How its build went, if that has been done.
    pub built: Option<StageOutput>,
    /// The name of its folder, which lies beside the mailbox.
    pub folder: String,
    pub workload: Workload,
}

/// The folder through which the two sides talk.
pub(super) struct Mailbox {
    pub folder: PathBuf,
}

/// The names of the files in a mailbox at one moment.
pub(super) type MailboxNames = HashSet<String>;

impl Mailbox {
    pub fn new(folder: &Path) -> Self {
        let folder = folder.into();
        Self { folder }
    }

    /// A listing is fresh even on NFS, which remembers for a while that a single name was missing.
    pub fn names(&self) -> MailboxNames {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.file_name().to_string_lossy().into())
            .collect()
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str, names: &MailboxNames) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(names.get(name)?)).ok()?).ok()
    }

    pub fn write(&self, name: &str, content: &impl Serialize) -> io::Result<()> {
        crate::config::write_atomically(&self.folder.join(name), &serde_json::to_vec(content)?)
    }

    pub fn remove(&self, names: &[String]) {
        for name in names {
            fs::remove_file(self.folder.join(name)).ok();
        }
    }
}

pub(super) fn own_scheduler_id() -> Option<String> {
    let names = ["SLURM_JOB_ID", "FLUX_JOB_ID", "PBS_JOBID", "LSB_JOBID"];
    names.into_iter().find_map(|name| env::var(name).ok())
}

pub fn serve(folder: &Path) -> anyhow::Result<()> {
    let stop = &StopSignal::on_interrupt()?;
    let mailbox = Mailbox::new(folder);
    mailbox.write(STARTED, &own_scheduler_id())?;

    let result = perform_jobs(&mailbox, stop);
    mailbox.write(ENDED, &()).ok();
    result
}

fn perform_jobs(mailbox: &Mailbox, stop: &StopSignal) -> anyhow::Result<()> {
    // The handles are dropped before the queue, which then has nothing to wait for.
    let mut queue = None;
    let mut running: BTreeMap<usize, JobHandle> = BTreeMap::new();
    let mut taken = HashSet::default();
    let mut last_busy = Instant::now();
    let mut last_report = Instant::now();

    loop {
        let names = mailbox.names();
        if stop.is_raised()
            || !names.contains(STARTED)
            || names.contains(CLOSED)
            || last_busy.elapsed() > LONGEST_IDLE
        {
            return Ok(());
        }

        let number_in = |name: &String| name.strip_suffix(".job")?.parse().ok();
        let asked: HashSet<usize> = names.iter().filter_map(number_in).collect();
        running.retain(|number, _| asked.contains(number));

        // A job that the scheduler has requeued starts again, and some of its work may be done.
        let is_answered = |number: usize| names.contains(&format!("{number}.seen"));
        let new = asked
            .iter()
            .filter(|&&number| taken.insert(number) && !is_answered(number));
        for &number in new.sorted() {
            // It may have been cancelled just now.
            let Ok(bytes) = fs::read(mailbox.folder.join(format!("{number}.job"))) else {
                continue;
            };
            let request: JobRequest = serde_json::from_slice(&bytes)
                .context("error: the node has another release of offtriage")?;

            let path = mailbox.folder.with_file_name(request.folder);
            let built = request.built;
            let new_queue = || Queue::new(request.workload, node::processor_count(), None);
            let queue = queue.get_or_insert_with(new_queue);
            let ticket = queue.add(request.spec, JobFiles::InFolder { path, built });
            running.insert(number, JobHandle::new(ticket));
        }

        let is_report_due = last_report.elapsed() > BETWEEN_REPORTS;
        for (number, job) in &running {
            let progress = job.progress();
            if is_report_due && progress.started.is_some() {
                mailbox.write(&format!("{number}.progress"), &progress)?;
                last_report = Instant::now();
            }
            last_busy = Instant::now();
        }

        // A scheduler that ends the allocation signals the programs too, and that is no result.
        thread::sleep(TICK);
        for (number, job) in running.extract_if(.., |_, job| {
            job.observation().is_some() && !stop.is_raised()
        }) {
            mailbox.write(&format!("{number}.progress"), &job.progress())?;
            mailbox.write(&format!("{number}.seen"), &job.observation())?;
        }
    }
}
