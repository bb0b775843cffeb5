//! An inquiry: a series of experiments on one failure, each chosen by what the last ones showed. It
//! ends in one row that says whose fault the failure is, and where it lies.

use super::{Experiment, as_experiment, builds, lab::Lab, locate, runs};
use crate::{
    campaign::{Context, FindingDetail, Job},
    exec::StopSignal,
    findings::Cell,
    model::{Diagnosis, Inquiry, InquiryAnswer, Oracle, Outcome, Run, TriedChange, Variation},
    site::{self, InstalledCompiler},
    text,
};
use anyhow::{Context as _, Result, ensure};
use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

/// All that an inquiry starts from.
#[derive(Clone)]
pub struct InquiryRequest {
    pub finding_id: String,
    /// The plain rerun of the failure.
    pub job: Job,
    /// The run that has shown it.
    pub(super) failure: Run,
    pub(super) outcome: Outcome,
    /// Experiments whose rows other parts of a diagnosis read.
    side_jobs: Vec<Job>,
    /// The experiments of an inquiry that was stopped.
    pub(super) earlier: Vec<TriedChange>,
    pub context: Arc<Context>,
    pub budget: Duration,
}

/// How far an inquiry has got.
#[derive(Clone, Debug)]
pub struct InquiryProgress {
    pub program: String,
    pub done: Vec<TriedChange>,
    pub trying: String,
}

/// An inquiry that has ended or was stopped, and the file that has its row.
#[derive(Clone, Debug)]
pub struct SavedInquiry {
    pub program: String,
    pub inquiry: Arc<Inquiry>,
    pub rows: PathBuf,
}

impl InquiryRequest {
    pub const USUAL_MINUTES: u64 = 30;

    /// A mistake in a reduced program says nothing of the original, so it is the original that is tried.
    pub fn new(detail: &FindingDetail, cell: &Cell) -> Result<Self> {
        let about_original = detail.about_original();
        let detail = about_original.as_ref().unwrap_or(detail);
        let cell = detail.failing_matrix().simplest_cell(cell);
        ensure!(
            cell.reproduces,
            "{} does not show this finding",
            detail.failing_matrix().label(cell)
        );

        let failure = detail.plan_run(cell)?.original;
        let mut job = detail.job_in(cell)?;
        job.insist_on_our_copy()?;

        let mut side_jobs = Vec::new();
        if failure.outcome() == Outcome::WrongAnswer && !locate::has_many_files(&job.trial) {
            // One that does not apply to this compiler or this program is left out.
            for experiment in [Experiment::Warnings, Experiment::Verbose] {
                side_jobs.extend(experiment.jobs(detail, cell).unwrap_or_default());
            }
        }

        let last = detail
            .finding()
            .proposal
            .inquiry
            .as_ref()
            .filter(|last| !last.is_complete);
        Ok(Self {
            finding_id: detail.finding().id.clone(),
            job,
            failure: failure.run.clone(),
            outcome: failure.outcome(),
            side_jobs,
            earlier: last
                .map(|last| last.experiments.clone())
                .unwrap_or_default(),
            context: detail.context.clone(),
            budget: Duration::from_mins(Self::USUAL_MINUTES),
        })
    }

    /// The job whose commands it varies, for the user to approve.
    pub fn job_to_approve(&self) -> Job {
        let mut job = self.job.clone();
        let caveat = "they run many times: with other flags, with the other compilers on PATH, and on changed copies of the program";
        job.caveats.push(caveat.into());
        job
    }
}

/// The compilers of this node. They are asked for their releases only once.
pub(super) fn installed_compilers() -> &'static [InstalledCompiler] {
    static INSTALLED: OnceLock<Vec<InstalledCompiler>> = OnceLock::new();
    INSTALLED.get_or_init(site::on_path)
}

/// Raising `stop` ends it early. What has been tried is saved, and the next inquiry goes on from there.
pub fn inquire(
    request: &InquiryRequest,
    stop: &StopSignal,
    report: &mut dyn FnMut(&InquiryProgress),
) -> Result<SavedInquiry> {
    let in_time = stop.until(Instant::now() + request.budget);
    let mut lab = Lab::new(request, &in_time, report);

    let answer = explain(&mut lab);
    let is_complete = answer.is_ok();
    let answer = match answer {
        Err(_) if in_time.is_raised() => {
            let done = text::count(lab.record.len(), "experiment");
            let reason = format!(
                "Diagnosing was stopped after {done}, and goes on from there when it is started again."
            );
            InquiryAnswer::without_cause(Diagnosis::Unexplained, reason)
        }
        answer => answer?,
    };

    let signatures = request
        .job
        .original
        .iter()
        .flat_map(|original| original.signatures.clone());
    let inquiry = Arc::new(Inquiry {
        signatures: signatures.collect(),
        is_complete,
        answer,
        experiments: lab.record,
    });
    Ok(SavedInquiry {
        program: request.job.trial.run.program.name.clone(),
        rows: save(request, &inquiry)?,
        inquiry,
    })
}

fn explain(lab: &mut Lab) -> Result<InquiryAnswer> {
    if lab.request.job.is_of_failed_build() {
        return builds::explain(lab);
    }

    let answer = runs::explain(lab)?;
    if !answer.diagnosis.is_set_aside() && lab.request.earlier.is_empty() {
        for job in &lab.request.side_jobs {
            lab.run_for_row(job)?;
        }
    }
    Ok(answer)
}

/// The row has the failure's labels and no commands, since it stands for no one run.
fn save(request: &InquiryRequest, inquiry: &Arc<Inquiry>) -> Result<PathBuf> {
    let job = as_experiment(request.job.clone(), Variation::Inquiry);
    let mut run = job.trial.run.clone();
    run.commands.setup.clear();
    run.commands.build = None;
    run.commands.run = None;

    let seen = &mut run.observation;
    seen.oracle = Some(Oracle::Exact(Outcome::NoVerdict));
    seen.time = Some(format!("{:.3}", jiff::Timestamp::now()));
    seen.inquiry = Some(inquiry.clone());

    let folder = job
        .rows_folder(&request.context)
        .context("it has no folder for its rows")?;
    job.save_row(run, &folder, &request.context)
        .context("what the experiments have shown was NOT saved")
}
