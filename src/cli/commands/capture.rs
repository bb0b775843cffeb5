//! `offtriage capture` and `offtriage wrap`: record the compiler commands that fail in a build.

use crate::{
    campaign::Context,
    capture::{self, Captured},
    cli::{
        Answer,
        arguments::Paths,
        invocation::Invocation,
        output::{notice, to_stderr},
    },
    findings::{self, Finding, Query, Sort, View},
    model::Diagnosis,
    text,
};
use anyhow::{Context as _, Result};
use itertools::Itertools;
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

pub const USUAL_FOLDER: &str = "offtriage-results";

/// The arguments of `offtriage capture`.
#[derive(clap::Args)]
pub struct CaptureArguments {
    /// The folder that gets the failures, with their sources
    #[arg(short, long, value_name = "DIR", default_value = USUAL_FOLDER)]
    output: PathBuf,

    /// If the build works, run this too, and record it if it fails
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,

    /// The build, such as make -k -j8
    #[arg(
        value_name = "COMMAND",
        trailing_var_arg = true,
        required_unless_present = "run"
    )]
    build: Vec<OsString>,
}

/// The arguments of `offtriage wrap`.
#[derive(clap::Args)]
pub struct WrapArguments {
    /// The folder that gets the failures. Give an absolute path, since a build changes folders
    #[arg(short, long, value_name = "DIR", env = "OFFTRIAGE_RESULTS", default_value = USUAL_FOLDER)]
    output: PathBuf,

    /// A compiler or ar, with its arguments
    #[arg(
        value_name = "COMMAND",
        trailing_var_arg = true,
        allow_hyphen_values = true,
        required = true
    )]
    command: Vec<OsString>,
}

pub fn run(invocation: &mut Invocation, arguments: CaptureArguments) -> Result<Answer> {
    let results = &arguments.output;
    let paths = results_folder(results)?;

    let context = invocation.context(&paths)?;
    let execution = arguments.run.as_deref();
    let captured = capture::capture(&arguments.build, execution, results, &context)?;
    if !captured.failures.is_empty() {
        name_findings(invocation, &paths, &captured)?;
    } else if captured.unsaved.is_empty() {
        notice(why_nothing(&captured));
    }
    name_unsaved(&captured);
    Ok(Answer::Status(captured.status))
}

/// Makes the folder that is to get new results.
pub fn results_folder(path: &Path) -> Result<Paths> {
    fs::create_dir_all(path).with_context(|| format!("cannot make {}", path.display()))?;
    Ok(Paths::only(path))
}

pub fn wrap(invocation: &mut Invocation, arguments: WrapArguments) -> Result<Answer> {
    let results = &arguments.output;
    let open_context = || Context::open(invocation.options_for(&Paths::only(results)));

    let captured = capture::wrap(&arguments.command, results, open_context)?;
    for failure in &captured.failures {
        let what = format!("{} {}: {}", failure.outcome, failure.program, failure.title);
        notice(format!("saved in {}: {what}", results.display()));
    }
    name_gaps(&captured);
    name_unsaved(&captured);
    Ok(Answer::Status(captured.status))
}

fn why_nothing(captured: &Captured) -> String {
    let commands = text::count(captured.command_count, "compiler command");

    if captured.command_count == 0 {
        "the build started no compiler that we know. If it is up to date, clean it first. Otherwise see `offtriage wrap`".into()
    } else if captured.status == 0 {
        format!("none of {commands} failed")
    } else {
        format!("it failed, but none of its {commands} did")
    }
}

fn name_findings(invocation: &Invocation, paths: &Paths, captured: &Captured) -> Result<()> {
    let campaign = invocation.open(paths)?;
    let triage = &campaign.triage;
    let folder = text::quote_path(&paths.paths[0]);
    to_stderr("\n");
    notice(format!(
        "saved {} in {folder}",
        text::count(captured.failures.len(), "failure")
    ));

    let listed = |view| findings::list(triage, view, &Query::default(), Sort::default());
    let mut found = [listed(View::All), listed(View::Setup)].concat();

    // The folder may hold other results too.
    found.retain(|finding| is_captured(finding, captured));

    for finding in &found {
        to_stderr(format!(
            "  {}  {}  {}\n",
            finding.id, finding.outcome, finding.title
        ));
        if let Some(known) = &finding.proposal.known {
            to_stderr(format!("      {}\n", crate::view::known_sentence(known)));
        }
        if finding.diagnosis() == Diagnosis::TestMistake {
            to_stderr(format!("      {}\n", finding.reason()));
        }
    }
    for remedy in captured
        .failures
        .iter()
        .flat_map(|saved| &saved.remedies)
        .unique()
    {
        notice(format!("it is likely to build after {remedy}"));
    }
    name_gaps(captured);

    to_stderr(format!("Next:\n  offtriage {folder}\n"));
    let failures = found.iter().filter(|own| own.outcome.is_failure());
    if let Some(first) = failures.min_by_key(|own| own.diagnosis().is_set_aside()) {
        to_stderr(format!("  offtriage investigate {} {folder}\n", first.id));
    }
    Ok(())
}

fn is_captured(finding: &Finding, captured: &Captured) -> bool {
    captured
        .failures
        .iter()
        .filter_map(|failure| failure.signature_id.as_deref())
        .any(|id| finding.has_signature(id))
}

fn name_unsaved(captured: &Captured) {
    for error in &captured.unsaved {
        notice(format!("NOT saved: {error:#}"));
    }
}

fn name_gaps(captured: &Captured) {
    for failure in &captured.failures {
        if let Some(gap) = &failure.gap {
            notice(format!(
                "{} cannot be repeated from the folder alone: {gap}",
                failure.program
            ));
        }
    }
}
