//! The jobs of one sitting: it feeds their trials to a runner, and concludes each that ends.

mod job;
mod result;

pub use job::{Destination, Job, SeriesId};
pub use result::JobResult;

use super::Context;
use crate::{
    exec::{JobPhase, JobProgress, TicketId, Workload},
    model::Environment,
    trial::{Runner, TrialHandle},
};
use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

/// Jobs are numbered from 0, in the order in which they were added.
pub type JobId = usize;

/// How often the progress of the jobs is looked at.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// Jobs that are waiting, running or over. Dropping it cancels them, and waits until their processes
/// are gone.
pub struct Jobs {
    /// This comes before the runner, so that it is dropped first.
    submitted: BTreeMap<TicketId, SubmittedJob>,
    /// There is one only while there is work, so that a later job sees the node as it is by then.
    runner: Option<Runner>,
    workload: Workload,
    workers: Option<usize>,
    /// Both by job id.
    added: Vec<AddedJob>,
    views: Vec<JobView>,
    last_look: Instant,
}

struct AddedJob {
    job: Job,
    context: Arc<Context>,
    ticket: Option<TicketId>,
}

struct SubmittedJob {
    id: JobId,
    handle: TrialHandle,
}

/// All that there is to show of a job.
#[derive(Clone, Debug, Default)]
pub struct JobView {
    pub id: JobId,
    pub program: String,
    /// The cell that was asked for, with `label_suffix`.
    pub label: String,
    pub label_suffix: String,
    pub environment: Option<Environment>,
    pub series: Option<SeriesId>,
    pub progress: JobProgress,
    /// None unless it is done. A cancelled job has none.
    pub result: Option<JobResult>,
    pub keeps_folder: bool,
}

impl Jobs {
    /// Without `workers`, the settings say how many jobs use this node at once.
    pub fn new(workload: Workload, workers: Option<usize>) -> Self {
        Self {
            submitted: BTreeMap::new(),
            runner: None,
            workload,
            workers,
            added: Vec::new(),
            views: Vec::new(),
            last_look: Instant::now(),
        }
    }

    pub fn add(&mut self, job: Job, context: &Arc<Context>) {
        let id = self.views.len();
        self.views.push(JobView {
            id,
            program: job.trial.run.program.name.clone(),
            label: job.label(),
            label_suffix: job.label_suffix(),
            environment: job.trial.run.observation.environment.clone(),
            series: job.series,
            keeps_folder: job.keeps_folder,
            ..JobView::default()
        });

        let series = job.series;
        self.added.push(AddedJob {
            job,
            context: context.clone(),
            ticket: None,
        });
        match series {
            Some(series) => self.go_on_with(series),
            None => self.submit(id),
        }
    }

    pub fn views(&self) -> &[JobView] {
        &self.views
    }

    pub fn is_busy(&self) -> bool {
        self.runner.is_some()
    }

    /// Waits for a moment at most, and returns the jobs that have changed. A job that is over changes
    /// no more.
    pub fn next_changes(&mut self) -> Vec<JobId> {
        let mut changed = Vec::new();
        let finished = self.runner.as_ref().and_then(Runner::next_finished);
        if let Some(submitted) = finished.and_then(|ticket| self.submitted.remove(&ticket)) {
            changed.push(submitted.id);
            self.finish(submitted);
        }

        if self.last_look.elapsed() >= BETWEEN_LOOKS {
            self.last_look = Instant::now();
            for SubmittedJob { id, handle } in self.submitted.values() {
                let progress = handle.job.progress();
                if progress != self.views[*id].progress {
                    self.views[*id].progress = progress;
                    changed.push(*id);
                }
            }
        }

        self.runner.take_if(|_| self.submitted.is_empty());
        changed
    }

