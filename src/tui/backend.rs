//! The few fixed threads that do the screen's I/O.

use super::{
    app::{JobCommand, Message, Task},
    detail::Request,
    tasks::Desk,
};
use crate::{
    campaign::{Campaign, Lookup},
    rerun::{Phase, Queue, confirmation},
    workspace::{Context, Loader, Wake},
};
use anyhow::{Context as _, Result};
use std::{
    sync::{Arc, RwLock, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};
use tokio::sync::mpsc::UnboundedSender;

pub type Post = UnboundedSender<Message>;

pub enum Reading {
    Show(Request),
    LookUp(Vec<Lookup>),
}

pub struct Backend {
    pub loader: mpsc::Sender<Wake>,
    pub readings: mpsc::Sender<(Reading, Arc<Context>)>,
    /// With whether keys wait for it.
    pub tasks: mpsc::Sender<(Task, bool, Arc<Context>)>,
    /// None ends every job, and then the thread.
    pub jobs: mpsc::Sender<Option<JobCommand>>,
    job_thread: Option<JoinHandle<()>>,
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .context("cannot start a thread; this node may limit your processes and threads")
}

impl Backend {
    pub fn start(
        context: &Arc<Context>,
        campaign: &Arc<RwLock<Campaign>>,
        post: &Post,
    ) -> Result<Self> {
        let (loader, wakes) = mpsc::channel();
        let (own, waker, files) = (post.clone(), loader.clone(), Loader::new(context.clone()));
        spawn("loader", move || {
            files.follow(&wakes, waker, &mut |event| {
                _ = own.send(Message::Loaded(event))
            })
        })?;

        let (readings, inbox) = mpsc::channel();
        let (own, desk) = (post.clone(), Desk::new(campaign.clone(), context.clone()));
        spawn("reader", move || read(desk, &inbox, &own))?;

        let (tasks, inbox) = mpsc::channel::<(Task, bool, Arc<Context>)>();
        let (own, mut desk) = (post.clone(), Desk::new(campaign.clone(), context.clone()));
        spawn("tasks", move || {
            for (task, is_awaited, context) in inbox {
                desk.texts.context = context;
                own.send(Message::Done(task(&mut desk), is_awaited)).ok();
            }
        })?;

        let (jobs, inbox) = mpsc::channel();
        let (own, waker) = (post.clone(), loader.clone());
        Ok(Self {
            job_thread: Some(spawn("jobs", move || run_jobs(&inbox, &own, &waker))?),
            loader,
            readings,
            tasks,
            jobs,
        })
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.jobs.send(None).ok();
        self.job_thread.take().map(JoinHandle::join);
    }
}

fn read(mut desk: Desk, inbox: &mpsc::Receiver<(Reading, Arc<Context>)>, post: &Post) {
    while let Ok(first) = inbox.recv() {
        let mut newest = None;
        for (reading, context) in [first].into_iter().chain(inbox.try_iter()) {
            desk.texts.context = context;
            match reading {
                Reading::Show(request) => newest = Some(request),
                Reading::LookUp(wanted) => {
                    _ = post.send(Message::LookedUp(desk.texts.look_up(wanted)))
                }
            }
        }
        if let Some(request) = newest {
            post.send(Message::Shown(desk.show(request))).ok();
        }
    }
}

fn run_jobs(inbox: &mpsc::Receiver<Option<JobCommand>>, post: &Post, waker: &mpsc::Sender<Wake>) {
    let (mut queue, mut told) = (Queue::default(), Vec::new());
    loop {
        match inbox.recv_timeout(if queue.is_busy() {
            Duration::from_millis(150)
        } else {
            Duration::MAX
        }) {
            Ok(Some(JobCommand::Add(jobs, context))) => {
                context.approve_site_for(&jobs);
                queue.add(jobs, &context);
            }
            Ok(Some(JobCommand::Cancel(id))) => queue.cancel(id),
            Ok(Some(JobCommand::Keep(id))) => queue.keep(id),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(mpsc::RecvTimeoutError::Disconnected) => return,
        }
        queue.tick();
        told.resize(queue.views().count(), false);
        let mut news = Vec::new();
        for job in queue
            .views()
            .filter(|job| job.phase >= Phase::Done && !std::mem::replace(&mut told[job.id], true))
        {
            let saved = job
                .answer
                .as_ref()
                .and_then(|answer| answer.saved.clone()?.ok());
            saved
                .iter()
                .flat_map(|file| file.ancestors())
                .for_each(|path| _ = waker.send(Wake::Changed(path.into())));
            news.push(format!(
                "{}: {}",
                job.program,
                queue
                    .finished_series(job)
                    .map_or_else(|| job.describe(), |series| confirmation(&series).1)
            ));
        }
        post.send(Message::Jobs(queue.views().cloned().collect(), news))
            .ok();
    }
}
