//! The actions that plan jobs, and the approval that starts them.

use super::help::choose_action;
use crate::{
    rerun::{self, Experiment, RerunKind},
    text,
    tui::{
        App,
        action::Action,
        background::Task,
        effect::{Effect, JobCommand},
        layout,
        panes::{Overlay, Purpose},
    },
};
use anyhow::Result;
use std::mem;

const MENU: [Action; 11] = [
    Action::Confirm,
    Action::RerunRow,
    Action::RerunFailing,
    Action::TryO0,
    Action::TryHost,
    Action::TryDebug,
    Action::TryControls,
    Action::TryEdited,
    Action::RunFile,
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
        Action::RerunRow => rerun_current(app, RerunKind::Row)?,
        Action::TryO0 => try_experiment(app, Experiment::O0)?,
        Action::TryHost => try_experiment(app, Experiment::Host)?,
        Action::TryDebug => try_experiment(app, Experiment::Debug)?,
        Action::TryControls => try_experiment(app, Experiment::Controls)?,
        Action::TryEdited => edit_a_copy(app)?,
        Action::RunFile => app.ask("Program to run", "", Purpose::ProgramToRun),
        Action::Init => app.start(Task::WriteSiteFile),
        Action::Doctor => {
            app.tell("Checking this node…");
            app.start(Task::Doctor);
        }
        _ => {}
    }
    Ok(())
}

/// A yes to the commands on top. It only turns the page until all of them have been in view.
pub fn approve(app: &mut App) {
    let size = layout::overlay_size(app);
    let Some(Overlay::Approval(pane)) = app.overlays.last_mut() else {
        return;
    };

    if !pane.reader.is_at_end(size) {
        pane.reader.act(Action::PageDown, size);
        app.tell("There is more to read before it runs.");
        return;
    }

    let jobs = mem::take(&mut pane.jobs);
    app.overlays.pop();
    app.tell(format!(
        "Queued {}. {} shows the output, and {} cancels.",
        text::count(jobs.len(), "job"),
        app.key(Action::Jobs),
        app.key(Action::Cancel)
    ));

    let context = app.context.clone();
    app.effects
        .push(Effect::Jobs(JobCommand::Add { jobs, context }));
}

/// The selected findings, or else the cell under the cursor.
fn rerun_chosen(app: &mut App, kind: RerunKind) -> Result<()> {
    if !app.list.has_selection() {
        return rerun_current(app, kind);
    }

    let finding_ids = app
        .list
        .selected()
        .iter()
        .map(|finding| finding.id.clone())
        .collect();
    app.start(Task::PlanFindings { finding_ids, kind });
    Ok(())
}

fn try_experiment(app: &mut App, experiment: Experiment) -> Result<()> {
    rerun_current(app, RerunKind::Experiment(experiment))
}

fn rerun_current(app: &mut App, kind: RerunKind) -> Result<()> {
    let jobs = rerun::plan(app.detail.current()?, app.detail.failing_cell()?, kind)?;
    app.start(Task::AskApproval(jobs));
    Ok(())
}

fn edit_a_copy(app: &mut App) -> Result<()> {
    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;

    for job in rerun::plan(detail, cell, RerunKind::Cell)? {
        app.start(Task::CopyForEditing(Box::new(job)));
    }
    Ok(())
}
