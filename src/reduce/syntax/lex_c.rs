//! Cuts C and C++ into tokens.

use super::{Dialect, Gap, Kind, Token};
use crate::text::regex;
use regex::Regex;

pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut gap = Gap::Line;
    let mut is_line_start = true;
    let mut needs_break = false;
    let mut rest = text.trim_start_matches('\u{feff}');

    while let Some(found) = pattern().find(rest) {
        let mut piece = found.as_str();
        if piece == "\n" {
            if needs_break {
                tokens.push(Token::line_break(Dialect::C));
            }
            gap = Gap::Line;
            is_line_start = true;
            needs_break = false;
        } else if piece.starts_with('\\') && piece.ends_with('\n') {
            gap = Gap::Line;
        } else if piece.trim().is_empty() || piece.starts_with("//") || piece.starts_with("/*") {
            gap = gap.max(Gap::Space);
        } else {
            if is_line_start && let Some(opening) = line_opening(rest, Dialect::C) {
                piece = &rest[..opening.length];
                tokens.extend(opening.tokens);
                needs_break = true;
            } else {
                tokens.push(Token::new(kind_of(piece), piece, Dialect::C, gap));
            }
            gap = Gap::None;
            is_line_start = false;
        }
        rest = &rest[piece.len()..];
    }

    if needs_break {
        tokens.push(Token::line_break(Dialect::C));
    }
    tokens
}

/// The start of a line that has `#` first.
pub struct Opening {
    pub tokens: Vec<Token>,
    /// In bytes.
    pub length: usize,
}

pub fn line_opening(text: &str, dialect: Dialect) -> Option<Opening> {
    let opening = regex!(
        r"^#[ \t]*(?:pragma[ \t]+(?<model>omp|acc)\b|(?<word>\w*)(?:[ \t]*(?<header><[\w./+-]+>))?)"
    );
    let found = opening.captures(text)?;
    let token = |kind, text: &str| Token::new(kind, text, dialect, Gap::Space);

    let mut tokens = match found.name("model") {
        Some(model) => vec![token(
            Kind::Sentinel,
            &format!("#pragma {}", model.as_str()),
        )],
        None => vec![token(Kind::Hash, &format!("#{}", &found["word"]))],
    };
    tokens.extend(
        found
            .name("header")
            .map(|header| token(Kind::Text, header.as_str())),
    );

    Some(Opening {
        tokens,
        length: found.get_match().len(),
    })
}

/// `>>` is two tokens, since it may close two lists of template arguments.
fn pattern() -> &'static Regex {
    regex!(
        r#"(?sx)^(?: \n | [\ \t\r\f\v]+ | \\\r?\n
        | //(?:\\\n|[^\n])* | /\*.*?\*/
        | R"\(.*?\)" | (?:u8|[LuU])?"(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
        | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
        | [\w$]+
        | \.\.\. | <<= | -> | \+\+ | -- | << | :: | && | \|\| | \#\# | [-+*/%&|^!=<>]=
        | . )"#
    )
}

fn kind_of(piece: &str) -> Kind {
    if piece.len() > 1 && piece.ends_with(['"', '\'']) {
        Kind::Text
    } else if piece
        .trim_start_matches('.')
        .starts_with(|first: char| first.is_ascii_digit())
    {
        Kind::Number
    } else if piece.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
    {
        Kind::Word
    } else {
        Kind::Sign
    }
}
