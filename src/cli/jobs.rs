//! What the commands that run things share: asking for approval, and waiting for the jobs.

use super::output::{notice, to_stderr};
use crate::{
    campaign::Context,
    exec::Phase,
    rerun::{Job, JobResult, JobView, Reruns, SeriesResult, approval::approve_site_file},
    view,
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use std::{
    io::{self, IsTerminal},
    sync::Arc,
};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Args)]
pub struct JobOptions {
    #[command(flatten)]
    consent: Consent,

    /// Keep the work folders
    #[arg(long)]
    keep: bool,
}

#[derive(clap::Args)]
pub struct Consent {
    /// Approve the commands without being asked
    #[arg(long, short)]
    yes: bool,
}

pub struct FinishedJob<'a> {
    pub job: &'a JobView,
    pub result: &'a JobResult,
    /// The result of the series, if this job ends one.
    pub series: Option<SeriesResult>,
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
    pub fn approve(&self, jobs: &[Job], context: &Context) -> Result<()> {
        self.consent.approve(jobs, context)
    }

    /// Runs the jobs to their end, or until a signal says to stop.
    pub fn execute(
        &self,
        jobs: Vec<Job>,
        context: &Arc<Context>,
        on_finished: impl FnMut(FinishedJob) -> Result<()>,
    ) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;

        runtime.block_on(async {
            let mut reruns = Reruns::default();
            for mut job in jobs {
                job.keeps_folder = self.keep;
                reruns.add(job, context);
            }

            let result = follow(&mut reruns, on_finished).await;
            reruns.shut_down().await;
            result
        })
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

async fn follow(
    reruns: &mut Reruns,
    mut on_finished: impl FnMut(FinishedJob) -> Result<()>,
) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut phases = vec![Phase::Waiting; reruns.views().len()];

    while reruns.is_busy() {
        let id = tokio::select! {
            id = reruns.next_change() => id,
            _ = interrupt.recv() => bail!("cancelled"),
            _ = terminate.recv() => bail!("cancelled"),
            _ = hangup.recv() => bail!("cancelled"),
        };

        let job = &reruns.views()[id];
        let phase = job.progress.phase;
        if let Some(result) = &job.result {
            let series = SeriesResult::ended_by(job, reruns.views());
            on_finished(FinishedJob {
                job,
                result,
                series,
            })?;
        } else if phase != phases[id] && io::stderr().is_terminal() {
            notice(format!("{}: {phase}", job.label));
        }
        phases[id] = phase;
    }

    for job in reruns.views() {
        if let Some(cause) = job.result.as_ref().and_then(JobResult::why_not_saved) {
            bail!("{cause}");
        }
    }
    Ok(())
}
