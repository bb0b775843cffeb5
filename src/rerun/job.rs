//! One rerun: the row that it is to become, and what counts as the same failure.

use super::Original;
use crate::{
    campaign::Context,
    config::Launcher,
    exec::{JobSpec, Placement, SeriesId},
    model::{Commands, Environment, Run},
    source::Source,
    text::{self, OrEmpty, non_empty},
    toolchain,
};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Job {
    /// It has labels and commands, but no results.
    pub run: Run,
    pub source: Source,
    /// The label of the target that was asked for.
    pub target_label: String,
    pub launcher: Option<Launcher>,
    /// The ids of the signatures that count as the same failure.
    pub same_signatures: Vec<String>,
    /// The curated finding that the same failure belongs to.
    pub curated_finding: Option<String>,
    pub original: Original,
    /// The results that its row is to load with. None for a mere check of the site.
    pub results: Option<PathBuf>,
    pub keeps_folder: bool,
    pub series: Option<SeriesId>,
    /// What the user should know before approving it.
    pub caveats: Vec<String>,
}

impl Job {
    pub(super) fn new(
        mut run: Run,
        source: Source,
        target_label: String,
        context: &Context,
    ) -> Self {
        clean(&mut run.commands);
        run.origin.is_rerun = true;

        let site_target = context.site.target(&run.platform.target());
        Self {
            launcher: site_target.and_then(|target| target.launcher()),
            run,
            source,
            target_label,
            same_signatures: Vec::new(),
            curated_finding: None,
            original: Original::default(),
            results: None,
            keeps_folder: false,
            series: None,
            caveats: Vec::new(),
        }
    }

    pub(super) fn use_commands(&mut self, mut commands: Commands) {
        clean(&mut commands);
        commands.variant = self.run.commands.variant.take();
        self.run.commands = commands;
    }

    /// Where its row goes: beside the other reruns of its results. This asks the file system.
    pub fn rows_folder(&self, context: &Context) -> Option<PathBuf> {
        Some(rows_folder(self.results.as_ref()?, context))
    }

    /// Such as `GCC 12.2.0, H100 (O0)`.
    pub fn label(&self) -> String {
        let toolchain = toolchain::of(&self.run.platform);
        format!("{toolchain}, {}{}", self.target_label, self.label_suffix())
    }

    /// What tells it from a plain rerun of its cell, such as ` (O0)`.
    pub(super) fn label_suffix(&self) -> String {
        if self.run.origin.is_experiment {
            format!(" ({})", self.run.commands.variant.or_empty())
        } else if let Some(environment) = &self.run.observation.environment {
            format!(" (env {environment})")
        } else {
            String::new()
        }
    }

    /// Every command that comes from rows or settings, for the user to approve.
    pub fn commands(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(launcher) = &self.launcher {
            lines.push(format!("# launcher: {}", launcher.command));
            if let Some(cancel) = &launcher.cancel {
                lines.push(format!("# to cancel: {cancel}"));
            }
            if self.placement() == Placement::OtherNode
                && let Some(option) = &launcher.other_node
            {
                lines.push(format!("# for another node: {option}"));
            }
        }

        lines.extend(self.run.commands.lines(&self.source.main.name));
        lines
    }

    pub(super) fn spec(&self, context: &Context) -> JobSpec {
        let commands = &self.run.commands;
        let source_name = &self.source.main.name;

        JobSpec {
            source: self.source.clone(),
            setup: commands.setup.clone(),
            build: commands.build_line(source_name),
            run: non_empty(commands.run_line(source_name)),
            needs_gpu: !self.run.on_host(),
            launcher: self.launcher.clone(),
            limits: context.limits().for_commands(commands),
            state: context.state.clone(),
            series: self.series,
            placement: self.placement(),
            keeps_folder: self.keeps_folder,
        }
    }

    fn placement(&self) -> Placement {
        match self.run.observation.environment {
            Some(Environment::OtherFolder) => Placement::OtherFolder,
            Some(Environment::OtherNode) => Placement::OtherNode,
            _ => Placement::Usual,
        }
    }
}

/// What the user approves has to be what runs, so nothing invisible stays in a command.
fn clean(commands: &mut Commands) {
    for line in itertools::chain!(&mut commands.setup, &mut commands.build, &mut commands.run) {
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
