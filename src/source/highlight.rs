//! Which parts of a file a person should see in another colour.

use super::{Dialect, Token, TokenKind, lex};
use regex::regex;

/// What a byte of source is part of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Highlight {
    Plain,
    Directive,
    Comment,
    String,
    Keyword,
}

/// One for each byte of the text.
pub fn highlights(text: &str, dialect: Dialect) -> Vec<Highlight> {
    // What the lexer passes over is a comment, but for blanks and the marks that continue a line.
    let mut highlights = vec![Highlight::Comment; text.len()];
    let not_comment = regex!(r"(?im)\s+|[&\\][ \t\r]*$|[!c*]\$(?:omp|acc)?[&+]?");

    let mut is_in_directive = false;
    let mut done = 0;
    for token in lex("", text.as_bytes(), dialect) {
        let in_gap = if is_in_directive {
            Highlight::Directive
        } else {
            Highlight::Plain
        };
        let gap = &text[done..token.bytes.start];
        for found in not_comment.find_iter(gap) {
            let follows_code = gap[..found.start()]
                .rsplit('\n')
                .next()
                .is_none_or(|before| before.trim().is_empty());
            if follows_code {
                highlights[done..][found.range()].fill(in_gap);
            }
        }

        is_in_directive = token.kind == TokenKind::Sentinel
            || (is_in_directive && token.kind != TokenKind::Break);
        let highlight = if is_in_directive {
            Highlight::Directive
        } else {
            of_code(&token)
        };
        highlights[token.bytes.clone()].fill(highlight);
        done = token.bytes.end;
    }
    highlights
}

fn of_code(token: &Token) -> Highlight {
    let keyword = if token.dialect.is_fortran() {
        regex!(
            r"(?x)^(?: program|module|subroutine|function|end|use|implicit|none|contains|call|do|if|then
                | else|integer|real|logical|character|complex|type|class|allocate|deallocate
                | allocatable|parameter|print|write|block|select|case|stop|return )$"
        )
    } else {
        regex!(
            r"(?x)^(?: int|long|short|char|float|double|void|unsigned|const|static|struct|typedef|enum
                | class|template|for|while|do|if|else|switch|case|break|continue|return|sizeof )$"
        )
    };

    match token.kind {
        TokenKind::Text => Highlight::String,
        TokenKind::Hash => Highlight::Keyword,
        TokenKind::Word if keyword.is_match(&token.key) => Highlight::Keyword,
        _ => Highlight::Plain,
    }
}
