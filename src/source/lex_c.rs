//! Cuts C and C++ into tokens.

use super::{Dialect, Gap, Token, TokenKind};
use regex::{Regex, regex};

pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut gap = Gap::Line;
    let mut is_line_start = true;
    let mut needs_break = false;
    let mut done = 0;

    while let Some(found) = pattern().find(&text[done..]) {
        let piece = found.as_str();
        let start = done;
        done += piece.len();

        if piece == "\n" {
            if needs_break {
                tokens.extend(tokens.last().map(Token::break_after));
            }
            gap = Gap::Line;
            is_line_start = true;
            needs_break = false;
        } else if piece.starts_with('\\') && piece.ends_with('\n') {
            gap = Gap::Line;
        } else if piece.trim().is_empty() || piece.starts_with("//") || piece.starts_with("/*") {
            gap = gap.max(Gap::Space);
        } else {
            if is_line_start && piece.starts_with('#') {
                tokens.extend(line_opening(&text[start..], start, Dialect::C));
                done = tokens.last().map_or(done, |last| last.bytes.end);
                needs_break = true;
            } else {
                tokens.push(Token::new(kind_of(piece), piece, Dialect::C, gap).at(start..done));
            }
            gap = Gap::None;
            is_line_start = false;
        }
    }

    if needs_break {
        tokens.extend(tokens.last().map(Token::break_after));
    }
    tokens
}

/// The first tokens of a line that opens with `#`. `start` is where the text lies in its file.
pub fn line_opening(text: &str, start: usize, dialect: Dialect) -> Vec<Token> {
    let opening = regex!(
        r"^(?<opening>#[ \t]*(?:pragma[ \t]+(?<model>omp|acc)(?-u:\b)|(?<word>\w*)))(?:[ \t]*(?<header><[\w./+-]+>))?"
    );
    let found = opening.captures(text).expect("the line opens with #");
    let token = |kind, text: &str, group| {
        let place = found.name(group)?;
        let bytes = start + place.start()..start + place.end();
        Some(Token::new(kind, text, dialect, Gap::Space).at(bytes))
    };

    let first = match found.name("model").map(|model| model.as_str()) {
        Some(model) => token(TokenKind::Sentinel, &format!("#pragma {model}"), "opening"),
        None => token(TokenKind::Hash, &format!("#{}", &found["word"]), "opening"),
    };
    let header = found
        .name("header")
        .and_then(|name| token(TokenKind::Text, name.as_str(), "header"));
    first.into_iter().chain(header).collect()
}

/// `>>` is two tokens, since it may close two lists of template arguments.
fn pattern() -> &'static Regex {
    regex!(
        r#"(?sx)^(?: \n | [\ \t\r\f\v]+ | \\\r?\n
        | //(?:\\\r?\n|[^\n])* | /\*.*?(?:\*/|\z)
        | R"\(.*?(?:\)"|\z) | (?:u8|[LuU])?"(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
        | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
        | [\w$]+
        | \.\.\. | <<= | -> | \+\+ | -- | << | :: | && | \|\| | \#\# | [-+*/%&|^!=<>]=
        | . )"#
    )
}

fn kind_of(piece: &str) -> TokenKind {
    if piece.len() > 1 && piece.ends_with(['"', '\'']) {
        TokenKind::Text
    } else if piece
        .trim_start_matches('.')
        .starts_with(|first: char| first.is_ascii_digit())
    {
        TokenKind::Number
    } else if piece.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
    {
        TokenKind::Word
    } else {
        TokenKind::Sign
    }
}
