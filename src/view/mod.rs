//! What we tell a person, as lines of text with roles. The screen styles them and the commands print them.

mod campaign;
mod diff;
mod finding;
mod matrix;
mod program;
mod report;
mod runs;

pub use campaign::{HOW_TO_LABEL, overview_cell, overview_facts, problems};
pub use diff::Diff;
pub use finding::{
    cell_detail, entry_line, evidence, explanation, header, history, messages, says_something,
    sentence, why,
};
pub use matrix::{Grid, legend, matrix_grid};
pub use program::{controls, program};
pub use report::{approval, checklist, draft_notes};
pub use runs::runs;

use crate::{model::Outcome, text};
use std::fmt;
use unicode_width::UnicodeWidthStr;

crate::model::string_enum! {
    pub enum Role {
        Plain, Dim, Heading, Accent, Border, Selected, Cursor, Key, Warning, Match,
        Fails, Differs, Correct, Unknown,
        Directive, Comment, Keyword, String, Blamed,
        Removed, Added, RemovedWord, AddedWord, Noise,
    }
}

impl Role {
    pub fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Correct,
            Outcome::Environment | Outcome::NoVerdict => Self::Unknown,
            Outcome::Rejected | Outcome::Unsupported | Outcome::LinkError => Self::Differs,
            _ => Self::Fails,
        }
    }
}

/// One line. Text enters only through `push`, so no control code is ever in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    spans: Vec<(Role, String)>,
    /// A place that the keys for "next" and "previous" stop at.
    pub is_stop: bool,
}

impl Line {
    pub fn new(role: Role, text: impl AsRef<str>) -> Self {
        Self::default().with(role, text)
    }

    pub fn with(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.push(role, text.as_ref());
        self
    }

    pub fn push(&mut self, role: Role, text: &str) {
        let mut shown = text::clean(text).replace('\n', " ");
        if shown.contains('\t') {
            let mut pieces = shown.split('\t');
            let (mut expanded, start) = (pieces.next().unwrap_or("").to_owned(), self.width());
            let mut column = start + expanded.width();
            for piece in pieces {
                expanded.extend([&" ".repeat(8 - column % 8), piece]);
                column += 8 - column % 8 + piece.width();
            }
            shown = expanded;
        }
        match self.spans.last_mut() {
            Some((last, text)) if *last == role => text.push_str(&shown),
            _ => self.spans.push((role, shown)),
        }
    }

    pub fn then(mut self, other: Self) -> Self {
        self.spans.extend(other.spans);
        self
    }

    pub fn stop(self) -> Self {
        Self {
            is_stop: true,
            ..self
        }
    }

    pub fn spans(&self) -> &[(Role, String)] {
        &self.spans
    }

    pub fn has(&self, role: Role) -> bool {
        self.spans.iter().any(|span| span.0 == role)
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, text)| text.width()).sum()
    }

    /// Breaks it into rows of at most `width` columns, at a space where one is near.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        if self.width() <= width || width < 4 {
            return vec![self.clone()];
        }
        let whole = self.to_string();
        let indent = " ".repeat(
            (whole.len() - whole.trim_start().trim_start_matches("$ ").len()).min(width / 3),
        );
        let options = textwrap::Options::new(width - indent.len())
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut position = 0;
        let row = |(number, piece): (usize, std::borrow::Cow<str>)| {
            let start = position + whole[position..].find(&*piece).unwrap_or(0);
            position = start + piece.len();
            Self::new(Role::Plain, if number == 0 { "" } else { &indent })
                .then(self.slice(start..position))
        };
        textwrap::wrap(&whole, options)
            .into_iter()
            .enumerate()
            .map(row)
            .collect()
    }

    /// By bytes of its text.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        let mut end = 0;
        let piece = |(role, text): &(Role, String)| {
            let start = std::mem::replace(&mut end, 0);
            end = start + text.len();
            let piece =
                text.get(range.start.max(start) - start..range.end.min(end).checked_sub(start)?)?;
            (!piece.is_empty()).then(|| (*role, piece.to_owned()))
        };
        Self {
            spans: self.spans.iter().filter_map(piece).collect(),
            is_stop: false,
        }
    }

    pub fn padded(self, width: usize) -> Self {
        let spaces = " ".repeat(width.saturating_sub(self.width()));
        self.with(Role::Plain, spaces)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.spans
            .iter()
            .try_for_each(|(_, text)| f.write_str(text))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page(pub Vec<Line>);

impl Page {
    pub fn of(role: Role, text: &str) -> Self {
        let mut page = Self::default();
        page.text(role, "", text);
        page
    }

    pub fn line(&mut self, line: Line) {
        self.0.push(line);
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Each after a prompt, so that a wrapped command does not read as two.
    pub fn commands(&mut self, commands: &str) {
        self.text(Role::Plain, "$ ", commands);
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.section(Line::new(Role::Heading, text));
    }

    pub fn section(&mut self, line: Line) {
        if !self.0.is_empty() {
            self.line(Line::default());
        }
        self.line(line.stop());
    }

    /// Very long lines are broken, so that any one fits a small pane.
    pub fn text(&mut self, role: Role, indent: &str, text: &str) {
        for mut line in text::clean(text).lines() {
            loop {
                let (piece, rest) = line.split_at(line.floor_char_boundary(600));
                self.line(Line::new(role, indent).with(role, piece));
                line = rest;
                if line.is_empty() {
                    break;
                }
            }
        }
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|line| writeln!(f, "{}", line.to_string().trim_end()))
    }
}

/// `2026-10-26 09:11`, from RFC 3339.
fn short_time(time: &str) -> String {
    match text::regex!(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)[\d:.]*(.*)").captures(time) {
        Some(parts) => format!(
            "{} {}{}",
            &parts[1],
            &parts[2],
            parts[3].replace('Z', " UTC")
        ),
        None => time.into(),
    }
}
