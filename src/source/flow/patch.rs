//! Changes to a file that its author is to keep. They touch as few bytes as they can, and follow the
//! file's indentation, line endings, case and style of continuation.

use super::{Construct, DataFlow};
use crate::source::{Dialect, SourceFile, TokenKind, edit::TextEdit};
use itertools::Itertools;
use regex::regex;
use std::ops::Range;

/// In columns. C has no limit, so a directive there is only kept readable.
const FIXED_FORM_WIDTH: usize = 72;
const FREE_FORM_WIDTH: usize = 132;
const C_WIDTH: usize = 120;

/// Some changes to one file.
#[derive(Clone)]
pub struct Patch<'f> {
    pub flow: &'f DataFlow,
    edits: Vec<TextEdit>,
}

impl<'f> Patch<'f> {
    pub fn new(flow: &'f DataFlow) -> Self {
        Self {
            flow,
            edits: Vec::new(),
        }
    }

    /// Both patches as one. None if they change the same bytes.
    pub fn joined(&self, other: &Self) -> Option<Self> {
        let is_same_file = self.flow.file.name == other.flow.file.name;
        let is_apart = other.edits.iter().all(|edit| self.is_free(&edit.bytes));
        (is_same_file && is_apart).then(|| Self {
            flow: self.flow,
            edits: [&self.edits[..], &other.edits[..]].concat(),
        })
    }

    /// None if a line has grown past the columns that fixed form reads, since the rest of it would be
    /// dropped without a word.
    pub fn patched(&self) -> Option<SourceFile> {
        let mut edits = self.edits.clone();
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
        let patched = self.flow.file.edited(&edits);

        let long_lines = |file: &SourceFile| {
            file.text()
                .lines()
                .filter(|line| line.len() > FIXED_FORM_WIDTH)
                .count()
        };
        let is_cut = self.flow.dialect == Dialect::FixedFortran
            && long_lines(&patched) > long_lines(&self.flow.file);
        (!is_cut).then_some(patched)
    }

    /// It does nothing to bytes that the patch has changed already.
    pub fn replace(&mut self, bytes: Range<usize>, text: &str) {
        if self.is_free(&bytes) {
            self.edits.push(TextEdit {
                bytes,
                with: text.into(),
            });
        }
    }

    pub fn insert(&mut self, position: usize, text: &str) {
        self.replace(position..position, text);
    }

    /// Gives a name another spelling wherever it stands alone in these bytes.
    pub fn rename(&mut self, bytes: &Range<usize>, old: &str, new: &str) {
        let member_signs = self.flow.dialect.member_signs();

        let mut follows_member_sign = false;
        for token in self.flow.tokens_in(bytes) {
            if &*token.key == old && !follows_member_sign {
                self.replace(token.bytes.clone(), new);
            }
            follows_member_sign = member_signs.contains(&&*token.key);
        }
    }

    pub fn drop_lines(&mut self, bytes: &Range<usize>) {
        let start = self.flow.whole_lines(bytes).start;
        self.replace(start..self.next_line(bytes.end), "");
    }

    /// Adds a line before the one that has this position.
    pub fn line_before(&mut self, position: usize, line: &str) {
        let start = self.flow.whole_lines(&(position..position)).start;
        self.insert(start, &format!("{line}{}", self.line_ending()));
    }

    pub fn line_after(&mut self, position: usize, line: &str) {
        self.insert(
            self.next_line(position),
            &format!("{line}{}", self.line_ending()),
        );
    }

    /// A comment comes before all else that is added at its place.
    pub fn comment_before(&mut self, position: usize, text: &str) {
        // Text from results must not be able to end the comment, or to continue it.
        let text = regex!(r"[^\w .,:;()+=-]").replace_all(text, "");
        let indentation = self.indentation(position);

        let line = match self.flow.dialect {
            Dialect::FixedFortran => {
                format!("! {}", crate::text::head(&text, FIXED_FORM_WIDTH - 2))
            }
            Dialect::FreeFortran => format!("{indentation}! {text}"),
            Dialect::C | Dialect::Plain => format!("{indentation}/* {text} */"),
        };

        let start = self.flow.whole_lines(&(position..position)).start;
        let with = format!("{line}{}", self.line_ending()).into();
        self.edits.insert(
            0,
            TextEdit {
                bytes: start..start,
                with,
            },
        );
    }

