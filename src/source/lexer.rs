//! Cuts source into tokens, one line at a time, for highlighting and for finding directives.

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
    /// The line before has left a `/*` comment open.
    is_in_comment: bool,
    /// The line before was a C directive that goes on.
    is_in_directive: bool,
}

impl Lexer {
    pub fn new(lang: Option<Lang>, file_name: &str) -> Self {
        Self {
            is_fortran: lang.or(Lang::of_file(file_name)) == Some(Lang::Fortran),
            is_fixed_form: regex!(r"(?i)\.(?:f|for|f77)$").is_match(file_name),
            is_in_comment: false,
            is_in_directive: false,
        }
    }

    /// The tokens of the next line. Together they are all of its text.
    pub fn line<'t>(&mut self, text: &'t str) -> Vec<Token<'t>> {
        let whole_line = |kind| vec![Token { kind, text }];

        if self.is_in_comment {
            let Some(end) = text.find("*/") else {
                return whole_line(TokenKind::Comment);
            };
            let (comment, rest) = text.split_at(end + "*/".len());

            let mut tokens = vec![Token {
                kind: TokenKind::Comment,
                text: comment,
            }];
            tokens.extend(self.code(rest));
            return tokens;
        }

        if self.is_in_directive || self.opens_directive(text) {
            self.is_in_directive = !self.is_fortran && text.trim_end().ends_with('\\');
            return self.directive(text);
        }

        // Such a Fortran line is code wherever OpenMP is on.
        if self.is_fortran
            && let Some(sentinel) = regex!(r"^\s*!\$ ").find(text)
        {
            let mut tokens = vec![Token {
                kind: TokenKind::Keyword,
                text: sentinel.as_str(),
            }];
            tokens.extend(self.code(&text[sentinel.end()..]));
            return tokens;
        }

        if self.is_fixed_form && text.starts_with(['c', 'C', '*']) {
            return whole_line(TokenKind::Comment);
        }
        self.code(text)
    }

    fn opens_directive(&self, text: &str) -> bool {
        let sentinel = if self.is_fixed_form {
            regex!(r"(?i)^(?:\s*!|[c*])\$(?:omp|acc)")
        } else {
            regex!(r"(?i)^\s*(?:#\s*pragma\s+|!\$)(?:omp|acc)(?:[\s&]|$)")
        };
        sentinel.is_match(text)
    }

    /// All of it is a directive, but for its comments.
    fn directive<'t>(&mut self, text: &'t str) -> Vec<Token<'t>> {
        // Fortran's sentinel would pass for the start of a comment.
        let sentinel = regex!(r"^\s*!\$").find(text);
        let (start, rest) = text.split_at(sentinel.map_or(0, |found| found.end()));

        let mut tokens = vec![Token {
            kind: TokenKind::Directive,
            text: start,
        }];
        for mut token in self.code(rest) {
            if token.kind != TokenKind::Comment {
                token.kind = TokenKind::Directive;
            }
            tokens.push(token);
        }
        tokens
    }

    fn code<'t>(&mut self, text: &'t str) -> Vec<Token<'t>> {
        let pattern = if self.is_fortran {
            fortran_tokens()
        } else {
            c_tokens()
        };
        self.is_in_comment = false;

        let mut tokens = Vec::new();
        let mut done = 0;
        for token in pattern.find_iter(text) {
            let kind = if token.as_str().starts_with(['!', '/']) {
                TokenKind::Comment
            } else if token.as_str().starts_with(['"', '\'']) {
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
                self.is_in_comment = true;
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
        r#"(?ix) (?: !.* )
        | (?: "[^"]*" | '[^']*' )
        | \b(?: program|module|subroutine|function|end|use|implicit|none|contains|call|do|if|then
              | else|integer|real|logical|character|complex|type|class|allocate|deallocate
              | allocatable|parameter|print|write|block|select|case|stop|return )\b"#
    )
}

fn c_tokens() -> &'static Regex {
    regex!(
        r#"(?x) (?: //.* | /\*.*?(?:\*/|$) )
        | (?: "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])' )
        | ^\s*\#\s*\w+
        | \b(?: int|long|short|char|float|double|void|unsigned|const|static|struct|typedef|enum
              | class|template|for|while|do|if|else|switch|case|break|continue|return|sizeof )\b"#
    )
}
