//! The commands. They use the same code as the screen.

mod args;
mod look;
mod mark;
mod output;
mod report;
mod rerun;
mod summary;

use crate::{
    campaign::{Finding, Query, Sort, View},
    config::UserDirs,
    text,
    workspace::{Context, Options, Workspace},
};
use anyhow::{Result, ensure};
use args::{Cli, Command, Paths};
use clap::{CommandFactory, Parser};
use output::{Output, notice};
use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

/// Whether the answer to a command's question is yes.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes,
    No,
}

impl Answer {
    fn no_if(condition: bool) -> Self {
        if condition { Self::No } else { Self::Yes }
    }
}

/// The options that every command takes, and its output.
struct Call {
    options: Options,
    out: Output,
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => {
            notice(format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> Result<Answer> {
    let options = Options {
        paths: Vec::new(),
        baseline: cli.baseline,
        state: cli.state,
        source_root: cli.source_root,
        user: UserDirs::find(),
    };
    let mut call = Call {
        options,
        out: Output::new(cli.json),
    };
    let Some(command) = cli.command else {
        crate::tui::run(call.options_for(&cli.paths), cli.demo)?;
        return Ok(Answer::Yes);
    };
    ensure!(
        cli.paths.paths.is_empty() && !cli.demo,
        "a command comes before its paths, and does not go with --demo"
    );
    let answer = match command {
        Command::Runs(paths) => look::runs(&mut call, &paths),
        Command::List(args) => look::list(&mut call, &args),
        Command::Show(args) => look::show(&mut call, &args),
        Command::Check(args) => look::check(&mut call, &args),
        Command::Diff(args) => look::diff(&mut call, &args),
        Command::Explain(args) => look::explain(&mut call, &args),
        Command::Summary(args) => summary::summary(&mut call, &args),
        Command::Mark(args) => mark::mark(&mut call, &args),
        Command::Undo(args) => mark::undo(&mut call, &args),
        Command::Merge(args) => mark::merge(&mut call, &args),
        Command::Split(args) => mark::split(&mut call, &args),
        Command::Answer(args) => mark::answer(&mut call, &args),
        Command::Marks(args) => mark::marks(&mut call, &args),
        Command::Recipe(args) => report::recipe(&mut call, &args),
        Command::Report(args) => report::report(&mut call, &args),
        Command::Rerun(args) => rerun::rerun(&mut call, &args),
        Command::Run(args) => rerun::run(&mut call, &args),
        Command::Init(args) => rerun::init(&mut call, &args),
        Command::Doctor(args) => rerun::doctor(&mut call, &args),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "offtriage", &mut call.out);
            Ok(Answer::Yes)
        }
        Command::Man => output::man_page(Cli::command(), &mut call.out).map(|()| Answer::Yes),
    }?;
    io::Write::flush(&mut call.out)?;
    Ok(answer)
}

impl Call {
    fn options_for(&self, paths: &Paths) -> Options {
        Options {
            paths: if paths.paths.is_empty() {
                vec![".".into()]
            } else {
                paths.paths.clone()
            },
            ..self.options.clone()
        }
    }

    fn context(&self, paths: &Paths) -> Result<Arc<Context>> {
        let context = Context::open(self.options_for(paths))?;
        context.problems.iter().for_each(notice);
        Ok(Arc::new(context))
    }

    /// Reads the campaign, and says if anything in it could not be read.
    fn open(&self, paths: &Paths) -> Result<Workspace> {
        let workspace = load(self.context(paths)?);
        let campaign = &workspace.campaign;
        if let [first, rest @ ..] = &campaign.problems(true)[..] {
            notice(format!(
                "{first}{}",
                if rest.is_empty() {
                    String::new()
                } else {
                    format!(" (and {} more: see `offtriage check`)", rest.len())
                }
            ));
        }
        if campaign.run_count() == 0 {
            campaign
                .passed_over()
                .iter()
                .take(5)
                .for_each(|file| notice(format!("passed over {file}")));
        }
        Ok(workspace)
    }
}

fn load(context: Arc<Context>) -> Workspace {
    let (mut next, mut shown) = (Instant::now() + Duration::from_millis(400), false);
    let is_watched = io::stderr().is_terminal();
    let workspace = Workspace::open(context, &mut |done, total| {
        if is_watched && Instant::now() >= next {
            eprint!(
                "\rreading: {}% of {} MB",
                done * 100 / total.max(1),
                text::thousands((total / 1_000_000) as usize)
            );
            (next, shown) = (Instant::now() + Duration::from_millis(200), true);
        }
    });
    if shown {
        eprint!("\r\x1b[K");
    }
    workspace
}

/// One finding, several with commas between them, or `all` with a filter.
fn chosen(workspace: &Workspace, handles: &str, filter: Option<&str>) -> Result<Vec<Arc<Finding>>> {
    let campaign = &workspace.campaign;
    if let Some(filter) = filter {
        ensure!(
            handles == "all",
            "with --filter, give `all` in place of a finding"
        );
        let found = campaign.list(View::All, &Query::parse(filter)?, Sort::default());
        ensure!(!found.is_empty(), "no finding matches {filter:?}");
        return Ok(found);
    }
    match campaign.find(handles) {
        Err(_) if handles.contains(',') => handles
            .split(',')
            .map(|handle| campaign.find(handle).cloned())
            .collect(),
        found => Ok(vec![found?.clone()]),
    }
}
