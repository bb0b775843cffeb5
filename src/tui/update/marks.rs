//! The actions that mark, merge and split. Each works out what it is about, and asks what it needs
//! to know. `saving` does the rest.

use super::{browse::choose_program, saving::save};
use crate::{
    campaign::{Campaign, marking::Decision},
    findings::Finding,
    marks,
    model::{Diagnosis, Legality, Status, may_be_release},
    tui::{
        App,
        action::Action,
        panes::{MenuChoice, MenuItem, Purpose},
    },
    view::{Line, Role},
};
use anyhow::{Context, Result, ensure};
use std::sync::Arc;

/// What a step is about. It is fixed when the step's key is pressed.
#[derive(Clone, Default)]
pub struct Chosen {
    pub finding_ids: Vec<String>,
    /// The compiler that a status is for, where several fail.
    pub compiler: Option<String>,
    /// The one program that a judgement or a split is about.
    pub program: Option<String>,
}

/// A decision, with the findings that it is about.
#[derive(Clone)]
pub struct Marking {
    pub finding_ids: Vec<String>,
    pub decision: Decision,
}

impl Chosen {
    fn findings(finding_ids: Vec<String>) -> Self {
        Self {
            finding_ids,
            ..Self::default()
        }
    }

    pub fn of(findings: &[Arc<Finding>]) -> Self {
        Self::findings(findings.iter().map(|finding| finding.id.clone()).collect())
    }

    pub fn decide(&self, mut decision: Decision) -> Marking {
        decision.compiler.clone_from(&self.compiler);
        decision.program.clone_from(&self.program);
        Marking {
            finding_ids: self.finding_ids.clone(),
            decision,
        }
    }

    /// Such as ` for GCC`, to go in a prompt.
    fn for_compiler(&self) -> String {
        match &self.compiler {
            Some(compiler) => format!(" for {compiler}"),
            None => String::new(),
        }
    }
}

impl Marking {
    pub fn with_note(mut self, note: &str) -> Self {
        self.decision.note = note.into();
        self
    }
}

pub fn is_mark(action: Action) -> bool {
    (Action::Legal..=Action::Split).contains(&action)
}

pub fn act(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    let chosen = chosen(app)?;
    let judge = |legality| chosen.decide(Decision::legality(legality));
    let set_status = |status| chosen.decide(Decision::status(status, None, None));

    match action {
        Action::Legal => save(app, campaign, judge(Legality::Legal))?,
        Action::Unreviewed => save(app, campaign, judge(Legality::Unreviewed))?,
        Action::Reopen => save(app, campaign, set_status(Status::Open))?,
        Action::LegalWithNote => ask_for_note(app, "Legal, because", judge(Legality::Legal)),
        Action::Disputed => ask_for_note(app, "Disputed, because", judge(Legality::Disputed)),
        Action::Invalid => ask_for_note(app, "Invalid, because", judge(Legality::Invalid)),
        Action::Ignored => {
            let label = format!("Ignored{}, because", chosen.for_compiler());
            ask_for_note(app, &label, set_status(Status::Ignored));
        }
        Action::Reported => ask_for_reference(app, chosen),
        Action::Fixed => ask_for_release(app, chosen),
        Action::Settle => choose_settlement(app, &chosen),
        Action::Merge => merge(app, &chosen)?,
        Action::Split => split(app, campaign, &chosen)?,
        _ => {}
    }
    Ok(())
}

pub fn ask_for_note(app: &mut App, label: &str, marking: Marking) {
    app.ask(label, "", Purpose::Note(marking));
}

pub fn ask_for_reference(app: &mut App, chosen: Chosen) {
    let label = "Reported as (the tracker's reference)";
    app.ask(label, "", Purpose::Reference(chosen));
}

pub fn reported_as(
    app: &mut App,
    campaign: &Campaign,
    chosen: Chosen,
    reference: &str,
) -> Result<()> {
    let decision = Decision::status(Status::Reported, None, Some(reference));
    save(app, campaign, chosen.decide(decision))
}

pub fn fixed_in(app: &mut App, chosen: Chosen, release: &str) -> Result<()> {
    ensure!(
        release.trim().is_empty() || may_be_release(release),
        "Not marked: a release is a version, such as 13.1."
    );

    let decision = Decision::status(Status::Fixed, Some(release), None);
    ask_for_note(app, "Note", chosen.decide(decision));
    Ok(())
}

