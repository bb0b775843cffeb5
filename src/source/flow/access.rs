//! The places where a variable is read or written.

use super::{Reading, Variable, VariableShape};
use crate::source::{NodeKind, Span, SymbolKind, TokenKind};
use std::ops::Range;

/// One use of a variable in a statement.
pub struct Access {
    /// Its position among the file's variables.
    pub variable: usize,
    pub at: usize,
    pub kind: AccessKind,
    /// None if it is of the whole variable.
    pub subscript: Option<Subscript>,
    pub statement: Range<usize>,
    /// It is in the head of a loop, which counts with it.
    pub is_loop_index: bool,
}

/// What selects a part of a variable.
pub struct Subscript {
    pub text: String,
    /// The variables that it has.
    pub variables: Vec<usize>,
    /// Different values of those may select the same part, as in `a[i % 4]` or `a[bin[i]]`.
    pub may_repeat: bool,
}

/// What an access does.
#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    Read,
    Write,
    /// The new value is made from the old one. With the operator of a reduction, if one fits.
    Update(Option<&'static str>),
    /// A procedure gets it, and may read or write it.
    Passed,
}

impl AccessKind {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update(_))
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update(_))
    }
}

pub(super) fn read_all(reading: &Reading, variables: &[Variable]) -> Vec<Access> {
    let tree = reading.tree;
    let mut accesses = Vec::new();

    let mut position = 1;
    while position < tree.tokens.len() {
        if matches!(
            tree.tokens[position].kind,
            TokenKind::Sentinel | TokenKind::Hash
        ) {
            position = tree.line_from(position).end;
            continue;
        }

        let is_member = tree.tokens[position]
            .dialect
            .member_signs()
            .contains(&tree.key(position - 1));
        if let Some(number) = reading.variable_at(position).filter(|_| !is_member) {
            accesses.extend(reading.access_at(position, number, &variables[number]));
        }
        position += 1;
    }
    accesses
}

