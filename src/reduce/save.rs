//! Writes the rows of a reduced program and of its controls, beside the finding's reruns.

use super::{Request, candidate::Candidate, controls::Control};
use crate::{
    capture::RowsFile,
    formats,
    model::{Run, reduced_name},
    text::{self, OrEmpty},
    toolchain,
};
use anyhow::{Context, Result};
use std::path::PathBuf;

pub struct Saved {
    pub program: String,
    pub file: PathBuf,
}

pub fn rows(
    request: &Request,
    reduced: &Candidate,
    mut failing: Run,
    controls: &[Control],
) -> Result<Saved> {
    let job = &request.job;
    let folder = job
        .rows_folder(&request.context)
        .context("it has no results to join")?;
    let program = reduced_name(&job.run.program.name, &reduced.digest());

    let append = |mut run: Run, candidate: &Candidate| {
        let real = toolchain::really_used(
            &toolchain::of(&run.platform),
            run.platform.banner.or_empty(),
        );
        run.platform.compiler = real.compiler;
        run.platform.version = text::non_empty(real.version);

        RowsFile::store_source(&folder, &candidate.source(), &mut run)?;
        request
            .context
            .state
            .append(&folder, &formats::to_row(&run))
    };

    for (number, control) in (1..).zip(controls) {
        let mut run = control.run.clone();
        run.program.name = format!("{program}-control-{number}");
        run.program.control_of = Some(program.clone());
        run.observation.remark = Some(control.description.clone());

        append(with_usual_limits(run, request), &control.candidate)?;
    }

    failing.program.name.clone_from(&program);
    failing.origin.instance_of.clone_from(&job.curated_finding);
    let file = append(with_usual_limits(failing, request), reduced)?;
    Ok(Saved { program, file })
}

fn with_usual_limits(mut run: Run, request: &Request) -> Run {
    run.commands.run_seconds = request.job.run.commands.run_seconds;
    run
}
