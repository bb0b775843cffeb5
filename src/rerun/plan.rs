//! Plans the reruns of a finding.

use super::confirm;
use crate::{
    campaign::{FindingDetail, Job},
    findings::Cell,
    model::{CellState, Lang, Run, reduced_from},
    site::{self, InstalledCompiler},
    source::{Source, SourceFile},
    toolchain::{self, FlagEdit, FlagRole},
    trial::TrialChange,
};
use anyhow::{Context as _, Result, anyhow, ensure};
use itertools::Itertools;
use std::sync::Arc;

/// Which runs of a finding are to be repeated.
#[derive(Clone, Copy, Debug)]
pub enum RerunKind {
    Cell,
    /// Every cell of the toolchain's row.
    Row,
    /// Every cell that shows the finding.
    Failing,
    /// The cell, in four environments.
    Confirm,
    /// The reduced program, in every cell.
    Reduced,
}

/// `cell` is one of the finding's failing matrix.
pub fn plan(detail: &FindingDetail, cell: &Cell, kind: RerunKind) -> Result<Vec<Job>> {
    let matrix = detail.failing_matrix();
    let applies = |cell: &&Cell| cell.state != CellState::NotApplicable;
    let job_in = |cell| detail.job_in(cell);

    match kind {
        RerunKind::Cell => Ok(vec![job_in(cell)?]),
        RerunKind::Row => those_possible(matrix.row(cell.row).iter().filter(applies).map(job_in)),
        RerunKind::Failing => those_possible(
            matrix
                .cells
                .iter()
                .filter(|cell| cell.reproduces)
                .map(job_in),
        ),
        RerunKind::Confirm => Ok(confirm::series(job_in(cell)?)),
        RerunKind::Reduced => reduced_jobs(detail),
    }
}

/// The job's own commands, with a compiler of this node in the place of theirs. It asks the node.
pub fn with_compiler(job: Job, name: &str) -> Result<Job> {
    job.with_compiler(&InstalledCompiler::find(name)?)
}

/// A cell with no job is left out, unless that leaves none.
fn those_possible(planned: impl Iterator<Item = Result<Job>>) -> Result<Vec<Job>> {
    let (mut jobs, errors): (Vec<Job>, Vec<_>) = planned.partition_result();

    let Some(first) = jobs.first_mut() else {
        let first_error = errors.into_iter().next();
        return Err(first_error.unwrap_or_else(|| anyhow!("no cell shows this finding")));
    };
    if let Some(error) = errors.first() {
        let cells = crate::text::count(errors.len(), "cell");
        first
            .caveats
            .push(format!("{cells} left out, the first because {error:#}"));
    }
    Ok(jobs)
}

fn reduced_jobs(detail: &FindingDetail) -> Result<Vec<Job>> {
    let matrix = detail.failing_matrix();
    let reduced = detail
        .failures()
        .filter(|loaded| reduced_from(loaded.program()).is_some())
        .min_by_key(|loaded| loaded.program() != detail.representative)
        .context("it has not been reduced yet")?;

    let (home, others): (Vec<&Cell>, Vec<&Cell>) = matrix
        .cells
        .iter()
        .partition(|cell| reduced.is_in(matrix, cell));
    let home = home.first().context("its cell is out of view")?;
    let at_home = detail.job_of(reduced, Run::clone(&reduced.run), home)?;

    let elsewhere = others.into_iter().map(|cell| {
        let toolchain = matrix.toolchain(cell);
        match site::replay_in_cell(
            &reduced.run,
            &detail.context.site,
            toolchain,
            matrix.target(cell),
        ) {
            Ok(run) => detail.job_of(reduced, run, cell),
            Err(_) => with_commands_of(detail.job_in(cell), &at_home),
        }
    });
    those_possible([Ok(at_home.clone())].into_iter().chain(elsewhere))
}

/// The reduced program takes the place of the one that another cell's commands name.
fn with_commands_of(of_cell: Result<Job>, reduced: &Job) -> Result<Job> {
    let mut job = of_cell?;
    job.insist_on_our_copy()?;

    let extension = |source: &Source| source.main.name.rsplit('.').next().map(str::to_lowercase);
    let compiles_others = job
        .trial
        .source
        .others
        .iter()
        .any(|file| Lang::of_file(&file.name).is_some());
    let is_one_file = reduced.trial.source.others.is_empty() && !compiles_others;
    ensure!(
        is_one_file && extension(&job.trial.source) == extension(&reduced.trial.source),
        "its commands are for another kind of program, and the site file has none"
    );

    let main = SourceFile::new(
        job.trial.source.main.name.clone(),
        reduced.trial.source.main.bytes.clone(),
    );
    job.trial.change(TrialChange::Files(Arc::new(Source {
        main,
        ..Source::default()
    })))?;

    let Run {
        program, commands, ..
    } = &reduced.trial.run;
    if commands.run.is_none() {
        job.trial.change(TrialChange::BuildOnly)?;
    }
    if toolchain::has_flag(reduced.trial.build(), FlagRole::CompileOnly) {
        job.trial
            .change(TrialChange::Flags(FlagEdit::Add("-c".into())))?;
    }

    job.trial.run.program = program.clone();
    job.original.clone_from(&reduced.original);
    Ok(job)
}
