//! The actions on the feature table.

use super::{ask_to_search, browse};
use crate::{
    diagnosis::FeatureTable,
    findings::{Triage, View},
    tui::{action::Action, app::App, layout, panes::Purpose},
};
use itertools::Itertools;
use std::sync::Arc;

/// The rows that a page key keeps clear, for the headings and the cell's summary.
const ROWS_BESIDE_FEATURES: usize = 8;

pub fn receive_features(app: &mut App, table: Arc<FeatureTable>) {
    if let Some(pane) = app.features_pane() {
        pane.receive(table);
    }
}

/// With the table on top.
pub fn act(app: &mut App, triage: &Triage, action: Action) {
    let size = layout::overlay_size(app);
    let Some(pane) = app.features_pane() else {
        return;
    };

    if let Some(reader) = &mut pane.evidence {
        match action {
            Action::Back | Action::Quit => pane.evidence = None,
            Action::Filter => ask_to_search(app),
            Action::StepIn => list_findings(app, triage),
            _ => {
                reader.act(action, size);
            }
        }
        return;
    }

    match action {
        Action::Back if !pane.filter.is_empty() => pane.set_filter(""),
        Action::Back | Action::Quit | Action::Features => {
            app.overlays.pop();
        }
        Action::StepIn => pane.open_evidence(),
        Action::CanUseCode => browse::ask_for_sources(app),
        Action::Filter => {
            let before = pane.filter.clone();
            let label = "Filter (a name, 5.1, fails, gained)";
            app.ask(label, &before.clone(), Purpose::FeatureFilter { before });
        }
        _ => pane.act(action, size.height.saturating_sub(ROWS_BESIDE_FEATURES)),
    }
}

fn list_findings(app: &mut App, triage: &Triage) {
    let cell = app.features_pane().and_then(|pane| pane.cell());
    let findings = cell.into_iter().flat_map(|cell| cell.findings());
    let ids = findings.map(|finding| &finding.id).join(",");
    if ids.is_empty() {
        app.tell("No finding counts against it here.");
        return;
    }

    app.overlays.pop();
    app.list.look_inside();
    browse::show_list(app, triage, View::All, &format!("id:{ids}"));
}