    /// The blanks that open the line of this position.
    pub fn indentation(&self, position: usize) -> String {
        let line = self
            .flow
            .text(&self.flow.whole_lines(&(position..position)));
        line[..line.len() - line.trim_start().len()].into()
    }

    /// A statement as a line, indented as the first statement from this position on.
    pub fn statement_at(&self, position: usize, statement: &str) -> String {
        let tokens = self.flow.tokens_in(&(position..self.flow.file.bytes.len()));

        let mut is_in_directive = false;
        let first = tokens.iter().find(|token| {
            is_in_directive |= matches!(token.kind, TokenKind::Sentinel | TokenKind::Hash);
            let is_code = !is_in_directive && token.kind != TokenKind::Break;
            is_in_directive &= token.kind != TokenKind::Break;
            is_code
        });

        let indentation = self.indentation(first.map_or(position, |token| token.bytes.start));
        match self.flow.dialect {
            Dialect::FixedFortran => format!("{indentation:6}{statement}"),
            Dialect::FreeFortran => format!("{indentation}{statement}"),
            Dialect::C | Dialect::Plain => format!("{indentation}{statement};"),
        }
    }

    fn is_free(&self, bytes: &Range<usize>) -> bool {
        let overlaps =
            |edit: &TextEdit| edit.bytes.start < bytes.end && bytes.start < edit.bytes.end;
        !self.edits.iter().any(overlaps)
    }

    fn line_ending(&self) -> &'static str {
        let first_line = self.flow.file.bytes.split(|&byte| byte == b'\n').next();
        if first_line.is_some_and(|line| line.ends_with(b"\r")) {
            "\r\n"
        } else {
            "\n"
        }
    }

    fn next_line(&self, position: usize) -> usize {
        let bytes = &self.flow.file.bytes;
        memchr::memchr(b'\n', &bytes[position..])
            .map_or(bytes.len(), |offset| position + offset + 1)
    }
}

