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
use regex::regex;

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

/// An excerpt for a small room. It starts at the deciding line, names files without their folders,
/// and folds what a compiler prints with every crash.
pub fn gist(explanation: &Explanation) -> Page {
    let boilerplate = regex!(
        r"(?i)^\s*(?:please (?:submit|include|report|attach|file)|with preprocessed source|see <?\S+>? for instructions|stack dump|\d+\.\s+(?:program arguments|<eof>)|#?\d*\s*0x[0-9a-f]+ |\.\./\S+:\d+$|\S+: note: diagnostic msg)"
    );
    let folders = regex!(r"(^|[\s'‘(\[])[\w.+~-]*/(?:[\w.+-]+/)*([\w.+-]+\.\w+[:(])");

    // A program's own verdict comes last, after the values that it is about.
    let start = if explanation.line.contains("RESULT") {
        0
    } else {
        deciding_line(explanation).unwrap_or(0)
    };

    let mut page = Page::default();
    if let Some(signature) = explanation.classification.signature()
        && boilerplate.is_match(&explanation.line)
    {
        page.indented(Role::Heading, &signature.title);
    }

    let mut folded = 0;
    for line in explanation.excerpt.lines().skip(start) {
        if boilerplate.is_match(line) {
            folded += 1;
            continue;
        }

        let role = if line == explanation.line {
            Role::Heading
        } else {
            Role::Plain
        };
        let shortened = folders.replace_all(line, "$1$2");
        page.line(Line::new(Role::Plain, "  ").then(with_noise_dimmed(&shortened, role)));
    }

    if folded > 0 {
        let lines = text::count(folded, "line");
        page.indented(
            Role::Dim,
            &format!("[{lines} of boilerplate, which the Messages tab has]"),
        );
    }
    page
}

/// Its position in the excerpt.
fn deciding_line(explanation: &Explanation) -> Option<usize> {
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
