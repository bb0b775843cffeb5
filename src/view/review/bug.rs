//! What the review page says of one finding.

use super::tables::{GridView, matrix_view};
use crate::{
    campaign::{FindingDetail, WITHHELD},
    findings::EntryState,
    marks::{Entry, MarkAction},
    model::CellState,
    report::{OutputGate, Recipe},
    text, view,
};
use itertools::Itertools;
use serde::Serialize;

/// In bytes. A longer program or recipe would swell the page.
const LONGEST_TEXT: usize = 48_000;

/// What the review page says of one finding.
#[derive(Serialize)]
pub struct Bug {
    id: String,
    title: String,
    facts: Vec<String>,
    sentence: String,
    matrix: GridView,
    messages: Vec<BugMessage>,
    notes: Vec<String>,
    /// What `diagnose` has found. It may be empty.
    inquiry: String,
    program_name: String,
    /// None if it may not be published, is too long or was not found. `gap` then says which.
    program: Option<String>,
    gap: Option<String>,
    recipe: Option<String>,
}

#[derive(Serialize)]
struct BugMessage {
    cells: String,
    text: String,
}

impl Bug {
    pub fn of(detail: &FindingDetail, gate: &mut OutputGate) -> Self {
        let finding = detail.finding();
        let mut bug = Self {
            id: finding.id.clone(),
            title: finding.title.clone(),
            facts: view::header(detail)
                .lines
                .iter()
                .map(ToString::to_string)
                .collect(),
            sentence: view::sentence(detail),
            matrix: matrix_view(detail.matrix()),
            messages: messages(detail),
            notes: notes(detail),
            inquiry: view::inquiry::inquiry(finding).lines.iter().join("\n"),
            program_name: detail.representative.clone(),
            program: None,
            gap: None,
            recipe: None,
        };

        bug.add_program(detail, gate);
        bug
    }

    fn add_program(&mut self, detail: &FindingDetail, gate: &mut OutputGate) {
        let cell = detail.failing_matrix().choose(None, None).ok();
        if let Some(run) = cell.and_then(|cell| detail.run_for(cell)) {
            self.program_name = run.program().into();
        }

        // Without the program, the recipe is only its commands.
        let recipe = cell.and_then(|cell| Recipe::new(detail, cell).ok());
        self.recipe = recipe.as_ref().map(Recipe::commands);

        let Ok(source) = detail.source(&self.program_name) else {
            let is_withheld =
                detail.summary.withheld.contains(&self.program_name) && gate.withholds();
            self.gap = Some(
                if is_withheld {
                    WITHHELD
                } else {
                    "The program's source was not found."
                }
                .into(),
            );
            return;
        };
        if source.main.bytes.len() > LONGEST_TEXT {
            self.gap = Some("The program is too long for this page.".into());
            return;
        }

        gate.add_source(source);
        self.program = Some(source.main.text().into());

        // Scrubbing cannot see into a file that the script holds in base64.
        if let Some(script) = recipe.map(|recipe| recipe.script())
            && script.len() <= LONGEST_TEXT
            && !script.contains("base64 -d >")
        {
            self.recipe = Some(script);
        }
    }
}

fn messages(detail: &FindingDetail) -> Vec<BugMessage> {
    let mut messages = Vec::new();

    for message in detail
        .messages()
        .iter()
        .filter(|own| own.state == CellState::Fails)
    {
        let text = &message.example.explanation.excerpt;
        messages.push(BugMessage {
            cells: text::cells(&message.cells),
            text: text.trim_start_matches('\n').into(),
        });
    }
    messages
}

fn notes(detail: &FindingDetail) -> Vec<String> {
    standing_entries(detail)
        .filter(|entry| {
            !entry.note.is_empty() && !matches!(entry.action, MarkAction::Answer { .. })
        })
        .map(|entry| format!("{}: {}", entry.describe(), entry.note))
        .collect()
}

fn standing_entries(detail: &FindingDetail) -> impl Iterator<Item = &Entry> {
    let standing = detail
        .summary
        .history
        .iter()
        .filter(|item| item.state == EntryState::Standing);
    standing.map(|item| &*item.entry)
}
