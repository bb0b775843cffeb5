//! The actions that plan jobs, and the approval that starts them.

use super::{help::choose_action, long_work::start_or_show};
use crate::{
    campaign::Job,
    experiments::Experiment,
    rerun,
    rerun::RerunKind,
    text,
    tui::{
        App,
        action::Action,
        background::Task,
        effect::{Effect, ExternalCommand},
        panes::Purpose,
        work::WorkKind,
    },
};
use anyhow::{Result, ensure};

const MENU: [Action; 20] = [
    Action::Confirm,
    Action::Investigate,
    Action::Diagnose,
    Action::Workaround,
    Action::Reduce,
    Action::Recheck,
    Action::RunReduced,
    Action::RerunRow,
    Action::RerunFailing,
    Action::RerunWith,
    Action::TryO0,
    Action::TryHost,
    Action::TryDebug,
    Action::TryControls,
    Action::TryEdited,
    Action::RunFile,
    Action::RunPrograms,
    Action::Capture,
    Action::Doctor,
    Action::Init,
];

pub fn is_rerun(action: Action) -> bool {
    matches!(action, Action::Rerun | Action::RerunMenu) || MENU.contains(&action)
}

pub fn act(app: &mut App, action: Action) -> Result<()> {
    match action {
        Action::RerunMenu => choose_action(app, "Rerun", &MENU),
        Action::Rerun => rerun_chosen(app, RerunKind::Cell)?,
        Action::RerunFailing => rerun_chosen(app, RerunKind::Failing)?,
        Action::Confirm => rerun_chosen(app, RerunKind::Confirm)?,
        Action::Investigate => start_or_show(app, WorkKind::Investigation)?,
        Action::Diagnose => start_or_show(app, WorkKind::Diagnosis)?,
        Action::Workaround => start_or_show(app, WorkKind::Workaround)?,
        Action::Reduce => start_or_show(app, WorkKind::Reduction)?,
        Action::Recheck => start_or_show(app, WorkKind::Recheck)?,
        Action::RunReduced => rerun_chosen(app, RerunKind::Reduced)?,
        Action::RerunRow => rerun_current(app, RerunKind::Row)?,
        Action::RerunWith => {
            let purpose = Purpose::OtherCompiler(job_under_cursor(app)?);
            app.ask("Rerun with the compiler (such as gcc-13)", "", purpose);
        }
        Action::TryO0 => try_experiment(app, Experiment::O0)?,
        Action::TryHost => try_experiment(app, Experiment::Host)?,
        Action::TryDebug => try_experiment(app, Experiment::Debug)?,
        Action::TryControls => try_experiment(app, Experiment::Controls)?,
        Action::TryEdited => app.start(Task::CopyForEditing(job_under_cursor(app)?)),
        Action::RunFile => app.ask("Program to run", "", Purpose::ProgramToRun),
        Action::RunPrograms => app.ask("Programs or folders to run", "", Purpose::ProgramsToRun),
        Action::Capture => app.ask("Build to capture", "make -k", Purpose::BuildToCapture),
        Action::Init => app.start(Task::WriteSiteFile),
        Action::Doctor => {
            app.tell("Checking this node…");
            app.start(Task::Doctor);
        }
        _ => {}
    }
    Ok(())
}

/// The shell reads what was typed, so it may have wildcards and the flags of `run`.
pub fn run_programs(app: &mut App, typed: &str) -> Result<()> {
    ensure!(!typed.trim().is_empty(), "no program is named");
    add_to_results(app, "run", typed.into());
    Ok(())
}

pub fn capture(app: &mut App, typed: &str) -> Result<()> {
    ensure!(!typed.trim().is_empty(), "no build is named");
    add_to_results(app, "capture", format!("-- sh -c {}", text::quote(typed)));
    Ok(())
}

fn add_to_results(app: &mut App, command: &'static str, shell_words: String) {
    let options = &app.context.options;
    let command = ExternalCommand::Own {
        command,
        results: options.paths[0].clone(),
        state: options.state.clone(),
        shell_words,
    };
    app.effects.push(Effect::leave_for(command));
}

/// The selected findings, or else the cell under the cursor.
fn rerun_chosen(app: &mut App, kind: RerunKind) -> Result<()> {
    if !app.list.has_selection() {
        return rerun_current(app, kind);
    }

    let finding_ids = super::Chosen::of(&app.list.selected()).finding_ids;
    app.start(Task::PlanFindings { finding_ids, kind });
    Ok(())
}

fn try_experiment(app: &mut App, experiment: Experiment) -> Result<()> {
    let jobs = experiment.jobs(app.detail.current()?, app.detail.failing_cell()?)?;
    app.start(Task::AskApproval(jobs));
    Ok(())
}

fn rerun_current(app: &mut App, kind: RerunKind) -> Result<()> {
    let jobs = rerun::plan(app.detail.current()?, app.detail.failing_cell()?, kind)?;
    app.start(Task::AskApproval(jobs));
    Ok(())
}

fn job_under_cursor(app: &App) -> Result<Box<Job>> {
    let cell = app.detail.failing_cell()?;
    Ok(Box::new(app.detail.current()?.job_in(cell)?))
}
