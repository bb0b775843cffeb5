//! `offtriage run`: puts the user's own program through the site's matrix.

use crate::{
    cli::{Answer, Invocation, Paths, jobs::JobOptions},
    rerun::{self, CellFilter, approval::unapproved_site_file},
    view::objects::TrialObject,
};
use anyhow::Result;
use std::{io::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A C, C++ or Fortran program
    file: PathBuf,

    #[command(flatten)]
    paths: Paths,

    /// Only this toolchain or compiler
    #[arg(long, value_name = "LABEL")]
    toolchain: Option<String>,

    /// Only this target
    #[arg(long, value_name = "LABEL")]
    target: Option<String>,

    #[command(flatten)]
    job_options: JobOptions,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let campaign = invocation.open(&arguments.paths)?;
    let context = &campaign.context;

    let filter = CellFilter {
        toolchain: arguments.toolchain,
        target: arguments.target,
    };
    let column_for = |target| campaign.triage.index.column_for(target);
    let jobs = rerun::jobs_for_file(&arguments.file, &filter, context, column_for)?;

    // Every command comes from the site file, so one that has been approved needs no new yes.
    if unapproved_site_file(context).is_some() {
        arguments.job_options.approve(&jobs, context)?;
    }

    let out = &mut invocation.out;
    arguments.job_options.execute(jobs, context, |finished| {
        out.item(TrialObject::new(finished.job, finished.result))?;
        Ok(out.flush()?)
    })?;
    Ok(Answer::Yes)
}
