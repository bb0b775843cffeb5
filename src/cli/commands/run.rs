//! `offtriage run`: puts the user's own program through the site's matrix.

use super::{run_batch, run_batch::BatchOptions};
use crate::{
    cli::{Answer, Invocation, Paths, jobs::JobOptions},
    model::Lang,
    rerun::{self, CellFilter, approval::unapproved_site_file},
    view::objects::TrialObject,
};
use anyhow::{Result, ensure};
use std::{io::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A C, C++ or Fortran program. More programs may follow, among the paths. With -o, all the paths are
    /// programs or folders of programs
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

    #[command(flatten)]
    batch: BatchOptions,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let filter = CellFilter {
        toolchain: arguments.toolchain,
        target: arguments.target,
    };
    if arguments.batch.output.is_some() {
        let programs = [arguments.file]
            .into_iter()
            .chain(arguments.paths.paths)
            .collect();
        return run_batch::run(
            invocation,
            programs,
            filter,
            arguments.batch,
            &arguments.job_options,
        );
    }
    ensure!(
        !arguments.file.is_dir() && !arguments.batch.has_gate(),
        "a folder of programs, and --fail-on, need -o DIR for the results"
    );

    let is_program =
        |path: &PathBuf| !path.is_dir() && Lang::of_file(&path.to_string_lossy()).is_some();
    let (mut programs, paths): (Vec<_>, Vec<_>) =
        arguments.paths.paths.into_iter().partition(is_program);
    programs.insert(0, arguments.file);

    let campaign = invocation.open(&Paths { paths })?;
    let context = &campaign.context;
    let column_for = |target| campaign.triage.index.column_for(target);
    let mut jobs = Vec::new();
    for program in &programs {
        jobs.extend(rerun::jobs_for_file(program, &filter, context, column_for)?);
    }

    // Every command comes from the site file, so one that has been approved needs no new yes.
    if unapproved_site_file(context).is_some() {
        arguments.job_options.approve(&jobs, context)?;
    }

    let out = &mut invocation.out;
    arguments.job_options.execute(jobs, context, |finished| {
        let trial = TrialObject::new(finished.job, finished.result);
        if programs.len() > 1 && !out.is_json() {
            out.line(format!("{} on {trial}", finished.job.program))?;
        } else {
            out.item(trial)?;
        }
        Ok(out.flush()?)
    })?;
    Ok(Answer::Yes)
}
