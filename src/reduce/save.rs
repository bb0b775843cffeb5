//! Writes the rows of a reduced program and of its controls, beside the finding's reruns.

use super::{ReduceRequest, candidate::Candidate, controls::FoundControl};
use crate::{
    campaign::RowsFile,
    formats,
    model::{Run, reduced_name},
};
use anyhow::{Context, Result};
use std::path::PathBuf;

/// The name under which a reduced program was saved, and the file that has its rows.
pub struct SavedReduction {
    pub program: String,
    pub file: PathBuf,
}

pub fn rows(
    request: &ReduceRequest,
    reduced: &Candidate,
    mut failing: Run,
    controls: &[FoundControl],
) -> Result<SavedReduction> {
    let job = &request.job;
    let folder = job
        .rows_folder(&request.context)
        .context("it has no results to join")?;
    let program = reduced_name(&job.trial.run.program.name, &reduced.digest());

    let append = |mut run: Run, candidate: &Candidate| {
        run.origin.is_rerun = true;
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

        append(run, &control.candidate)?;
    }

    failing.program.name.clone_from(&program);
    failing.origin.instance_of.clone_from(&job.curated_finding);
    let file = append(failing, reduced)?;
    Ok(SavedReduction { program, file })
}
