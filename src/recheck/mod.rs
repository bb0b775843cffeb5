//! Tries open bugs with other releases of their compilers, and says what is fixed and what broke.

mod conclusion;
mod plan;

pub use conclusion::{RecheckedBug, ReleaseHistory};
pub use plan::{RecheckPlan, is_open_bug};

use crate::{
    campaign::{JobResult, JobView, Jobs},
    exec::{StopSignal, Workload},
    trial::Verdict,
};
use anyhow::{Result, bail};
use plan::Attempt;

/// What one toolchain does with one bug on one target.
#[derive(Clone)]
pub struct RecheckResult {
    pub finding_id: String,
    /// The program that has decided it: the first that does not pass, or else the last.
    pub program: String,
    pub toolchain: crate::model::Toolchain,
    pub target: String,
    pub result: JobResult,
}

/// All that a recheck has shown.
#[derive(Default)]
pub struct Recheck {
    pub results: Vec<RecheckResult>,
    pub bugs: Vec<RecheckedBug>,
    /// It was stopped, so some of its attempts have no result.
    pub was_stopped: bool,
}

/// A bug's smallest program is tried first. Only where that works are the others tried too, since a
/// release that mends a reduced program may still fail on the application.
pub fn recheck(
    plan: &RecheckPlan,
    stop: &StopSignal,
    on_result: &mut dyn FnMut(&RecheckResult, usize),
) -> Result<Recheck> {
    let mut jobs = Jobs::new(Workload::Reruns, None);
    let mut started: Vec<Started> = Vec::new();
    for attempt in &plan.attempts {
        jobs.add(attempt.jobs[0].clone(), &plan.context);
        started.push(Started {
            attempt,
            position: 0,
        });
    }

    let mut results = Vec::new();
    while jobs.is_busy() && !stop.is_raised() {
        for id in jobs.next_changes() {
            let JobView {
                result: Some(result),
                program,
                ..
            } = jobs.views()[id].clone()
            else {
                continue;
            };
            if let Some(cause) = result.why_not_saved() {
                bail!("{cause}");
            }

            let Started { attempt, position } = started[id];
            if let Some(next) = attempt
                .jobs
                .get(position + 1)
                .filter(|_| result.verdict == Verdict::Passed)
            {
                jobs.add(next.clone(), &plan.context);
                started.push(Started {
                    attempt,
                    position: position + 1,
                });
                continue;
            }

            results.push(attempt.result(program, result));
            on_result(&results[results.len() - 1], results.len());
        }
    }

    Ok(Recheck {
        bugs: plan
            .bugs
            .iter()
            .map(|bug| conclusion::conclude(bug, &results))
            .collect(),
        was_stopped: results.len() < plan.attempts.len(),
        results,
    })
}

/// A job that has been added, by its attempt and its place among that attempt's jobs.
#[derive(Clone, Copy)]
struct Started<'p> {
    attempt: &'p Attempt,
    position: usize,
}

impl Attempt {
    fn result(&self, program: String, mut result: JobResult) -> RecheckResult {
        // A pass says that the bug is gone only if all of its programs could be tried.
        if let Some(gap) = self
            .gap
            .as_ref()
            .filter(|_| result.verdict == Verdict::Passed)
        {
            result.verdict = Verdict::CouldNotTest;
            result.reason = format!("it works, but {gap}");
        }

        RecheckResult {
            finding_id: self.finding_id.clone(),
            program,
            toolchain: crate::toolchain::from_label(&result.toolchain),
            target: result.target.clone(),
            result,
        }
    }
}
