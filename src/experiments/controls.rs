//! The experiment that runs a program's controls in its place.

use crate::{
    campaign::{FindingDetail, Job},
    findings::Cell,
    model::{Build, ControlSettings, Variation},
    text,
    trial::TrialChange,
};
use anyhow::{Result, ensure};
use std::sync::Arc;

/// `plain` is the plain rerun of the cell.
pub fn jobs(plain: &Job, detail: &FindingDetail, cell: &Cell) -> Result<Vec<Job>> {
    let program = &plain.trial.run.program.name;
    let mut jobs = Vec::new();
    for control in detail.controls(program) {
        let Some(source) = control.source else {
            continue;
        };

        let mut job = plain.clone().into_experiment(Variation::Control);
        job.insist_on_our_copy()?;
        job.original = job.original.map(|original| original.for_another_program());

        let trial = &mut job.trial;
        trial.change(TrialChange::Build(with_placeholder(
            trial.build(),
            &plain.trial.source.main.name,
        )))?;
        trial.run.program.name = control.name;
        trial.run.program.control_of = Some(program.clone());
        trial.run.program.source_hash = Some(source.digest());
        trial.source = Arc::new(source);

        // A control may need a build line of its own.
        let mut runs_here = control
            .runs
            .iter()
            .filter(|loaded| loaded.is_in(detail.matrix(), cell));
        if let Some(build) = runs_here.find_map(|loaded| loaded.run.commands.build.as_ref()) {
            trial.change(TrialChange::Build(text::clean(build).into()))?;
            trial.run.commands.use_copy_of(&trial.source.main.name);
        }
        if let Some(settings) = curated_settings(detail, cell, program) {
            trial.run.program.expected.clone_from(&settings.expected);
            trial
                .run
                .program
                .expectations
                .clone_from(&settings.expectations);
            job.use_commands(settings.commands.clone());
        }
        jobs.push(job);
    }

    ensure!(
        !jobs.is_empty(),
        "{program} has no control whose source can be found"
    );
    Ok(jobs)
}

fn curated_settings<'d>(
    detail: &'d FindingDetail,
    cell: &Cell,
    program: &str,
) -> Option<&'d ControlSettings> {
    let matrix = detail.failing_matrix();
    let curated = detail.finding().curated_for(program)?;
    let settings = curated
        .cell(matrix.toolchain(cell), matrix.target(cell))?
        .control
        .as_deref()?;
    settings.commands.build.is_some().then_some(settings)
}

/// The build with `{source}` wherever it names the source.
fn with_placeholder(build: &str, source_name: &str) -> String {
    let mut build = Build::parse(build);
    build.edit_commands(&mut |command| {
        for word in &mut command.arguments {
            if word.value().trim_start_matches("./") == source_name {
                word.written = "{source}".into();
            }
        }
    });
    build.to_string()
}
