//! Jobs that wait, run and have finished.

use super::{Job, JobResult, process::Process, verdict};
use crate::workspace::Context;
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// How long a node's notes may take to show on a shared file system.
const NOTES_DELAY: Duration = Duration::from_secs(8);
/// For set-up lines and probes, on top of the stages' own limits.
const SLACK_SECONDS: u64 = 300;

crate::model::string_enum! {
    pub enum Phase { Waiting, Queued, Preparing, Building, Running, Done, Cancelled }
}

/// All that there is to show of a job.
#[derive(Clone, Debug)]
pub struct JobView {
    pub id: usize,
    pub program: String,
    pub label: String,
    pub env: String,
    pub series: Option<u64>,
    pub phase: Phase,
    /// Since it started on its node.
    pub seconds: u64,
    pub output: Arc<str>,
    pub answer: Option<JobResult>,
    /// Its build folder, while that exists.
    pub folder: Option<PathBuf>,
    pub keeps_folder: bool,
}

impl JobView {
    /// Its verdict in one line. It names the cell of what really ran.
    pub fn describe(&self) -> String {
        let Some(answer) = &self.answer else {
            return format!("{}: {}", self.label, self.phase);
        };
        let detail = self
            .label
            .rfind(" (")
            .map_or("", |start| &self.label[start..]);
        let kept = self
            .folder
            .as_ref()
            .map(|folder| format!("kept {}", folder.display()));
        let remarks = [
            Some(answer.reason.clone()),
            answer.saved.clone().and_then(Result::err),
            kept,
        ];
        let remarks: String = remarks
            .iter()
            .flatten()
            .filter(|remark| !remark.is_empty())
            .map(|remark| format!("; {remark}"))
            .collect();
        format!(
            "{}, {}{detail}: {}{remarks}",
            answer.toolchain, answer.target, answer.verdict
        )
    }
}

struct Entry {
    job: Job,
    context: Arc<Context>,
    view: JobView,
    process: Option<Process>,
    started: Option<Instant>,
}

#[derive(Default)]
pub struct Queue(Vec<Entry>);

impl Queue {
    pub fn add(&mut self, jobs: Vec<Job>, context: &Arc<Context>) {
        for job in jobs {
            let view = JobView {
                id: self.0.len(),
                program: job.run.program.clone(),
                label: job.label(),
                env: job.run.env.clone(),
                series: job.series,
                phase: Phase::Waiting,
                seconds: 0,
                output: "".into(),
                answer: None,
                folder: None,
                keeps_folder: job.keep_folder,
            };
            self.0.push(Entry {
                job,
                context: context.clone(),
                view,
                process: None,
                started: None,
            });
        }
    }

    pub fn views(&self) -> impl Iterator<Item = &JobView> {
        self.0.iter().map(|entry| &entry.view)
    }

    /// The series that this job ends, if it ends one.
    pub fn finished_series(&self, job: &JobView) -> Option<Vec<&JobView>> {
        let series: Vec<_> = self
            .views()
            .filter(|other| job.series.is_some() && other.series == job.series)
            .collect();
        (series.last()?.id == job.id && job.phase == Phase::Done).then_some(series)
    }

    pub fn is_busy(&self) -> bool {
        self.views().any(|view| view.phase < Phase::Done)
    }

    /// Follows the jobs that run, and starts those whose turn it is.
    pub fn tick(&mut self) {
        for number in 0..self.0.len() {
            let (earlier, rest) = self.0.split_at_mut(number);
            let Some((entry, later)) = rest.split_first_mut() else {
                continue;
            };
            let in_series = earlier
                .iter()
                .filter(|other| entry.job.series.is_some() && other.job.series == entry.job.series);
            let avoid = in_series
                .clone()
                .filter_map(|other| Some(other.view.answer.as_ref()?.node.clone()))
                .find(|node| !node.is_empty());
            let avoid = avoid.filter(|_| entry.job.run.env == "c");
            let has_launcher = entry.job.launcher.is_some();
            let running = earlier
                .iter()
                .chain(later.iter())
                .filter(|other| {
                    other.process.is_some() && other.job.launcher.is_some() == has_launcher
                })
                .count();
            let allowed = if has_launcher {
                entry.job.limits.launcher_jobs
            } else {
                entry.job.limits.local_jobs
            };
            if entry.view.phase == Phase::Waiting
                && running < allowed.max(1)
                && in_series
                    .clone()
                    .all(|other| other.view.phase >= Phase::Done)
            {
                entry.start(avoid.as_deref());
            }
            entry.follow(avoid.as_deref());
        }
    }

