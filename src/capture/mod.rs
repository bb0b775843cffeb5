//! Records the compiler commands that fail in any build, with all that is needed to repeat them.
//!
//! `tracer` sees each `Command` of a running build, and `wrap` sees one at a time. A `History`
//! keeps them. For one that fails, `Project` gathers the commands and the files behind it, and
//! `save` repeats it on a copy of those and writes its row.

mod command;
mod execution;
mod guess;
mod history;
mod project;
mod rewrite;
mod save;
mod tracer;

pub use save::SavedFailure;

use crate::{campaign::Context, exec::StopSignal};
use anyhow::{Context as _, Result};
use command::ToolCall;
use history::History;
use project::Project;
use std::{ffi::OsString, os::unix::process::ExitStatusExt, path::Path, process};

/// It is set for a build that is being traced, so that `wrap` does not record its commands again.
const TRACED_VARIABLE: &str = "OFFTRIAGE_TRACED";

/// A shell adds this to the number of the signal that ended a command.
const SIGNAL_STATUS_BASE: i32 = 128;

/// What came of a captured build.
pub struct Captured {
    /// The build's exit status, as a shell would give it.
    pub status: i32,
    pub command_count: usize,
    pub failures: Vec<SavedFailure>,
    /// Why other failures could not be saved. The build's own exit status stands all the same.
    pub unsaved: Vec<anyhow::Error>,
}

impl Captured {
    fn new(status: i32, command_count: usize) -> Self {
        Self {
            status,
            command_count,
            failures: Vec::new(),
            unsaved: Vec::new(),
        }
    }

    fn add(&mut self, failure: Result<SavedFailure>) {
        match failure {
            Ok(saved) => self.failures.push(saved),
            Err(error) => self.unsaved.push(error),
        }
    }
}

/// Runs a build, and then `execution` if the build has worked. The rows go into `results`.
pub fn capture(
    build: &[OsString],
    execution: Option<&str>,
    results: &Path,
    context: &Context,
) -> Result<Captured> {
    // The terminal interrupts the build too, and what has failed by then is still saved.
    let _interrupt =
        signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
    let mut history = History::open(results);
    let mut projects = Vec::new();
    let mut command_count = 0;

    let mut status = 0;
    if !build.is_empty() {
        status = tracer::trace(build, &mut |command| {
            command_count += usize::from(command.is_compiler());

            // make deletes its intermediate files, so the sources are read at once.
            if command.is_failure_to_record() {
                projects.push(Project::gather(&command, &history));
            }
            history.add(command);
        })?;
    }

    let stop = StopSignal::on_interrupt()?;
    let mut captured = Captured::new(status, command_count);
    for project in projects {
        captured.add(save::save_build(
            project, execution, results, context, &stop,
        ));
    }

    if let Some(execution) = execution
        && status == 0
    {
        let executed = execution::execute(execution, &history, results, context)?;
        captured.status = executed.status;
        if let Some(failure) = executed.saved {
            captured.add(failure);
        }
    }
    Ok(captured)
}

/// Runs one compiler command. `open_context` is called only if it fails.
pub fn wrap(
    words: &[OsString],
    results: &Path,
    open_context: impl FnOnce() -> Result<Context>,
) -> Result<Captured> {
    let (program, arguments) = words.split_first().context("no compiler is named")?;
    let command = ToolCall::of_wrapped(words);

    let mut compiler = process::Command::new(program);
    let status = compiler.args(arguments).env(TRACED_VARIABLE, "1").status();
    let status = status.with_context(|| format!("cannot run {}", program.display()))?;
    let by_signal = status.signal().map(|number| SIGNAL_STATUS_BASE + number);
    let status = status.code().or(by_signal).unwrap_or(1);

    let mut captured = Captured::new(status, 1);
    if std::env::var_os(TRACED_VARIABLE).is_some() {
        return Ok(captured);
    }
    let Some(mut command) = command else {
        return Ok(captured);
    };
    command.finish(status);

    if command.is_failure_to_record() {
        let project = Project::gather(&command, &History::open(results));
        let stop = StopSignal::on_interrupt()?;
        captured.add(
            open_context()
                .and_then(|context| save::save_build(project, None, results, &context, &stop)),
        );
    }
    captured
        .unsaved
        .extend(history::append(results, &command).err());
    Ok(captured)
}
