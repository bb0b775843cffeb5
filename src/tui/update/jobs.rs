//! The list of jobs, and the actions on a job that has been queued.

use super::show_text;
use crate::{
    campaign::{JobId, JobView},
    tui::{
        App,
        action::Action,
        effect::{Effect, ExternalCommand, JobCommand},
        movement,
        panes::Overlay,
    },
    view::{Page, Role},
};
use anyhow::{Context, Result};

/// Opens the list of jobs, or closes it.
pub fn toggle(app: &mut App) {
    let closed = app
        .overlays
        .pop_if(|top| matches!(top, Overlay::Jobs { .. }));
    if closed.is_none() {
        let cursor = first_unfinished(&app.jobs);
        app.overlays.push(Overlay::Jobs { cursor });
    }
}

/// On the job under the list's cursor or, with the list closed, the first that has yet to finish.
pub fn act(app: &mut App, action: Action) -> Result<()> {
    let mut id = first_unfinished(&app.jobs);
    if let Some(Overlay::Jobs { cursor }) = app.overlays.last_mut() {
        if let Some(moved) =
            movement::in_list(action, *cursor, app.jobs.len(), movement::SHORT_PAGE)
        {
            *cursor = moved;
        }
        id = *cursor;
    }

    let job = app.jobs.get(id).cloned().context("There are no jobs.");
    match action {
        Action::Cancel => app.effects.push(Effect::Jobs(JobCommand::Cancel(job?.id))),
        Action::CancelAll => app.effects.push(Effect::Jobs(JobCommand::CancelAll)),
        Action::StepIn => show_text(app, "Output", Page::of(Role::Plain, &job?.progress.output)),
        Action::Keep => keep_folder(app, &job?),
        Action::Shell => open_shell(app, job?)?,
        _ => {}
    }
    Ok(())
}

/// Or the last, if all have finished.
fn first_unfinished(jobs: &[JobView]) -> JobId {
    let unfinished = jobs.iter().position(|job| !job.is_over());
    unfinished.unwrap_or(jobs.len().saturating_sub(1))
}

fn keep_folder(app: &mut App, job: &JobView) {
    app.effects
        .push(Effect::Jobs(JobCommand::KeepFolder(job.id)));

    if job.is_over() {
        app.tell("Its folder was cleared, so it runs again and keeps it.");
    } else {
        app.tell("Its folder will be kept.");
    }
}

fn open_shell(app: &mut App, job: JobView) -> Result<()> {
    let key = app.key(Action::Keep);
    let folder = job
        .progress
        .folder
        .with_context(|| format!("It has no folder now. {key} runs it again and keeps one."))?;

    // The folder must not be cleared under the shell.
    app.effects
        .push(Effect::Jobs(JobCommand::KeepFolder(job.id)));
    app.effects
        .push(Effect::leave_for(ExternalCommand::Shell(folder)));
    Ok(())
}
