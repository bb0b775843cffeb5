//! Which program is to be built for which cell, and where it is to run.

use super::programs::{self, Program};
use crate::{
    campaign::Context,
    capture::RowsFile,
    config::{Launcher, Limits, Site, SiteCell},
    exec::{self, Gpu, StopSignal, Variables, node},
    formats,
    model::{ProgramKind, Run},
    rerun::{CellFilter, init},
    source::Source,
    text::{self, OrEmpty},
    toolchain, watch,
};
use anyhow::{Result, anyhow, ensure};
use foldhash::HashSet;
use itertools::Itertools;
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub struct Request {
    pub programs: Vec<PathBuf>,
    pub results: PathBuf,
    pub include_folders: Vec<PathBuf>,
    pub flags: String,
    pub filter: CellFilter,
    pub threads: usize,
    pub run_seconds: Option<u64>,
    pub only_compiles: bool,
    /// What the folder has a row for already is run again.
    pub repeats: bool,
}

pub struct Plan {
    pub results: PathBuf,
    pub program_count: usize,
    pub cells: Vec<Cell>,
    pub trials: Vec<PlannedTrial>,
    /// How many trials the folder has a row for already.
    pub done_before: usize,
    pub(super) threads: usize,
    pub(super) limits: Limits,
}

pub struct Cell {
    /// Such as `GCC 12.2.0, H100`.
    pub label: String,
    pub place: Place,
    pub(super) setup: Vec<String>,
    pub(super) variables: Variables,
    pub(super) banner: Option<String>,
    pub(super) launcher: Option<Launcher>,
    /// This node's, if the cell runs on it.
    pub(super) gpu: Option<Gpu>,
}

/// Where a cell's programs run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Here,
    Launcher,
    /// They are only built.
    Nowhere,
}

pub struct PlannedTrial {
    pub(super) cell: usize,
    /// It has labels and commands, but no results.
    pub(super) run: Run,
    pub(super) source: Arc<Source>,
}

impl Plan {
    /// It runs the site file's set-up lines, so that file has to be approved.
    pub fn new(request: &Request, context: &Context, stop: &StopSignal) -> Result<Self> {
        let programs = programs::find(
            &request.programs,
            &request.include_folders,
            &request.results,
        )?;
        let site = if context.site.toolchains.is_empty() {
            init::local_site()?
        } else {
            context.site.clone()
        };
        let mut limits = context.limits();
        limits.run_seconds = request.run_seconds.unwrap_or(limits.run_seconds);

        let mut plan = Self {
            results: std::path::absolute(&request.results)?,
            program_count: programs.len(),
            cells: Vec::new(),
            trials: Vec::new(),
            done_before: 0,
            threads: request.threads,
            limits,
        };

        let gpu = node::gpu();
        let allows = |cell: &SiteCell| {
            request
                .filter
                .allows(&cell.toolchain.label(), &cell.target.label())
        };
        let site_cells = site.cells().filter(allows).collect_vec();
        for &site_cell in &site_cells {
            plan.cells.push(Cell::new(site_cell, gpu.as_ref(), request));
        }

        let done = if request.repeats {
            HashSet::default()
        } else {
            finished_trials(&plan.results)
        };
        for program in &programs {
            plan.add_trials(program, &site, &site_cells, request, &done)?;
        }
        ensure!(
            plan.trials.len() + plan.done_before > 0,
            "no toolchain here builds these programs for that target; `offtriage doctor` says what was found"
        );

        for (position, cell) in plan.cells.iter_mut().enumerate() {
            if let Some(first) = plan.trials.iter().find(|trial| trial.cell == position) {
                cell.set_up(&first.run, stop)?;
            }
        }
        Ok(plan)
    }

    /// Each cell that has work, with how it is run.
    pub fn cell_lines(&self) -> Vec<String> {
        let counts = self.trials.iter().map(|trial| trial.cell).counts();
        let mut lines = Vec::new();

        for (position, count) in counts.into_iter().sorted() {
            let cell = &self.cells[position];
            let how = match cell.place {
                Place::Here => "build and run",
                Place::Launcher => "build here, and run through the launcher",
                Place::Nowhere => "build only",
            };
            lines.push(format!(
                "{}: {}, {how}",
                cell.label,
                text::count(count, "program")
            ));
        }
        lines
    }

