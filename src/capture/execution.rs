//! Runs the program of a captured build, and saves it if it fails.

use super::{
    history::History,
    project::Project,
    save::{SavedFailure, Saver},
};
use crate::{
    campaign::Context,
    config::Limits,
    exec::{self, JobObservation, node},
    model::{Build, HOST, Run},
    source::{name_below, normalised},
    text::OrEmpty,
    toolchain::{self, FlagRole},
    trial::{self, Trial},
    watch,
};
use anyhow::{Context as _, Result};
use itertools::Itertools;
use regex::regex;
use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

/// In bytes. This much of a script is searched for the files that it names.
const LONGEST_SCRIPT: u64 = 1 << 20;

/// What came of running the program of a captured build.
pub struct Executed {
    pub status: i32,
    /// None if it has passed.
    pub saved: Option<Result<SavedFailure>>,
}

/// Runs the user's command where they are, and saves it if it fails. It is not run a second time,
/// since it may write anywhere, so only a later rerun shows whether our copy has all that it needs.
pub fn execute(
    execution: &str,
    history: &History,
    results: &Path,
    context: &Context,
) -> Result<Executed> {
    let observation = JobObservation {
        run: Some(exec::run_attached(execution)?),
        ..JobObservation::default()
    };

    let mut planned = Run::default();
    planned.platform.gpu = Some(node::gpu().map_or(HOST.into(), |gpu| gpu.label().into()));
    let trial = Trial::new(planned, Arc::default(), Limits::default());
    let conclusion = trial::conclude(&trial, &observation, None, &context.rules);

    let status = conclusion.run.observation.shell_status().unwrap_or(1) as i32;
    if conclusion.signature.is_none() {
        return Ok(Executed {
            status,
            saved: None,
        });
    }

    let saved = save_execution(
        execution,
        &trial.run,
        conclusion.run,
        history,
        results,
        context,
    );
    Ok(Executed {
        status: status.max(1),
        saved: Some(saved),
    })
}

/// `planned` says where it ran, and `observed` how it failed.
fn save_execution(
    execution: &str,
    planned: &Run,
    observed: Run,
    history: &History,
    results: &Path,
    context: &Context,
) -> Result<SavedFailure> {
    let folder = env::current_dir()?;
    let paths = paths_named_by(execution, &folder);
    let link = paths.iter().find_map(|path| history.makers_of(path).pop());
    let link = link.context("the run fails, but this capture has not seen its program being built: remove that, and capture its build too")?;

    let mut project = Project::gather(history.get(link), history);
    project.add_own_files(
        paths
            .iter()
            .filter(|path| history.makers_of(path).is_empty()),
    );

    let saver = Saver {
        project,
        results,
        context,
    };
    let mut described = saver.described_run();
    // A processor that stands for a device is not the host.
    if !toolchain::has_flag(
        described.commands.build.or_empty(),
        FlagRole::ProcessorAsDevice,
    ) {
        described.platform.gpu.clone_from(&planned.platform.gpu);
    }
    described.commands.run = Some(saver.execution_in_copy(execution, &folder));
    described.program.is_untried_copy = true;

    saver.write(described, observed, saver.gap_in_files())
}

/// The files that a command may name, itself or in its scripts.
pub fn paths_named_by(execution: &str, folder: &Path) -> Vec<PathBuf> {
    let paths = Build::parse(execution)
        .arguments()
        .map(|word| normalised(&folder.join(word)))
        .collect_vec();
    let in_scripts = paths
        .iter()
        .flat_map(|script| files_named_in(script, folder))
        .collect_vec();
    [paths, in_scripts].concat()
}

/// What the first line of a script names, such as `/usr/bin/env bash`.
fn interpreter_of(script: &Path) -> Option<String> {
    let line = String::from_utf8(
        watch::read_start(script, 200)
            .ok()?
            .split(|&byte| byte == b'\n')
            .next()?
            .into(),
    )
    .ok()?;
    Some(line.strip_prefix("#!")?.trim().into())
}

/// The files that a shell script names, such as the program that it starts.
fn files_named_in(script: &Path, folder: &Path) -> Vec<PathBuf> {
    let bytes = watch::read_start(script, LONGEST_SCRIPT).unwrap_or_default();
    if !bytes.starts_with(b"#!") && script.extension() != Some("sh".as_ref()) {
        return Vec::new();
    }

    let text = String::from_utf8_lossy(&bytes);
    let words = regex!(r"[\w.+/-]+")
        .find_iter(&text)
        .map(|word| word.as_str());
    let paths = words.unique().map(|word| normalised(&folder.join(word)));
    paths
        .filter(|path| path.is_file() && path.starts_with(folder))
        .collect()
}

impl Saver<'_> {
    /// The command that runs the program, as it has to be in our copy.
    pub fn execution_in_copy(&self, execution: &str, folder: &Path) -> String {
        let rewriter = self.rewriter();
        let top = self.top();
        let mut parsed = Build::parse(execution);

        parsed.edit_commands(&mut |command| {
            // The copy of a script is not executable, so its interpreter is named.
            let interpreter = command
                .arguments
                .first()
                .and_then(|word| interpreter_of(&folder.join(word.value())));

            for word in &mut command.arguments {
                let path = normalised(&folder.join(word.value()));
                let real = crate::watch::real_path(&path);
                if let Some(name) = rewriter.name_of(&path).or(rewriter.name_of(&real)) {
                    word.written = format!("./{name}");
                } else if self.project.files.contents.contains_key(&path) {
                    word.written = name_below(&path, &top);
                }
            }

            if let Some(interpreter) = interpreter {
                command.arguments[0]
                    .written
                    .insert_str(0, &format!("{interpreter} ./"));
            }
        });
        parsed.to_string()
    }
}
