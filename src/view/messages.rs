//! A finding's distinct messages, each with the cells that print it.

use super::{Line, Page, Role, matrix::CellSymbol};
use crate::{
    campaign::FindingDetail,
    model::CellState,
    signature::{
        Explanation,
        mask::{self, NoiseKind, QuotedNames},
    },
    text,
};

pub fn messages(detail: &FindingDetail) -> Page {
    let mut page = reading_problems(detail);
    for message in detail.messages() {
        let symbol = CellSymbol::of(message.state);
        let outcome = message.example.outcome();

        let mut heading = Line::new(symbol.role, format!("{} {outcome}", symbol.text));
        if message.state == CellState::FailsDifferently && detail.matrix().program_count > 1 {
            heading.push(
                Role::Plain,
                format!("  {}", text::base_name(message.example.program())),
            );
        }
        heading.push(Role::Dim, format!("  {}", text::cells(&message.cells)));
        page.section(heading);
        page.lines.extend(excerpt(&message.example.explanation));
    }
    page
}

pub fn reading_problems(detail: &FindingDetail) -> Page {
    let mut page = Page::default();
    for problem in &detail.problems {
        page.text(Role::Warning, problem);
    }
    page
}

/// An excerpt, with its deciding line standing out and its noise dimmed.
pub fn excerpt(explanation: &Explanation) -> Vec<Line> {
    let deciding = deciding_line(explanation);

    let mut lines = Vec::new();
    for (number, text) in explanation.excerpt.lines().enumerate() {
        let role = if Some(number) == deciding {
            Role::Heading
        } else {
            Role::Plain
        };
        lines.push(Line::new(Role::Plain, "  ").then(with_noise_dimmed(text, role)));
    }
    lines
}

/// Its position in the excerpt.
pub fn deciding_line(explanation: &Explanation) -> Option<usize> {
    explanation
        .excerpt
        .lines()
        .position(|line| line == explanation.line)
}

/// Names and numbers are not dimmed, since a reader wants them.
pub fn with_noise_dimmed(text: &str, role: Role) -> Line {
    let mut line = Line::default();
    let mut done = 0;
    for noise in mask::noise(text, QuotedNames::Keep) {
        if noise.kind != NoiseKind::Number {
            line.push(role, &text[done..noise.range.start]);
            done = noise.range.end;
            line.push(Role::Noise, &text[noise.range]);
        }
    }
    line.with(role, &text[done..])
}
