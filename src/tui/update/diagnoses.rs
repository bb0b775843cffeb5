//! The actions that accept or change a diagnosis, and those on a family.

use super::{Chosen, help::choose_action, marks, saving::save};
use crate::{
    campaign::{Campaign, marking::Decision},
    findings::{self, Finding},
    marks::MarkAction,
    model::Diagnosis,
    tui::{
        action::Action,
        app::App,
        panes::{MenuChoice, MenuItem},
    },
    view::{Line, Role},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantArray;

const FAMILY_MENU: [Action; 3] = [
    Action::RenameFamily,
    Action::LeaveFamily,
    Action::MergeFamily,
];

const DIAGNOSIS_WIDTH: usize = 17;

pub fn is_about_diagnoses(action: Action) -> bool {
    (Action::Accept..=Action::MergeFamily).contains(&action)
}

pub fn act(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    if let Some(diagnosis) = action.verdict() {
        let marking = Chosen::of(&chosen(app)?).decide(Decision::diagnosis(diagnosis));
        return save(app, campaign, marking);
    }

    let current = app
        .list
        .current()
        .context("No finding is selected.")?
        .clone();
    let family = findings::family_members(&campaign.triage, current.family_id());

    let on_family = |action| Chosen::of(&family).decide(Decision::new(action));

    match action {
        Action::Accept => accept(app, campaign)?,
        Action::ChooseDiagnosis => choose_diagnosis(app)?,
        Action::AcceptGroup => super::set_aside::open(app)?,
        Action::FamilyMenu => choose_action(app, "Family", &FAMILY_MENU),
        Action::RenameFamily => {
            marks::ask_for_note(app, "The family's title", on_family(MarkAction::NameFamily));
        }
        Action::LeaveFamily => {
            ensure!(family.len() > 1, "This finding stands alone already.");
            let leaving = Decision::new(MarkAction::LeaveFamily);
            save(app, campaign, Chosen::of(&[current]).decide(leaving))?;
        }
        Action::MergeFamily => {
            ensure!(family.len() > 1, "This family is one finding already.");
            let label = format!("Merge {} findings, because", family.len());
            marks::ask_for_note(app, &label, on_family(MarkAction::Merge));
        }
        _ => {}
    }

    Ok(())
}

/// The selected findings, or else those of the row under the cursor.
fn chosen(app: &App) -> Result<Vec<Arc<Finding>>> {
    if app.list.has_selection() {
        return Ok(app.list.selected());
    }

    let row = app.list.row().context("No finding is selected.")?;
    if !app.list.shows_families() {
        return Ok(vec![marks::finding_under_cursor(app)?.clone()]);
    }

    Ok(row.findings.clone())
}

fn accept(app: &mut App, campaign: &Campaign) -> Result<()> {
    let mut open = chosen(app)?;
    open.retain(|finding| !finding.is_accepted());
    if open.is_empty() {
        app.list.go_to_unreviewed();
        app.tell("That was accepted already.");
        return Ok(());
    }

    // In a family, what is unexplained goes with the bug. Any other mix is for a person to decide.
    let diagnosis = findings::family_diagnosis(&open);
    let is_one_family = open.iter().map(|finding| finding.family_id()).all_equal();
    let fits = |finding: &Arc<Finding>| {
        finding.diagnosis() == diagnosis || (is_one_family && !finding.diagnosis().is_set_aside())
    };
    ensure!(
        diagnosis != Diagnosis::Unexplained,
        "It is unexplained, so there is nothing to accept. Give a verdict."
    );
    ensure!(
        open.iter().all(fits),
        "We propose several diagnoses for these. Give a verdict."
    );

    let marking = Chosen::of(&open).decide(Decision::diagnosis(diagnosis));
    save(app, campaign, marking)
}

fn choose_diagnosis(app: &mut App) -> Result<()> {
    let chosen = Chosen::of(&chosen(app)?);

    let items = Diagnosis::VARIANTS.iter().map(|&diagnosis| MenuItem {
        line: Line::new(Role::Plain, format!("{diagnosis:DIAGNOSIS_WIDTH$}"))
            .with(Role::Dim, diagnosis.meaning()),
        choice: MenuChoice::Mark(chosen.decide(Decision::diagnosis(diagnosis))),
    });
    app.choose("Why it fails", items.collect());
    Ok(())
}
