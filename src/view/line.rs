//! One line of text, made of spans. A span's role says what it is, and a theme gives it a style.

use crate::{
    model::{Outcome, string_enum},
    text,
};
use std::{fmt, ops::Range};
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

const TAB_WIDTH: usize = 8;

/// In less room than this a line is not wrapped, since no word would fit.
const NARROWEST_WRAP: usize = 4;

/// Text enters a line only through `push`, so no control code is ever in one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    spans: Vec<Phrase>,
    /// The keys for "next" and "previous" stop here.
    pub is_stop: bool,
}

/// A stretch of a line that has one role.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    pub role: Role,
    pub text: String,
}

string_enum! {
    /// What a piece of text is, such as a heading or a failure. A theme gives each a style.
    pub enum Role {
        Plain,
        Dim,
        Heading,
        Accent,
        Border,
        Selected,
        Cursor,
        Key,
        Warning,
        Match,
        Fails,
        Differs,
        Correct,
        Unknown,
        Directive,
        Comment,
        Keyword,
        String,
        Blamed,
        Removed,
        Added,
        RemovedWord,
        AddedWord,
        Noise,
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

impl Line {
    pub fn new(role: Role, text: impl AsRef<str>) -> Self {
        Self::default().with(role, text)
    }

    /// The start of a line about something that has been checked.
    pub fn tick(is_good: bool) -> Self {
        match is_good {
            true => Self::new(Role::Correct, "✓ "),
            false => Self::new(Role::Fails, "✗ "),
        }
    }

    pub fn with(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.push(role, text);
        self
    }

    pub fn push(&mut self, role: Role, text: impl AsRef<str>) {
        let mut shown = text::clean(text.as_ref()).replace('\n', " ");
        if shown.contains('\t') {
            shown = expand_tabs(&shown, self.width());
        }

        match self.spans.last_mut() {
            Some(last) if last.role == role => last.text += &shown,
            _ => self.spans.push(Phrase { role, text: shown }),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.spans.extend(other.spans);
    }

    pub fn then(mut self, other: Self) -> Self {
        self.append(other);
        self
    }

    pub fn into_stop(mut self) -> Self {
        self.is_stop = true;
        self
    }

    pub fn spans(&self) -> &[Phrase] {
        &self.spans
    }

    pub fn has(&self, role: Role) -> bool {
        self.spans.iter().any(|span| span.role == role)
    }

    /// In columns.
    pub fn width(&self) -> usize {
        self.spans.iter().map(|span| span.text.width()).sum()
    }

    pub fn padded(self, width: usize) -> Self {
        let spaces = " ".repeat(width.saturating_sub(self.width()));
        self.with(Role::Plain, spaces)
    }

    /// At most `width` columns of it, with an ellipsis where it is cut.
    pub fn clipped(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }

        let kept = text::clip(&self.to_string(), width)
            .trim_end_matches('…')
            .len();
        self.slice(0..kept).with(Role::Dim, "…")
    }

    /// Breaks it into rows of at most `width` columns, at a space where one is near.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        if self.width() <= width || width < NARROWEST_WRAP {
            return vec![self.clone()];
        }

        // Later rows line up with the first, past its indent and its shell prompt.
        let whole = self.to_string();
        let content = whole.trim_start().trim_start_matches("$ ");
        let indent = (whole.len() - content.len()).min(width / 3);
        let options = Options::new(width - indent).word_splitter(WordSplitter::NoHyphenation);

        let mut rows = Vec::new();
        let mut end = 0;
        for piece in textwrap::wrap(&whole, options) {
            let start = end + whole[end..].find(&*piece).unwrap_or(0);
            end = start + piece.len();

            let margin = if rows.is_empty() { 0 } else { indent };
            rows.push(Self::default().padded(margin).then(self.slice(start..end)));
        }
        rows
    }

    /// By bytes of its text.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        let mut span_start = 0;
        for span in &self.spans {
            let from = range.start.saturating_sub(span_start);
            let to = range.end.saturating_sub(span_start).min(span.text.len());
            if let Some(text) = span.text.get(from..to)
                && !text.is_empty()
            {
                slice.spans.push(Phrase {
                    role: span.role,
                    text: text.into(),
                });
            }
            span_start += span.text.len();
        }
        slice
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for span in &self.spans {
            f.write_str(&span.text)?;
        }
        Ok(())
    }
}

fn expand_tabs(text: &str, first_column: usize) -> String {
    let mut pieces = text.split('\t');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    let mut column = first_column + expanded.width();

    for piece in pieces {
        let gap = TAB_WIDTH - column % TAB_WIDTH;
        expanded += &" ".repeat(gap);
        expanded += piece;
        column += gap + piece.width();
    }
    expanded
}
