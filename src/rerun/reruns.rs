//! The reruns of one sitting: it feeds jobs to the queue, and concludes each that finishes.

use super::{Job, JobResult, verdict};
use crate::{
    campaign::Context,
    exec::{JobId, JobUpdate, Phase, Progress, Queue, SeriesId},
    model::Environment,
};
use std::sync::Arc;

/// Like its queue, it has to be used inside a tokio runtime and ended with `shut_down`.
#[derive(Default)]
pub struct Reruns {
    queue: Queue,
    /// Both by job id.
    jobs: Vec<AddedJob>,
    views: Vec<JobView>,
}

struct AddedJob {
    job: Job,
    context: Arc<Context>,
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
    pub progress: Progress,
    /// None unless it is done. A cancelled job has none.
    pub result: Option<JobResult>,
    pub keeps_folder: bool,
}

impl Reruns {
    pub fn add(&mut self, job: Job, context: &Arc<Context>) {
        let id = self.queue.add(job.spec(context));
        self.views.push(JobView {
            id,
            program: job.run.program.name.clone(),
            label: job.label(),
            label_suffix: job.label_suffix(),
            environment: job.run.observation.environment.clone(),
            series: job.series,
            progress: Progress::default(),
            result: None,
            keeps_folder: job.keeps_folder,
        });
        self.jobs.push(AddedJob {
            job,
            context: context.clone(),
        });
    }

    pub fn views(&self) -> &[JobView] {
        &self.views
    }

    pub fn is_busy(&self) -> bool {
        self.queue.is_busy()
    }

    /// Waits until a job has changed, and returns its id. A job that is over changes no more.
    pub async fn next_change(&mut self) -> JobId {
        let event = self.queue.next_event().await;
        let AddedJob { job, context } = &self.jobs[event.job];
        let view = &mut self.views[event.job];

        match event.update {
            JobUpdate::Progress(progress) => view.progress = progress,
            JobUpdate::Finished(observation) => {
                view.finish(verdict::conclude(job, &observation, context))
            }
            JobUpdate::CouldNotStart(cause) => view.finish(JobResult::untested(job, cause)),
            JobUpdate::Cancelled => view.progress.phase = Phase::Cancelled,
        }
        event.job
    }

    /// A cancelled job leaves no row.
    pub fn cancel(&mut self, id: JobId) {
        self.queue.cancel(id);
    }

    pub fn cancel_all(&mut self) {
        self.queue.cancel_all();
    }

    /// Keeps a job's folder after it ends. If that has been cleared already, the job runs again.
    pub fn keep_folder(&mut self, id: JobId) {
        let view = &mut self.views[id];
        if view.is_over() && !view.keeps_folder {
            let AddedJob { job, context } = &self.jobs[id];
            // Alone, it is neither a repeat nor on another node than any job.
            let mut again = Job {
                keeps_folder: true,
                series: None,
                ..job.clone()
            };
            again.run.observation.environment = None;
            self.add(again, &context.clone());
        } else {
            view.keeps_folder = true;
            self.queue.keep_folder(id);
        }
    }

    pub async fn shut_down(self) {
        self.queue.shut_down().await;
    }
}

impl JobView {
    pub fn is_over(&self) -> bool {
        self.progress.phase.is_over()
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

    fn finish(&mut self, result: JobResult) {
        self.progress.phase = Phase::Done;
        self.result = Some(result);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{campaign::tests::context, model::Run, source::Source};

    #[tokio::test]
    async fn a_job_that_runs_again_to_be_kept_does_not_claim_another_node() {
        let folder = tempfile::tempdir().unwrap();
        let context = Arc::new(context(folder.path()));
        let mut run = Run::default();
        run.commands.build = Some("true".into());
        run.observation.environment = Some(Environment::OtherNode);

        let mut reruns = Reruns::default();
        let job = Job::new(run, Source::of_text("t.c", ""), "host".into(), &context);
        reruns.add(job, &context);
        while reruns.is_busy() {
            reruns.next_change().await;
        }

        reruns.keep_folder(0);
        assert_eq!(reruns.views()[1].environment, None);
        reruns.shut_down().await;
    }
}
