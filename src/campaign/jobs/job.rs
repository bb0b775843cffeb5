//! One job: a trial whose result is shown to the user, and saved as a row.

use crate::{
    campaign::Context,
    model::{Commands, Environment, HOST, Run, Variation},
    site::{self, InstalledCompiler},
    source::Source,
    text::{self, OrEmpty},
    toolchain,
    trial::{OriginalFailure, Trial},
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// A trial, with what counts as the same failure and where its row goes.
#[derive(Clone, Debug)]
pub struct Job {
    pub trial: Trial,
    /// None for a program that is not known to have failed.
    pub original: Option<OriginalFailure>,
    /// The label of the target that was asked for.
    pub target_label: String,
    /// The curated finding that the same failure belongs to.
    pub curated_finding: Option<String>,
    pub destination: Destination,
    pub keeps_folder: bool,
    pub series: Option<SeriesId>,
    /// What the user should know before approving it.
    pub caveats: Vec<String>,
}

/// Where a job's row goes.
#[derive(Clone, Debug)]
pub enum Destination {
    /// It is a mere check of the site, and has no row.
    Nowhere,
    /// Into the state, among the reruns of the results in this file or folder.
    RerunsOf(PathBuf),
    /// Into this folder of results, which then stands alone.
    Results(PathBuf),
}

/// Jobs with the same id run one after another, and in one folder unless they ask for another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesId {
    pub random: u64,
}

impl Job {
    pub fn new(mut run: Run, source: Arc<Source>, target_label: String, context: &Context) -> Self {
        clean(&mut run.commands);
        let site_target = context.site.target(&run.platform.target());
        let mut trial = Trial::new(run, source, context.limits());
        trial.launcher = site_target.and_then(|target| target.launcher());

        Self {
            trial,
            original: None,
            target_label,
            curated_finding: None,
            destination: Destination::Nowhere,
            keeps_folder: false,
            series: None,
            caveats: Vec::new(),
        }
    }

    /// The same job, whose row never counts in a matrix.
    pub fn into_experiment(mut self, variation: Variation) -> Self {
        let run = &mut self.trial.run;
        run.origin.is_experiment = true;
        run.commands.variant = Some(variation.to_string());
        if run.on_host() {
            self.target_label = HOST.into();
        }
        self
    }

    pub fn is_of_failed_build(&self) -> bool {
        matches!(&self.original, Some(original) if original.failed_to_build)
    }

    pub fn use_commands(&mut self, mut commands: Commands) {
        clean(&mut commands);
        commands.variant = self.trial.run.commands.variant.take();
        self.trial.run.commands = commands;
    }

    /// Its own commands, with a compiler of this node in the place of theirs.
    pub fn with_compiler(mut self, compiler: &InstalledCompiler) -> anyhow::Result<Self> {
        let replayed = site::replay_with(&self.trial.run, compiler)?;
        self.trial.run.platform = replayed.platform;
        self.use_commands(replayed.commands);
        Ok(self)
    }

    /// The folder that gets its row. This asks the file system.
    pub fn rows_folder(&self, context: &Context) -> Option<PathBuf> {
        match &self.destination {
            Destination::Nowhere => None,
            Destination::RerunsOf(results) => Some(rows_folder(results, context)),
            Destination::Results(folder) => Some(folder.clone()),
        }
    }

    /// Such as `GCC 12.2.0, H100 (O0)`.
    pub fn label(&self) -> String {
        format!("{}{}", self.cell_label(), self.label_suffix())
    }

    /// Such as `GCC 12.2.0, H100`.
    pub fn cell_label(&self) -> String {
        format!(
            "{}, {}",
            toolchain::of(&self.trial.run.platform),
            self.target_label
        )
    }

    /// What tells it from a plain rerun of its cell, such as ` (O0)`.
    pub(super) fn label_suffix(&self) -> String {
        let run = &self.trial.run;
        if run.origin.is_experiment {
            format!(" ({})", run.commands.variant.or_empty())
        } else if let Some(environment) = &run.observation.environment {
            format!(" ({})", environment.in_words())
        } else {
            String::new()
        }
    }

    /// Every command that comes from rows or settings, for the user to approve.
    pub fn commands(&self) -> Vec<String> {
        let Trial { run, source, .. } = &self.trial;
        let mut lines = Vec::new();
        if let Some(launcher) = &self.trial.launcher {
            let mut note = |what: &str, value: Option<&String>| {
                lines.extend(value.map(|value| format!("# {what}: {value}")))
            };
            note("launcher", Some(&launcher.command));
            note("to cancel", launcher.cancel.as_ref());
            note("offtriage there", launcher.offtriage.as_ref());
            if run.observation.environment == Some(Environment::OtherNode) {
                note("for another node", launcher.other_node.as_ref());
            }
        }

        lines.extend(run.commands.lines(&source.main.name));
        lines
    }

    /// A trial with another source is worthless if the build takes the original all the same.
    pub fn insist_on_our_copy(&mut self) -> anyhow::Result<()> {
        let Trial { run, source, .. } = &mut self.trial;
        let name = &source.main.name;
        if !source.has_layout {
            run.commands.use_copy_of(name);
        }

        let build = run.commands.build.or_empty();
        let goes_elsewhere = regex::regex!(
            r#"(?:\b(?:cd|pushd)\s+|\s(?:-[CSf]|--build|--directory=)\s*)["']?[/~$]"#
        );
        let original = format!("/{}", text::base_name(name));
        let is_original = |path: &str| path.starts_with('/') && path.ends_with(&original);
        let names_original = toolchain::arguments_in(build)
            .iter()
            .any(|argument| is_original(&argument.value));
        anyhow::ensure!(
            !goes_elsewhere.is_match(build) && !names_original,
            "the build works in a folder of its own, so it would not take another {name}"
        );

        // A script or a makefile may find the source without being told.
        let names_source = build.contains("{source}") || build.contains(text::base_name(name));
        anyhow::ensure!(
            names_source || !source.others.is_empty(),
            "the build does not name {name}"
        );
        Ok(())
    }
}

/// What the user approves has to be what runs, so nothing invisible stays in a command.
fn clean(commands: &mut Commands) {
    for line in itertools::chain!(
        &mut commands.setup,
        &mut commands.build,
        &mut commands.run,
        &mut commands.run_once_built
    ) {
        *line = text::clean(line).into_owned();
    }
}

fn rows_folder(results: &Path, context: &Context) -> PathBuf {
    let opened = &context.options.paths;
    let own_reruns = |path: &Path| context.state.rerun_folders(path).swap_remove(0);
    if opened
        .iter()
        .any(|path| results.starts_with(own_reruns(path)))
    {
        return results.with_file_name("");
    }

    for path in opened {
        if let Some(inside) = relative_to(results, path) {
            // Joining an empty path leaves a slash at the end.
            return own_reruns(path).join(inside).components().collect();
        }
    }
    own_reruns(&opened[0])
}

/// The way from `folder` down to `path`, as they are spelt or as they really are.
fn relative_to(path: &Path, folder: &Path) -> Option<PathBuf> {
    if let Ok(inside) = path.strip_prefix(folder) {
        return Some(inside.into());
    }

    let real_path = path.canonicalize().ok()?;
    let inside = real_path.strip_prefix(folder.canonicalize().ok()?).ok()?;
    Some(inside.into())
}
