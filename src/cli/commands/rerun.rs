//! `offtriage rerun`: runs findings again, as they were or as an experiment.

use crate::{
    campaign::{FindingDetail, Job},
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, several_findings, word},
        jobs::JobOptions,
    },
    experiments::{self, Experiment},
    findings::Cell,
    rerun::{self, RerunKind},
    source::LARGEST_SOURCE,
    view::objects::RerunObject,
    watch,
};
use anyhow::{Context, Result, anyhow};
use std::{io::Write, path::PathBuf};

/// The arguments of `offtriage rerun`.
#[derive(clap::Args)]
pub struct RerunArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Every cell of the toolchain's row
    #[arg(long, group = "what")]
    row: bool,

    /// Every failing cell
    #[arg(long, group = "what")]
    failing: bool,

    /// The reduced program, in every cell
    #[arg(long, group = "what")]
    reduced: bool,

    /// As it was, repeated, in another folder and on another node
    #[arg(long, group = "what")]
    confirm: bool,

    /// With this installed compiler in the place of its own: a driver's name or path, or a label
    #[arg(long, group = "what", value_name = "COMPILER")]
    with: Vec<String>,

    /// A variation, which never counts in the matrix
    #[arg(long, group = "what", value_parser = word::<Experiment>(), ignore_case = true)]
    experiment: Option<Experiment>,

    /// An experiment with this edited copy of the program
    #[arg(long, group = "what", value_name = "FILE")]
    edited: Option<PathBuf>,

    #[command(flatten)]
    job_options: JobOptions,
}

pub fn run(invocation: &mut Invocation, arguments: RerunArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;

    let mut jobs = Vec::new();
    for finding in several_findings(&campaign.triage, &arguments.finding)? {
        // A program's name would narrow the finding to the original.
        let handle = if arguments.reduced {
            &finding.id
        } else {
            &arguments.finding
        };
        let detail = arguments.choice.load(&mut campaign, &finding, handle)?;
        jobs.extend(arguments.jobs(&detail)?);
    }
    arguments
        .job_options
        .consent
        .approve(&jobs, &campaign.context)?;

    let out = &mut invocation.out;
    arguments
        .job_options
        .execute(jobs, &campaign.context, |job, result, series| {
            out.item(RerunObject::new(job, result, series.as_ref()))?;
            if !out.is_json()
                && let Some(series) = series
            {
                out.line(&series.sentence)?;
            }
            Ok(out.flush()?)
        })?;
    Ok(Answer::Yes)
}

impl RerunArguments {
    fn jobs(&self, detail: &FindingDetail) -> Result<Vec<Job>> {
        let is_plain = self.experiment.is_none()
            && self.edited.is_none()
            && matches!(self.kind(), RerunKind::Cell);
        let planned = self
            .choice
            .cell(detail)
            .and_then(|cell| self.jobs_in(detail, cell));

        // With no site file, a toolchain that has no run of this program may still be installed.
        match (planned, &self.choice.toolchain) {
            (Err(error), Some(label)) if is_plain && detail.context.site.toolchains.is_empty() => {
                let failing = detail
                    .failing_matrix()
                    .choose(None, self.choice.target.as_deref())?;
                let job = rerun::with_compiler(detail.job_in(failing)?, label)
                    .map_err(|other| anyhow!("{error:#}; {other:#}"))?;
                Ok(vec![job])
            }
            (planned, _) => planned,
        }
    }

    fn jobs_in(&self, detail: &FindingDetail, cell: &Cell) -> Result<Vec<Job>> {
        if let Some(experiment) = self.experiment {
            return experiment.jobs(detail, cell);
        }
        if let Some(file) = &self.edited {
            let bytes = watch::read_whole(file, LARGEST_SOURCE)
                .with_context(|| file.display().to_string())?;
            let job = experiments::with_users_edit(detail.job_in(cell)?, bytes)?;
            return Ok(vec![job]);
        }
        if !self.with.is_empty() {
            let job_with = |name: &String| rerun::with_compiler(detail.job_in(cell)?, name);
            return self.with.iter().map(job_with).collect();
        }
        rerun::plan(detail, cell, self.kind())
    }

    fn kind(&self) -> RerunKind {
        if self.confirm {
            RerunKind::Confirm
        } else if self.reduced {
            RerunKind::Reduced
        } else if self.row {
            RerunKind::Row
        } else if self.failing {
            RerunKind::Failing
        } else {
            RerunKind::Cell
        }
    }
}
