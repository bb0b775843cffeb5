//! The five threads that do the screen's I/O. Their number is fixed, since login nodes limit it.
//!
//! The loader follows the files. The reader makes the detail pane's content. The task thread does
//! whatever else the user asks for. The job thread runs reruns. The diagnosis thread reads runs and
//! sources, and proposes diagnoses. Trials have threads of their own while they run.

mod clipboard;
mod jobs;
mod long_work;
mod paths;
mod task;
mod worker;

pub use clipboard::{Route, clipboard_check};
pub use paths::{short_path, typed_path};
pub use task::{Clipping, Task, TaskResult};
pub use worker::Worker;

use super::{
    effect::{Effect, JobCommand, ScreenEvent, WorkNews},
    panes::DetailRequest,
    work::{Work, WorkKind},
    workbench::SharedCampaign,
};
use crate::{
    campaign::{Context, Diagnoser, Loader, Wake},
    diagnosis::Scope,
    findings::Lookup,
};
use anyhow::{Context as _, Result};
use long_work::LongWork;
use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
};
use tokio::sync::mpsc::UnboundedSender;

/// The way back to the screen.
pub type Post = UnboundedSender<ScreenEvent>;

/// Dropping it cancels every job, and waits until their processes are gone.
pub struct Background {
    loader: Sender<Wake>,
    reader: Sender<Order<ReadingJob>>,
    tasks: Sender<Order<Task>>,
    diagnoses: Sender<Order<Scope>>,
    jobs: Sender<JobCommand>,
    job_thread: Option<JoinHandle<()>>,
    long_work: BTreeMap<WorkKind, LongWork>,
    post: Post,
}

/// Work, with the settings that were in force when it was asked for.
struct Order<T> {
    work: T,
    context: Arc<Context>,
}

enum ReadingJob {
    Detail(DetailRequest),
    LookUp(Vec<Lookup>),
}

impl Background {
    pub fn start(campaign: &SharedCampaign, post: &Post) -> Result<Self> {
        let loader = start_loader(campaign, post.clone())?;
        let reader = start_worker("reader", campaign, post.clone(), serve_readings)?;
        let tasks = start_worker("tasks", campaign, post.clone(), serve_tasks)?;

        let diagnoses = start_diagnoser(campaign.clone(), post.clone())?;

        let (jobs, commands) = mpsc::channel();
        let job_thread = jobs::start(commands, post.clone(), loader.clone())?;
        Ok(Self {
            loader,
            reader,
            tasks,
            diagnoses,
            jobs,
            job_thread: Some(job_thread),
            long_work: BTreeMap::new(),
            post: post.clone(),
        })
    }

    /// Starts an effect that is for these threads. Any other is given back.
    pub fn take(&mut self, effect: Effect, context: &Arc<Context>) -> Option<Effect> {
        match effect {
            Effect::LoadDetail(request) => {
                order(&self.reader, ReadingJob::Detail(request), context)
            }
            Effect::LookUp(lookups) => order(&self.reader, ReadingJob::LookUp(lookups), context),
            Effect::Diagnose(scope) => order(&self.diagnoses, scope, context),
            Effect::Task(task) => order(&self.tasks, task, context),
            Effect::Jobs(command) => _ = self.jobs.send(command),
            Effect::Reload(options) => _ = self.loader.send(Wake::Reload(options.into())),
            Effect::StartWork(work) => self.start_work(work),
            Effect::StopWork(kind) => self.long_work.get(&kind)?.stop.raise(),
            Effect::CopyByTerminal(_) | Effect::Leave { .. } | Effect::Redraw | Effect::Quit => {
                return Some(effect);
            }
        }
        None
    }

    fn start_work(&mut self, work: Work) {
        let kind = work.kind();
        match LongWork::start(work, self.post.clone(), self.loader.clone()) {
            Ok(started) => _ = self.long_work.insert(kind, started),
            Err(error) => {
                let news = WorkNews::Ended(Err(error));
                self.post.send(ScreenEvent::Work { kind, news }).ok();
            }
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.jobs.send(JobCommand::ShutDown).ok();
        if let Some(thread) = self.job_thread.take() {
            thread.join().ok();
        }
    }
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .context("cannot start a thread; this node may limit your processes and threads")
}

/// A shared file system raises no event for a new row. The folders above its file may be new too.
fn report_new_rows(file: &Path, loader: &Sender<Wake>) {
    for path in file.ancestors() {
        loader.send(Wake::Changed(path.into())).ok();
    }
}

fn order<T>(thread: &Sender<Order<T>>, work: T, context: &Arc<Context>) {
    let context = context.clone();
    thread.send(Order { work, context }).ok();
}

fn start_loader(campaign: &SharedCampaign, post: Post) -> Result<Sender<Wake>> {
    let loader = Loader::new(campaign.read().context.clone());
    let (sender, wakes) = mpsc::channel();
    let waker = sender.clone();

    spawn("loader", move || {
        loader.follow(&wakes, waker, &mut |event| {
            post.send(ScreenEvent::Campaign(event)).ok();
        });
    })?;
    Ok(sender)
}

fn start_diagnoser(campaign: SharedCampaign, post: Post) -> Result<Sender<Order<Scope>>> {
    let mut diagnoser = Diagnoser::new(campaign.read().context.clone());
    let (sender, orders) = mpsc::channel::<Order<Scope>>();

    spawn("diagnosis", move || {
        for order in orders {
            diagnoser.use_context(&order.context);
            post.send(diagnose(&mut diagnoser, &campaign, order.work))
                .ok();
        }
    })?;
    Ok(sender)
}

pub fn diagnose(diagnoser: &mut Diagnoser, campaign: &SharedCampaign, scope: Scope) -> ScreenEvent {
    match scope {
        Scope::Findings => ScreenEvent::Diagnosed(diagnoser.propose(|| campaign.read())),
        Scope::AllPrograms => {
            ScreenEvent::Features(Arc::new(diagnoser.feature_table(|| campaign.read())))
        }
    }
}

fn start_worker<T: Send + 'static>(
    name: &str,
    campaign: &SharedCampaign,
    post: Post,
    serve: fn(Worker, Receiver<Order<T>>, Post),
) -> Result<Sender<Order<T>>> {
    let worker = Worker::new(campaign.clone());
    let (sender, orders) = mpsc::channel();
    spawn(name, move || serve(worker, orders, post))?;
    Ok(sender)
}

fn serve_readings(mut worker: Worker, orders: Receiver<Order<ReadingJob>>, post: Post) {
    while let Ok(first) = orders.recv() {
        // While a key is held down, only the finding that the cursor has reached is loaded.
        let mut newest = None;
        for order in [first].into_iter().chain(orders.try_iter()) {
            worker.reader.context = order.context;
            match order.work {
                ReadingJob::Detail(request) => newest = Some(request),
                ReadingJob::LookUp(lookups) => {
                    post.send(worker.look_up(&lookups)).ok();
                }
            }
        }

        if let Some(request) = newest {
            post.send(worker.load_detail(request)).ok();
        }
    }
}

fn serve_tasks(mut worker: Worker, orders: Receiver<Order<Task>>, post: Post) {
    for order in orders {
        worker.reader.context = order.context;
        post.send(worker.run_task(order.work)).ok();
    }
}
