//! The thread that runs reruns, and tells the screen of each change to them.

use super::{Post, spawn};
use crate::{
    campaign::Wake,
    rerun::{JobResult, JobView, Reruns, SeriesResult, approval::approve_site_file},
    tui::effect::{JobCommand, Message},
};
use anyhow::Result;
use std::{sync::mpsc::Sender, thread::JoinHandle};
use tokio::sync::mpsc::UnboundedReceiver;

pub fn start(
    commands: UnboundedReceiver<JobCommand>,
    post: Post,
    loader: Sender<Wake>,
) -> Result<JoinHandle<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    spawn("jobs", move || {
        runtime.block_on(serve(commands, post, loader))
    })
}

async fn serve(mut commands: UnboundedReceiver<JobCommand>, post: Post, loader: Sender<Wake>) {
    let mut reruns = Reruns::default();
    loop {
        let mut news = None;
        tokio::select! {
            command = commands.recv() => match command {
                Some(JobCommand::ShutDown) | None => break,
                Some(command) => obey(&mut reruns, command),
            },
            id = reruns.next_change() => {
                let job = &reruns.views()[id];
                if job.is_over() {
                    report_new_row(job, &loader);
                    news = Some(describe_end(job, reruns.views()));
                }
            }
        }

        let views = reruns.views().to_vec();
        post.send(Message::Jobs { views, news }).ok();
    }
    reruns.shut_down().await;
}

fn obey(reruns: &mut Reruns, command: JobCommand) {
    match command {
        JobCommand::Add { jobs, context } => {
            approve_site_file(&context);
            for job in jobs {
                reruns.add(job, &context);
            }
        }
        JobCommand::Cancel(id) => reruns.cancel(id),
        JobCommand::CancelAll | JobCommand::ShutDown => reruns.cancel_all(),
        JobCommand::KeepFolder(id) => reruns.keep_folder(id),
    }
}

/// A shared file system raises no event for it. The folders above the file may be new too.
fn report_new_row(job: &JobView, loader: &Sender<Wake>) {
    if let Some(file) = job.result.as_ref().and_then(JobResult::saved_file) {
        for path in file.ancestors() {
            loader.send(Wake::Changed(path.into())).ok();
        }
    }
}

fn describe_end(job: &JobView, all_jobs: &[JobView]) -> String {
    let words = match SeriesResult::ended_by(job, all_jobs) {
        Some(series) => series.sentence,
        None => job.describe(),
    };
    format!("{}: {words}", job.program)
}
