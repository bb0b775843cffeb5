//! What happens when the user answers a prompt or chooses from a menu.

use super::{browse, marks, reruns, saving};
use crate::{
    campaign::Campaign,
    tui::{
        App,
        background::{Task, typed_path},
        effect::Effect,
        panes::{Cursor, MenuChoice, Overlay, Purpose},
    },
};
use anyhow::{Result, ensure};

/// Enter, in the prompt or menu on top.
pub fn accept(app: &mut App, campaign: &Campaign) -> Result<()> {
    match app.overlays.pop() {
        Some(Overlay::Prompt(prompt)) => {
            take_reply(app, campaign, prompt.purpose, prompt.input.value())
        }
        Some(Overlay::Menu(menu)) => match menu.chosen() {
            Some(choice) => take_choice(app, campaign, choice),
            None => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Esc, in the prompt or menu on top. What has taken effect already is taken back.
pub fn cancel(app: &mut App, campaign: &Campaign) -> Result<()> {
    if let Some(Overlay::Prompt(prompt)) = app.overlays.pop() {
        match prompt.purpose {
            Purpose::Filter { before } => filter(app, campaign, &before),
            Purpose::Search => search(app, "")?,
            Purpose::FeatureFilter { before } => filter_features(app, &before),
            _ => {}
        }
    }
    Ok(())
}

/// The text of the prompt on top has changed.
pub fn after_typing(app: &mut App, campaign: &Campaign) -> Result<()> {
    if let Some(Overlay::Prompt(prompt)) = app.overlays.last() {
        let text = prompt.input.value().to_owned();
        match prompt.purpose {
            Purpose::Filter { .. } => filter(app, campaign, &text),
            Purpose::Search => search(app, &text)?,
            Purpose::FeatureFilter { .. } => filter_features(app, &text),
            _ => {}
        }
    }
    Ok(())
}

fn take_reply(app: &mut App, campaign: &Campaign, purpose: Purpose, reply: &str) -> Result<()> {
    match purpose {
        Purpose::Filter { .. } | Purpose::FeatureFilter { .. } | Purpose::Search => {}
        Purpose::ReviewFile => {
            app.tell("Writing the review…");
            app.start(Task::SaveReview(typed_path(reply)));
        }
        Purpose::FilterName => {
            app.memory
                .filters
                .insert(reply.into(), app.list.filter.clone());
        }
        Purpose::Baseline => {
            let path = (!reply.trim().is_empty()).then(|| typed_path(reply));
            app.start(Task::SetBaseline(path));
        }
        Purpose::ConfirmQuit => {
            if reply.starts_with('y') {
                app.effects.push(Effect::Quit);
            }
        }
        Purpose::Note(marking) => saving::save(app, campaign, marking.with_note(reply))?,
        Purpose::FixedRelease(chosen) => marks::fixed_in(app, chosen, reply)?,
        Purpose::Reference(chosen) => marks::reported_as(app, campaign, chosen, reply)?,
        Purpose::OtherCompiler(job) => app.start(Task::PlanWithCompiler(job, reply.trim().into())),
        Purpose::ProgramToRun => app.start(Task::PlanFile(typed_path(reply))),
        Purpose::ProgramsToRun => reruns::run_programs(app, reply)?,
        Purpose::BuildToCapture => reruns::capture(app, reply)?,
        Purpose::ApplicationSources => {
            app.tell("Reading the sources…");
            app.start(Task::CheckApplication(typed_path(reply)));
        }
        Purpose::BundleFolder { draft, then } => {
            let folder = typed_path(reply);
            app.start(Task::SaveBundle {
                draft,
                folder,
                then,
            });
        }
        Purpose::FolderOfBundles { finding_ids } => {
            let folder = typed_path(reply);
            app.start(Task::SaveBundles {
                finding_ids,
                folder,
            });
        }
    }
    Ok(())
}

fn take_choice(app: &mut App, campaign: &Campaign, choice: MenuChoice) -> Result<()> {
    match choice {
        MenuChoice::Act(action) => super::act(app, campaign, action)?,
        MenuChoice::Sort(sort) => {
            app.list.sort = sort;
            app.list.rebuild(&campaign.triage, Cursor::GoesToTop);
        }
        MenuChoice::List { view, filter } => {
            browse::show_view(app, &campaign.triage, view, &filter)
        }
        MenuChoice::Narrow(focus) => app.detail.wanted.focus = focus,
        MenuChoice::Mark(marking) => saving::save(app, campaign, marking)?,
        MenuChoice::Settle(marking) => marks::ask_for_note(app, "Settled, because", marking),
        MenuChoice::Preview(request) => app.start(Task::Preview(request)),
    }
    Ok(())
}

fn filter(app: &mut App, campaign: &Campaign, text: &str) {
    browse::show_list(app, &campaign.triage, app.list.view, text);
}

fn filter_features(app: &mut App, text: &str) {
    if let Some(pane) = app.features_pane() {
        pane.set_filter(text);
    }
}

/// In the text that is in view.
fn search(app: &mut App, text: &str) -> Result<()> {
    let on_top = app.overlays.iter_mut().rev().find_map(Overlay::reader);
    let reader = on_top.unwrap_or(&mut app.detail.reader);
    ensure!(reader.look_for(text), "not found");
    Ok(())
}
