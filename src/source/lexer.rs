//! Cuts source into the tokens that highlighting needs, one line at a time.

use crate::{model::Lang, text::regex};
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Plain,
    Directive,
    Comment,
    String,
    Keyword,
}

pub struct Token<'t> {
    pub kind: TokenKind,
    pub text: &'t str,
}

pub struct Lexer {
    is_fortran: bool,
    is_fixed_form: bool,
    /// A directive or a comment that goes on from the line before.
    continuing: Option<TokenKind>,
}

impl Lexer {
    pub fn new(lang: Option<Lang>, file_name: &str) -> Self {
        Self {
            is_fortran: lang.or(Lang::of_file(file_name)) == Some(Lang::Fortran),
            is_fixed_form: regex!(r"(?i)\.(?:f|for|f77)$").is_match(file_name),
            continuing: None,
        }
    }

    /// The tokens of the next line. Together they are all of its text.
    pub fn line<'t>(&mut self, text: &'t str) -> Vec<Token<'t>> {
        let whole_line = |kind| vec![Token { kind, text }];
        let directive = regex!(r"(?i)^(?:\s*#\s*pragma\s+|\s*!\$|[c*]\$)(?:omp|acc)");

        if self.continuing == Some(TokenKind::Directive) || directive.is_match(text) {
            self.continuing = text.ends_with('\\').then_some(TokenKind::Directive);
            return whole_line(TokenKind::Directive);
        }
        if self.is_fixed_form && text.starts_with(['c', 'C', '*']) {
            return whole_line(TokenKind::Comment);
        }
        if self.continuing != Some(TokenKind::Comment) {
            return self.code(text);
        }

        let Some(end) = text.find("*/") else {
            return whole_line(TokenKind::Comment);
        };
        let (comment, rest) = text.split_at(end + "*/".len());
        let mut tokens = vec![Token {
            kind: TokenKind::Comment,
            text: comment,
        }];
        tokens.extend(self.code(rest));
        tokens
    }

    fn code<'t>(&mut self, text: &'t str) -> Vec<Token<'t>> {
        let pattern = if self.is_fortran {
            fortran_tokens()
        } else {
            c_tokens()
        };
        self.continuing = None;

        let mut tokens = Vec::new();
        let mut done = 0;
        for found in pattern.captures_iter(text) {
            let token = found.get_match();
            let kind = if found.name("comment").is_some() {
                TokenKind::Comment
            } else if found.name("string").is_some() {
                TokenKind::String
            } else {
                TokenKind::Keyword
            };

            tokens.push(Token {
                kind: TokenKind::Plain,
                text: &text[done..token.start()],
            });
            tokens.push(Token {
                kind,
                text: token.as_str(),
            });
            done = token.end();

            if token.as_str().starts_with("/*") && !token.as_str().ends_with("*/") {
                self.continuing = Some(TokenKind::Comment);
            }
        }

        tokens.push(Token {
            kind: TokenKind::Plain,
            text: &text[done..],
        });
        tokens
    }
}

fn fortran_tokens() -> &'static Regex {
    regex!(
        r#"(?ix) (?<comment> !.* )
        | (?<string> "[^"]*" | '[^']*' )
        | \b(?: program|module|subroutine|function|end|use|implicit|none|contains|call|do|if|then
              | else|integer|real|logical|character|complex|type|class|allocate|deallocate
              | allocatable|parameter|print|write|block|select|case|stop|return )\b"#
    )
}

fn c_tokens() -> &'static Regex {
    regex!(
        r#"(?x) (?<comment> //.* | /\*.*?(?:\*/|$) )
        | (?<string> "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])' )
        | ^\s*\#\s*\w+
        | \b(?: int|long|short|char|float|double|void|unsigned|const|static|struct|typedef|enum
              | class|template|for|while|do|if|else|switch|case|break|continue|return|sizeof )\b"#
    )
}
