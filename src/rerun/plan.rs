//! Plans the jobs for a finding, or for a program of the user's own.

use super::{Experiment, Job, Original, confirm, diagnose};
use crate::{
    campaign::{Context, FindingDetail, SourceSearch},
    findings::Cell,
    model::{CellState, Lang, ProgramKind, Run, Stage, Target, Toolchain},
    text::non_empty,
};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use itertools::Itertools;
use std::path::Path;

#[derive(Clone, Debug)]
pub enum RerunKind {
    Cell,
    /// Every cell of the toolchain's row.
    Row,
    /// Every cell that shows the finding.
    Failing,
    /// The cell, in four environments.
    Confirm,
    Experiment(Experiment),
    /// The experiments that could say why it fails.
    Diagnose,
    /// The reduced program, in every cell.
    Reduced,
    /// An experiment with this copy of the program.
    Edited(Vec<u8>),
}

/// `cell` is one of the finding's failing matrix.
pub fn plan(detail: &FindingDetail, cell: &Cell, kind: RerunKind) -> Result<Vec<Job>> {
    let matrix = detail.failing_matrix();
    let applies = |cell: &&Cell| cell.state != CellState::NotApplicable;

    match kind {
        RerunKind::Cell => Ok(vec![job_for_cell(detail, cell)?]),
        RerunKind::Row => jobs_for_cells(detail, matrix.row(cell.row).iter().filter(applies)),
        RerunKind::Failing => {
            jobs_for_cells(detail, matrix.cells.iter().filter(|cell| cell.reproduces))
        }
        RerunKind::Confirm => Ok(confirm::series(job_for_cell(detail, cell)?)),
        RerunKind::Experiment(experiment) => {
            experiment.jobs(job_for_cell(detail, cell)?, detail, cell)
        }
        RerunKind::Diagnose => {
            let cell = matrix.simplest_cell(cell);
            diagnose::jobs(job_for_cell(detail, cell)?, detail, cell)
        }
        RerunKind::Reduced => super::reduced::jobs(detail),
        RerunKind::Edited(bytes) => {
            Ok(vec![job_for_cell(detail, cell)?.with_edited_source(bytes)?])
        }
    }
}

/// A cell with no job is left out, unless that leaves none.
fn jobs_for_cells<'c>(
    detail: &FindingDetail,
    cells: impl Iterator<Item = &'c Cell>,
) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    let mut errors = Vec::new();
    for cell in cells {
        match job_for_cell(detail, cell) {
            Ok(job) => jobs.push(job),
            Err(error) => errors.push(error),
        }
    }

    let Some(first) = jobs.first_mut() else {
        let first_error = errors.into_iter().next();
        return Err(first_error.unwrap_or_else(|| anyhow!("no cell shows this finding")));
    };
    for error in errors {
        first.caveats.push(format!("left out: {error}"));
    }
    Ok(jobs)
}

pub(super) fn job_for_cell(detail: &FindingDetail, cell: &Cell) -> Result<Job> {
    let planned = detail.plan_run(cell)?;
    let original = planned.original;
    let program = original.program();

    let source = detail.source(program)?.clone();
    if source.is_part {
        let name = &source.main.name;
        bail!("the report holds only part of {name}; --source-root DIR can find all of it");
    }
    let was_run = original.run.last_stage() == Stage::Run
        && !original.run.failed_to_build(original.outcome());
    if planned.run.commands.run.is_none() && was_run {
        bail!("the rows give no run command for {program}");
    }

    let target_label = detail.failing_matrix().target_label(cell).into();
    let mut job = Job::new(planned.run, source, target_label, &detail.context);
    job.results = Some(original.reference.file.to_path_buf());
    take_over_hash(&mut job, &original.run);
    for name in &job.source.missing {
        job.caveats.push(format!("{name} was not found"));
    }

    let signatures = detail
        .failures()
        .filter_map(|failure| failure.reference.signature_id());
    job.same_signatures = signatures.unique().map(Into::into).collect();
    job.curated_finding = detail.finding().curated_name().map(Into::into);
    let failures = detail
        .failures()
        .filter(|failure| failure.program() == program);
    job.original = Original::of(&failures.collect_vec());
    Ok(job)
}

/// Keeps the old hash if the source is provably the same, so that the runs are weighed together.
fn take_over_hash(job: &mut Job, old: &Run) {
    job.run.program.source_hash = Some(job.source.digest());

    match &old.program.source_hash {
        Some(hash) if job.source.has_hash(hash) => job.run.program.source_hash = Some(hash.clone()),
        Some(_) => job.caveats.push(
            "the source does not match the recorded hash: it counts as an edited program".into(),
        ),
        None => {}
    }
}

/// The labels, if any, that a person has narrowed the site's cells to.
#[derive(Default)]
pub struct CellFilter {
    pub toolchain: Option<String>,
    pub target: Option<String>,
}

impl CellFilter {
    pub fn allows(&self, toolchain: &Toolchain, target: &Target) -> bool {
        let fits = |wanted: &Option<String>, names: [&str; 2]| {
            wanted
                .as_ref()
                .is_none_or(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted)))
        };
        fits(
            &self.toolchain,
            [&toolchain.compiler, &toolchain.to_string()],
        ) && fits(&self.target, [&target.gpu, &target.to_string()])
    }
}

/// A program of the user's own, on the site's cells. `column_for` gives a site's target the mode
/// that the campaign's results have for it.
pub fn jobs_for_file(
    file: &Path,
    filter: &CellFilter,
    context: &Context,
    column_for: impl Fn(Target) -> Target,
) -> Result<Vec<Job>> {
    let file = file
        .canonicalize()
        .with_context(|| format!("cannot open {}", file.display()))?;
    let lang = Lang::of_file(&file.to_string_lossy())
        .context("the file's name must end in .c, .cpp, .f90 or the like")?;

    let mut naming_it = Run::default();
    naming_it.program.source = non_empty(file.to_string_lossy());
    let source = SourceSearch::new(&naming_it, &file, context).load()?;
    let model = source.main.outline().model();

    let mut jobs = Vec::new();
    for cell in context.site.cells() {
        let toolchain = cell.toolchain.label();
        let target = column_for(cell.target.label());
        let kind = ProgramKind { lang, model };
        if filter.allows(&toolchain, &target)
            && let Some(mut run) = context.site.plan_run(&toolchain, &target, kind, "-O2 -lm")
        {
            run.program.name = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into();
            run.program.source_hash = Some(source.digest());

            let mut job = Job::new(run, source.clone(), target.to_string(), context);
            job.results = Some(context.options.paths[0].clone());
            jobs.push(job);
        }
    }

    ensure!(
        !jobs.is_empty(),
        "the site file describes no toolchain for {} {} there; `offtriage init` starts one",
        model.name(),
        lang.name()
    );
    Ok(jobs)
}
