//! Starting the experiments that diagnose findings, watching them, and stopping them.

use crate::{
    experiments::InquiryRequest,
    tui::{
        app::App,
        background::Task,
        effect::{Effect, InquiryNews},
        panes::{Overlay, Pager},
    },
    view::{self, Page, Role},
};
use anyhow::Result;

/// One round runs at a time, so while there is one the key shows it.
pub fn start_or_show(app: &mut App) -> Result<()> {
    if let Some(page) = app.inquiry.clone() {
        app.overlays.push(Overlay::Inquiry(Pager::new(page)));
    } else if app.list.has_selection() {
        app.start(Task::PlanInquiries(
            super::Chosen::of(&app.list.selected()).finding_ids,
        ));
    } else {
        let request = InquiryRequest::new(app.detail.current()?, app.detail.failing_cell()?)?;
        app.start(Task::AskToInquire(Box::new(request)));
    }
    Ok(())
}

pub fn begin(app: &mut App, requests: Vec<InquiryRequest>) {
    let page = Page::of(Role::Dim, "Starting…");
    app.inquiry = Some(page.clone());
    app.overlays.push(Overlay::Inquiry(Pager::new(page)));
    app.effects.push(Effect::Inquire(requests));
}

pub fn stop(app: &mut App) {
    if app.inquiry.is_some() {
        app.effects.push(Effect::StopInquiring);
        app.tell("Stopping. Diagnosing again goes on from here.");
    }
}

pub fn receive_inquiry(app: &mut App, news: InquiryNews) {
    let page = match news {
        InquiryNews::Progress(progress) => {
            let page = view::inquiry_progress(&progress);
            app.inquiry = Some(page.clone());
            page
        }
        InquiryNews::Ended(results) => {
            app.inquiry = None;
            match results.iter().find_map(|result| result.as_ref().err()) {
                Some(error) => app.warn(format!("Not diagnosed: {error:#}")),
                None => app.tell("The experiments have ended. The Evidence tab keeps them."),
            }

            Page::joined(results.iter().map(|result| match result {
                Ok(saved) => view::ended_inquiry(saved),
                Err(error) => Page::of(Role::Warning, &format!("{error:#}")),
            }))
        }
    };

    for overlay in &mut app.overlays {
        if let Overlay::Inquiry(reader) = overlay {
            reader.top = reader.top.min(page.lines.len().saturating_sub(1));
            reader.page = page.clone();
        }
    }
}