    /// One job, or all. A cancelled job leaves no row.
    pub fn cancel(&mut self, id: Option<usize>) {
        let mut chosen: Vec<_> = self
            .0
            .iter_mut()
            .filter(|entry| {
                entry.view.phase < Phase::Done && id.is_none_or(|id| id == entry.view.id)
            })
            .collect();
        Process::stop_all(
            chosen
                .iter_mut()
                .filter_map(|entry| entry.process.as_mut())
                .collect(),
        );
        for entry in chosen {
            entry.close(Phase::Cancelled);
        }
    }

    /// Keeps a job's folder after it ends. If that has been cleared, the job runs once more.
    pub fn keep(&mut self, id: usize) {
        match self.0.get_mut(id) {
            Some(entry) if entry.view.phase < Phase::Done || entry.job.keep_folder => {
                (entry.job.keep_folder, entry.view.keeps_folder) = (true, true)
            }
            Some(entry) => {
                let (job, context) = (
                    Job {
                        keep_folder: true,
                        series: None,
                        ..entry.job.clone()
                    },
                    entry.context.clone(),
                );
                self.add(vec![job], &context);
            }
            None => {}
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.cancel(None);
    }
}

impl Entry {
    fn start(&mut self, avoid: Option<&str>) {
        match Process::start(&self.job, &self.context.state, avoid) {
            Ok(process) => {
                (self.view.phase, self.view.folder, self.process) =
                    (Phase::Queued, Some(process.folder.clone()), Some(process))
            }
            Err(error) => {
                (self.view.phase, self.view.answer) = (
                    Phase::Done,
                    Some(JobResult::untested(&self.job, format!("{error:#}"))),
                )
            }
        }
    }

    fn follow(&mut self, avoid: Option<&str>) {
        let Some(process) = &mut self.process else {
            return;
        };
        process.poll();
        let notes = &process.notes;
        // Time in the scheduler's queue does not count.
        self.started = self
            .started
            .or_else(|| notes.get("started").map(|_| Instant::now()));
        self.view.seconds = self
            .started
            .map_or(0, |started| started.elapsed().as_secs());
        self.view.phase = match notes.get("phase").as_deref() {
            Some("building") => Phase::Building,
            Some(_) => Phase::Running,
            None => {
                if self.started.is_some() {
                    Phase::Preparing
                } else {
                    Phase::Queued
                }
            }
        };
        self.view.output = notes.transcript().into();
        let limit = self.job.limits.build_seconds + 2 * self.job.limits.run_seconds + SLACK_SECONDS;
        let is_stuck = self.view.seconds > limit;
        let may_be_late = |since: Instant| {
            self.job.launcher.is_some()
                && process.succeeded
                && notes.get("ended").is_none()
                && since.elapsed() < NOTES_DELAY
        };
        if !is_stuck && process.exited.is_none_or(may_be_late) {
            return;
        }
        Process::stop_all(vec![process]);
        let Some(process) = &self.process else { return };
        let spoiled = match avoid {
            _ if is_stuck => Some(format!("its set-up did not finish within {limit} s")),
            Some(node) if process.notes.node().as_deref() == Some(node) => {
                Some("the launcher gave the same node again".into())
            }
            _ => None,
        };
        self.view.answer = Some(verdict::conclude(
            &self.job,
            &process.notes,
            &self.context,
            spoiled,
        ));
        self.view.output = process.notes.transcript().into();
        self.close(Phase::Done);
    }

    fn close(&mut self, phase: Phase) {
        if let Some(process) = self.process.take().filter(|_| !self.job.keep_folder) {
            process.clear();
            self.view.folder = None;
        }
        self.view.phase = phase;
    }
}
