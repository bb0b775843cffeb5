//! The thread that runs reruns, and tells the screen of each change to them.

use super::{Post, spawn};
use crate::{
    campaign::{JobResult, JobView, Jobs, Wake, approval::approve_site_file},
    exec::Workload,
    rerun::SeriesResult,
    tui::effect::{JobCommand, ScreenEvent},
};
use anyhow::Result;
use std::{
    sync::mpsc::{Receiver, Sender},
    thread::JoinHandle,
};

pub fn start(
    commands: Receiver<JobCommand>,
    post: Post,
    loader: Sender<Wake>,
) -> Result<JoinHandle<()>> {
    spawn("jobs", move || serve(&commands, &post, &loader))
}

fn serve(commands: &Receiver<JobCommand>, post: &Post, loader: &Sender<Wake>) {
    let mut jobs = Jobs::new(Workload::Reruns, None);
    loop {
        let command = if jobs.is_busy() {
            commands.try_recv().ok()
        } else {
            Some(commands.recv().unwrap_or(JobCommand::ShutDown))
        };

        let mut news = None;
        match command {
            Some(JobCommand::ShutDown) => return,
            Some(JobCommand::Add {
                jobs: added,
                context,
            }) => {
                approve_site_file(&context);
                for job in added {
                    jobs.add(job, &context);
                }
            }
            Some(JobCommand::Cancel(id)) => jobs.cancel(id),
            Some(JobCommand::CancelAll) => jobs.cancel_all(),
            Some(JobCommand::KeepFolder(id)) => jobs.keep_folder(id),
            None => {
                let changed = jobs.next_changes();
                if changed.is_empty() {
                    continue;
                }
                let changed = changed.iter().map(|&id| &jobs.views()[id]);
                for job in changed.filter(|job| job.is_over()) {
                    if let Some(file) = job.result.as_ref().and_then(JobResult::saved_file) {
                        super::report_new_rows(file, loader);
                    }
                    news = Some(describe_end(job, jobs.views()));
                }
            }
        }

        let views = jobs.views().to_vec();
        post.send(ScreenEvent::Jobs { views, news }).ok();
    }
}

fn describe_end(job: &JobView, all_jobs: &[JobView]) -> String {
    let words = match SeriesResult::ended_by(job, all_jobs) {
        Some(series) => series.sentence,
        None => job.describe(),
    };
    format!("{}: {words}", job.program)
}
