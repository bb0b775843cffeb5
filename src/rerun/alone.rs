//! Runs one job and waits for it, for callers that have no runtime. It leaves no row.

use super::{Job, verdict};
use crate::{
    campaign::Context,
    exec::{JobUpdate, Queue, StopSignal},
    model::Run,
};
use anyhow::{Result, bail};
use std::time::Duration;

/// How often the stop signal is looked at.
const TICK: Duration = Duration::from_millis(100);

pub fn run_alone(job: &Job, context: &Context, stop: &StopSignal) -> Result<Run> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;

    runtime.block_on(async {
        let mut queue = Queue::default();
        queue.add(job.spec(context));
        let result = follow(&mut queue, job, stop).await;
        queue.shut_down().await;
        result
    })
}

async fn follow(queue: &mut Queue, job: &Job, stop: &StopSignal) -> Result<Run> {
    while !stop.is_raised() {
        let Ok(event) = tokio::time::timeout(TICK, queue.next_event()).await else {
            continue;
        };

        match event.update {
            JobUpdate::Finished(observation) => {
                return Ok(verdict::observed_run(job, &observation));
            }
            JobUpdate::CouldNotStart(cause) => bail!(cause),
            JobUpdate::Cancelled => break,
            JobUpdate::Progress(_) => {}
        }
    }
    bail!("cancelled")
}
