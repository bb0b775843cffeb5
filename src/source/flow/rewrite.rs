//! Changes to a file's directives and statements, for an experiment. Nobody reads the result, so a
//! directive that changes is written anew.

use super::{Construct, DataFlow};
use crate::source::{Dialect, SourceFile, edit::TextEdit};
use itertools::Itertools;
use std::ops::Range;

/// One change to a file. A construct is given by its id.
#[derive(Clone, Debug, PartialEq)]
pub enum FlowEdit {
    AddClause {
        construct: usize,
        clause: String,
    },
    /// By its position among the construct's items.
    DropItem {
        construct: usize,
        item: usize,
    },
    DropClause {
        construct: usize,
        name: &'static str,
    },
    /// Its code stays.
    DropDirective {
        construct: usize,
    },
    /// Whole lines come before and after these statements.
    Surround {
        statements: Range<usize>,
        before: String,
        after: String,
    },
    Replace {
        bytes: Range<usize>,
        text: String,
    },
}

impl DataFlow {
    /// Of edits that overlap, the first is made.
    pub fn edited(&self, edits: &[FlowEdit]) -> SourceFile {
        let mut changes = Vec::new();
        let mut replace = |bytes: Range<usize>, text: String| {
            changes.push(TextEdit {
                bytes,
                with: text.into(),
            })
        };

        for edit in edits {
            match edit {
                FlowEdit::Replace { bytes, text } => replace(bytes.clone(), text.clone()),
                FlowEdit::Surround {
                    statements,
                    before,
                    after,
                } if self.dialect.is_fortran() => {
                    let lines = self.whole_lines(statements);
                    replace(lines.start..lines.start, format!("{before}\n"));
                    replace(lines.end..lines.end, format!("\n{after}"));
                }
                // The braces keep it one statement, as the body of a loop has to be.
                FlowEdit::Surround {
                    statements,
                    before,
                    after,
                } => {
                    replace(
                        statements.start..statements.start,
                        format!("{{\n{before}\n"),
                    );
                    replace(statements.end..statements.end, format!("\n{after}\n}}"));
                }
                _ => {}
            }
        }

        for construct in &self.constructs {
            if edits.contains(&FlowEdit::DropDirective {
                construct: construct.id,
            }) {
                replace(construct.head.clone(), String::new());
                if let Some(tail) = &construct.tail {
                    replace(tail.clone(), String::new());
                }
            } else if let Some(clauses) = construct.clauses_after(edits) {
                replace(
                    construct.head.clone(),
                    self.directive_text(construct, &construct.name_text, &clauses),
                );
            }
        }

        changes.sort_by_key(|change| (change.bytes.start, change.bytes.end));
        let mut done = 0;
        changes.retain(|change| {
            let is_free = change.bytes.start >= done;
            done = done.max(change.bytes.end);
            is_free
        });
        self.file.edited(&changes)
    }

    /// A directive of the same model as `like`. In Fortran each clause has a line, so none is too long.
    pub fn directive_text(&self, like: &Construct, name: &str, clauses: &[String]) -> String {
        let model = if like.is_openacc() { "acc" } else { "omp" };
        let mut parts = [name].into_iter().chain(clauses.iter().map(String::as_str));

        match self.dialect {
            Dialect::FreeFortran => {
                format!("!${model} {}", parts.join(&format!(" &\n!${model}& ")))
            }
            Dialect::FixedFortran => format!("!${model} {}", parts.join(&format!("\n!${model}& "))),
            Dialect::C | Dialect::Plain => format!("#pragma {model} {}", parts.join(" ")),
        }
    }

    /// A statement as a whole line.
    pub fn statement_text(&self, statement: &str) -> String {
        if self.dialect.is_fortran() {
            format!("      {statement}")
        } else {
            format!("{statement};")
        }
    }

    pub fn text(&self, bytes: &Range<usize>) -> String {
        String::from_utf8_lossy(&self.file.bytes[bytes.clone()]).into()
    }

    pub(super) fn whole_lines(&self, bytes: &Range<usize>) -> Range<usize> {
        let text = &self.file.bytes;
        let start = memchr::memrchr(b'\n', &text[..bytes.start]).map_or(0, |newline| newline + 1);
        let length =
            memchr::memchr2(b'\r', b'\n', &text[bytes.end..]).unwrap_or(text.len() - bytes.end);
        start..bytes.end + length
    }
}

impl Construct {
    /// None if no edit changes them.
    fn clauses_after(&self, edits: &[FlowEdit]) -> Option<Vec<String>> {
        let mut added = Vec::new();
        let mut dropped_items = Vec::new();
        let mut dropped_clauses = Vec::new();
        for edit in edits {
            match edit {
                FlowEdit::AddClause { construct, clause } if *construct == self.id => {
                    added.push(clause.clone())
                }
                FlowEdit::DropItem { construct, item } if *construct == self.id => {
                    dropped_items.push(*item)
                }
                FlowEdit::DropClause { construct, name } if *construct == self.id => {
                    dropped_clauses.push(*name)
                }
                _ => {}
            }
        }
        if added.is_empty() && dropped_items.is_empty() && dropped_clauses.is_empty() {
            return None;
        }

        let mut clauses = Vec::new();
        for (number, text) in self.clause_texts.iter().enumerate() {
            let name = text
                .split(['(', ' '])
                .next()
                .unwrap_or_default()
                .to_lowercase();
            if dropped_clauses.contains(&name.as_str()) {
                continue;
            }

            let items = self
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| item.clause_number == number)
                .collect_vec();
            if items.is_empty() || name == "linear" {
                clauses.push(text.clone());
            } else {
                let kept = items
                    .iter()
                    .filter(|(position, _)| !dropped_items.contains(position));
                clauses.extend(kept.map(|(_, item)| item.in_clause()));
            }
        }
        clauses.extend(added.into_iter().unique());
        Some(clauses)
    }
}
