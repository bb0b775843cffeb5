//! What happens when a background task has finished.

use super::{export, show_text};
use crate::{
    doctor::Check,
    tui::{
        App,
        action::Action,
        background::{Clipping, Route, Task, TaskResult, short_path},
        effect::{Effect, ExternalCommand},
        panes::{AfterSaving, ApprovalPane, Overlay},
    },
    view::{Line, Page, Role},
};
use anyhow::Result;
use std::path::PathBuf;

pub fn finish_task(app: &mut App, result: Result<TaskResult>) {
    match result {
        Ok(result) => take_result(app, result),
        Err(error) => {
            // The keys that were typed ahead counted on it.
            app.keys.waiting.clear();
            app.warn(error);
        }
    }
}

fn take_result(app: &mut App, result: TaskResult) {
    match result {
        TaskResult::Nothing => {}
        TaskResult::Prospects(page) => {
            app.notice = None;
            show_text(app, "The application's features", page);
        }
        TaskResult::Notice(words) => app.tell(words),
        TaskResult::Reload(options) => app.effects.push(Effect::Reload(options)),
        TaskResult::EntrySaved(saved) => app.just_saved.push(saved),
        TaskResult::Diff(pane) => replace_top(app, Overlay::Diff(pane)),
        TaskResult::Copied {
            clipping,
            route,
            file,
        } => copied(app, clipping, route, file),
        TaskResult::Preview(pane) => replace_top(app, Overlay::Export(pane)),
        TaskResult::RenewedPreview(newer) => {
            if let Some(pane) = export::open_pane(app) {
                pane.renew(*newer);
            }
        }
        TaskResult::BundleSaved {
            draft_file,
            remark,
            then,
        } => bundle_saved(app, draft_file, remark, then),

        TaskResult::Approval(pane) => {
            // A key that was typed before the commands were on the screen approves nothing.
            app.keys.waiting.clear();
            app.overlays.push(Overlay::Approval(pane));
        }
        TaskResult::ReadyToEdit { job, copy } => app.effects.push(Effect::Leave {
            command: ExternalCommand::Editor(copy.clone()),
            then: Some(Task::PlanEdited { job, copy }),
        }),
        TaskResult::SiteFileWritten(path) => site_file_written(app, path),
        TaskResult::Doctor { checks, trials } => show_doctor(app, checks, trials),
    }
}

/// An overlay replaces one of its own kind that is on top.
fn replace_top(app: &mut App, overlay: Overlay) {
    let kind = std::mem::discriminant(&overlay);
    app.overlays
        .pop_if(|top| std::mem::discriminant(top) == kind);
    app.overlays.push(overlay);
}

fn copied(app: &mut App, clipping: Clipping, route: Route, file: Result<PathBuf>) {
    let saved = match file {
        Ok(path) => format!("saved as {}", short_path(&path)),
        Err(error) => format!("NOT saved: {error:#}"),
    };
    app.tell(format!("{} {route}; {saved}", clipping.what));

    if route == Route::Terminal {
        app.effects.push(Effect::CopyByTerminal(clipping.text));
    }
}

fn bundle_saved(app: &mut App, draft_file: PathBuf, remark: Option<String>, then: AfterSaving) {
    let mut words = format!("The draft is {}", draft_file.display());
    if let Some(remark) = remark {
        words += &format!(" ({remark})");
    }
    let key = app.key(Action::Reported);
    app.tell(format!("{words}. Once it is filed, {key} records that."));

    if then == AfterSaving::OpenEditor {
        app.effects
            .push(Effect::leave_for(ExternalCommand::Editor(draft_file)));
    }
}

fn site_file_written(app: &mut App, path: PathBuf) {
    app.effects
        .push(Effect::leave_for(ExternalCommand::Editor(path)));
    app.effects
        .push(Effect::Reload(app.context.options.clone()));
}

fn show_doctor(app: &mut App, checks: Vec<Check>, trials: Option<ApprovalPane>) {
    let mut page = Page::default();
    for check in checks {
        let mut line = Line::tick(check.is_ok);
        line.push(Role::Heading, check.name);
        line.push(Role::Plain, format!(": {}", check.detail));
        page.line(line);
    }

    if let Some(trials) = trials {
        page.heading("When you close this, each toolchain can be tried with a small program.");
        app.overlays.push(Overlay::Approval(trials));
    }
    app.notice = None;
    show_text(app, "Doctor", page);
}
