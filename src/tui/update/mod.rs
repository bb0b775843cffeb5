//! How keys, finished tasks and arriving rows change the screen's state. Nothing here does I/O.
//!
//! This file gives each action to what is on top. The others carry the actions out, by topic.

mod approval;
mod arrivals;
mod browse;
mod diagnoses;
mod diff;
mod export;
mod features;
mod help;

mod jobs;
mod keys;
mod long_work;
mod marks;
mod replies;
mod reruns;
mod results;
mod saving;
mod set_aside;

pub use arrivals::{after_first_load, renew_detail, renew_list};
pub use features::receive_features;

pub use keys::{paste, press, take_keys};
pub use long_work::{propose_fixes, receive_work};
pub use marks::{Chosen, Marking};
pub use results::finish_task;
pub use saving::{SavedEntry, UndoStep, UserStep, after_saving};

use super::{
    App,
    action::Action,
    app::Pane,
    effect::{Effect, ExternalCommand},
    layout::{self, PaneLayout},
    panes::{Overlay, Pager, Purpose},
};
use crate::{campaign::Campaign, findings::View, view::Page};
use anyhow::Result;

/// These actions mean the same everywhere. The others depend on what is on top.
fn act(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    let has_ended = app.review_end.take().is_some();

    match action {
        Action::StepIn if has_ended && app.overlays.is_empty() => {
            browse::show_view(app, &campaign.triage, View::Ready, "")
        }
        Action::Palette => help::choose_action(app, "Commands", Action::for_palette()),
        Action::Help => help::show_help(app),
        Action::Problems => help::show_problems(app, &campaign.triage),
        Action::AcceptFixes => long_work::accept_fixes(app, campaign)?,
        Action::Jobs => jobs::toggle(app),
        Action::Refresh => app
            .effects
            .push(Effect::Reload(app.context.options.clone())),
        Action::Redraw => app.effects.push(Effect::Redraw),
        Action::Suspend => app
            .effects
            .push(Effect::leave_for(ExternalCommand::Suspend)),
        Action::QuitNow => app.effects.push(Effect::Quit),
        _ if app.overlays.is_empty() => return act_on_findings(app, campaign, action),
        _ => return act_on_overlay(app, campaign, action),
    }
    Ok(())
}

fn act_on_overlay(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    if let Some(Overlay::Features(_)) = app.overlays.last() {
        features::act(app, &campaign.triage, action);
        return Ok(());
    }

    if matches!(action, Action::Back | Action::Quit) {
        app.overlays.pop();
        return Ok(());
    }

    let size = layout::overlay_size(app);
    match app.overlays.last_mut() {
        Some(Overlay::Export(_)) => export::act(app, campaign, action)?,
        Some(Overlay::Jobs { .. }) => jobs::act(app, action)?,
        Some(Overlay::SetAside(_)) => set_aside::act(app, campaign, action)?,
        Some(&mut Overlay::Work { kind, .. }) if action == Action::Cancel => {
            long_work::stop(app, kind)
        }
        Some(Overlay::Overview(_)) => browse::act_on_overview(app, &campaign.triage, action),
        Some(Overlay::Diff(_)) if matches!(action, Action::Toggle | Action::Diff) => {
            diff::toggle_raw(app)
        }
        Some(_) if action == Action::Filter => ask_to_search(app),
        overlay => {
            if let Some(reader) = overlay.and_then(Overlay::reader) {
                reader.act(action, size);
            }
        }
    }
    Ok(())
}

/// With no overlay open.
fn act_on_findings(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    let layout = PaneLayout::of(app);
    let has_moved = match app.active_pane {
        Pane::List => app.list.act(action, layout.list_rows()),
        Pane::Detail => app.detail.act(action, layout.tab_size()),
    };
    if has_moved {
        return Ok(());
    }

    if let Some(tab) = app.detail.wanted.tab.after(action) {
        app.detail.wanted.tab = tab;
        return Ok(());
    }

    match action {
        Action::Undo => saving::undo(app, campaign),
        Action::Pin => diff::pin(app),
        Action::Diff => diff::open(app),
        Action::Copy => export::copy_recipe(app),
        Action::CopyCommands => export::copy_commands(app),
        Action::Export => export::open(app),
        Action::Cancel | Action::CancelAll | Action::Keep | Action::Shell => jobs::act(app, action),
        _ if diagnoses::is_about_diagnoses(action) => diagnoses::act(app, campaign, action),
        _ if marks::is_mark(action) => marks::act(app, campaign, action),
        _ if reruns::is_rerun(action) => reruns::act(app, action),
        _ => browse::act(app, &campaign.triage, action),
    }
}

/// A text replaces another that is on top.
fn show_text(app: &mut App, title: &'static str, page: Page) {
    app.overlays
        .pop_if(|top| matches!(top, Overlay::Text { .. }));
    app.overlays.push(Overlay::Text {
        title,
        reader: Pager::new(page),
    });
}

fn ask_to_search(app: &mut App) {
    app.ask("Search", "", Purpose::Search);
}
