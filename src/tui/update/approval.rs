//! A yes to what the user has been asked to read.

use super::saving;
use crate::{
    campaign::{Campaign, Job},
    text,
    tui::{
        action::Action,
        app::App,
        effect::{Effect, JobCommand},
        layout,
        panes::{Approvable, Overlay},
    },
};
use anyhow::Result;

/// It only turns the page until all of the text has been in view.
pub fn approve(app: &mut App, campaign: &Campaign) -> Result<()> {
    let size = layout::overlay_size(app);
    if let Some(Overlay::Approval(pane)) = app.overlays.last_mut()
        && !pane.reader.is_at_end(size)
    {
        pane.reader.act(Action::PageDown, size);
        app.tell("There is more to read before a yes counts: y goes on.");
        return Ok(());
    }

    if let Some(Overlay::Approval(pane)) = app.overlays.pop() {
        match pane.request {
            Approvable::Run(jobs) => queue(app, jobs),
            Approvable::Start(work) => super::long_work::begin(app, work),
            Approvable::Accept(marking) => saving::save(app, campaign, marking)?,
        }
    }

    Ok(())
}

fn queue(app: &mut App, jobs: Vec<Job>) {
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