/// The changes to directives.
impl Patch<'_> {
    /// A clause of a construct as it is written, on one line.
    pub fn clause_text(construct: &Construct, number: usize) -> &str {
        &construct.clause_texts[number]
    }

    pub fn add_clause(&mut self, construct: &Construct, clause: &str) {
        let end = construct.head.end;
        let column = end - self.flow.whole_lines(&(end..end)).start;
        let added_already = self.edits.iter().any(|edit| edit.bytes == (end..end));

        let clause = self.in_case_of(construct, clause);
        let fits = column + clause.len() + 3 <= self.width()
            && !(added_already && self.flow.dialect.is_fortran());
        let gap = if fits {
            " ".into()
        } else {
            self.continuation(construct)
        };
        self.insert(end, &format!("{gap}{clause}"));
    }

    /// Changes the word before a clause's parentheses.
    pub fn rename_clause(&mut self, construct: &Construct, number: usize, name: &str) {
        let word = &self.flow.tokens_in(&construct.clause_bytes[number])[0];
        self.replace(word.bytes.clone(), &self.in_case_of(construct, name));
    }

    /// `numbers` are in order.
    pub fn drop_clauses(&mut self, construct: &Construct, numbers: &[usize]) {
        let clauses = &construct.clause_bytes;

        for run in numbers.chunk_by(|a, b| a + 1 == *b) {
            let [first, last] = [run[0], run[run.len() - 1]];
            let previous = first
                .checked_sub(1)
                .map_or(&construct.name_bytes, |number| &clauses[number]);
            let opens_line =
                self.flow.line_of(previous.end) != self.flow.line_of(clauses[first].start);

            // The next clause takes the place of one that opens a line, so the lines stay as they are.
            match clauses.get(last + 1) {
                Some(next) if opens_line => self.replace(clauses[first].start..next.start, ""),
                _ => self.replace(previous.end..clauses[last].end, ""),
            }
        }
    }

    /// `position` is among the construct's items. A clause that has no other item goes with it.
    pub fn drop_item(&mut self, construct: &Construct, position: usize) {
        let item = &construct.items[position];
        let sibling = |position: usize| {
            let other = construct.items.get(position)?;
            (other.clause_number == item.clause_number).then_some(&other.bytes)
        };

        if let Some(next) = sibling(position + 1) {
            self.replace(item.bytes.start..next.start, "");
        } else if let Some(previous) = position.checked_sub(1).and_then(sibling) {
            self.replace(previous.end..item.bytes.end, "");
        } else {
            self.drop_clauses(construct, &[item.clause_number]);
        }
    }

    /// Its `end` directive gets the new name too.
    pub fn rename_construct(&mut self, construct: &Construct, name: &str) {
        self.replace(
            construct.name_bytes.clone(),
            &self.in_case_of(construct, name),
        );

        if let Some(tail) = &construct.tail {
            let words = self.flow.tokens_in(tail)[1..]
                .iter()
                .take_while(|token| token.is_word() && &*token.key != "nowait")
                .collect_vec();
            if let (Some(first), Some(last)) = (words.first(), words.last()) {
                let text = self.in_case_of(construct, &format!("end {name}"));
                self.replace(first.bytes.start..last.bytes.end, &text);
            }
        }
    }

    /// Its code stays.
    pub fn drop_directive(&mut self, construct: &Construct) {
        self.drop_lines(&construct.head);
        if let Some(tail) = &construct.tail {
            self.drop_lines(tail);
        }
    }

    /// Puts a construct inside a new one.
    pub fn wrap(&mut self, construct: &Construct, name: &str, clauses: &[String]) {
        self.line_before(
            construct.head.start,
            &self.directive(construct, name, clauses),
        );

        if self.flow.dialect.is_fortran() {
            let end = self.directive(construct, &format!("end {name}"), &[]);
            self.line_after(construct.bytes.end, &end);
        }
    }

    /// A new directive, in the style of `like`.
    pub fn directive(&self, like: &Construct, name: &str, clauses: &[String]) -> String {
        let mut text = format!("{} {}", self.opening(like), self.in_case_of(like, name));

        for clause in clauses {
            let column = text.lines().last().map_or(0, str::len);
            if column + clause.len() + 3 > self.width() {
                text += &self.continuation(like);
            } else {
                text.push(' ');
            }
            text += clause;
        }
        text
    }

    /// A directive's line up to the end of its sentinel.
    fn opening(&self, construct: &Construct) -> String {
        let start = self.flow.whole_lines(&construct.head).start;
        self.flow
            .text(&(start..construct.name_bytes.start))
            .trim_end()
            .into()
    }

    /// What ends one line of a directive and opens the next. The directive's own is taken if it has one.
    fn continuation(&self, construct: &Construct) -> String {
        let head = self.flow.text(&construct.head);
        let own = regex!(r"(?i) *\\\r?\n[ \t]*| *&? *\r?\n[ \t]*[!c*]\$(?:omp|acc)[&+\d]?[ \t]*")
            .find(&head);
        let ending = self.line_ending();
        let opening = self.opening(construct);

        match self.flow.dialect {
            Dialect::FreeFortran => {
                let own = own
                    .map(|own| own.as_str())
                    .filter(|own| own.trim_start().starts_with('&'));
                own.map_or(format!(" &{ending}{opening}& "), Into::into)
            }
            _ if let Some(own) = own => own.as_str().into(),
            Dialect::FixedFortran => format!("{ending}{opening}& "),
            Dialect::C | Dialect::Plain => {
                format!(" \\{ending}{}    ", self.indentation(construct.head.start))
            }
        }
    }

    /// Keywords in capitals, if the construct's name is.
    fn in_case_of(&self, construct: &Construct, text: &str) -> String {
        if construct.name_text.contains(char::is_lowercase) {
            return text.into();
        }

        let end = text.find(':').or(text.find('(')).unwrap_or(text.len());
        format!("{}{}", text[..end].to_uppercase(), &text[end..])
    }

    fn width(&self) -> usize {
        match self.flow.dialect {
            Dialect::FixedFortran => FIXED_FORM_WIDTH,
            Dialect::FreeFortran => FREE_FORM_WIDTH,
            Dialect::C | Dialect::Plain => C_WIDTH,
        }
    }
}
