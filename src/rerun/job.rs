//! What to run for a cell, and the script that runs it.

use crate::{
    campaign::{Cell, RunRole},
    config::{Launcher, Limits},
    model::{CellState, Lang, Model, Oracle, Outcome, Run, Stage, Target},
    signature::VerdictLine,
    text::{self, quote},
    workspace::{Context, Dossier, LoadedRun, Source},
};
use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// How much of each end of a stream is kept.
pub const KEPT_BYTES: usize = 32 << 10;

#[derive(Clone, Debug)]
pub struct Job {
    /// The row to be: labels and commands, but no results.
    pub run: Run,
    pub source: Source,
    /// The label of the target that was asked for.
    pub target: String,
    pub launcher: Option<Launcher>,
    pub limits: Limits,
    /// The signatures that count as the same failure.
    pub same: Vec<String>,
    /// The declared finding that the same failure belongs to.
    pub declared: String,
    /// Only the harness could tell that the original run was wrong.
    pub needs_oracle: bool,
    /// Where its row goes. Nowhere, for a mere check of the site.
    pub rows_folder: Option<PathBuf>,
    pub keep_folder: bool,
    /// Jobs of one series run one after another.
    pub series: Option<u64>,
    /// What the user should know before approving it.
    pub caveats: Vec<String>,
}

/// Which cells to rerun.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Cell,
    Row,
    Failing,
}

impl Job {
    pub fn new(
        run: Run,
        source: Source,
        target: String,
        results: Option<&Path>,
        context: &Context,
    ) -> Self {
        // What the user approves has to be what runs.
        let visible = |command: &String| text::clean(command).into_owned();
        let run = Run {
            setup: run.setup.iter().map(visible).collect(),
            build: visible(&run.build),
            run: visible(&run.run),
            rerun: true,
            ..run
        };
        Self {
            launcher: context
                .site
                .target(&run.target())
                .and_then(|target| target.launcher()),
            limits: context.limits(),
            same: Vec::new(),
            declared: String::new(),
            needs_oracle: false,
            rows_folder: results.map(|results| rows_folder(results, context)),
            keep_folder: false,
            series: None,
            caveats: Vec::new(),
            run,
            source,
            target,
        }
    }

    /// A cell with no job is left out of a row or of the failing cells, unless that leaves none.
    pub fn for_scope(dossier: &Dossier, cell: &Cell, scope: Scope) -> Result<Vec<Self>> {
        let cells = dossier
            .failing_matrix()
            .cells
            .iter()
            .filter(|other| match scope {
                Scope::Cell => (other.row, other.column) == (cell.row, cell.column),
                Scope::Row => other.row == cell.row && other.state != CellState::NotApplicable,
                Scope::Failing => other.shows_it,
            });
        let (mut jobs, errors): (Vec<Self>, Vec<_>) = cells
            .map(|cell| Self::for_cell(dossier, cell))
            .partition_result();
        match jobs.first_mut() {
            Some(first) => first
                .caveats
                .extend(errors.iter().map(|error| format!("left out: {error}"))),
            None => {
                return Err(errors
                    .into_iter()
                    .next()
                    .unwrap_or_else(|| anyhow::anyhow!("no cell shows this finding")));
            }
        }
        Ok(jobs)
    }

    pub fn for_cell(dossier: &Dossier, cell: &Cell) -> Result<Self> {
        let (matrix, context) = (dossier.failing_matrix(), &dossier.context);
        let (run, evidence) = dossier.commands_for(cell)?;
        let old = &evidence.run;
        let source = dossier.source(&old.program)?.clone();
        ensure!(
            !source.is_part,
            "the report holds only part of {}; --source-root DIR can find all of it",
            source.name
        );
        let mut job = Self::new(
            run,
            source,
            matrix.target(cell).into(),
            Some(&evidence.pick.file),
            context,
        );
        job.take_hash(old);
        let failures = dossier
            .runs
            .iter()
            .filter(|evidence| evidence.part == RunRole::Reproduces);
        job.same = failures
            .clone()
            .filter_map(|evidence| Some(evidence.pick.signature.as_ref()?.id.clone()))
            .unique()
            .collect();
        job.needs_oracle = failures
            .filter(|evidence| evidence.run.program == job.run.program)
            .any(needs_oracle);
        job.declared = dossier
            .finding()
            .declared
            .as_ref()
            .map(|declared| declared.name.clone())
            .unwrap_or_default();
        job.caveats.extend(
            job.source
                .missing
                .iter()
                .map(|name| format!("{name} was not found")),
        );
        if job.run.run.is_empty() && old.last_stage() == Stage::Run {
            bail!("the rows give no run command for {}", job.run.program);
        }
        Ok(job)
    }

