//! A yes to what the user has been asked to read.

use crate::{
    campaign::Job,
    text,
    tui::{
        action::Action,
        app::App,
        effect::{Effect, JobCommand},
        layout,
        panes::{Approvable, Overlay},
    },
};

/// It only turns the page until all of the text has been in view.
pub fn approve(app: &mut App) {
    let size = layout::overlay_size(app);
    if let Some(Overlay::Approval(pane)) = app.overlays.last_mut()
        && !pane.reader.is_at_end(size)
    {
        pane.reader.act(Action::PageDown, size);
        app.tell("There is more to read before a yes counts: y goes on.");
        return;
    }

    if let Some(Overlay::Approval(pane)) = app.overlays.pop() {
        match pane.request {
            Approvable::Run(jobs) => queue(app, jobs),
            Approvable::Start(work) => super::long_work::begin(app, work),
        }
    }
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
