//! Starting a reduction, watching it, and stopping it.

use crate::{
    reduce::{ReduceOptions, ReduceRequest},
    tui::{
        action::Action,
        app::App,
        background::Task,
        effect::{Effect, ReductionNews},
        panes::{Overlay, Pager},
    },
    view::{self, Page, Role},
};
use anyhow::Result;

/// One reduction runs at a time, so while there is one the key shows it.
pub fn start_or_show(app: &mut App) -> Result<()> {
    if let Some(page) = app.reduction.clone() {
        app.overlays.push(Overlay::Reduction(Pager::new(page)));
        return Ok(());
    }

    let request = ReduceRequest::new(
        app.detail.current()?,
        app.detail.failing_cell()?,
        ReduceOptions::default(),
    )?;
    app.start(Task::AskToReduce(Box::new(request)));
    Ok(())
}

pub fn begin(app: &mut App, request: Box<ReduceRequest>) {
    let page = Page::of(Role::Dim, "Checking the original…");
    app.reduction = Some(page.clone());
    app.overlays.push(Overlay::Reduction(Pager::new(page)));
    app.effects.push(Effect::Reduce(request));
}

pub fn stop(app: &mut App) {
    if app.reduction.is_some() {
        app.effects.push(Effect::StopReducing);
        app.tell("Stopping. The smallest program so far is kept.");
    }
}

pub fn receive_reduction(app: &mut App, news: ReductionNews) {
    let page = match news {
        ReductionNews::Progress(progress) => {
            let page = Page::joined([
                Page::of(Role::Accent, &view::reduction_status(&progress)),
                view::reduced_program(&progress),
            ]);
            app.reduction = Some(page.clone());
            page
        }
        ReductionNews::Ended(Ok(reduction)) => {
            app.reduction = None;

            let tokens = reduction.progress.tokens;
            let matrix_key = app.key(Action::RunReduced);
            let export_key = app.key(Action::Export);
            app.tell(format!(
                "Reduced to {tokens} tokens. In the list, {matrix_key} tries it everywhere \
                 and {export_key} drafts a report."
            ));

            view::reduction(&reduction)
        }
        ReductionNews::Ended(Err(error)) => {
            app.reduction = None;
            app.warn(format!("Not reduced: {error:#}"));
            Page::of(Role::Warning, &format!("{error:#}"))
        }
    };

    for overlay in &mut app.overlays {
        if let Overlay::Reduction(reader) = overlay {
            reader.top = reader.top.min(page.lines.len().saturating_sub(1));
            reader.page = page.clone();
        }
    }
}
