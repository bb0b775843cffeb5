//! The command line. Scripts depend on it: add, but do not rename or remove.

use crate::{
    campaign::{Change, Sort, View},
    model::Stage,
    report::{Format, Question},
    rerun::Experiment,
};
use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use std::{path::PathBuf, str::FromStr};
use strum::VariantNames;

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

fn word<T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse())
}

/// A terminal workbench for triaging GPU-offload compiler bugs
#[derive(Parser)]
#[command(name = "offtriage", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub paths: Paths,
    /// Open a built-in sample in a scratch folder, with rows arriving live
    #[arg(long, conflicts_with = "paths")]
    pub demo: bool,
    /// Print JSON; JSON Lines for lists
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// An earlier campaign to compare with
    #[arg(long, global = true, value_name = "PATH", display_order = 100)]
    pub baseline: Option<PathBuf>,
    /// Where marks and reruns are kept [default: the nearest .offtriage]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub state: Option<PathBuf>,
    /// Where to find the programs of rows that name no source
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub source_root: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the findings, whatever their marks
    List(List),
    /// Show one finding: its matrix, messages, controls and history
    Show(Show),
    /// Sum up the campaign, for a morning mail or a CI job
    Summary(Summary),
    /// List every run with its outcome
    Runs(Paths),
    /// Name each line or file that could not be read; exits 1 if there is one
    Check(Check),
    /// Compare the messages of two findings, or of two cells of one
    Diff(Diff),
    /// Say why a finding's runs are together, or what a log on standard input amounts to
    Explain(Explain),
    /// Judge a finding's legality, or set its status
    Mark(Mark),
    /// Take back your last mark, merge or split on a finding
    Undo(One),
    /// Make two findings one
    Merge(Merge),
    /// Take a program out of a finding
    Split(Split),
    /// List who decided what
    Marks(Marks),
    /// Print a script that reproduces a finding
    Recipe(Recipe),
    /// Run a finding again, here or through a launcher
    Rerun(Rerun),
    /// Put a program of your own through the site's matrix
    Run(RunFile),
    /// Draft a bug report, or write its bundle
    Report(Report),
    /// Answer a question of the report checklist
    Answer(AnswerQuestion),
    /// Write a site file from what this node has
    Init(Init),
    /// Say what works here, and how to mend what does not; exits 1 if something does not
    Doctor(Doctor),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args)]
#[group(skip)]
pub struct Paths {
    /// Folders or files of results [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct One {
    pub finding: String,
    #[command(flatten)]
    pub paths: Paths,
}

#[derive(Args)]
pub struct CellChoice {
    /// The matrix row, such as "GCC 12.2.0", or just a compiler [default: the newest that fails]
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Option<String>,
    /// The matrix column, such as "MI300A unified"
    #[arg(long, value_name = "LABEL")]
    pub target: Option<String>,
    /// One of the finding's programs [default: the smallest]
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
}

#[derive(Args)]
pub struct Gate {
    /// Exit 1 if any finding has this change against the baseline
    #[arg(long, value_name = "CHANGE", value_delimiter = ',', value_parser = word::<Change>())]
    pub fail_on: Vec<Change>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub paths: Paths,
    /// Words, and compiler: gpu: outcome: lang: model: is: change: signature:, each negated by a leading -
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    pub filter: Option<String>,
    /// A view of the inbox, or the set-up problems
    #[arg(long, default_value_t, value_parser = word::<View>())]
    pub view: View,
    #[arg(long, default_value_t, value_parser = word::<Sort>())]
    pub sort: Sort,
    /// One line for each signature, with the findings that share it
    #[arg(long)]
    pub fold: bool,
    #[command(flatten)]
    pub gate: Gate,
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    pub one: One,
    /// Narrow the matrix to one program
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    /// Narrow the matrix to one variant
    #[arg(long)]
    pub variant: Option<String>,
    /// Add the program and the whole output of its runs
    #[arg(long)]
    pub full: bool,
}

#[derive(Args)]
pub struct Summary {
    #[command(flatten)]
    pub paths: Paths,
    #[arg(long, default_value = "text", value_parser = ["text", "markdown", "json"])]
    pub format: String,
    #[command(flatten)]
    pub gate: Gate,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub paths: Paths,
    /// List the files that hold no results instead
    #[arg(long)]
    pub passed_over: bool,
}

#[derive(Args)]
pub struct Diff {
    /// A finding. With --baseline and the same finding twice, A is its old message
    pub a: String,
    pub b: String,
    #[command(flatten)]
    pub paths: Paths,
    /// The matrix row: once for both, or twice for A and for B
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Vec<String>,
    /// The matrix column, likewise
    #[arg(long, value_name = "LABEL")]
    pub target: Vec<String>,
    /// Show the text as it was printed, noise and all
    #[arg(long)]
    pub raw: bool,
}

