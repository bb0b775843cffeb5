//! Chooses the two runs that a diff compares.

use crate::{
    campaign::{FindingDetail, LoadedRun},
    tui::{
        App,
        action::Action,
        background::Task,
        layout,
        panes::{DiffedRuns, Overlay},
    },
    view::DiffText,
};
use anyhow::{Context, Result, bail};
use std::sync::Arc;

pub fn pin(app: &mut App) -> Result<()> {
    let run = run_under_cursor(app)?.clone();
    let key = app.key(Action::Diff);

    app.tell(format!(
        "Pinned {}. Move to another cell or finding, and press {key}.",
        run.label()
    ));
    app.pinned = Some(run);
    Ok(())
}

pub fn open(app: &mut App) -> Result<()> {
    if app.pinned.is_none() && app.list.has_selection() {
        return diff_selected(app);
    }

    let runs = Arc::new(runs_to_compare(app)?);
    app.pinned = None;
    compare(app, runs, DiffText::Normalised);
    Ok(())
}

pub fn toggle_raw(app: &mut App) {
    if let Some(Overlay::Diff(pane)) = app.overlays.last() {
        let other = match pane.text {
            DiffText::Normalised => DiffText::Raw,
            DiffText::Raw => DiffText::Normalised,
        };
        compare(app, pane.runs.clone(), other);
    }
}

fn compare(app: &mut App, runs: Arc<DiffedRuns>, text: DiffText) {
    let width = layout::overlay_size(app).width;
    app.start(Task::DiffRuns { runs, text, width });
}

/// Two selected findings, or one with the finding under the cursor.
fn diff_selected(app: &mut App) -> Result<()> {
    let selected = app.list.selected();
    let other = match &selected[..] {
        [only] => app.list.current().unwrap_or(only),
        [_, second] => second,
        _ => bail!("Select two findings to diff, not {}.", selected.len()),
    };

    app.start(Task::DiffFindings {
        left_id: selected[0].id.clone(),
        right_id: other.id.clone(),
        width: layout::overlay_size(app).width,
    });
    Ok(())
}

/// The run under the cursor, against the pinned run, or else the baseline, or else another run.
fn runs_to_compare(app: &App) -> Result<DiffedRuns> {
    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;
    let pair = |left: &LoadedRun, right: &LoadedRun| DiffedRuns {
        left: left.clone(),
        right: right.clone(),
    };

    if let Some(pinned) = &app.pinned {
        return Ok(pair(pinned, run_under_cursor(app)?));
    }
    if let Some(runs) = detail.then_and_now(cell) {
        return Ok(pair(runs.then, runs.now));
    }

    let here = run_under_cursor(app)?;
    let Some(other) = most_telling_other(detail, here) else {
        let key = app.key(Action::Pin);
        bail!("It has no other run. {key} pins this one, to compare with another finding.");
    };

    // The failure goes on the left.
    Ok(if other.role < here.role {
        pair(other, here)
    } else {
        pair(here, other)
    })
}

/// How much a comparison tells. The fields are compared in this order, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DiffRank {
    /// The failure is best compared with something else, and anything else with the failure.
    has_same_role: bool,
    is_other_program: bool,
    is_no_failure: bool,
    is_same_cell: bool,
}

fn most_telling_other<'d>(detail: &'d FindingDetail, here: &LoadedRun) -> Option<&'d LoadedRun> {
    let is_candidate = |other: &&LoadedRun| {
        other.role.is_own() && !std::ptr::eq(*other, here) && !other.run.output().is_empty()
    };

    detail
        .runs
        .iter()
        .filter(is_candidate)
        .min_by_key(|other| DiffRank {
            has_same_role: other.role == here.role,
            is_other_program: other.program() != here.program(),
            is_no_failure: !other.outcome().is_failure(),
            is_same_cell: other.label() == here.label(),
        })
}

fn run_under_cursor(app: &App) -> Result<&LoadedRun> {
    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;

    let run = if cell.is_not_run() {
        None
    } else {
        detail.run_for(cell)
    };
    run.with_context(|| format!("{} has no run.", detail.matrix().label(cell)))
}
