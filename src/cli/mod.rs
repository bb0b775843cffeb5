//! The commands. They use the same campaign, pages and jobs as the screen.
//!
//! Each command has a file in `commands`, with its arguments and its `run`. Scripts depend on the
//! command line, so whatever is renamed or removed needs an upgrade step in `CHANGELOG.md`.

mod arguments;
mod commands;
mod gate;
mod help;
mod invocation;
mod jobs;
mod marking;
mod output;

use crate::{
    campaign::Options,
    config::{GivenLabels, UserDirs},
    tui,
};
use anyhow::{Context, Result, ensure};
use arguments::Paths;
use clap::{CommandFactory, FromArgMatches, Parser};
use commands::Command;
use invocation::Invocation;
use output::{Output, OutputStyle, notice};
use std::{
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

const EXAMPLES: &str = "\
Examples:
  offtriage --demo                          try it on a built-in sample
  offtriage results/                        open the workbench, and watch the folder
  offtriage list results/ --filter 'compiler:gcc -is:legal'
  offtriage summary new/ --baseline old/ --fail-on regression
  offtriage mark 3f9a fixed results/ --in 13.1
  offtriage rerun 3f9a results/ --confirm
  offtriage report 3f9a results/ -o bug/

FINDING is an id, a unique prefix of one, or a program's name.
Exit status: 0 done, 1 the answer is no, 2 a wrong call or a failure.";

const EXIT_NO: u8 = 1;
const EXIT_FAILURE: u8 = 2;

/// Help lists the options that every command takes after the command's own.
const LAST: usize = 100;

/// A terminal workbench for triaging GPU-offload compiler bugs
#[derive(Parser)]
#[command(name = "offtriage", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    paths: Paths,

    /// Open a built-in sample in a scratch folder, with rows arriving live
    #[arg(long, conflicts_with = "paths")]
    demo: bool,

    /// Print JSON; JSON Lines for lists
    #[arg(long, global = true, display_order = LAST)]
    json: bool,

    /// An earlier campaign to compare with
    #[arg(long, global = true, value_name = "PATH", display_order = LAST)]
    baseline: Option<PathBuf>,

    /// Where marks and reruns are kept [default: the nearest .offtriage]
    #[arg(long, global = true, value_name = "DIR", display_order = LAST)]
    state: Option<PathBuf>,

    /// Where to find the programs of rows that name no source
    #[arg(long, global = true, value_name = "DIR", display_order = LAST)]
    source_root: Option<PathBuf>,

    /// A campaign with marks, or an OffTarget checkout, whose bugs are looked for. May be repeated
    #[arg(long, global = true, value_name = "PATH", env = "OFFTRIAGE_KNOWN", display_order = LAST)]
    known: Vec<PathBuf>,

    /// Read all of each plain log, and not only the failures that other results lack
    #[arg(long, global = true, display_order = LAST)]
    logs: bool,

    /// The compiler of results that name none
    #[arg(long, global = true, value_name = "NAME", display_order = LAST)]
    compiler: Option<String>,

    /// The compiler's release, for results that name none
    #[arg(long, global = true, value_name = "VERSION", display_order = LAST)]
    release: Option<String>,

    /// The GPU of results that name none, or host
    #[arg(long, global = true, value_name = "NAME", display_order = LAST)]
    gpu: Option<String>,

    /// Run programs that offtriage has edited even on a node that cannot confine them
    #[arg(long, global = true, display_order = LAST)]
    unconfined: bool,

    /// Add a line to this file for each step of each trial
    #[arg(long, global = true, value_name = "FILE", env = "OFFTRIAGE_DEBUG_LOG", display_order = LAST)]
    debug_log: Option<PathBuf>,
}

/// The answer to a command's question, which its exit status gives. Most ask none, and say yes.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes,
    No,
    /// That of a command that we have run for the user.
    Status(i32),
}

impl Answer {
    fn yes_if(condition: bool) -> Self {
        if condition { Self::Yes } else { Self::No }
    }
}

pub fn main() -> ExitCode {
    let matches = help::with_grouped_commands(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    match run(cli) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(EXIT_NO),
        Ok(Answer::Status(status)) => ExitCode::from(status as u8),
        Err(error) => {
            notice(format!("{error:#}"));
            ExitCode::from(EXIT_FAILURE)
        }
    }
}

fn run(cli: Cli) -> Result<Answer> {
    if let Some(path) = &cli.debug_log {
        start_debug_log(path).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let options = Options {
        paths: Vec::new(),
        baseline: cli.baseline,
        state: cli.state,
        source_root: cli.source_root,
        known: cli.known,
        is_catalogue: false,
        user: UserDirs::find(),
        reads_logs: cli.logs,
        given_labels: GivenLabels {
            compiler: cli.compiler,
            release: cli.release,
            gpu: cli.gpu,
        },
        trusts_only_runs: false,
        allows_unconfined: cli.unconfined,
    };
    let style = if cli.json {
        OutputStyle::Json
    } else {
        OutputStyle::Text
    };
    let mut invocation = Invocation {
        options,
        out: Output::new(style),
    };

    let Some(command) = cli.command else {
        let options = invocation.options_for(&cli.paths);
        if cli.demo {
            tui::run_demo(options)?;
        } else {
            tui::run(options)?;
        }
        return Ok(Answer::Yes);
    };

    ensure!(
        cli.paths.paths.is_empty() && !cli.demo,
        "a command comes before its paths, and does not go with --demo"
    );
    let answer = command.run(&mut invocation)?;
    invocation.out.flush()?;
    Ok(answer)
}

/// Only the user can read the file, since commands may hold secrets.
fn start_debug_log(path: &Path) -> Result<()> {
    let file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?;
    let log = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_writer(Arc::new(file));
    Ok(tracing::subscriber::set_global_default(log.finish())?)
}