    fn add_trials(
        &mut self,
        program: &Program,
        site: &Site,
        site_cells: &[SiteCell],
        request: &Request,
        done: &HashSet<String>,
    ) -> Result<()> {
        let source = Arc::new(program.source.clone());
        let kind = ProgramKind {
            lang: program.lang,
            model: program.model,
        };
        let mut stored = Run::default();
        stored.program.name.clone_from(&program.name);
        RowsFile::store_source(&self.results, &source, &mut stored)?;

        for (position, site_cell) in site_cells.iter().enumerate() {
            let flags = flags_for(program, request);
            let Some(mut run) = site.plan_run(
                &site_cell.toolchain.label(),
                &site_cell.target.label(),
                kind,
                &flags,
            ) else {
                continue;
            };

            run.program = crate::model::Program {
                lang: run.program.lang,
                model: run.program.model,
                ..stored.program.clone()
            };
            if !program.has_main || self.cells[position].place == Place::Nowhere {
                run.commands.run = None;
            }
            if let (Some(command), Some(assignment)) = (
                &mut run.commands.run,
                formats::variable_of_test(&program.name),
            ) {
                *command = format!("{assignment} {command}");
            }

            if done.contains(&trial_key(&serde_json::from_str(&formats::to_row(&run))?)) {
                self.done_before += 1;
            } else {
                self.trials.push(PlannedTrial {
                    cell: position,
                    run,
                    source: source.clone(),
                });
            }
        }
        Ok(())
    }
}

impl Cell {
    fn new(site_cell: SiteCell, gpu: Option<&Gpu>, request: &Request) -> Self {
        let target = site_cell.target;
        let label = target.label();
        let launcher = target.launcher();
        let gpu = gpu.filter(|gpu| gpu.is(&label.gpu, target.arch())).cloned();

        let place = if request.only_compiles || target.is_build_only() {
            Place::Nowhere
        } else if launcher.is_some() {
            Place::Launcher
        } else if label.is_host() || gpu.is_some() {
            Place::Here
        } else {
            Place::Nowhere
        };
        Self {
            label: format!("{}, {label}", site_cell.toolchain.label()),
            place,
            setup: Vec::new(),
            variables: Variables::new(),
            banner: None,
            launcher,
            gpu,
        }
    }

    /// Loading modules takes a second or more, so it is done once for all the cell's programs.
    fn set_up(&mut self, run: &Run, stop: &StopSignal) -> Result<()> {
        self.setup.clone_from(&run.commands.setup);
        self.variables = exec::variables_after(&self.setup, Path::new("."), stop)
            .map_err(|cause| anyhow!("{}: {cause}", self.label))?;

        let question = toolchain::version_command(run.commands.build.or_empty());
        self.banner = question
            .and_then(|question| text::non_empty(node::ask_with(&question, &self.variables)));
        Ok(())
    }
}

fn flags_for(program: &Program, request: &Request) -> String {
    let mut flags = Vec::new();
    if !text::regex!(r"(?:^|\s)-O").is_match(&request.flags) {
        flags.push("-O2".into());
    }
    flags.push(request.flags.clone());
    flags.extend(
        program
            .include_folders
            .iter()
            .map(|folder| format!("-I{folder}")),
    );

    // With `-c`, a compiler takes one source for one output. Its modules then need a pass of their own.
    if program.has_main {
        flags.extend(program.more_sources.iter().cloned());
        flags.push("-lm".into());
    } else if program.more_sources.is_empty() {
        flags.push("-c".into());
    } else {
        flags.extend(program.more_sources.iter().cloned());
        flags.push("-shared -fPIC".into());
    }
    flags.join(" ")
}

/// What two rows share if they are of the same trial.
fn trial_key(row: &Value) -> String {
    [
        "program",
        "build_root",
        "compiler",
        "gpu",
        "mode",
        "setup",
        "build",
        "run",
    ]
    .map(|key| row[key].to_string())
    .join("\n")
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
