//! Starting long work, watching it, and stopping it.

use super::Marking;
use crate::{
    campaign::Campaign,
    experiments::InquiryRequest,
    findings::Triage,
    investigate::InvestigationRequest,
    reduce::{ReduceOptions, ReduceRequest},
    text,
    tui::{
        action::Action,
        app::App,
        background::Task,
        effect::{Effect, WorkNews},
        panes::{Overlay, Pager},
        work::{Work, WorkKind},
    },
    view::{Page, Role},
};
use anyhow::{Result, ensure};

/// One of each kind runs at a time, so while there is one the key shows it.
pub fn start_or_show(app: &mut App, kind: WorkKind) -> Result<()> {
    if let Some(page) = app.long_work.get(&kind).cloned() {
        app.overlays.push(Overlay::Work {
            kind,
            reader: Pager::new(page),
        });
        return Ok(());
    }
    let selected = super::Chosen::of(&app.list.selected()).finding_ids;
    if app.list.has_selection() && matches!(kind, WorkKind::Diagnosis | WorkKind::Recheck) {
        app.start(if kind == WorkKind::Recheck {
            Task::PlanRecheck(selected)
        } else {
            Task::PlanInquiries(selected)
        });
        return Ok(());
    }

    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;
    let work = match kind {
        WorkKind::Recheck => {
            app.start(Task::PlanRecheck(vec![detail.finding().id.clone()]));
            return Ok(());
        }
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

/// A mark covers only the failures that the campaign has, so it is proposed once a recheck's are there.
pub fn propose_fixes(app: &mut App, triage: &Triage) {
    if app.unread_fixes.is_empty()
        || !app
            .unread_fixes
            .iter()
            .all(|bug| bug.has_its_rows_in(triage))
    {
        return;
    }

    app.proposed_marks.clear();
    for bug in std::mem::take(&mut app.unread_fixes) {
        let finding_ids = vec![bug.finding.id.clone()];
        app.proposed_marks
            .extend(bug.proposed_mark().map(|decision| Marking {
                finding_ids,
                decision,
            }));
    }

    let marks = text::count(app.proposed_marks.len(), "`fixed` mark");
    app.tell(format!(
        "The recheck proposes {marks}. {} makes them.",
        app.key(Action::AcceptFixes)
    ));
}

/// Makes the marks that the last recheck has proposed.
pub fn accept_fixes(app: &mut App, campaign: &Campaign) -> Result<()> {
    ensure!(
        !app.proposed_marks.is_empty(),
        "No recheck has proposed a mark."
    );

    for marking in std::mem::take(&mut app.proposed_marks) {
        super::saving::save(app, campaign, marking)?;
    }
    Ok(())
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
            if kind == WorkKind::Recheck {
                app.unread_fixes = result.fixed;
            }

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