    /// A program of the user's own, on the site's cells that fit the labels.
    pub fn for_file(
        file: &Path,
        context: &Context,
        column_for: impl Fn(Target) -> Target,
        only_toolchain: Option<&str>,
        only_target: Option<&str>,
    ) -> Result<Vec<Self>> {
        let file = file
            .canonicalize()
            .with_context(|| format!("cannot open {}", file.display()))?;
        let lang = Lang::of_file(&file.to_string_lossy())
            .context("the file's name must end in .c, .cpp, .f90 or the like")?;
        let source = Source::load(
            &Run {
                source: file.display().to_string(),
                ..Run::default()
            },
            &file,
            None,
        )
        .map_err(anyhow::Error::msg)?;
        let model =
            if text::regex!(r"(?im)^\s*(?:#\s*pragma\s+|[!c*]\$)acc\b").is_match(&source.text()) {
                Model::Openacc
            } else {
                Model::Openmp
            };
        let fits = |wanted: Option<&str>, names: [&str; 2]| {
            wanted.is_none_or(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let cells = context
            .site
            .cells()
            .map(|(toolchain, target)| (toolchain.label(), column_for(target.label())));
        let cells = cells.filter(|(toolchain, target)| {
            fits(
                only_toolchain,
                [&toolchain.compiler, &toolchain.to_string()],
            ) && fits(only_target, [&target.gpu, &target.to_string()])
        });
        let jobs = cells.filter_map(|(toolchain, target)| {
            let commands = context
                .site
                .commands(&toolchain, &target, lang, model, "-O2 -lm")?;
            let run = Run {
                program: file.file_stem()?.to_string_lossy().into(),
                source_hash: text::sha256(&source.bytes),
                ..commands
            };
            Some(Self::new(
                run,
                source.clone(),
                target.to_string(),
                Some(&context.options.paths[0]),
                context,
            ))
        });
        let jobs = jobs.collect_vec();
        ensure!(
            !jobs.is_empty(),
            "the site file describes no toolchain for {} {} there; `offtriage init` starts one",
            model.name(),
            lang.name()
        );
        Ok(jobs)
    }

    /// Keeps the old hash if the source is provably the same, so that the runs combine.
    fn take_hash(&mut self, old: &Run) {
        self.run.source_hash = match old.source_hash.as_str() {
            hash if self.source.has_hash(hash) => hash.into(),
            hash => {
                self.caveats.extend(
                    (!hash.is_empty())
                        .then(|| "the source does not match the recorded hash: it counts as an edited program".into()),
                );
                text::sha256(&self.source.bytes)
            }
        };
    }

    /// Such as `GCC 12.2.0, H100 (O0)`.
    pub fn label(&self) -> String {
        let detail = match (self.run.experiment, self.series) {
            (true, _) => format!(" ({})", self.run.variant),
            (_, Some(_)) => format!(" (env {})", self.run.env),
            _ => String::new(),
        };
        format!("{}, {}{detail}", self.run.toolchain(), self.target)
    }

    pub fn build_command(&self) -> String {
        self.run.build.replace("{source}", &self.source.name)
    }

    /// Every command that comes from rows or settings, for the user to approve.
    pub fn commands(&self) -> Vec<String> {
        let launcher = self.launcher.iter().flat_map(|launcher| {
            let other_node = launcher.other_node.as_ref().filter(|_| self.run.env == "c");
            let parts = [
                ("launcher", Some(&launcher.command)),
                ("to cancel", launcher.cancel.as_ref()),
                ("for another node", other_node),
            ];
            parts
                .into_iter()
                .filter_map(|(what, command)| Some(format!("# {what}: {}", command?)))
        });
        let own = self
            .run
            .setup
            .iter()
            .cloned()
            .chain([self.build_command(), self.run.run.clone()]);
        launcher
            .chain(own)
            .filter(|line| !line.is_empty())
            .collect()
    }

    /// `notes` is the folder for the script's notes, and `folder` the one to build in.
    pub fn script(&self, notes: &Path, folder: &Path) -> String {
        let values = [
            ("job", notes.display().to_string()),
            ("folder", folder.display().to_string()),
            ("kept", KEPT_BYTES.to_string()),
            ("version", super::probe::version_command(&self.run.build)),
            (
                "wants_gpu",
                if self.run.on_host() { "" } else { "yes" }.into(),
            ),
            ("build", self.build_command()),
            ("run", self.run.run.replace("{source}", &self.source.name)),
            ("build_seconds", self.limits.build_seconds.to_string()),
            ("run_seconds", self.limits.run_seconds.to_string()),
        ];
        let values = values
            .iter()
            .map(|(name, value)| format!("_ot_{name}={}", quote(value)))
            .join("\n");
        let setup = self.run.setup.iter().map(|line| quote(line)).join(" ");
        format!(
            "#!/bin/bash\n{values}\n_ot_setup=({setup})\n\n{}",
            include_str!("job.sh")
        )
    }
}

/// Whether nothing that a rerun can see says that the run was wrong.
fn needs_oracle(evidence: &LoadedRun) -> bool {
    let run = &evidence.run;
    let stated = matches!(run.oracle, Some(Oracle::Exact(outcome) | Oracle::Coarse(outcome)) if outcome != Outcome::Pass);
    let shows_itself = run.exit.is_some_and(|status| status != 0)
        || !run.signal.is_empty()
        || run.timed_out
        || VerdictLine::of(run).is_present();
    let judged_by_text = matches!(
        evidence.pick.outcome,
        Outcome::WrongAnswer | Outcome::Unsupported
    ) || run.exit == Some(0);
    stated
        && judged_by_text
        && (!shows_itself || evidence.pick.outcome == Outcome::Unsupported && run.exit == Some(0))
        && run.expected.is_empty()
}

/// Beside the reruns of the file that the run came from, so that they load together.
fn rows_folder(results: &Path, context: &Context) -> PathBuf {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let opened = &context.options.paths;
    let earlier_rerun = opened
        .iter()
        .flat_map(|path| context.state.rerun_folders(path).into_iter().take(1))
        .any(|folder| results.starts_with(folder));
    if earlier_rerun {
        return results.with_file_name("");
    }
    let inside = opened.iter().find_map(|path| {
        Some((
            path,
            results
                .strip_prefix(path)
                .map(Path::to_owned)
                .or(real(results).strip_prefix(real(path)).map(Path::to_owned))
                .ok()?,
        ))
    });
    let (path, inside) = inside.unwrap_or((&opened[0], PathBuf::new()));
    context
        .state
        .rerun_folders(path)
        .swap_remove(0)
        .join(inside)
        .components()
        .collect()
}
