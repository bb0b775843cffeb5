//! Plans the jobs that put the user's own programs through every toolchain and target.

mod programs;

use crate::{
    campaign::{Context, Destination, Job, RowsFile},
    config::{Site, SiteCell},
    exec::{Gpu, JobEnding, StopSignal, Workload, node},
    formats,
    model::{Model, ProgramKind, Target},
    site, text,
    toolchain::{self, FlagRole},
    trial::{Runner, TrialChange},
    watch,
};
use anyhow::{Result, bail, ensure};
use foldhash::HashSet;
use itertools::Itertools;
use programs::FoundProgram;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// What the user wants run.
#[derive(Default)]
pub struct RunRequest {
    pub programs: Vec<PathBuf>,
    /// The results that the rows are to join.
    pub results: PathBuf,
    pub include_folders: Vec<PathBuf>,
    pub flags: String,
    /// The labels, if any, that the site's cells are narrowed to.
    pub toolchain: Option<String>,
    pub target: Option<String>,
    pub run_seconds: Option<u64>,
    pub only_compiles: bool,
}

/// The jobs of a request, program by program.
pub struct RunPlan {
    pub program_count: usize,
    pub jobs: Vec<Job>,
}

impl RunRequest {
    fn allows(&self, cell: &SiteCell) -> bool {
        self.toolchain
            .as_ref()
            .is_none_or(|name| cell.toolchain.label().is_called(name))
            && self
                .target
                .as_ref()
                .is_none_or(|name| cell.target.is_called(name))
    }

    fn flags_for(&self, program: &FoundProgram) -> String {
        let mut flags = Vec::new();
        if !toolchain::has_flag(&self.flags, FlagRole::Optimisation) {
            flags.push("-O2".into());
        }
        flags.push(self.flags.clone());
        flags.extend(
            program
                .include_folders
                .iter()
                .map(|folder| format!("-I{folder}")),
        );
        flags.extend(program.more_sources.iter().cloned());

        // With `-c`, a compiler takes one source for one output. Its modules then need a pass of their own.
        if program.has_main {
            flags.push("-lm".into());
        } else if program.more_sources.is_empty() {
            flags.push("-c".into());
        } else {
            flags.push("-shared -fPIC".into());
        }
        flags.join(" ")
    }
}

impl RunPlan {
    /// It runs no command of a site file. `column_for` gives a site's target the mode that the
    /// results have for it.
    pub fn new(
        request: &RunRequest,
        context: &Context,
        column_for: impl Fn(Target) -> Target,
    ) -> Result<Self> {
        let programs = programs::find(request)?;
        let mut site: Site = context.site.clone();
        if site.toolchains.is_empty() {
            site = site::local_site(&context.runner(Workload::Search, None))?;
        }

        let gpu = node::gpu();
        let cells = site
            .cells()
            .filter(|cell| request.allows(cell))
            .collect_vec();
        let mut jobs = Vec::new();
        for (program, &cell) in itertools::iproduct!(&programs, &cells) {
            let column = column_for(cell.target.label());
            let kind = ProgramKind {
                lang: program.lang,
                model: program.model,
            };
            let flags = [
                flags_for_directives(program, cell, request, context),
                request.flags_for(program),
            ]
            .join(" ");
            let Some(mut run) = cell.plan_run(&column, kind, flags.trim_start()) else {
                continue;
            };

            run.program.name.clone_from(&program.name);
            run.program.source_hash = Some(program.source.digest());
            run.commands.run_seconds = request.run_seconds;
            if !program.has_main || request.only_compiles || !can_run(cell, gpu.as_ref()) {
                run.commands.run = None;
            }
            if let (Some(command), Some(assignment)) = (&mut run.commands.run, &program.variable) {
                *command = format!("{assignment} {command}");
            }

            let mut job = Job::new(run, program.source.clone(), column.to_string(), context);
            job.destination = Destination::Results(std::path::absolute(&request.results)?);
            job.trial
                .launcher
                .take_if(|_| job.trial.run.commands.run.is_none());
            jobs.push(job);
        }

        ensure!(
            !jobs.is_empty(),
            "no toolchain here builds these programs for that target; `offtriage doctor` says what was found"
        );
        Ok(Self {
            program_count: programs.len(),
            jobs,
        })
    }

