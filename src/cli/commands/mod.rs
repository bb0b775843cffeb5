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
mod investigate;
mod list;
mod man;
mod mark;
mod marks;
mod merge;
mod recheck;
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

/// Each thing that `offtriage` can be asked to do without its screen.
#[derive(Subcommand)]
pub enum Command {
    /// List the findings, whatever their marks
    List(list::ListArguments),
    /// List the families, each with its diagnosis and the reason for it
    Families(families::FamiliesArguments),
    /// Show one finding: its matrix, messages, controls and history
    Show(show::ShowArguments),
    /// Sum up the campaign, for a morning mail or a CI job
    Summary(summary::SummaryArguments),
    /// Show which features work with which toolchain
    Features(features::FeaturesArguments),
    /// Say where a feature works, or how an application's features would fare
    CanUse(can_use::CanUseArguments),
    /// List every run with its outcome
    Runs(Paths),
    /// Name each line or file that could not be read; exits 1 if there is one
    Check(check::CheckArguments),
    /// Compare the messages of two findings, or of two cells of one
    Diff(diff::DiffArguments),
    /// Say why a finding's runs are together, or what a log on standard input amounts to
    Explain(explain::ExplainArguments),
    /// Accept or give a finding's diagnosis, judge its legality, or set its status
    Mark(mark::MarkArguments),
    /// Take back your last mark, merge or split on a finding
    Undo(undo::UndoArguments),
    /// Make two findings one
    Merge(merge::MergeArguments),
    /// Take a program out of a finding
    Split(split::SplitArguments),
    /// Rename a family, take a finding out of it, or make it one finding
    #[command(subcommand)]
    Family(family::FamilyArguments),
    /// List who decided what
    Marks(marks::MarksArguments),
    /// Print a script that reproduces a finding
    Recipe(recipe::RecipeArguments),
    /// Run a finding again, here or through a launcher
    Rerun(rerun::RerunArguments),
    /// Try every open bug with the releases that are installed, and say what is fixed
    Recheck(recheck::RecheckArguments),
    /// Diagnose a finding, work round it, reduce it and draft its report
    Investigate(investigate::InvestigateArguments),
    /// Find by experiment whose fault a failure is, and on which line
    Diagnose(diagnose::DiagnoseArguments),
    /// Find a patch or a flag with which a finding's program works; exits 1 if there is none
    Workaround(investigate::InvestigateArguments),
    /// Reduce a finding's program to a few lines that fail in the same way
    Reduce(reduce::ReduceArguments),
    /// Put programs of your own through every toolchain and target
    Run(run::RunArguments),
    #[command(name = crate::exec::serve::COMMAND, hide = true)]
    ServeJobs { folder: std::path::PathBuf },
    /// Run a build, and save each compiler command that fails, with its sources
    Capture(capture::CaptureArguments),
    /// Run one compiler command, and save it if it fails
    Wrap(capture::WrapArguments),
    /// Draft a bug report, or write its bundle
    Report(report::ReportArguments),
    /// Answer a question of the report checklist
    Answer(answer::AnswerArguments),
    /// Write a site file from what this node has
    Init(init::InitArguments),
    /// Say what works here, and how to mend what does not; exits 1 if something does not
    Doctor(doctor::DoctorArguments),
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
            Self::Investigate(arguments) => investigate::run(invocation, arguments),
            Self::Workaround(arguments) => investigate::work_around(invocation, arguments),
            Self::Recheck(arguments) => recheck::run(invocation, arguments),
            Self::Reduce(arguments) => reduce::run(invocation, arguments),
            Self::Marks(arguments) => marks::run(invocation, arguments),
            Self::Recipe(arguments) => recipe::run(invocation, arguments),
            Self::Rerun(arguments) => rerun::run(invocation, arguments),
            Self::Run(arguments) => run::run(invocation, arguments),
            Self::ServeJobs { folder } => crate::exec::serve::serve(&folder).map(|()| Answer::Yes),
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
