//! The thread of one reduction, or of one round of inquiries.

use super::{Post, spawn};
use crate::{
    campaign::{Wake, approval::approve_site_file},
    exec::StopSignal,
    experiments::{self, InquiryRequest},
    reduce::{self, ReduceProgress, ReduceRequest},
    tui::effect::{InquiryNews, ReductionNews, ScreenEvent},
};
use anyhow::Result;
use std::{
    sync::mpsc::Sender,
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// A slow link cannot take a frame for each try.
const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

/// Dropping it stops the work, and waits until what that has is saved.
pub struct LongWork {
    pub stop: StopSignal,
    thread: Option<JoinHandle<()>>,
}

impl LongWork {
    pub fn reduce(request: Box<ReduceRequest>, post: Post, loader: Sender<Wake>) -> Result<Self> {
        Self::start("reducer", move |stop| {
            reduce(&request, stop, &post, &loader)
        })
    }

    pub fn inquire(
        requests: Vec<InquiryRequest>,
        post: Post,
        loader: Sender<Wake>,
    ) -> Result<Self> {
        Self::start("inquiries", move |stop| {
            inquire(&requests, stop, &post, &loader)
        })
    }

    fn start(name: &'static str, work: impl FnOnce(&StopSignal) + Send + 'static) -> Result<Self> {
        let stop = StopSignal::default();
        let own_stop = stop.clone();
        let thread = spawn(name, move || work(&own_stop))?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

fn reduce(request: &ReduceRequest, stop: &StopSignal, post: &Post, loader: &Sender<Wake>) {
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

fn inquire(requests: &[InquiryRequest], stop: &StopSignal, post: &Post, loader: &Sender<Wake>) {
    let tell = |news| _ = post.send(ScreenEvent::Inquiry(news));

    let mut results = Vec::new();
    for request in requests.iter().take_while(|_| !stop.is_raised()) {
        approve_site_file(&request.context);
        let result = experiments::inquire(request, stop, &mut |progress| {
            tell(InquiryNews::Progress(progress.clone()))
        });

        if let Ok(saved) = &result {
            super::report_new_rows(&saved.rows, loader);
        }
        results.push(result);
    }
    tell(InquiryNews::Ended(results));
}

impl Drop for LongWork {
    fn drop(&mut self) {
        self.stop.raise();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