    /// Takes out the jobs that the results have a row for already, and returns how many those are.
    /// It asks each compiler for its release, so the site file has to be approved.
    pub fn leave_out_done(
        &mut self,
        results: &Path,
        runner: &Runner,
        stop: &StopSignal,
    ) -> Result<usize> {
        let done = finished_trials(results);
        let count_before = self.jobs.len();

        let mut banners = foldhash::HashMap::default();
        for mut job in std::mem::take(&mut self.jobs) {
            let key = (job.cell_label(), job.trial.run.program.lang);
            if !banners.contains_key(&key) {
                banners.insert(key.clone(), banner_for(&job, runner, stop)?);
            }

            let run = &mut job.trial.run;
            run.platform.banner.clone_from(&banners[&key]);
            run.program.build_root =
                Some(RowsFile::folder_for(&job.trial.source, &run.program.name));
            if !done.contains(&trial_key(&serde_json::from_str(&formats::to_row(run))?)) {
                self.jobs.push(job);
            }
        }
        Ok(count_before - self.jobs.len())
    }

    /// Each cell that has work, with how it is run.
    pub fn cell_lines(&self) -> Vec<String> {
        let by_cell = self.jobs.iter().into_group_map_by(|job| job.cell_label());
        let mut lines = Vec::new();

        for label in self.jobs.iter().map(Job::cell_label).unique() {
            let jobs = &by_cell[&label];
            let runs = |job: &&Job| job.trial.run.commands.run.is_some();
            let how = if jobs.iter().any(|job| job.trial.launcher.is_some()) {
                "build here, and run through the launcher"
            } else if jobs.iter().any(runs) {
                "build and run"
            } else {
                "build only"
            };
            let programs = text::count(jobs.len(), "program");
            lines.push(format!("{label}: {programs}, {how}"));
        }
        lines
    }
}

/// The flags that a program's directives need beyond those of its model.
fn flags_for_directives(
    program: &FoundProgram,
    cell: SiteCell,
    request: &RunRequest,
    context: &Context,
) -> String {
    let kind = |model| ProgramKind {
        lang: program.lang,
        model,
    };
    let mut flags = Vec::new();

    let has_openmp = program
        .outline
        .directives
        .iter()
        .any(|directive| directive.model == Model::Openmp);
    let of_openmp = cell.flags(kind(Model::Openmp)).unwrap_or_default();
    if has_openmp && program.model != Model::Openmp {
        let arguments = toolchain::Argument::parse(&of_openmp).into_iter();
        flags.extend(
            arguments
                .filter(|argument| argument.is(FlagRole::Openmp))
                .map(|argument| argument.written()),
        );
    }

    // The user's own choice of a version stands.
    let compiler = cell.toolchain.label().compiler;
    if let Some(flag) = context
        .knowledge()
        .version_flag(&compiler, &program.outline)
    {
        let start = flag.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if !of_openmp.contains(start) && !request.flags.contains(start) {
            flags.push(flag);
        }
    }
    flags.join(" ")
}

/// `gpu` is that of this node.
fn can_run(cell: SiteCell, gpu: Option<&Gpu>) -> bool {
    let label = cell.target.label();
    label.is_host()
        || cell.target.launcher().is_some()
        || gpu.is_some_and(|gpu| gpu.is(&label.gpu, cell.target.arch()))
}

/// Every trial asks its compiler for the banner, so this is one whose build ends before it begins.
fn banner_for(job: &Job, runner: &Runner, stop: &StopSignal) -> Result<Option<String>> {
    let no_build = TrialChange::Build(format!("exit; {}", job.trial.build()));
    let mut trial = job.trial.with([no_build, TrialChange::BuildOnly])?;
    trial.launcher = None;

    let handle = runner.submit(trial);
    let seen = runner.wait(&handle, stop)?;
    if let JobEnding::SetupFailed { line, log } = &seen.ending {
        bail!(
            "{}: `{line}` failed: {}",
            job.cell_label(),
            text::one_line(log)
        );
    }
    Ok(seen.node.banner.clone())
}

/// What two rows share if they are of the same trial.
fn trial_key(row: &Value) -> String {
    let keys = "program build_root banner gpu mode setup build run".split(' ');
    keys.map(|key| &row[key]).join("\n")
}

/// A trial that met a set-up problem is not finished.
fn finished_trials(results: &Path) -> HashSet<String> {
    let mut keys = HashSet::default();
    let is_ours = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"run-"))
    };

    for path in watch::files_in(results).into_iter().filter(is_ours) {
        let Ok(file) = std::fs::File::open(path) else {
            continue;
        };

        let lines = std::io::BufRead::lines(std::io::BufReader::new(file)).map_while(Result::ok);
        for row in lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()) {
            if row["outcome"] != "environment" {
                keys.insert(trial_key(&row));
            }
        }
    }
    keys
}
