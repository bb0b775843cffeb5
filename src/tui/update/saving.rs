//! Saves a mark or an undo, and then says what came of it.
//!
//! The screen shows an entry only once it is on disk, so a mark that shows is never lost.

use super::{Marking, set_aside};
use crate::{
    campaign::{Campaign, marking},
    findings::{Finding, Focus, Triage},
    marks::Entry,
    model::Status,
    text,
    tui::{App, action::Action, background::Task, panes::Cursor},
    view,
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::sync::Arc;

/// In columns. They leave room in the footer for the rest of the notice.
const LONGEST_MARKED_TITLE: usize = 34;
const LONGEST_UNDONE_TITLE: usize = 50;

/// A journal entry that is on disk, with the user's step that led to it.
pub struct SavedEntry {
    pub entry: Arc<Entry>,
    pub step: UserStep,
}

/// What an entry is saved for.
pub enum UserStep {
    Mark(MarkStep),
    Undo(UndoStep),
}

/// How things stood when a mark was made.
pub struct MarkStep {
    finding_ids: Vec<String>,
    /// What the notice calls them.
    subject: String,
    under_cursor: Option<String>,
    /// How many findings needed review, apart from these.
    others_to_review: usize,
    /// Whether anything at all needed review.
    was_under_way: bool,
    is_first_entry: bool,
}

/// A mark of this sitting that can be taken back, and where the cursor was when it was made.
#[derive(Clone)]
pub struct UndoStep {
    entry: Arc<Entry>,
    /// An undo takes the cursor back to where it was.
    under_cursor: Option<String>,
}

pub fn save(app: &mut App, campaign: &Campaign, marking: Marking) -> Result<()> {
    let triage = &campaign.triage;
    let findings = triage
        .findings
        .by_ids(marking.finding_ids.iter())
        .into_iter()
        .cloned()
        .collect_vec();
    ensure!(
        findings.len() == marking.finding_ids.len(),
        "Not marked: a finding is gone from the results."
    );
    let plan = Box::new(marking::plan(campaign, &findings, &marking.decision)?);

    let to_review = findings
        .iter()
        .filter(|finding| finding.needs_review())
        .count();
    let step = UserStep::Mark(MarkStep {
        subject: subject(&findings, &marking),
        finding_ids: marking.finding_ids,
        under_cursor: app.list.current_id.clone(),
        others_to_review: app.totals.findings_to_review.saturating_sub(to_review),
        was_under_way: app.totals.left_to_review > 0,
        is_first_entry: triage.marks.journal.entries.is_empty(),
    });
    app.start(Task::SaveEntry { plan, step });
    Ok(())
}

/// Undoes the last step of this sitting, or else the user's last on the finding under the cursor.
pub fn undo(app: &mut App, campaign: &Campaign) -> Result<()> {
    let journal = &campaign.triage.marks.journal;
    let last = app
        .undo_steps
        .iter()
        .rfind(|step| !journal.is_undone(&step.entry));

    let (plan, undone) = match last {
        Some(step) => (marking::plan_undo(campaign, &step.entry), step.clone()),
        None => {
            let finding = app.list.current().context("There is nothing to undo.")?;
            let entry = marking::last_own_entry(campaign, finding)?;
            let plan = marking::plan_undo_on(campaign, &entry, finding);
            (
                plan,
                UndoStep {
                    entry,
                    under_cursor: app.list.current_id.clone(),
                },
            )
        }
    };

    app.start(Task::SaveEntry {
        plan: Box::new(plan),
        step: UserStep::Undo(undone),
    });
    Ok(())
}

/// The campaign has the entry by now.
pub fn after_saving(app: &mut App, campaign: &Campaign, saved: SavedEntry) {
    let mut goes_on = false;
    let mut may_end = false;
    match saved.step {
        UserStep::Mark(step) => {
            goes_on = saved.entry.action.diagnosis().is_some();
            may_end = step.was_under_way;

            let mut sentences = vec![format!("{}: {}.", step.subject, saved.entry.describe())];
            sentences.extend(marking::replaced_colleagues(campaign, &saved.entry));
            sentences.extend(marking::why_withheld(campaign, &saved.entry));
            sentences.extend(remarks(app, &campaign.triage, &step));
            sentences.push(format!("{} undoes it.", app.key(Action::Undo)));
            app.tell(sentences.join(" "));

            app.undo_steps.push(UndoStep {
                entry: saved.entry,
                under_cursor: step.under_cursor,
            });
            app.list.selected_ids.clear();
        }
        UserStep::Undo(undone) => {
            app.tell(describe_undo(&undone.entry, &saved.entry));
            app.list.current_id = undone.under_cursor;
        }
    }
    let was_open = app
        .list
        .current()
        .is_some_and(|finding| !finding.proposal.diagnosis.is_set_aside());
    move_on(app, &campaign.triage);

    set_aside::renew(app);

    if goes_on && app.overlays.is_empty() {
        go_to_next_decision(app, was_open);
    }
    if may_end && app.totals.left_to_review == 0 {
        app.review_end = Some(view::review_end(&campaign.triage));
    }
}

/// After the last of the bugs and the unexplained, what is set aside comes as a table.
fn go_to_next_decision(app: &mut App, was_open: bool) {
    if app.list.row().is_some_and(|row| !row.needs_review()) {
        app.list.go_to_unreviewed();
    }

    let is_set_aside = app
        .list
        .current()
        .is_some_and(|finding| finding.diagnosis().is_set_aside());
    if was_open && is_set_aside {
        set_aside::try_to_open(app);
    }
}

fn subject(findings: &[Arc<Finding>], marking: &Marking) -> String {
    let [only] = findings else {
        return text::count(findings.len(), "finding");
    };

    match &marking.decision.program {
        Some(program) if marking.decision.action.is_legality() => program.clone(),
        _ => text::clip(&only.title, LONGEST_MARKED_TITLE).into(),
    }
}

/// What a mark has led to that the user may not expect.
fn remarks(app: &App, triage: &Triage, step: &MarkStep) -> Vec<String> {
    let marked = triage.findings.by_ids(step.finding_ids.iter());
    let mut remarks = Vec::new();

    if marked
        .iter()
        .any(|finding| finding.review.people_disagree() || finding.acceptance.contested.is_some())
    {
        let key = app.key(Action::Settle);
        remarks.push(format!("A colleague disagrees; {key} settles it."));
    }
    if marked
        .iter()
        .any(|finding| finding.status == Status::Regressed)
    {
        remarks.push("It still fails on that release or a later one.".into());
    }

    let also_settled = step
        .others_to_review
        .saturating_sub(app.totals.findings_to_review);
    if also_settled > 0 {
        let others = text::count(also_settled, "other finding");
        remarks.push(format!("That also settles {others}."));
    }
    if step.is_first_entry && app.context.state.scratch_warning().is_some() {
        remarks.push("Scratch space may be purged: keep .offtriage in git.".into());
    }
    remarks
}

fn describe_undo(undone: &Entry, undo: &Entry) -> String {
    let taken_back = if undo.anchors.is_empty() {
        undone
    } else {
        undo
    };
    let titles = taken_back.anchors.iter().map(|anchor| &anchor.title);
    let titles = titles.unique().collect_vec();
    let subject = match titles[..] {
        [only] => text::clip(only, LONGEST_UNDONE_TITLE).into(),
        _ => text::count(titles.len(), "finding"),
    };
    format!("Undid \"{}\" on {subject}.", undone.describe())
}

/// In a view that the finding no longer belongs to, the next one takes its place.
fn move_on(app: &mut App, triage: &Triage) {
    let row = app.list.position();
    let before = app.list.current_id.clone();
    app.list.rebuild(triage, Cursor::GoesToTop);

    let is_still_there = match (app.list.current(), before) {
        (Some(finding), Some(id)) => finding.has_id(&id),
        _ => false,
    };
    if !is_still_there {
        app.list.go_to(row);
    }

    // A split takes away the program that the matrix was narrowed to.
    if let Some(finding) = app.list.current()
        && let Some(program) = app.detail.wanted.focus.program.as_deref()
        && !triage.program_names(finding).contains(&program)
    {
        app.detail.wanted.focus = Focus::default();
    }
}
