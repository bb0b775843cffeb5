//! Runs built programs in a few allocations of the scheduler.
//!
//! Each allocation is one job, which starts our own binary on the node with a list of the programs.
//! A program's folder goes once its row is written, which is how the two sides tell what is done.

use super::{Plan, Recorder, trial::Trial};
use crate::{
    campaign::Context,
    capture::RowsFile,
    config::Limits,
    exec::{JobSpec, JobUpdate, Placement, Queue, StopSignal, Variables, node},
    formats,
    source::Source,
    text,
};
use anyhow::{Context as _, Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// The hidden command that does an allocation's work.
pub const COMMAND: &str = "run-built";

/// An allocation is not worth asking for with fewer programs than this, unless it is the only one.
const FEWEST_FOR_AN_ALLOCATION: usize = 20;

/// How often the folders are counted.
const TICK: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct WorkList {
    results: PathBuf,
    run_seconds: u64,
    items: Vec<WorkItem>,
}

#[derive(Serialize, Deserialize)]
struct WorkItem {
    folder: PathBuf,
    /// Its native row, as far as the build.
    row: String,
}

/// On the node: runs the programs one after another, since they share its GPU.
pub fn serve(list: &Path, context: &Context, stop: &StopSignal) -> Result<()> {
    let list: WorkList = serde_json::from_slice(
        &fs::read(list).with_context(|| format!("cannot read {}", list.display()))?,
    )?;

    // Two allocations may be on one node.
    let rows = RowsFile::open(&list.results, &format!("run-{}", std::process::id()))?;
    let limits = Limits {
        run_seconds: list.run_seconds,
        ..context.limits()
    };
    let gpu = node::gpu();

    for item in list.items {
        let mut trial = Trial {
            cell: 0,
            run: formats::from_row(&item.row)?,
            folder: item.folder,
            limits,
        };
        trial.execute(&Variables::new(), gpu.as_ref(), &context.rules, stop)?;
        rows.append(&trial.run)?;
        trial.finish();
    }
    Ok(())
}

/// An allocation may end before its list does, so the rest is asked for again as long as some get
/// done. Returns what could not be run, and why.
pub(super) fn run_in_allocations(
    mut waiting: Vec<Trial>,
    plan: &Plan,
    recorder: &Recorder,
    scratch: &Path,
    stop: &StopSignal,
) -> Result<Vec<String>> {
    let mut complaints = Vec::new();

    while !waiting.is_empty() {
        let mut specs = Vec::new();
        for trials in waiting
            .iter()
            .into_group_map_by(|trial| trial.cell)
            .into_values()
        {
            let share = trials
                .len()
                .div_ceil(plan.limits.launcher_jobs.max(1))
                .max(FEWEST_FOR_AN_ALLOCATION);
            for chunk in trials.chunks(share) {
                specs.push(job_for(chunk, plan, recorder.context, scratch)?);
            }
        }

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let count_before = waiting.len();
        complaints = runtime.block_on(follow(specs, &mut waiting, recorder, stop))?;
        if waiting.len() == count_before {
            break;
        }
    }

    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let programs = text::count(waiting.len(), "program");
    Ok(complaints
        .into_iter()
        .unique()
        .map(|cause| format!("{programs} could not be run: {cause}"))
        .collect())
}

fn job_for(trials: &[&Trial], plan: &Plan, context: &Context, scratch: &Path) -> Result<JobSpec> {
    let items = trials.iter().map(|trial| WorkItem {
        folder: trial.folder.clone(),
        row: formats::to_row(&trial.run),
    });
    let list = WorkList {
        results: plan.results.clone(),
        run_seconds: plan.limits.run_seconds,
        items: items.collect(),
    };
    let (_, path) = tempfile::NamedTempFile::new_in(scratch)?.keep()?;
    fs::write(&path, serde_json::to_vec(&list)?)?;

    // A program may run a second time, with a trace.
    let seconds = (2 * plan.limits.run_seconds + 1) * trials.len() as u64;
    let cell = &plan.cells[trials[0].cell];
    let quoted = |path: &Path| text::quote(&path.to_string_lossy());
    Ok(JobSpec {
        source: Source::of_text("none", ""),
        setup: cell.setup.clone(),
        build: format!(
            "{} {COMMAND} {} {}",
            quoted(&std::env::current_exe()?),
            quoted(&path),
            quoted(&plan.results)
        ),
        run: None,
        needs_gpu: false,
        launcher: cell.launcher.clone(),
        limits: Limits {
            build_seconds: seconds,
            ..plan.limits
        },
        state: context.state.clone(),
        series: None,
        placement: Placement::Usual,
        keeps_folder: false,
    })
}

/// Returns the last words of each job.
async fn follow(
    specs: Vec<JobSpec>,
    waiting: &mut Vec<Trial>,
    recorder: &Recorder<'_>,
    stop: &StopSignal,
) -> Result<Vec<String>> {
    let mut queue = Queue::default();
    for spec in specs {
        queue.add(spec);
    }

    let mut last_words = Vec::new();
    while queue.is_busy() && !stop.is_raised() {
        match tokio::time::timeout(TICK, queue.next_event())
            .await
            .map(|event| event.update)
        {
            Ok(JobUpdate::Finished(seen)) => {
                let words = [&seen.launcher_log, &seen.setup_log, &seen.build.stderr]
                    .map(|log| text::one_line(text::tail(log, 300)));
                last_words.push(words.join(" ").trim().to_owned());
            }
            Ok(JobUpdate::CouldNotStart(cause)) => last_words.push(cause),
            _ => {}
        }

        let count_before = waiting.len();
        waiting.retain(|trial| trial.folder.exists());
        recorder.change(|progress| {
            progress.done += count_before - waiting.len();
            progress.waiting = waiting.len();
        });
    }

    queue.shut_down().await;
    if stop.is_raised() {
        bail!("cancelled");
    }
    Ok(last_words)
}
