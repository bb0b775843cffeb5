//! The tokens of a program. All its files are in one list, each after a token with its name.

use super::{lex_c, lex_fortran};
use crate::text::regex;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// C++ too.
    C,
    FreeFortran,
    FixedFortran,
    /// Lines of words, which are printed as they were.
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Sign,
    /// It opens a directive, as `#pragma omp` and `!$acc` do.
    Sentinel,
    /// It opens a line of the preprocessor, as `#define` does.
    Hash,
    /// It ends such a line, or a Fortran statement.
    Break,
    File,
}

/// What the author put before a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    Line,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// It stays the same through edits. It is 0 until the token is in a candidate.
    pub id: u32,
    pub kind: Kind,
    pub dialect: Dialect,
    pub gap: Gap,
    pub text: Arc<str>,
    /// The text as it is compared: Fortran's is in lower case.
    pub key: Arc<str>,
}

impl Dialect {
    pub fn is_fortran(self) -> bool {
        matches!(self, Self::FreeFortran | Self::FixedFortran)
    }
}

impl Token {
    pub fn new(kind: Kind, text: &str, dialect: Dialect, gap: Gap) -> Self {
        let text: Arc<str> = text.into();
        let key = if dialect.is_fortran() && kind != Kind::File {
            // The `_wp` of `1.0_wp` is a use of `wp`.
            text.trim_start_matches('_').to_lowercase().into()
        } else {
            text.clone()
        };

        Self {
            id: 0,
            kind,
            dialect,
            gap,
            text,
            key,
        }
    }

    pub fn line_break(dialect: Dialect) -> Self {
        Self::new(Kind::Break, "\n", dialect, Gap::None)
    }

    /// A token to stand where this one does.
    pub fn with_text(&self, kind: Kind, text: &str) -> Self {
        Self::new(kind, text, self.dialect, self.gap)
    }

    /// A copy for another place in the program.
    pub fn copy(&self) -> Self {
        Self {
            id: 0,
            ..self.clone()
        }
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    pub fn is_word_or_number(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number)
    }

    /// Such as the `_wp` of `1.0_wp`.
    pub fn is_kind_suffix(&self) -> bool {
        self.dialect.is_fortran()
            && self.gap == Gap::None
            && self.text.starts_with('_')
            && !self.text.starts_with("__")
    }

    /// How much it adds to a program. A constant is simpler than a name, and `int` than other types.
    pub fn weight(&self) -> usize {
        match self.kind {
            Kind::Break | Kind::File => 1,
            Kind::Number if !self.text.contains('.') => 2,
            _ if &*self.key == "int" => 2,
            _ => 3,
        }
    }
}

/// Comments are left out.
pub fn lex(name: &str, text: &str, dialect: Dialect) -> Vec<Token> {
    let mut tokens = vec![Token::new(Kind::File, name, dialect, Gap::None)];
    tokens.extend(match dialect {
        Dialect::C => lex_c::tokens(text),
        Dialect::FreeFortran | Dialect::FixedFortran => lex_fortran::tokens(text, dialect),
        Dialect::Plain => plain_tokens(text),
    });
    tokens
}

/// Each token holds the blanks before it.
fn plain_tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for line in text.lines() {
        for piece in regex!(r"\s*(?:\w+|\S)").find_iter(line) {
            tokens.push(Token::new(
                Kind::Text,
                piece.as_str(),
                Dialect::Plain,
                Gap::None,
            ));
        }
        tokens.push(Token::line_break(Dialect::Plain));
    }
    tokens
}
