//! The tokens of a program. All its files are in one list, each after a token with its name.

use super::{lex_c, lex_fortran};
use crate::{
    model::{Lang, Model},
    toolchain::{self, FlagRole},
};
use regex::regex;
use std::{ops::Range, sync::Arc};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The rules by which a file is cut into tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// C++ too.
    C,
    FreeFortran,
    FixedFortran,
    /// Lines of words, which are printed as they were.
    Plain,
}

/// What sort of text a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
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

/// One word, number, string or sign of a program.
#[derive(Clone, Debug)]
pub struct Token {
    /// It stays the same through edits. It is 0 until the token is in a candidate.
    pub id: u32,
    /// Where it lies in its file. That is empty for a token that an edit has made, and for the end
    /// of a line.
    pub bytes: Range<usize>,
    pub kind: TokenKind,
    pub dialect: Dialect,
    pub gap: Gap,
    pub text: Arc<str>,
    /// The text as it is compared: Fortran's is in lower case.
    pub key: Arc<str>,
}

impl Dialect {
    /// How a file is to be read. `lang` is for a name that does not tell, such as a header's, and
    /// `build` may have a flag that chooses Fortran's form.
    pub fn of(file_name: &str, lang: Option<Lang>, build: &str) -> Self {
        if Lang::of_file(file_name).or(lang) != Some(Lang::Fortran) {
            return Self::C;
        }

        let has_fixed_name = regex!(r"(?i)\.(?:f|for|f77|ftn)$").is_match(file_name);
        let overrules = if has_fixed_name {
            FlagRole::FreeForm
        } else {
            FlagRole::FixedForm
        };
        if has_fixed_name != toolchain::has_flag(build, overrules) {
            Self::FixedFortran
        } else {
            Self::FreeFortran
        }
    }

    /// The signs that may come before a member's name.
    pub fn member_signs(self) -> &'static [&'static str] {
        if self.is_fortran() {
            &["%"]
        } else {
            &[".", "->", "::"]
        }
    }

    pub fn is_fortran(self) -> bool {
        matches!(self, Self::FreeFortran | Self::FixedFortran)
    }
}

impl Token {
    pub fn new(kind: TokenKind, text: &str, dialect: Dialect, gap: Gap) -> Self {
        let text: Arc<str> = text.into();
        let is_its_own_key = !text.starts_with('_') && !text.contains(char::is_uppercase);
        let key = if dialect.is_fortran() && kind != TokenKind::File && !is_its_own_key {
            // The `_wp` of `1.0_wp` is a use of `wp`.
            text.trim_start_matches('_').to_lowercase().into()
        } else {
            text.clone()
        };

        Self {
            id: 0,
            bytes: 0..0,
            kind,
            dialect,
            gap,
            text,
            key,
        }
    }

    pub fn line_break(dialect: Dialect) -> Self {
        Self::new(TokenKind::Break, "\n", dialect, Gap::None)
    }

    pub(super) fn at(self, bytes: Range<usize>) -> Self {
        Self { bytes, ..self }
    }

    /// The end of the line whose last token this is.
    pub(super) fn break_after(&self) -> Self {
        Self::line_break(self.dialect).at(self.bytes.end..self.bytes.end)
    }

    /// For a sentinel, the model of its directive.
    pub fn model(&self) -> Model {
        if self.key.ends_with("acc") {
            Model::Openacc
        } else {
            Model::Openmp
        }
    }

    /// A token to stand where this one does.
    pub fn with_text(&self, kind: TokenKind, text: &str) -> Self {
        Self::new(kind, text, self.dialect, self.gap)
    }

    /// A copy for another place in the program.
    pub fn copy(&self) -> Self {
        Self {
            id: 0,
            bytes: 0..0,
            ..self.clone()
        }
    }

    pub fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }

    pub fn is_word_or_number(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Number)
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
            TokenKind::Break | TokenKind::File => 1,
            TokenKind::Number if !self.text.contains('.') => 2,
            _ if &*self.key == "int" => 2,
            _ => 3,
        }
    }
}

/// The tokens of a file, after one that has its name. Comments are left out.
pub fn lex(name: &str, bytes: &[u8], dialect: Dialect) -> Vec<Token> {
    let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let skipped = bytes.len() - content.len();

    // A byte that is not UTF-8 becomes one other byte, so that all positions stay true.
    let mut text = String::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }

    let mut tokens = vec![Token::new(TokenKind::File, name, dialect, Gap::None)];
    tokens.extend(match dialect {
        Dialect::C => lex_c::tokens(&text),
        Dialect::FreeFortran | Dialect::FixedFortran => lex_fortran::tokens(&text, dialect),
        Dialect::Plain => plain_tokens(&text),
    });

    for token in &mut tokens {
        token.bytes = token.bytes.start + skipped..token.bytes.end + skipped;
    }
    tokens
}

/// The tokens of each file, with the one that names it.
pub fn by_file(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.chunk_by(|_, next| next.kind != TokenKind::File)
}

/// The tokens on one line, as their author spaced them.
pub(super) fn joined_text(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.gap != Gap::None {
            text.push(' ');
        }
        text += &token.text;
    }
    text.trim().into()
}

/// Each token holds the blanks before it.
fn plain_tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for piece in regex!(r"\n|[^\S\n]*(?:\w+|\S)").find_iter(text) {
        let kind = if piece.as_str() == "\n" {
            TokenKind::Break
        } else {
            TokenKind::Text
        };
        tokens.push(Token::new(kind, piece.as_str(), Dialect::Plain, Gap::None).at(piece.range()));
    }
    tokens
}
