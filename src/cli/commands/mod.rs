//! The list of commands. The doc comments, here and on their arguments, are the help text.

mod answer;
mod can_use;
mod capture;
mod check;
mod completions;
mod diagnose;
mod diff;
mod doctor;
mod explain;
mod families;
mod family;
mod features;
mod init;
mod list;
mod man;
mod mark;
mod marks;
mod merge;
mod recipe;
mod reduce;
mod report;
mod rerun;
mod run;
mod runs;
mod show;
mod split;
mod summary;
mod undo;

use super::{Answer, Invocation, Paths};
use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// List the findings, whatever their marks
    List(list::Arguments),
    /// List the families, each with its diagnosis and the reason for it
    Families(families::Arguments),
    /// Show one finding: its matrix, messages, controls and history
    Show(show::Arguments),
    /// Sum up the campaign, for a morning mail or a CI job
    Summary(summary::Arguments),
    /// Show which features work with which toolchain
    Features(features::Arguments),
    /// Say where a feature works, or how an application's features would fare
    CanUse(can_use::Arguments),
    /// List every run with its outcome
    Runs(Paths),
    /// Name each line or file that could not be read; exits 1 if there is one
    Check(check::Arguments),
    /// Compare the messages of two findings, or of two cells of one
    Diff(diff::Arguments),
    /// Say why a finding's runs are together, or what a log on standard input amounts to
    Explain(explain::Arguments),
    /// Accept or give a finding's diagnosis, judge its legality, or set its status
    Mark(mark::Arguments),
    /// Take back your last mark, merge or split on a finding
    Undo(undo::Arguments),
    /// Make two findings one
    Merge(merge::Arguments),
    /// Take a program out of a finding
    Split(split::Arguments),
    /// Rename a family, take a finding out of it, or make it one finding
    #[command(subcommand)]
    Family(family::Arguments),
    /// List who decided what
    Marks(marks::Arguments),
    /// Print a script that reproduces a finding
    Recipe(recipe::Arguments),
    /// Run a finding again, here or through a launcher
    Rerun(rerun::Arguments),
    /// Run the cheap experiments that could explain findings
    Diagnose(diagnose::Arguments),
    /// Reduce a finding's program to a few lines that fail in the same way
    Reduce(reduce::Arguments),
    /// Put programs of your own through every toolchain and target
    Run(run::Arguments),
    #[command(name = crate::exec::serve::COMMAND, hide = true)]
    ServeJobs { folder: std::path::PathBuf },
    /// Run a build, and save each compiler command that fails, with its sources
    Capture(capture::Arguments),
    /// Run one compiler command, and save it if it fails
    Wrap(capture::WrapArguments),
    /// Draft a bug report, or write its bundle
    Report(report::Arguments),
    /// Answer a question of the report checklist
    Answer(answer::Arguments),
    /// Write a site file from what this node has
    Init(init::Arguments),
    /// Say what works here, and how to mend what does not; exits 1 if something does not
    Doctor(doctor::Arguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

impl Command {
    pub(super) fn run(self, invocation: &mut Invocation) -> Result<Answer> {
        match self {
            Self::List(arguments) => list::run(invocation, arguments),
            Self::Families(arguments) => families::run(invocation, arguments),
            Self::Show(arguments) => show::run(invocation, arguments),
            Self::Summary(arguments) => summary::run(invocation, arguments),
            Self::Features(arguments) => features::run(invocation, arguments),
            Self::CanUse(arguments) => can_use::run(invocation, arguments),
            Self::Runs(paths) => runs::run(invocation, paths),
            Self::Check(arguments) => check::run(invocation, arguments),
            Self::Diff(arguments) => diff::run(invocation, arguments),
            Self::Explain(arguments) => explain::run(invocation, arguments),
            Self::Mark(arguments) => mark::run(invocation, arguments),
            Self::Undo(arguments) => undo::run(invocation, arguments),
            Self::Merge(arguments) => merge::run(invocation, arguments),
            Self::Split(arguments) => split::run(invocation, arguments),
            Self::Family(arguments) => family::run(invocation, arguments),
            Self::Diagnose(arguments) => diagnose::run(invocation, arguments),
            Self::Reduce(arguments) => reduce::run(invocation, arguments),
            Self::Marks(arguments) => marks::run(invocation, arguments),
            Self::Recipe(arguments) => recipe::run(invocation, arguments),
            Self::Rerun(arguments) => rerun::run(invocation, arguments),
            Self::Run(arguments) => run::run(invocation, arguments),
            Self::ServeJobs { folder } => run::serve(&folder),
            Self::Capture(arguments) => capture::run(invocation, arguments),
            Self::Wrap(arguments) => capture::wrap(invocation, arguments),
            Self::Report(arguments) => report::run(invocation, arguments),
            Self::Answer(arguments) => answer::run(invocation, arguments),
            Self::Init(arguments) => init::run(invocation, arguments),
            Self::Doctor(arguments) => doctor::run(invocation, arguments),
            Self::Completions { shell } => completions::run(invocation, shell),
            Self::Man => man::run(invocation),
        }
    }
}
