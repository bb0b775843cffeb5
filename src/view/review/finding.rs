//! What the review page says of one finding.

use super::tables::{GridView, matrix_view};
use crate::{
    campaign::{FindingDetail, WITHHELD},
    findings::{Change, EntryState},
    marks::MarkAction,
    model::CellState,
    report::{OutputGate, Recipe},
    text,
    view::{self, Page, header},
};
use itertools::Itertools;
use serde::Serialize;

/// In bytes. A longer program or recipe would swell the page.
const LONGEST_TEXT: usize = 48_000;
const LISTED_PROGRAMS: usize = 200;

/// What the review page says of one finding.
#[derive(Serialize)]
pub struct FindingView {
    id: String,
    title: String,
    /// The next three are what the search can choose by.
    compilers: Vec<String>,
    outcome: &'static str,
    change: Option<Change>,
    facts: Vec<String>,
    reason: String,
    /// Where it lies, how to carry on, and whether it is known.
    answers: Vec<String>,
    sentence: String,
    matrix: GridView,
    legend: String,
    nights: Vec<String>,
    messages: Vec<MessageView>,
    notes: Vec<String>,
    /// What `diagnose` has found. It may be empty.
    inquiry: String,
    programs: Vec<String>,
    more_programs: usize,
    program_name: String,
    /// None if it may not be published, is too long or was not found. `gap` then says which.
    program: Option<String>,
    gap: Option<String>,
    commands: Option<String>,
    script: Option<String>,
}

#[derive(Serialize)]
struct MessageView {
    cells: String,
    text: String,
}

impl FindingView {
    /// `room` is how many more bytes of programs and scripts the page may take.
    pub fn of(detail: &FindingDetail, gate: &mut OutputGate, room: &mut usize) -> Self {
        let finding = detail.finding();
        let matrix = detail.matrix();
        let baseline = detail.summary.baseline_matrix.as_ref();

        let mut facts = Page::from(header::kind_line(finding));
        facts.append(header::changes(detail));
        facts.append(view::header_remarks(detail));

        let mut answers = view::likeliest_line(finding);
        answers.append(view::workaround::best_workaround(finding.workarounds()));
        answers.append(view::known(finding));

        let names = detail
            .summary
            .programs
            .iter()
            .map(|program| program.name.clone());
        let programs = names.dedup().take(LISTED_PROGRAMS).collect_vec();

        let mut shown = Self {
            id: finding.id.clone(),
            title: finding.title.clone(),
            compilers: finding.compilers.clone(),
            outcome: finding.outcome.in_words(),
            change: finding.change(),
            facts: texts(&facts),
            reason: finding.reason(),
            answers: texts(&answers),
            sentence: view::sentence(detail),
            matrix: matrix_view(matrix, baseline),
            legend: view::legend(matrix, baseline).to_string(),
            nights: texts(&view::nights(detail)),
            messages: messages(detail),
            notes: notes(detail),
            inquiry: view::inquiry::inquiry(finding).lines.iter().join("\n"),
            more_programs: finding.program_count.saturating_sub(programs.len()),
            programs,
            program_name: detail.representative.clone(),
            program: None,
            gap: None,
            commands: None,
            script: None,
        };
        shown.add_program(detail, gate, room);
        shown
    }

    fn add_program(&mut self, detail: &FindingDetail, gate: &mut OutputGate, room: &mut usize) {
        let cell = detail.leading_cell();
        if let Some(run) = cell.and_then(|cell| detail.run_for(cell)) {
            self.program_name = run.program().into();
        }

        let recipe = cell.and_then(|cell| Recipe::new(detail, cell).ok());
        self.commands = recipe.as_ref().map(Recipe::commands);

        let Ok(source) = detail.source(&self.program_name) else {
            let is_withheld =
                detail.summary.withheld.contains(&self.program_name) && gate.withholds();
            let gap = if is_withheld {
                WITHHELD
            } else {
                "The program's source was not found."
            };
            self.gap = Some(gap.into());
            return;
        };

        let size = source.main.bytes.len();
        if size > LONGEST_TEXT.min(*room) {
            self.gap = Some(format!(
                "The page has no room for the program. `offtriage recipe {}` prints it.",
                self.id
            ));
            return;
        }

        gate.add_source(source);
        self.program = Some(source.main.text().into());
        *room -= size;

        // A script repeats the program and its headers, which only a vendor's reader needs.
        if detail.finding().diagnosis().is_set_aside() {
            return;
        }

        // Scrubbing cannot see into a file that the script holds in base64.
        if let Some(script) = recipe.map(|recipe| recipe.script())
            && script.len() <= LONGEST_TEXT.min(*room)
            && !script.contains("base64 -d >")
        {
            *room -= script.len();
            self.script = Some(script);
        }
    }
}

fn texts(page: &Page) -> Vec<String> {
    page.lines
        .iter()
        .map(|line| text::one_line(&line.to_string()))
        .collect()
}

fn messages(detail: &FindingDetail) -> Vec<MessageView> {
    let mut messages = Vec::new();

    for message in detail
        .messages()
        .iter()
        .filter(|own| own.state == CellState::Fails)
    {
        let text = &message.example.explanation.excerpt;
        messages.push(MessageView {
            cells: text::cells(&message.cells),
            text: text.trim_start_matches('\n').into(),
        });
    }
    messages
}

fn notes(detail: &FindingDetail) -> Vec<String> {
    let mut notes = Vec::new();

    for item in &detail.summary.history {
        let entry = &item.entry;
        let is_answer = matches!(entry.action, MarkAction::Answer { .. });
        if item.state == EntryState::Standing && !entry.note.is_empty() && !is_answer {
            notes.push(format!("{}: {}", entry.describe(), entry.note));
        }
    }
    notes
}