impl Reading<'_> {
    fn access_at(&self, position: usize, number: usize, variable: &Variable) -> Option<Access> {
        let tree = self.tree;
        let node = tree.node_at(position);
        let in_loop_head = node.kind == NodeKind::Loop;

        // A declaration is no access, and nor is a statement that only lists names.
        let symbol = self.names.symbol_at(position)?;
        let is_declared_here = symbol.declarations.iter().any(|own| own.name == position);
        if (is_declared_here && !in_loop_head) || self.names.mentions.contains_key(&position) {
            return None;
        }

        let end = self.end_of_designator(position);
        let is_dereferenced =
            variable.shape == VariableShape::Pointer && self.follows_sign(position, "*");
        let kind = self.kind_of(position..end, variable, is_dereferenced);

        Some(Access {
            variable: number,
            at: tree.tokens[position].bytes.start,
            kind,
            subscript: (end > position + 1 || is_dereferenced)
                .then(|| self.subscript(position + 1..end)),
            statement: self.bytes(node.span.clone()),
            is_loop_index: in_loop_head && kind.writes(),
        })
    }

    /// The end of something like `a[i].x`.
    fn end_of_designator(&self, position: usize) -> usize {
        let tree = self.tree;
        let opener = if tree.is_fortran(position) { "(" } else { "[" };

        let mut end = position + 1;
        loop {
            if tree.key(end) == opener && tree.group(end).is_some() {
                end = tree.after(end);
            } else if tree.tokens[position]
                .dialect
                .member_signs()
                .contains(&tree.key(end))
                && tree.is_word(end + 1)
            {
                end += 2;
            } else {
                return end;
            }
        }
    }

    /// Whether a sign before a name applies to it alone, as `*` does in `*p` but not in `n * p`.
    fn follows_sign(&self, position: usize, sign: &str) -> bool {
        let tree = self.tree;
        let has_left_side = position > 1
            && (tree.tokens[position - 2].is_word_or_number()
                || matches!(tree.key(position - 2), ")" | "]"));
        tree.key(position - 1) == sign && !has_left_side
    }

    fn subscript(&self, span: Span) -> Subscript {
        let tree = self.tree;
        let uses: Vec<usize> = span
            .clone()
            .filter(|&position| self.variable_at(position).is_some())
            .collect();

        let looks_up = uses
            .iter()
            .any(|&position| matches!(tree.key(position + 1), "[" | "("));
        let folds = span.clone().any(|position| {
            matches!(tree.key(position), "/" | "mod" | "modulo" | "&")
                || (tree.key(position) == "%" && !tree.is_fortran(position))
        });

        Subscript {
            may_repeat: looks_up || folds,
            text: tree.text(span).replace(' ', "").to_lowercase(),

            variables: uses
                .into_iter()
                .filter_map(|position| self.variable_at(position))
                .collect(),
        }
    }

    fn kind_of(&self, designator: Span, variable: &Variable, is_dereferenced: bool) -> AccessKind {
        let tree = self.tree;
        let before = tree.key(designator.start - 1 - usize::from(is_dereferenced));
        let after = tree.key(designator.end);
        let is_fortran = tree.is_fortran(designator.start);

        if matches!(before, "++" | "--") || matches!(after, "++" | "--") {
            return AccessKind::Update(Some("+"));
        }
        if matches!(
            after,
            "+=" | "-=" | "*=" | "/=" | "&=" | "|=" | "^=" | "<<=" | ">>="
        ) {
            return AccessKind::Update(reduction_operator(after.trim_end_matches('=')));
        }

        // In Fortran, a name before `=` inside parentheses is the keyword of an argument.
        if after == "=" && !(is_fortran && matches!(before, "(" | ",")) {
            return self.kind_of_assignment(designator);
        }

        let is_argument = matches!(before, "(" | ",") && matches!(after, ")" | ",");
        let is_whole_array =
            designator.len() == 1 && variable.shape != VariableShape::Scalar && !is_dereferenced;
        let statement = tree.node_at(designator.start).span.clone();
        let is_passed = if is_fortran {
            tree.find(statement, &["call", "read"]).is_some()
        } else {
            is_whole_array
                || self.follows_sign(designator.start, "&")
                || before == ">>"
                || (after == "(" && designator.len() > 1)
                || (is_argument && self.may_take_references(designator.start))
        };

        if is_passed {
            AccessKind::Passed
        } else {
            AccessKind::Read
        }
    }

    /// Whether this is an argument of a function of this file that has a reference among its parameters.
    fn may_take_references(&self, position: usize) -> bool {
        let tree = self.tree;
        let called = tree
            .node_at(position)
            .span
            .clone()
            .filter_map(|position| self.names.symbol_at(position));

        called
            .filter(|symbol| symbol.kind == SymbolKind::Procedure)
            .any(|symbol| {
                let parameters = tree
                    .group(symbol.declarations[0].name + 1)
                    .unwrap_or_default();
                parameters
                    .into_iter()
                    .any(|position| tree.key(position) == "&")
            })
    }

    fn kind_of_assignment(&self, designator: Span) -> AccessKind {
        let tree = self.tree;
        let rest = designator.end + 1
            ..tree
                .line_from(designator.end)
                .end
                .min(tree.node_at(designator.start).span.end);
        let value = rest.start..tree.find(rest.clone(), &[";", ","]).unwrap_or(rest.end);

        let is_same = |&start: &usize| {
            self.end_of_designator(start) - start == designator.len()
                && designator
                    .clone()
                    .zip(start..)
                    .all(|(old, new)| tree.key(old) == tree.key(new))
        };
        let Some(again) = value.clone().find(is_same) else {
            return AccessKind::Write;
        };

        let operator = if again == value.start {
            tree.key(again + designator.len())
        } else if tree.key(value.start + 1) == "(" {
            tree.key(value.start)
        } else {
            tree.key(again - 1)
        };
        AccessKind::Update(reduction_operator(operator))
    }
}

fn reduction_operator(operator: &str) -> Option<&'static str> {
    Some(
        match operator.trim_start_matches('f').trim_end_matches('f') {
            "+" | "-" => "+",
            "*" => "*",
            "&" => "&",
            "|" => "|",
            "^" => "^",
            "max" => "max",
            "min" => "min",
            _ => return None,
        },
    )
}
