//! The thread of one reduction.

use super::{Post, spawn};
use crate::{
    campaign::{Wake, approval::approve_site_file},
    exec::StopSignal,
    reduce::{self, ReduceProgress, ReduceRequest},
    tui::effect::{ReductionNews, ScreenEvent},
};
use anyhow::Result;
use std::{
    sync::mpsc::Sender,
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// A slow link cannot take a frame for each try.
const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

/// Dropping it stops the reduction, and waits until its result is saved.
pub struct Reducer {
    pub stop: StopSignal,
    thread: Option<JoinHandle<()>>,
}

impl Reducer {
    pub fn start(request: Box<ReduceRequest>, post: Post, loader: Sender<Wake>) -> Result<Self> {
        let stop = StopSignal::default();
        let own_stop = stop.clone();
        let thread = spawn("reducer", move || work(&request, &own_stop, &post, &loader))?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

fn work(request: &ReduceRequest, stop: &StopSignal, post: &Post, loader: &Sender<Wake>) {
    approve_site_file(&request.context);

    let tell = |news| _ = post.send(ScreenEvent::Reduction(news));
    let mut next_report = Instant::now();
    let result = reduce::reduce(request, stop, &mut |progress: &ReduceProgress| {
        if Instant::now() >= next_report {
            next_report = Instant::now() + BETWEEN_REPORTS;
            tell(ReductionNews::Progress(progress.clone()));
        }
    });

    if let Ok(reduction) = &result {
        super::report_new_rows(&reduction.rows, loader);
    }
    tell(ReductionNews::Ended(result));
}

impl Drop for Reducer {
    fn drop(&mut self) {
        self.stop.raise();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
