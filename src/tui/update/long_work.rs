//! Starting long work, watching it, and stopping it.

use crate::{
    experiments::InquiryRequest,
    investigate::InvestigationRequest,
    reduce::{ReduceOptions, ReduceRequest},
    tui::{
        app::App,
        background::Task,
        effect::{Effect, WorkNews},
        panes::{Overlay, Pager},
        work::{Work, WorkKind},
    },
    view::{Page, Role},
};
use anyhow::Result;

/// One of each kind runs at a time, so while there is one the key shows it.
pub fn start_or_show(app: &mut App, kind: WorkKind) -> Result<()> {
    if let Some(page) = app.long_work.get(&kind).cloned() {
        app.overlays.push(Overlay::Work {
            kind,
            reader: Pager::new(page),
        });
        return Ok(());
    }
    if kind == WorkKind::Diagnosis && app.list.has_selection() {
        app.start(Task::PlanInquiries(
            super::Chosen::of(&app.list.selected()).finding_ids,
        ));
        return Ok(());
    }

    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;
    let work = match kind {
        WorkKind::Diagnosis => Work::Diagnosis(vec![InquiryRequest::new(detail, cell)?]),
        WorkKind::Workaround => Work::Workaround(InvestigationRequest::new(detail, cell)?.into()),
        WorkKind::Reduction => {
            Work::Reduction(ReduceRequest::new(detail, cell, ReduceOptions::default())?.into())
        }
        WorkKind::Investigation => {
            Work::Investigation(InvestigationRequest::new(detail, cell)?.into())
        }
    };
    app.start(Task::AskToStart(work));
    Ok(())
}

pub fn begin(app: &mut App, work: Work) {
    let kind = work.kind();
    let page = Page::of(Role::Dim, "Starting…");

    app.long_work.insert(kind, page.clone());
    app.overlays.push(Overlay::Work {
        kind,
        reader: Pager::new(page),
    });
    app.effects.push(Effect::StartWork(work));
}

pub fn stop(app: &mut App, kind: WorkKind) {
    if app.long_work.contains_key(&kind) {
        app.effects.push(Effect::StopWork(kind));
        app.tell("Stopping. What it has is kept, and starting it again goes on from here.");
    }
}

pub fn receive_work(app: &mut App, kind: WorkKind, news: WorkNews) {
    app.long_work.remove(&kind);
    let page = match news {
        WorkNews::Progress(page) => {
            app.long_work.insert(kind, page.clone());
            page
        }
        WorkNews::Ended(Ok(result)) => {
            app.tell(result.notice);
            result.page
        }
        WorkNews::Ended(Err(error)) => {
            app.warn(format!("{} failed: {error:#}", kind.title()));
            Page::of(Role::Warning, &format!("{error:#}"))
        }
    };

    for overlay in &mut app.overlays {
        if let Overlay::Work {
            kind: shown,
            reader,
        } = overlay
            && *shown == kind
        {
            reader.top = reader.top.min(page.lines.len().saturating_sub(1));
            reader.page = page.clone();
        }
    }
}
