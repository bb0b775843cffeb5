//! `offtriage check`: every line, file and setting that could not be read.

use crate::{
    campaign::Campaign,
    cli::{Answer, Invocation, Paths, invocation::read_with_progress, output::notice},
    findings, formats,
    index::Unfinished,
    model::Problem,
    text, tui,
    view::objects::ProblemObject,
    watch,
};
use anyhow::Result;

const NAMED_PASSED_OVER: usize = 10;

/// The arguments of `offtriage check`.
#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    paths: Paths,

    /// List the files that hold no results instead
    #[arg(long)]
    passed_over: bool,
}

pub fn run(invocation: &mut Invocation, arguments: CheckArguments) -> Result<Answer> {
    let campaign = read_with_progress(invocation.quiet_context(&arguments.paths)?);
    let passed_over = campaign.triage.files.passed_over();
    let out = &mut invocation.out;

    if arguments.passed_over {
        for file in &passed_over {
            out.item(ProblemObject::new(file))?;
        }
        return Ok(Answer::Yes);
    }

    let mut problems = campaign.context.problems.clone();
    problems.extend(tui::style_problems(&campaign.context));
    problems.extend(campaign.triage.problems(Unfinished::Report));
    let mut unknown = campaign.triage.files.of_unknown_format();
    unknown.retain(|file| was_meant(file, &campaign));
    problems.extend(unknown);
    if problems.is_empty() {
        problems.extend(no_results(&campaign));
    }

    for problem in &problems {
        out.item(ProblemObject::new(problem))?;
    }

    if !out.is_json() {
        print_totals(&campaign, &problems, &passed_over);
    }
    Ok(Answer::yes_if(problems.is_empty()))
}

/// A folder with no results must not look clean.
fn no_results(campaign: &Campaign) -> Option<Problem> {
    let triage = &campaign.triage;
    if triage.files.run_count() > 0 || triage.findings.failures().next().is_some() {
        return None;
    }

    let path = campaign.context.options.paths.first()?;
    let mut cause = String::from("no results were found");
    let mut entries = watch::files_in(path);
    entries.retain(|entry| !watch::is_hidden(entry));
    let names: Vec<&str> = entries
        .iter()
        .filter_map(|entry| entry.file_name()?.to_str())
        .collect();
    if !names.is_empty() {
        cause += &format!("; passed over {}", text::first_few(&names));
    }
    Some(Problem::new(path, None, cause))
}

/// A file that the user named, or all that there is, was meant to hold results.
fn was_meant(passed_over: &Problem, campaign: &Campaign) -> bool {
    let is_named = campaign.context.options.paths.contains(&passed_over.file);
    let is_all_there_is =
        campaign.triage.files.run_count() == 0 && formats::is_likely_report(&passed_over.file);
    is_named || is_all_there_is
}

fn print_totals(campaign: &Campaign, problems: &[Problem], passed_over: &[Problem]) {
    let unknown = campaign
        .triage
        .files
        .of_unknown_format()
        .into_iter()
        .filter(|file| formats::is_likely_report(&file.file) && !was_meant(file, campaign));
    for file in unknown.take(NAMED_PASSED_OVER) {
        notice(format!("passed over {file}"));
    }

    notice(format!(
        "{} read, {}, {} passed over (--passed-over lists them)",
        text::count(campaign.triage.files.run_count(), "run"),
        text::count(problems.len(), "problem"),
        text::count(passed_over.len(), "file")
    ));

    let orphan_count = findings::orphans(&campaign.triage).len();
    if orphan_count > 0 {
        let marks = text::count(orphan_count, "mark");
        notice(format!(
            "{marks} find nothing here: see `offtriage marks --orphans`"
        ));
    }
}