#[derive(Args)]
pub struct Explain {
    /// A finding, or - for a log on standard input
    #[arg(default_value = "-")]
    pub finding: String,
    #[command(flatten)]
    pub paths: Paths,
    /// The stage that the log comes from [default: whichever a rule knows it from]
    #[arg(long, value_parser = word::<Stage>())]
    pub stage: Option<Stage>,
}

#[derive(Args)]
pub struct Mark {
    /// A finding; several, with commas between them; or `all` with --filter
    pub finding: String,
    #[arg(value_parser = ["legal", "disputed", "invalid", "unreviewed", "open", "reported", "fixed", "regressed", "ignored"])]
    pub mark: String,
    #[command(flatten)]
    pub paths: Paths,
    /// Why
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    pub note: String,
    /// The release that fixes it
    #[arg(long = "in", value_name = "VERSION")]
    pub release: Option<String>,
    /// Where it was reported, in any words
    #[arg(long = "ref", visible_alias = "reference", value_name = "TEXT")]
    pub reference: Option<String>,
    /// The compiler that a status is for, where several fail
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Option<String>,
    /// Judge only this program
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    /// Replace colleagues' judgements too, to settle a dispute
    #[arg(long)]
    pub settle: bool,
    /// Mark all that match, as one step
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    pub filter: Option<String>,
}

#[derive(Args)]
pub struct Merge {
    /// The finding that keeps its id and title
    pub into: String,
    /// The other, or several with commas between them
    pub other: String,
    #[command(flatten)]
    pub paths: Paths,
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    pub note: String,
}

#[derive(Args)]
pub struct Split {
    pub finding: String,
    pub program: String,
    #[command(flatten)]
    pub paths: Paths,
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    pub note: String,
}

#[derive(Args)]
pub struct Marks {
    #[command(flatten)]
    pub paths: Paths,
    /// Only those that find nothing in this campaign
    #[arg(long)]
    pub orphans: bool,
}

#[derive(Args)]
pub struct Recipe {
    #[command(flatten)]
    pub one: One,
    #[command(flatten)]
    pub cell: CellChoice,
    /// Only the command lines, as one would publish them
    #[arg(long)]
    pub commands: bool,
}

#[derive(Args)]
pub struct Approval {
    /// Approve the commands without being asked
    #[arg(long, short)]
    pub yes: bool,
    /// Keep the work folders
    #[arg(long)]
    pub keep: bool,
}

#[derive(Args)]
pub struct Rerun {
    #[command(flatten)]
    pub one: One,
    #[command(flatten)]
    pub cell: CellChoice,
    /// Every cell of the toolchain's row
    #[arg(long, group = "what")]
    pub row: bool,
    /// Every failing cell
    #[arg(long, group = "what")]
    pub failing: bool,
    /// As it was, repeated, in another folder and on another node
    #[arg(long, group = "what")]
    pub confirm: bool,
    /// A variation, which never counts in the matrix
    #[arg(long, group = "what", value_parser = word::<Experiment>(), ignore_case = true)]
    pub experiment: Option<Experiment>,
    /// An experiment with this edited copy of the program
    #[arg(long, group = "what", value_name = "FILE")]
    pub edited: Option<PathBuf>,
    #[command(flatten)]
    pub approval: Approval,
}

#[derive(Args)]
pub struct RunFile {
    /// A C, C++ or Fortran program
    pub file: PathBuf,
    #[command(flatten)]
    pub paths: Paths,
    /// Only this toolchain or compiler
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Option<String>,
    /// Only this target
    #[arg(long, value_name = "LABEL")]
    pub target: Option<String>,
    #[command(flatten)]
    pub approval: Approval,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub one: One,
    #[command(flatten)]
    pub cell: CellChoice,
    /// [default: that of the compiler's tracker]
    #[arg(long, value_name = "F", value_parser = word::<Format>())]
    pub format: Option<Format>,
    /// Write a bundle: the draft, sources, logs and repro.sh. Several findings get a folder each
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Overwrite a bundle that is there
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Print the readiness checklist; exits 1 while the draft is not ready
    #[arg(long, conflicts_with_all = ["output", "link"])]
    pub check: bool,
    /// Print only the prefilled link
    #[arg(long, conflicts_with = "output")]
    pub link: bool,
    /// Leave user names, paths and secrets in
    #[arg(long)]
    pub no_scrub: bool,
}

#[derive(Args)]
pub struct AnswerQuestion {
    pub finding: String,
    #[arg(value_parser = word::<Question>())]
    pub question: Question,
    pub text: String,
    #[command(flatten)]
    pub paths: Paths,
}

#[derive(Args)]
pub struct Init {
    #[command(flatten)]
    pub paths: Paths,
    /// Write your own site file, for every campaign, rather than this folder's
    #[arg(long)]
    pub user: bool,
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    pub paths: Paths,
    #[command(flatten)]
    pub approval: Approval,
}
