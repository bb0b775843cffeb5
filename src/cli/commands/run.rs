//! `offtriage run`: puts files and folders of programs through every toolchain and target.

use super::capture::{USUAL_FOLDER, results_folder};
use crate::{
    campaign::{Campaign, JobId, JobView, Jobs, approval::unapproved_site_file},
    cli::{
        Answer,
        arguments::Paths,
        gate::Gate,
        invocation::{ERASE_LINE, Invocation},
        jobs::JobOptions,
        output::{notice, to_stderr},
    },
    exec::{StopSignal, Workload},
    findings, formats,
    model::Outcome,
    run::{RunPlan, RunRequest},
    text,
    view::{self, Size, objects::SummaryObject},
    watch,
};
use anyhow::{Result, bail};
use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

/// In a log, a line for every run would be too many.
const RUNS_FOR_A_LINE: usize = 200;

/// The arguments of `offtriage run`.
#[derive(clap::Args)]
pub struct RunArguments {
    /// C, C++ or Fortran programs, or folders of them
    #[arg(value_name = "PROGRAM", required = true)]
    programs: Vec<PathBuf>,

    /// The folder that gets the rows and the sources
    #[arg(short, long, value_name = "DIR", default_value = USUAL_FOLDER)]
    output: PathBuf,

    /// Only this toolchain or compiler
    #[arg(long, value_name = "LABEL")]
    toolchain: Option<String>,

    /// Only this target
    #[arg(long, value_name = "LABEL")]
    target: Option<String>,

    /// More flags for the compiler
    #[arg(long, allow_hyphen_values = true)]
    flags: Vec<String>,

    /// A folder with headers
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include_folders: Vec<PathBuf>,

    /// How many builds at once [default: half the CPUs, and 8 at most]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,

    /// The time limit of a run
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,

    /// Build, and run nothing
    #[arg(long)]
    compile_only: bool,

    /// Also run what the folder has a row for already
    #[arg(long)]
    again: bool,

    #[command(flatten)]
    gate: Gate,

    #[command(flatten)]
    job_options: JobOptions,
}

/// How far the jobs are.
#[derive(Default)]
struct JobCounts {
    done: usize,
    failed: usize,
    /// Why a launcher or the node did not run some programs.
    complaints: Vec<String>,
}

pub fn run(invocation: &mut Invocation, arguments: RunArguments) -> Result<Answer> {
    let results = &arguments.output;
    arguments.gate.check_call(invocation)?;

    if results == Path::new(USUAL_FOLDER) {
        refuse_results_as_programs(&arguments.programs)?;
    }

    let paths = results_folder(results)?;
    let campaign = Campaign::read(invocation.context(&paths)?, |_| ());
    let context = &campaign.context;
    if unapproved_site_file(context).is_some() {
        arguments.job_options.consent.approve(&[], context)?;
    }

    let request = RunRequest {
        include_folders: arguments.include_folders,
        flags: arguments.flags.join(" "),
        toolchain: arguments.toolchain,
        target: arguments.target,
        run_seconds: arguments.timeout,
        only_compiles: arguments.compile_only,
        programs: arguments.programs,
        results: results.clone(),
    };
    let mut plan = RunPlan::new(&request, context, |target| {
        campaign.triage.index.column_for(target)
    })?;

    let stop = StopSignal::on_interrupt()?;
    let mut done_before = 0;
    if !arguments.again {
        done_before =
            plan.leave_out_done(results, &context.runner(Workload::Search, None), &stop)?;
    }
    announce(&plan, results, done_before);

    let mut counts = JobCounts::default();
    let jobs = Jobs::new(Workload::Programs, arguments.jobs);
    let result = arguments
        .job_options
        .follow(jobs, plan.jobs, context, |views, changed| {
            counts.add(views, changed);
            Ok(())
        });
    if io::stderr().is_terminal() {
        eprint!("{ERASE_LINE}");
    }
    if stop.is_raised() {
        bail!("cancelled: the same command goes on from here");
    }
    result?;

    let answer = sum_up(invocation, &paths, &arguments.gate)?;
    if let Some(first) = counts.complaints.first() {
        bail!(
            "{} could not be run: {first}",
            text::count(counts.complaints.len(), "program")
        );
    }
    Ok(answer)
}

fn announce(plan: &RunPlan, results: &Path, done_before: usize) {
    let programs = text::count(plan.program_count, "program");
    notice(format!(
        "{programs}; `offtriage {}` shows the rows as they come",
        text::quote_path(results)
    ));

    for line in plan.cell_lines() {
        to_stderr(format!("  {line}\n"));
    }
    if done_before > 0 {
        notice(format!(
            "the folder has {} already: --again repeats them",
            text::count(done_before, "run")
        ));
    }
}

impl JobCounts {
    fn add(&mut self, views: &[JobView], changed: &[JobId]) {
        for job in changed.iter().map(|&id| &views[id]) {
            let Some(result) = &job.result else {
                continue;
            };
            self.done += 1;
            self.failed +=
                usize::from(result.outcome.is_failure() || result.outcome == Outcome::Environment);
            if result.is_nodes_fault {
                self.complaints.push(result.reason.clone());
            }
            if let Some(folder) = &job.progress.folder {
                notice(format!(
                    "{} on {}: kept {}",
                    job.program,
                    job.label,
                    folder.display()
                ));
            }

            let line = format!(
                "{} of {} done, {} failed",
                self.done,
                views.len(),
                self.failed
            );
            if io::stderr().is_terminal() {
                eprint!("{ERASE_LINE}{line}");
            } else if self.done.is_multiple_of(RUNS_FOR_A_LINE) {
                notice(line);
            }
        }
    }
}

fn sum_up(invocation: &mut Invocation, paths: &Paths, gate: &Gate) -> Result<Answer> {
    let campaign = invocation.open(paths)?;
    let triage = &campaign.triage;
    let overview = findings::overview(triage);

    let out = &mut invocation.out;
    if out.is_json() {
        out.object(SummaryObject::new(triage, &overview))?;
    } else {
        out.text(view::overview_grid(&overview).page(None, Size::UNLIMITED))?;
        out.line(view::headline(&overview))?;
    }
    Ok(gate.answer(&campaign, triage.findings.failures()))
}

/// With `-o` forgotten, every source that a campaign has would be run as the user's own program.
fn refuse_results_as_programs(programs: &[PathBuf]) -> Result<()> {
    let is_passed_over = |path: &Path| watch::is_hidden(path) || path.ends_with(USUAL_FOLDER);

    for folder in programs {
        let mut files = WalkDir::new(folder)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.path()))
            .flatten();
        if files.any(|file| formats::is_named_as_rows(file.path())) {
            let name = text::quote_path(folder);
            bail!(
                "{name} has results. To add to them, give -o {name}. To run the programs in it, give another folder with -o"
            );
        }
    }
    Ok(())
}
