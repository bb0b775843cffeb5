//! `offtriage run -o DIR`: puts files and folders of programs through every toolchain and target.

use crate::{
    batch::{self, Plan, Progress, Request},
    cli::{
        Answer,
        arguments::Paths,
        gate::Gate,
        invocation::{ERASE_LINE, Invocation},
        jobs::JobOptions,
        output::{notice, to_stderr},
    },
    exec::{StopSignal, node},
    findings,
    rerun::{CellFilter, approval::unapproved_site_file},
    text,
    view::{self, Size, objects::SummaryObject},
};
use anyhow::{Context, Result, bail};
use std::{
    fs,
    io::{self, IsTerminal},
    path::PathBuf,
};

#[derive(clap::Args)]
#[command(next_help_heading = "With -o")]
pub struct BatchOptions {
    /// Take folders of programs too, and write rows and sources into this folder
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// More flags for the compiler
    #[arg(long, requires = "output", allow_hyphen_values = true)]
    flags: Vec<String>,

    /// A folder with headers
    #[arg(short = 'I', long = "include", value_name = "DIR", requires = "output")]
    include_folders: Vec<PathBuf>,

    /// How many builds at once [default: half the CPUs, and 8 at most]
    #[arg(short, long, value_name = "N", requires = "output")]
    jobs: Option<usize>,

    /// The time limit of a run
    #[arg(
        long,
        value_name = "SECONDS",
        requires = "output",
        alias = "time-limit"
    )]
    timeout: Option<u64>,

    /// Build, and run nothing
    #[arg(long, requires = "output")]
    compile_only: bool,

    /// Also run what the folder has a row for already
    #[arg(long, requires = "output")]
    again: bool,

    #[command(flatten)]
    gate: Gate,
}

#[derive(clap::Args)]
pub struct ServeArguments {
    list: PathBuf,
    results: PathBuf,
}

impl BatchOptions {
    pub fn has_gate(&self) -> bool {
        self.gate.is_set()
    }
}

pub fn run(
    invocation: &mut Invocation,
    programs: Vec<PathBuf>,
    filter: CellFilter,
    options: BatchOptions,
    job_options: &JobOptions,
) -> Result<Answer> {
    let results = options.output.context("no folder is named")?;
    options.gate.check_call(invocation)?;
    fs::create_dir_all(&results).with_context(|| format!("cannot make {}", results.display()))?;

    let paths = Paths {
        paths: vec![results.clone()],
    };
    let context = invocation.context(&paths)?;
    if unapproved_site_file(&context).is_some() {
        job_options.approve(&[], &context)?;
    }

    let request = Request {
        programs,
        results,
        include_folders: options.include_folders,
        flags: options.flags.join(" "),
        filter,
        threads: options.jobs.unwrap_or_else(node::polite_thread_count),
        run_seconds: options.timeout,
        only_compiles: options.compile_only,
        repeats: options.again,
    };
    let stop = StopSignal::on_interrupt()?;
    let plan = Plan::new(&request, &context, &stop)?;
    announce(&plan, &request);

    let result = batch::run(&plan, &context, &stop, &show_progress);
    if io::stderr().is_terminal() {
        eprint!("{ERASE_LINE}");
    }
    if stop.is_raised() {
        bail!("cancelled: the same command goes on from here");
    }

    let complaints = result?;
    let answer = sum_up(invocation, &paths, &options.gate)?;
    if !complaints.is_empty() {
        bail!("{}", complaints.join("; "));
    }
    Ok(answer)
}

pub fn serve(invocation: &mut Invocation, arguments: ServeArguments) -> Result<Answer> {
    let context = invocation.quiet_context(&Paths {
        paths: vec![arguments.results],
    })?;
    batch::remote::serve(&arguments.list, &context, &StopSignal::on_interrupt()?)?;
    Ok(Answer::Yes)
}

fn announce(plan: &Plan, request: &Request) {
    let folder = text::quote(&request.results.to_string_lossy());
    notice(format!(
        "{}; `offtriage {folder}` shows the rows as they come",
        text::count(plan.program_count, "program")
    ));

    for line in plan.cell_lines() {
        to_stderr(format!("  {line}\n"));
    }
    if plan.done_before > 0 {
        notice(format!(
            "the folder has {} already: --again repeats them",
            text::count(plan.done_before, "run")
        ));
    }
}

fn show_progress(progress: &Progress) {
    /// In a log, a line for every run would be too many.
    const RUNS_FOR_A_LINE: usize = 200;

    let mut line = format!(
        "{} of {} done, {} failed",
        progress.done, progress.total, progress.failed
    );
    if progress.waiting > 0 {
        line += &format!(", {} wait for the launcher", progress.waiting);
    }

    if io::stderr().is_terminal() {
        eprint!("{ERASE_LINE}{line}");
    } else if progress.waiting == 0
        && progress.done > 0
        && progress.done.is_multiple_of(RUNS_FOR_A_LINE)
    {
        notice(line);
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
