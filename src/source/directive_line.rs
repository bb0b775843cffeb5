//! Where a directive's constructs and clauses are among the tokens, and what it applies to.

use super::{Directive, Span, TokenKind, Tree};
use crate::text::Words;

pub const LOOP_CONSTRUCTS: Words = Words("for do simd loop distribute taskloop tile unroll");

/// The first words of the directives that apply to no statement.
const STANDALONE: Words = Words(
    "declare begin requires threadprivate allocate assumes barrier \
    taskwait taskyield flush depobj scan cancel cancellation interop error nothing routine \
    update wait cache init set shutdown",
);

/// A directive, with the tokens that its name and each of its clauses take.
pub struct DirectiveLine {
    /// With its sentinel and its break.
    pub span: Span,
    /// The words of its name.
    pub name: Span,
    /// Each with its arguments.
    pub clauses: Vec<Span>,
    pub directive: Directive,
}

impl DirectiveLine {
    /// `start` is its sentinel.
    pub fn at(tree: &Tree, start: usize) -> Self {
        let span = tree.line_from(start);
        let model = tree.tokens[start].model();
        let directive = Directive::parse(model, &tree.text(start + 1..span.end));

        // Fortran may leave out the blanks in a name, so it is measured in letters.
        let mut letters_left = directive.name().replace(' ', "").len()
            + if directive.is_end { "end".len() } else { 0 };
        let mut name = start + 1..start + 1;
        while letters_left > 0 && tree.is_word(name.end) {
            letters_left = letters_left.saturating_sub(tree.key(name.end).len());
            name.end += 1;
        }

        let words = tree
            .outside_brackets(name.end..span.end)
            .filter(|&position| tree.is_word(position));
        let clauses = words
            .map(|word| word..tree.group(word + 1).map_or(word + 1, |group| group.end))
            .collect();

        Self {
            span,
            name,
            clauses,
            directive,
        }
    }

    pub fn has_construct(&self, names: &[&str]) -> bool {
        let mut constructs = self.directive.constructs.iter();
        constructs.any(|name| names.contains(&name.as_str()))
    }

    pub fn needs_loop(&self) -> bool {
        let mut constructs = self.directive.constructs.iter();
        constructs.any(|name| LOOP_CONSTRUCTS.contains(name))
    }

    pub fn stands_alone(&self) -> bool {
        let name = self.directive.name();
        let first = name.split(' ').next().unwrap_or_default();
        let moves_data = ["update", "enter data", "exit data"]
            .iter()
            .any(|end| name.ends_with(end));
        let orders_iterations = name == "ordered"
            && self
                .directive
                .clauses
                .iter()
                .any(|clause| clause.arguments.is_some());

        self.directive.is_end || STANDALONE.contains(first) || moves_data || orders_iterations
    }

    pub fn is_ended_by(&self, other: &Self) -> bool {
        other.directive.is_end
            && self.directive.name().trim_start_matches("begin ") == other.directive.name()
    }

    /// The line that ends it, if there is one before `limit`.
    pub fn find_end(&self, tree: &Tree, limit: usize) -> Option<Span> {
        let mut depth = 0;
        for position in self.span.end..limit {
            if tree.tokens[position].kind != TokenKind::Sentinel {
                continue;
            }

            let other = Self::at(tree, position);
            if self.is_ended_by(&other) {
                if depth == 0 {
                    return Some(other.span);
                }
                depth -= 1;
            } else if other.directive.constructs == self.directive.constructs {
                depth += 1;
            }
        }
        None
    }
}