/// The selected findings. Without any, the finding, compiler and program under the cursor.
fn chosen(app: &App) -> Result<Chosen> {
    if app.list.has_selection() {
        return Ok(Chosen::of(&app.list.selected()));
    }

    let finding = finding_under_cursor(app)?;
    let mut chosen = Chosen::findings(vec![finding.id.clone()]);
    if let Ok(detail) = app.detail.current()
        && let Ok(cell) = app.detail.failing_cell()
    {
        if finding.compilers.len() > 1 {
            chosen.compiler = Some(detail.matrix().toolchain(cell).compiler.clone());
        }
        chosen.program.clone_from(&detail.summary.focus.program);
    }
    Ok(chosen)
}

/// On a family's row, it is the one that the detail pane shows.
pub fn finding_under_cursor(app: &App) -> Result<&Arc<Finding>> {
    let row = app.list.row().context("No finding is selected.")?;
    ensure!(
        !row.is_fold() || app.list.shows_families(),
        "This row folds {} findings: {} selects them all, and {} opens them.",
        row.findings.len(),
        app.key(Action::Select),
        app.key(Action::StepIn)
    );
    app.list.current().context("No finding is selected.")
}

fn ask_for_release(app: &mut App, chosen: Chosen) {
    let label = format!("Fixed{} in release", chosen.for_compiler());
    let suggestion = release_that_passes(app, &chosen).unwrap_or_default();
    app.ask(label, &suggestion, Purpose::FixedRelease(chosen));
}

/// The release that the runs say has fixed it.
fn release_that_passes(app: &App, chosen: &Chosen) -> Option<String> {
    let detail = app.detail.current().ok()?;
    let finding = detail.finding();
    if chosen.finding_ids != [finding.id.as_str()] {
        return None;
    }

    let compiler = chosen.compiler.as_ref().or(finding.compilers.first())?;
    detail.matrix().trend(compiler).fixed_in
}

fn choose_settlement(app: &mut App, chosen: &Chosen) {
    let legalities = [Legality::Legal, Legality::Invalid, Legality::Disputed];
    let mut decisions =
        Vec::from(legalities.map(|legality| (legality.to_string(), Decision::legality(legality))));

    // A dispute over the diagnosis comes first, since that keeps the finding in review.
    if app
        .list
        .current()
        .is_some_and(|finding| finding.acceptance.contested.is_some())
    {
        let diagnoses = [
            Diagnosis::Bug,
            Diagnosis::NotImplemented,
            Diagnosis::TestMistake,
            Diagnosis::NeedsDevice,
        ];
        decisions.splice(
            ..0,
            diagnoses.map(|diagnosis| (diagnosis.to_string(), Decision::diagnosis(diagnosis))),
        );
    }

    let mut items = Vec::new();
    for (word, mut decision) in decisions {
        decision.settles = true;
        items.push(MenuItem {
            line: Line::new(Role::Plain, word),
            choice: MenuChoice::Settle(chosen.decide(decision)),
        });
    }
    app.choose("Replace everybody's judgement with", items);
}

/// Merges the selected findings, or else offers the likely duplicates of the current one.
fn merge(app: &mut App, chosen: &Chosen) -> Result<()> {
    let merging = |chosen: &Chosen| chosen.decide(Decision::new(marks::MarkAction::Merge));
    if chosen.finding_ids.len() > 1 {
        let label = format!("Merge {} findings, because", chosen.finding_ids.len());
        ask_for_note(app, &label, merging(chosen));
        return Ok(());
    }

    let detail = app.detail.current()?;
    let mut items = Vec::new();
    for duplicate in &detail.summary.duplicates {
        let other = &duplicate.finding;
        let both = Chosen::findings(vec![detail.finding().id.clone(), other.id.clone()]);
        items.push(MenuItem {
            line: Line::new(Role::Plain, &other.title)
                .with(Role::Dim, format!("  {}", duplicate.reason)),
            choice: MenuChoice::Mark(merging(&both)),
        });
    }

    let key = app.key(Action::Select);
    ensure!(
        !items.is_empty(),
        "No likely duplicates. Select findings with {key}, and then merge them."
    );
    app.choose("Merge with", items);
    Ok(())
}

/// Splits out the program that the matrix is narrowed to, or else asks which.
fn split(app: &mut App, campaign: &Campaign, chosen: &Chosen) -> Result<()> {
    let splitting = |chosen: &Chosen| chosen.decide(Decision::new(marks::MarkAction::Split));
    if chosen.program.is_some() {
        return save(app, campaign, splitting(chosen));
    }

    let finding_id = app.detail.current()?.finding().id.clone();
    choose_program(app, "Split out", |program| {
        let mut chosen = Chosen::findings(vec![finding_id.clone()]);
        chosen.program = Some(program.name.clone());
        MenuChoice::Mark(splitting(&chosen))
    })
}