    /// A cancelled job leaves no row.
    pub fn cancel(&mut self, id: JobId) {
        let view = &mut self.views[id];
        if view.is_over() {
            return;
        }
        view.progress.phase = JobPhase::Cancelled;
        view.progress.folder.take_if(|_| !view.keeps_folder);

        if let Some(ticket) = self.added[id].ticket {
            self.submitted.remove(&ticket);
        }
        if let Some(series) = view.series {
            self.go_on_with(series);
        }
        self.runner.take_if(|_| self.submitted.is_empty());
    }

    pub fn cancel_all(&mut self) {
        // The last comes first, so that no series goes on to its next job.
        for id in (0..self.views.len()).rev() {
            self.cancel(id);
        }
    }

    /// Keeps a job's folder after it ends. If that has been cleared already, the job runs again.
    pub fn keep_folder(&mut self, id: JobId) {
        let added = &self.added[id];
        let view = &mut self.views[id];

        if view.is_over() && !view.keeps_folder {
            // Alone, it is neither a repeat nor on another node than any job.
            let mut again = Job {
                keeps_folder: true,
                series: None,
                ..added.job.clone()
            };
            again.trial.run.observation.environment = None;
            return self.add(again, &added.context.clone());
        }

        view.keeps_folder = true;
        if !view.is_over()
            && let Some(submitted) = added.ticket.and_then(|ticket| self.submitted.get(&ticket))
        {
            submitted.handle.job.keep_folder();
        }
    }

    /// Submits the first job of a series that is not over, unless that is under way.
    fn go_on_with(&mut self, series: SeriesId) {
        let next = self
            .views
            .iter()
            .position(|view| view.series == Some(series) && !view.is_over());
        if let Some(id) = next.filter(|&id| self.added[id].ticket.is_none()) {
            self.submit(id);
        }
    }

    fn submit(&mut self, id: JobId) {
        let AddedJob {
            job,
            context,
            ticket,
        } = &mut self.added[id];
        let mut trial = job.trial.clone();

        if let Some(series) = job.series {
            let environment = &trial.run.observation.environment;
            let is_elsewhere = *environment == Some(Environment::OtherFolder);
            let name = if is_elsewhere {
                "a-differently-named-build-folder"
            } else {
                "build"
            };
            trial.placement.folder = Some(format!("{:x}-{name}", series.random));

            if *environment == Some(Environment::OtherNode) {
                let mut earlier = self.views.iter().filter(|view| view.series == job.series);
                trial.placement.avoided_node =
                    earlier.find_map(|view| view.result.as_ref()?.node.clone());
            }
        }

        trial.placement.keeps_folder = self.views[id].keeps_folder;
        let runner = self
            .runner
            .get_or_insert_with(|| context.runner(self.workload, self.workers));
        let handle = runner.submit(trial);
        *ticket = Some(handle.job.id());
        self.submitted
            .insert(handle.job.id(), SubmittedJob { id, handle });
    }

    fn finish(&mut self, SubmittedJob { id, handle }: SubmittedJob) {
        let AddedJob { job, context, .. } = &self.added[id];
        let view = &mut self.views[id];

        view.result = handle
            .job
            .observation()
            .map(|observation| JobResult::of(job, &handle.trial, observation, context));
        view.progress = handle.job.progress();
        view.progress.phase = JobPhase::Done;
        if let Some(series) = view.series {
            self.go_on_with(series);
        }
    }
}

impl JobView {
    pub fn is_over(&self) -> bool {
        matches!(self.progress.phase, JobPhase::Done | JobPhase::Cancelled)
    }

    /// Its verdict in one line, under the cell of what really ran.
    pub fn describe(&self) -> String {
        let Some(result) = &self.result else {
            return format!("{}: {}", self.label, self.progress.phase);
        };

        let mut line = format!("{}{}: {}", result.cell(), self.label_suffix, result.verdict);
        if !result.reason.is_empty() {
            line += &format!("; {}", result.reason);
        }
        if let Some(cause) = result.why_not_saved() {
            line += &format!("; {cause}");
        }
        if let Some(folder) = &self.progress.folder {
            line += &format!("; kept {}", folder.display());
        }
        line
    }
}
