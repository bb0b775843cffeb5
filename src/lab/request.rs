//! The failure that a lab works on, and the row in which it saves what it has found.

use crate::{
    campaign::{Context, FindingDetail, Job},
    findings::Cell,
    model::{Inquiry, Oracle, Outcome, Run, TriedChange, Variation},
    trial::Trial,
};
use anyhow::{Context as _, Result, ensure};
use std::{path::PathBuf, sync::Arc, time::Duration};

/// An experiment may take this many times as long as the failing run, and at least so many seconds.
const SLOWDOWN: f64 = 20.0;
const SHORTEST_LIMIT: u64 = 10;

/// One failure of one program, which experiments are to vary.
#[derive(Clone)]
pub struct LabRequest {
    pub finding_id: String,
    /// What the failure says, without the name of the program.
    pub title: String,
    /// The plain rerun of the failure.
    pub job: Job,
    /// The run that has shown it.
    pub failure: Run,
    pub outcome: Outcome,
    /// What was last saved about this failure.
    pub last: Option<Arc<Inquiry>>,
    pub context: Arc<Context>,
    pub budget: Duration,
}

/// How far a lab has got.
#[derive(Clone, Debug)]
pub struct LabProgress {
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

impl LabRequest {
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

        let title = failure.signature().map(|signature| signature.title.clone());
        Ok(Self {
            finding_id: detail.finding().id.clone(),
            title: title.unwrap_or_default(),
            job,
            failure: Run::clone(&failure.run),
            outcome: failure.outcome(),
            last: detail.finding().proposal.inquiry.clone(),
            context: detail.context.clone(),
            budget: Duration::from_mins(Self::USUAL_MINUTES),
        })
    }

    /// The job whose commands it varies, for the user to approve.
    pub fn job_to_approve(&self) -> Job {
        let mut job = self.job.clone();
        job.trial = self.trial();

        let caveat = "they run many times: with other flags, with the other compilers on PATH, and on changed copies of the program";
        job.caveats.push(caveat.into());
        job
    }

    /// The failing trial. Its time limit is short, so that an experiment which hangs costs little.
    pub fn trial(&self) -> Trial {
        let mut trial = self.job.trial.clone();
        let commands = &mut trial.run.commands;

        if self.job.is_of_failed_build() {
            commands.run = commands.run.take().or(commands.run_once_built.take());
        } else if let Some(seconds) = self.failure.observation.seconds
            && commands.run_seconds.is_none()
        {
            let slowdown = if self.outcome == Outcome::Timeout {
                1.0
            } else {
                SLOWDOWN
            };
            commands.run_seconds = Some(SHORTEST_LIMIT.max((seconds * slowdown) as u64));
        }
        trial
    }

    /// The row has the failure's labels and no commands, since it stands for no one run.
    pub fn save(&self, mut inquiry: Inquiry) -> Result<SavedInquiry> {
        inquiry.revision += 1;
        let inquiry = Arc::new(inquiry);
        let job = self.job.clone().into_experiment(Variation::Inquiry);

        let mut run = job.trial.run.clone();
        run.commands.setup.clear();
        run.commands.build = None;
        run.commands.run = None;
        run.commands.run_once_built = None;

        let seen = &mut run.observation;
        seen.oracle = Some(Oracle::Exact(Outcome::NoVerdict));
        seen.time = Some(format!("{:.0}", jiff::Timestamp::now()));
        seen.inquiry = Some(inquiry.clone());

        let program = run.program.name.clone();
        let folder = job
            .rows_folder(&self.context)
            .context("it has no folder for its rows")?;
        let rows = job
            .save_row(run, &folder, &self.context)
            .context("what the experiments have shown was NOT saved")?;
        Ok(SavedInquiry {
            program,
            inquiry,
            rows,
        })
    }
}
