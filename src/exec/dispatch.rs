//! Shares the jobs that have a launcher among a few allocations, and keeps each of those only for as
//! long as it has work.

use super::{
    JobObservation, JobPhase, JobSpec, StageOutput, Workload,
    allocation::Allocation,
    queue::{SharedQueue, never_started},
    ticket::Ticket,
};
use std::{sync::Arc, thread, time::Duration};
use tempfile::TempDir;

/// How often the allocations' folders are looked at.
pub const TICK: Duration = Duration::from_millis(40);

/// A further allocation is worth asking for once each that we have holds this many jobs.
const JOBS_OF_AN_ALLOCATION: usize = 20;

/// How long an allocation is kept with no job. Between two of its jobs, a search has work to do here.
const IDLE_IN_A_SEARCH: Duration = Duration::from_secs(60);
const IDLE_OTHERWISE: Duration = Duration::from_secs(2);

/// A job whose files are in a folder that other nodes see.
pub struct PlacedJob {
    pub spec: JobSpec,
    /// How its build went, if that was done on this node.
    pub built: Option<StageOutput>,
    pub folder: TempDir,
    pub ticket: Arc<Ticket>,
}

impl PlacedJob {
    pub fn finish(self, result: Option<JobObservation>) {
        self.ticket.finish(result, Some(self.folder));
    }
}

/// The work of the dispatcher's thread. It returns once the queue is closed.
pub fn follow(shared: &SharedQueue) {
    let idle_limit = match shared.workload {
        Workload::Search => IDLE_IN_A_SEARCH,
        Workload::Reruns | Workload::Programs => IDLE_OTHERWISE,
    };
    let mut allocations: Vec<Allocation> = Vec::new();
    let mut unassigned = Vec::new();

    loop {
        let mut backlog = shared.backlog.lock();
        if backlog.is_closed {
            return;
        }
        // An allocation must not sit idle while programs are still being built here.
        if shared.workload != Workload::Programs || backlog.local_count == 0 {
            unassigned.append(&mut backlog.for_launchers);
        }
        drop(backlog);

        for job in unassigned.drain(..) {
            assign(job, &mut allocations, shared);
        }
        for allocation in &mut allocations {
            unassigned.extend(allocation.collect());
        }
        allocations.retain(|allocation| allocation.is_of_use(idle_limit));
        thread::sleep(TICK);
    }
}

fn assign(job: PlacedJob, allocations: &mut Vec<Allocation>, shared: &SharedQueue) {
    if job.ticket.stop.is_raised() {
        return job.finish(None);
    }
    job.ticket.progress.lock().phase = JobPhase::Queued;

    let may_add = allocations.len() < job.spec.limits.launcher_jobs;
    let fitting = allocations.iter_mut().filter(|one| one.takes(&job.spec));
    if let Some(emptiest) = fitting.min_by_key(|one| one.job_count())
        && (emptiest.job_count() < JOBS_OF_AN_ALLOCATION || !may_add)
    {
        return emptiest.send(job);
    }

    match Allocation::start(&job.spec, shared) {
        Ok(allocation) => allocations.push_mut(allocation).send(job),
        Err(error) => job.finish(Some(never_started(&error))),
    }
}
