//! The thread of one piece of long work.

use super::{Post, spawn};
use crate::{
    campaign::{Wake, approval::approve_site_file},
    exec::StopSignal,
    tui::{
        effect::{ScreenEvent, WorkNews},
        work::Work,
    },
};
use anyhow::Result;
use std::{
    sync::mpsc::Sender,
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// A slow link cannot take a frame for each try.
const BETWEEN_REPORTS: Duration = Duration::from_millis(300);

/// Dropping it stops the work, and waits until what that has is saved.
pub struct LongWork {
    pub stop: StopSignal,
    thread: Option<JoinHandle<()>>,
}

impl LongWork {
    pub fn start(work: Work, post: Post, loader: Sender<Wake>) -> Result<Self> {
        let stop = StopSignal::default();
        let own_stop = stop.clone();
        let thread = spawn("long work", move || run(&work, &own_stop, &post, &loader))?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

fn run(work: &Work, stop: &StopSignal, post: &Post, loader: &Sender<Wake>) {
    approve_site_file(work.context());
    let tell = |news| {
        _ = post.send(ScreenEvent::Work {
            kind: work.kind(),
            news,
        })
    };

    let mut next_report = Instant::now();
    let result = work.run(stop, &mut |page| {
        if Instant::now() >= next_report {
            next_report = Instant::now() + BETWEEN_REPORTS;
            tell(WorkNews::Progress(page));
        }
    });

    for file in result.iter().flat_map(|result| &result.rows) {
        super::report_new_rows(file, loader);
    }
    tell(WorkNews::Ended(result));
}

impl Drop for LongWork {
    fn drop(&mut self) {
        self.stop.raise();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
