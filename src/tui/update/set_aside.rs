//! The actions on the table of what we propose to set aside.

use super::{Chosen, saving};
use crate::{
    campaign::{Campaign, marking::Decision},
    findings::Finding,
    model::Diagnosis,
    tui::{
        App,
        action::Action,
        layout,
        panes::{Overlay, SetAsidePane},
    },
};
use anyhow::{Result, ensure};
use itertools::Itertools;
use std::sync::Arc;

pub fn open(app: &mut App) -> Result<()> {
    ensure!(
        try_to_open(app),
        "Nothing in this list is left to set aside."
    );
    Ok(())
}

/// Returns whether the table has any row.
pub fn try_to_open(app: &mut App) -> bool {
    let Some(pane) = SetAsidePane::of(&app.list.listed(), &app.list.pulled_out) else {
        return false;
    };

    // A key that was typed before these rows were on the screen accepts none of them.
    app.keys.waiting.clear();
    app.overlays.push(Overlay::SetAside(pane));
    true
}

/// Brings an open table up to date after a mark, and closes it if it has no row left.
pub fn renew(app: &mut App) {
    let Some(Overlay::SetAside(old)) = app
        .overlays
        .pop_if(|top| matches!(top, Overlay::SetAside(_)))
    else {
        return;
    };

    if try_to_open(app)
        && let Some(Overlay::SetAside(new)) = app.overlays.last_mut()
    {
        new.cursor = old.cursor.min(new.rows.len() - 1);
    }
}

/// With the table on top.
pub fn act(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    let height = layout::set_aside_rows(app);
    let Some(Overlay::SetAside(pane)) = app.overlays.last_mut() else {
        return Ok(());
    };

    let findings = pane.current().findings.clone();
    let diagnosis = pane.current().diagnosis();

    if let Some(verdict) = action.verdict() {
        return decide(app, campaign, &findings, verdict);
    }

    match action {
        Action::Accept => decide(app, campaign, &findings, diagnosis)?,
        Action::AcceptGroup => {
            let page = pane.page(height);
            pane.cursor = page.start;

            let rows = pane.rows[page].iter();
            let kept = rows.filter(|row| !app.list.pulled_out.contains(row.first().family_id()));
            let findings = kept.flat_map(|row| row.findings.clone()).collect_vec();

            if findings.is_empty() {
                renew(app);
            } else {
                decide(app, campaign, &findings, diagnosis)?;
            }
        }
        Action::Select => {
            let family_id = findings[0].family_id();
            if !app.list.pulled_out.remove(family_id) {
                app.list.pulled_out.insert(family_id.into());
            }

            // The cursor stays on its page, which the next key may accept.
            pane.cursor = (pane.cursor + 1).min(pane.page(height).end - 1);
        }
        Action::StepIn => {
            app.overlays.pop();
            app.list.go_to_finding(&findings[0].id);
        }
        Action::Undo => saving::undo(app, campaign)?,
        _ => pane.act(action, height),
    }
    Ok(())
}

fn decide(
    app: &mut App,
    campaign: &Campaign,
    shown: &[Arc<Finding>],
    diagnosis: Diagnosis,
) -> Result<()> {
    let is_as_shown = |old: &Arc<Finding>| {
        let now = campaign.triage.findings.by_id(&old.id);
        now.is_some_and(|now| {
            now.diagnosis() == old.diagnosis() && now.program_count == old.program_count
        })
    };

    if !shown.iter().all(is_as_shown) {
        renew(app);
        anyhow::bail!("Not marked: new results have changed these rows. Look at them again.");
    }

    let marking = Chosen::of(shown).decide(Decision::diagnosis(diagnosis));
    saving::save(app, campaign, marking)
}
