//! What the commands that run things share: asking for approval, and waiting for the jobs.

use super::output::{notice, to_stderr};
use crate::{
    campaign::{Context, Job, JobId, JobResult, JobView, Jobs, approval::approve_site_file},
    exec::{JobPhase, StopSignal, Workload},
    rerun::SeriesResult,
    view,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

/// The options of every command that runs jobs.
#[derive(Args)]
pub struct JobOptions {
    #[command(flatten)]
    pub consent: Consent,

    /// Keep the work folders
    #[arg(long)]
    keep: bool,
}

/// Whether the user has approved the commands in advance.
#[derive(clap::Args)]
pub struct Consent {
    /// Approve the commands without being asked
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// Shows the commands, and asks unless `--yes` has answered.
    pub fn approve(&self, jobs: &[Job], context: &Context) -> Result<()> {
        to_stderr(view::approval(jobs, context));
        if !self.yes {
            ask_to_run()?;
        }

        approve_site_file(context);
        Ok(())
    }
}

impl JobOptions {
    /// Runs the jobs to their end, or until a signal says to stop. They run side by side, and
    /// `on_finished` sees them in their order, each with the result of the series that it ends.
    pub fn execute(
        &self,
        planned: Vec<Job>,
        context: &Arc<Context>,
        mut on_finished: impl FnMut(&JobView, &JobResult, Option<SeriesResult>) -> Result<()>,
    ) -> Result<()> {
        let mut phases = vec![JobPhase::Waiting; planned.len()];
        let mut reported = 0;

        let jobs = Jobs::new(Workload::Reruns, None);
        self.follow(jobs, planned, context, |views, changed| {
            for job in changed.iter().map(|&id| &views[id]) {
                let phase = job.progress.phase;
                if phase != phases[job.id] && !job.is_over() && io::stderr().is_terminal() {
                    notice(format!("{}: {phase}", job.label));
                }
                phases[job.id] = phase;
            }

            while let Some(job) = views.get(reported)
                && let Some(result) = &job.result
            {
                on_finished(job, result, SeriesResult::ended_by(job, views))?;
                reported += 1;
            }
            Ok(())
        })
    }

    /// `on_change` gets all the jobs, and the ids of those that have just changed.
    pub fn follow(
        &self,
        mut jobs: Jobs,
        planned: Vec<Job>,
        context: &Arc<Context>,
        mut on_change: impl FnMut(&[JobView], &[JobId]) -> Result<()>,
    ) -> Result<()> {
        let stop = StopSignal::on_interrupt()?;
        for mut job in planned {
            job.keeps_folder = self.keep;
            jobs.add(job, context);
        }

        while jobs.is_busy() {
            stop.check()?;
            let changed = jobs.next_changes();
            on_change(jobs.views(), &changed)?;

            let mut results = changed
                .iter()
                .filter_map(|&id| jobs.views()[id].result.as_ref());
            if let Some(cause) = results.find_map(JobResult::why_not_saved) {
                bail!("{cause}");
            }
        }
        Ok(())
    }
}

fn ask_to_run() -> Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "nothing was run: approve these commands with --yes"
    );

    to_stderr("Run this? [y/N] ");
    let mut reply = String::new();
    io::stdin().read_line(&mut reply)?;

    let reply = reply.trim().to_lowercase();
    ensure!(reply == "y" || reply == "yes", "nothing was run");
    Ok(())
}
