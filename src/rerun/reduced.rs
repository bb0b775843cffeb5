//! Plans the runs of a reduced program in every cell of its finding's matrix.

use super::{Job, flags, plan::job_for_cell};
use crate::{
    campaign::FindingDetail,
    findings::Cell,
    model::{Build, Lang, Model, ProgramKind, reduced_from},
    source::{Source, SourceFile},
    text::{OrEmpty, regex},
};
use anyhow::{Context, Result, ensure};

pub fn jobs(detail: &FindingDetail) -> Result<Vec<Job>> {
    let matrix = detail.failing_matrix();
    let reduced = detail
        .failures()
        .filter(|loaded| reduced_from(loaded.program()).is_some());
    let reduced = reduced
        .min_by_key(|loaded| loaded.program() != detail.representative)
        .context("it has not been reduced yet")?;

    let home = matrix
        .cells
        .iter()
        .find(|cell| reduced.is_in(matrix, cell))
        .context("its cell is out of view")?;
    let mut own = job_for_cell(detail, home)?;
    own.run.program.name = reduced.program().into();
    own.run.commands = reduced.run.commands.clone();
    own.source = detail.source(reduced.program())?.clone();
    own.run.program.source_hash = Some(own.source.digest());

    let mut jobs = Vec::new();
    for cell in matrix
        .cells
        .iter()
        .filter(|cell| !reduced.is_in(matrix, cell))
    {
        match job_in(detail, cell, &own) {
            Ok(job) => jobs.push(job),
            Err(error) => own
                .caveats
                .push(format!("{} is left out: {error}", matrix.label(cell))),
        }
    }

    jobs.insert(0, own);
    Ok(jobs)
}

/// The site file's commands for the cell or, without those, the cell's own.
fn job_in(detail: &FindingDetail, cell: &Cell, own: &Job) -> Result<Job> {
    ensure!(
        own.source.others.is_empty(),
        "the reduced program has several files"
    );
    let matrix = detail.failing_matrix();
    let program = &own.run.program;
    let own_build = own.run.commands.build.or_empty();

    let kind = ProgramKind {
        lang: program.lang.unwrap_or(Lang::C),
        model: program.model.unwrap_or(Model::Openmp),
    };
    let portable = Build::parse(own_build)
        .arguments()
        .filter(|flag| regex!(r"^-(?:[DU]\w[\w=]*|O\w*|std=[\w+]+|l\w+)$").is_match(flag))
        .collect::<Vec<_>>();

    let mut job = match detail.context.site.plan_run(
        matrix.toolchain(cell),
        matrix.target(cell),
        kind,
        &portable.join(" "),
    ) {
        Some(run) => Job::new(
            run,
            own.source.clone(),
            matrix.target_label(cell).into(),
            &detail.context,
        ),
        None => with_source_of(job_for_cell(detail, cell)?, own)?,
    };

    if own.run.commands.run.is_none() {
        job.run.commands.run = None;
    }
    if Build::parse(own_build).arguments().any(|word| word == "-c") {
        job.run.commands.build = Some(flags::with_added(job.run.commands.build.or_empty(), "-c")?);
    }

    job.run.program = program.clone();
    job.results.clone_from(&own.results);
    job.same_signatures.clone_from(&own.same_signatures);
    job.curated_finding.clone_from(&own.curated_finding);
    job.original = own.original.clone();
    Ok(job)
}

/// The reduced program takes the place of the one that the job's commands name.
fn with_source_of(mut job: Job, own: &Job) -> Result<Job> {
    job.insist_on_our_copy()?;
    let extension = |source: &Source| source.main.name.rsplit('.').next().map(str::to_lowercase);
    let compiles_others = job
        .source
        .others
        .iter()
        .any(|file| Lang::of_file(&file.name).is_some());
    ensure!(
        extension(&job.source) == extension(&own.source) && !compiles_others,
        "its commands are for another kind of program, and the site file has none"
    );

    let name = job.source.main.name.clone();
    job.source = Source {
        main: SourceFile {
            name,
            bytes: own.source.main.bytes.clone(),
        },
        ..Source::default()
    };
    Ok(job)
}
