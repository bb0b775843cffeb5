//! The commands that would run a finding's program in a cell, for recipes, and the jobs that do.

use super::{FindingDetail, LoadedRun};
use crate::{
    campaign::{Destination, Job, RowsFile},
    findings::Cell,
    model::{Commands, Platform, Program, Run, Stage, reduced_from},
    site,
    trial::{CopyState, FailedRun, OriginalFailure, TrialChange},
};
use anyhow::{Result, bail};
use itertools::Itertools;
use std::sync::Arc;

/// A run that could be started in a cell.
pub struct PlannedRun<'d> {
    /// It has labels and commands, but no results.
    pub run: Run,
    /// The run whose program it is.
    pub original: &'d LoadedRun,
}

impl FindingDetail {
    /// Uses the commands of the cell's own run. If it has none, those of another cell's run are
    /// rewritten for it, by the site file.
    pub fn plan_run(&self, cell: &Cell) -> Result<PlannedRun<'_>> {
        let own = self.run_for(cell);
        let original = own
            .or(self.representative_run())
            .ok_or_else(|| self.unreadable())?;

        let matrix = self.failing_matrix();
        let site = &self.context.site;
        let model = match own {
            Some(own) if own.run.commands.build.is_some() => Run::clone(&own.run),
            _ => site::replay_in_cell(
                &original.run,
                site,
                matrix.toolchain(cell),
                matrix.target(cell),
            )?,
        };
        Ok(PlannedRun {
            run: self.without_results(original, model),
            original,
        })
    }

    /// The plain rerun of a cell of the failing matrix.
    pub fn job_in(&self, cell: &Cell) -> Result<Job> {
        let planned = self.plan_run(cell)?;
        self.job_of(planned.original, planned.run, cell)
    }

    /// A job for the program of `original`, with the labels and commands of `model`.
    pub fn job_of(&self, original: &LoadedRun, model: Run, cell: &Cell) -> Result<Job> {
        let program = original.program();
        let source = Arc::new(self.source(program)?.clone());
        if source.is_part {
            let name = &source.main.name;
            bail!("the report holds only part of {name}; --source-root DIR can find all of it");
        }
        let was_run = original.run.last_stage() == Stage::Run
            && !original.run.failed_to_build(original.outcome());
        if model.commands.run.is_none() && was_run {
            bail!("the rows give no run command for {program}");
        }

        let target_label = self.failing_matrix().target_label(cell).into();
        let run = self.without_results(original, model);
        let mut job = Job::new(run, source.clone(), target_label, &self.context);
        job.destination = Destination::RerunsOf(original.reference.file.to_path_buf());
        job.curated_finding = self.finding().curated_name().map(Into::into);
        job.original = Some(self.original_failure(original));

        take_over_hash(&mut job, &original.run);
        for name in &source.missing {
            job.caveats.push(format!("{name} was not found"));
        }

        // A reduced program and its controls are of our own editing, so they are confined.
        let controlled = original.run.program.control_of.as_deref();
        if reduced_from(controlled.unwrap_or(program)).is_some() {
            job.trial.change(TrialChange::Files(source))?;
        }
        Ok(job)
    }

    /// What the finding's failures ask of a new run of this run's program.
    pub fn original_failure(&self, loaded: &LoadedRun) -> OriginalFailure {
        let of_program = self
            .failures()
            .filter(|failure| failure.program() == loaded.program());
        let failed = of_program.map(|failure| FailedRun {
            run: &failure.run,
            outcome: failure.outcome(),
        });
        let mut original = OriginalFailure::of(&failed.collect_vec());

        let signatures = self
            .failures()
            .filter_map(|failure| failure.reference.signature_id());
        original.signatures = signatures.unique().map(Into::into).collect();

        // The source is that of one of the program's runs, and those may be of several versions.
        let mut runs = self.runs.iter().filter(|other| {
            other.program() == loaded.program() && !other.run.origin.is_rerun
                || std::ptr::eq(*other, loaded)
        });
        if self
            .source(loaded.program())
            .is_ok_and(|source| runs.all(|other| RowsFile::is_damaged(source, &other.run)))
        {
            original.copy = CopyState::Damaged;
        }
        original
    }

    fn without_results(&self, original: &LoadedRun, model: Run) -> Run {
        let old = &original.run;
        let Run {
            platform, commands, ..
        } = model;

        let mut run = Run {
            program: Program {
                name: old.program.name.clone(),
                lang: old.program.lang,
                model: old.program.model,
                control_of: old.program.control_of.clone(),
                offload: old.program.offload,
                expected: old.program.expected.clone(),
                expectations: old.program.expectations.clone(),
                ..Program::default()
            },
            platform: Platform {
                compiler: platform.compiler,
                version: platform.version,
                gpu: platform.gpu,
                mode: platform.mode,
                arch: platform.arch,
                ..Platform::default()
            },
            commands: Commands {
                variant: old.commands.variant.clone(),
                ..commands
            },
            ..Run::default()
        };

        // If a file is missing from our copy, the original on disk is the better bet.
        if let Ok(source) = self.source(original.program())
            && source.missing.is_empty()
            && !source.has_layout
        {
            run.commands.use_copy_of(&source.main.name);
        }
        run
    }
}

/// Keeps the old hash if the source is provably the same, so that the runs are weighed together.
fn take_over_hash(job: &mut Job, old: &Run) {
    let source = &job.trial.source;
    let hash = &mut job.trial.run.program.source_hash;
    *hash = Some(source.digest());

    match &old.program.source_hash {
        Some(old_hash) if source.has_hash(old_hash) => *hash = Some(old_hash.clone()),
        Some(_) => job.caveats.push(
            "the source does not match the recorded hash: it counts as an edited program".into(),
        ),
        None => {}
    }
}
