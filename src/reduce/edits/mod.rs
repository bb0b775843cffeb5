//! The changes that might leave a smaller program with the same failure.
//!
//! An edit names only what it is about. `cutting` works out what else has to go with it.

pub mod coarse;
mod cutting;
mod declarations;
pub mod directives;
pub mod expressions;
pub mod preprocessor;
pub mod procedures;
mod reach;
pub mod statements;
pub mod symbols;
pub mod trimmings;

use crate::source::{Names, Span, Token, TokenKind, Tree};

/// A candidate's statements and names, as the passes look at them to list their edits.
pub struct Parsed<'t> {
    pub tree: Tree<'t>,
    pub names: Names,
    pub failing_stage: FailingStage,
    /// The positions at which the lines start that the compiler names with its error.
    pub blamed: Vec<usize>,
}

/// The stage at which the original fails. If it fails when it runs, edits must keep the clauses
/// that make it correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailingStage {
    /// The program only has to build.
    Build,
    /// It runs too. Without a clause or a directive that it needs, it would fail by its own fault.
    Run,
}

/// One way to make a program simpler. It may change several places at once.
#[derive(Clone, Default)]
pub struct Edit {
    pub changes: Vec<Splice>,
    pub uses: Uses,
    /// It removes a macro or an include, which is worth a longer program.
    pub may_grow: bool,
}

/// Tokens that take the place of a span.
#[derive(Clone)]
pub struct Splice {
    pub span: Span,
    pub with: Vec<Token>,
}

/// What becomes of the uses of a name that is no longer declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Uses {
    /// They stay, for the compiler to make sense of.
    Keep,
    /// A constant takes their place.
    #[default]
    Replace,
    /// Their statements go.
    Drop,
}

impl<'t> Parsed<'t> {
    pub fn of(tokens: &'t [Token], failing_stage: FailingStage) -> Self {
        let tree = Tree::parse(tokens);
        Self {
            names: Names::of(&tree),
            tree,
            failing_stage,
            blamed: Vec::new(),
        }
    }

    /// Whether the compiler names a line in this span.
    pub fn is_blamed(&self, span: &Span) -> bool {
        self.blamed.iter().any(|position| span.contains(position))
    }

    /// The program after all of these edits.
    pub fn apply(&self, edits: &[&Edit]) -> Vec<Token> {
        cutting::apply(self, edits)
    }
}

impl Edit {
    pub fn cut(span: Span) -> Self {
        Self::cut_all([span])
    }

    pub fn cut_all(spans: impl IntoIterator<Item = Span>) -> Self {
        let changes = spans.into_iter().map(|span| Splice {
            span,
            with: Vec::new(),
        });
        Self {
            changes: changes.collect(),
            ..Self::default()
        }
    }

    pub fn replace(span: Span, with: Vec<Token>) -> Self {
        Self {
            changes: vec![Splice { span, with }],
            ..Self::default()
        }
    }

    /// Puts one new token in the place of a span.
    pub fn respell(tree: &Tree, span: Span, kind: TokenKind, text: &str) -> Self {
        let token = tree.tokens[span.start].with_text(kind, text);
        Self::replace(span, vec![token])
    }

    pub fn with_uses(self, uses: Uses) -> Self {
        Self { uses, ..self }
    }

    /// How many tokens it is about.
    pub fn size(&self) -> usize {
        self.changes.iter().map(|change| change.span.len()).sum()
    }
}
