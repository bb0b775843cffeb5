//! Brings the panes up to date with a campaign that has changed.

use crate::{
    findings::{self, Triage, View},
    index::Unfinished,
    tui::{
        App,
        app::Totals,
        background::Task,
        effect::Effect,
        panes::{Cursor, Overlay},
    },
};

const FINDING_IS_GONE: &str = "The selected finding is gone from the results. Move to another.";

pub fn renew_list(app: &mut App, triage: &Triage) {
    app.totals = totals(app, triage);
    if app.totals.left_to_review > 0 {
        app.review_end = None;
    }

    app.list.rebuild(triage, Cursor::KeepsFinding);

    // While the first rows pour in, the top row keeps changing, so the cursor waits for the end.
    if app.loading.is_none() {
        app.list.unread.note_arrivals(triage);

        if app.list.current_id.is_none() {
            app.list.go_to(0);
        }
        if app.list.has_lost_its_finding() && app.notice.is_none() {
            app.warn(FINDING_IS_GONE);
        }
    }

    for overlay in &mut app.overlays {
        if let Overlay::Overview(pane) = overlay {
            pane.overview = findings::overview(triage);
        }
    }
}

/// The finding that the user left off at may be gone since the last sitting, which is no news.
pub fn after_first_load(app: &mut App) {
    if app.list.has_lost_its_finding() {
        app.list.go_to(0);
        app.notice.take_if(|notice| notice.text == FINDING_IS_GONE);
    }
}

/// Loads the detail pane's content again, and any open draft.
pub fn renew_detail(app: &mut App) {
    app.detail.wanted.generation += 1;
    request_detail(app);

    if let Some(pane) = super::export::open_pane(app) {
        let request = pane.request.clone();
        app.start(Task::RenewPreview(request));
    }
}

/// Asks for the detail pane's content, unless that has been asked for already.
pub fn request_detail(app: &mut App) {
    app.list.read_current_row();

    let finding_id = app.list.current().map(|finding| finding.id.as_str());
    if let Some(request) = app.detail.request_for(finding_id) {
        app.effects.push(Effect::LoadDetail(request));
    }
}

fn totals(app: &App, triage: &Triage) -> Totals {
    let runs = triage.files.run_count();
    let problems = triage.problems(Unfinished::Tolerate).len() + app.settings_problems().count();

    Totals {
        runs,
        findings: findings::count(triage, View::All),
        findings_to_review: findings::count(triage, View::ToReview),
        left_to_review: findings::left_to_review(triage.findings.failures()),
        regressed: findings::count(triage, View::Regressions),
        fixed: findings::count(triage, View::Fixed),
        unexpected_passes: findings::unexpected_passes(triage).len(),
        setup_problems: findings::count(triage, View::Setup),
        problems,
        passed_over: if runs == 0 {
            triage.files.passed_over().len()
        } else {
            0
        },
    }
}
