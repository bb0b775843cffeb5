//! What a source file uses of OpenMP and OpenACC: its directives, and the runtime's names.

use super::{Dialect, Directive, Token, TokenKind, lex, token::joined_text};
use crate::model::Model;
use regex::regex;

/// The directives of a file, and the names of the runtime that it has.
#[derive(Debug, Default)]
pub struct Outline {
    pub directives: Vec<Directive>,
    /// Such as `omp_get_team_num` in code, and `OMP_NUM_TEAMS` in a string.
    pub names: Vec<RuntimeName>,
}

/// A routine, a constant or a variable of the environment, where a file names it.
#[derive(Debug, PartialEq)]
pub struct RuntimeName {
    /// In lower case, unless it is a variable of the environment.
    pub text: String,
    pub line: usize,
}

impl Outline {
    /// Comments, and what is under `#if 0`, count for nothing. Macros are not expanded.
    pub fn read(bytes: &[u8], dialect: Dialect) -> Self {
        let tokens = without_disabled(lex("", bytes, dialect));
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', bytes).collect();
        let line_of =
            |token: &Token| newlines.partition_point(|&newline| newline < token.bytes.start) + 1;

        let mut outline = Self::default();
        for (position, token) in tokens.iter().enumerate() {
            if let Some(mut found) = directive_at(&tokens[position..]) {
                found.directive.lines =
                    line_of(token)..=line_of(&tokens[position + found.length - 1]);
                outline.directives.push(found.directive);
            }
            if let Some(text) = runtime_name(token) {
                let line = line_of(token);
                outline.names.push(RuntimeName { text, line });
            }
        }
        outline
    }

    /// OpenACC if it has any such directive, and otherwise OpenMP.
    pub fn model(&self) -> Model {
        let mut models = self.directives.iter().map(|directive| directive.model);
        models
            .find(|&model| model == Model::Openacc)
            .unwrap_or(Model::Openmp)
    }
}

/// Leaves out what is under `#if 0`.
fn without_disabled(tokens: Vec<Token>) -> Vec<Token> {
    let mut kept = Vec::with_capacity(tokens.len());
    // How many `#if`s are open, counted from the `#if 0`.
    let mut depth = 0_usize;

    for (position, token) in tokens.iter().enumerate() {
        let key_at = |distance| {
            tokens
                .get(position + distance)
                .map(|next: &Token| &*next.key)
        };
        let is_never_true = key_at(1) == Some("0") && key_at(2) == Some("\n");

        match &*token.key {
            "#if" | "#ifdef" | "#ifndef" if depth > 0 || is_never_true => depth += 1,
            "#else" | "#elif" if depth == 1 => depth = 0,
            "#endif" => depth = depth.saturating_sub(1),
            _ if depth == 0 => kept.push(token.clone()),
            _ => {}
        }
    }
    kept
}

struct FoundDirective {
    directive: Directive,
    /// In tokens.
    length: usize,
}

/// The directive that opens with the first token: a line, a `_Pragma` or an attribute of C++.
fn directive_at(tokens: &[Token]) -> Option<FoundDirective> {
    let key_at = |position: usize| tokens.get(position).map_or("", |token| &token.key);

    if tokens[0].kind == TokenKind::Sentinel {
        let length = tokens
            .iter()
            .position(|token| token.kind == TokenKind::Break)?;
        let directive = Directive::parse(tokens[0].model(), &joined_text(&tokens[1..length]));
        return Some(FoundDirective { directive, length });
    }

    if key_at(0) == "_Pragma" && key_at(1) == "(" {
        let (model, text) = key_at(2).trim_matches('"').trim_start().split_once(' ')?;
        let directive = Directive::parse(Model::from_word(model)?, text);
        return Some(FoundDirective {
            directive,
            length: 3,
        });
    }

    if key_at(0) != "omp" || key_at(1) != "::" || !matches!(key_at(2), "directive" | "decl") {
        return None;
    }
    let mut depth = 0;
    let length = tokens.iter().position(|token| {
        depth += i32::from(&*token.key == "(") - i32::from(&*token.key == ")");
        depth == 0 && &*token.key == ")"
    })?;
    let directive = Directive::parse(Model::Openmp, &joined_text(tokens.get(4..length)?));
    Some(FoundDirective { directive, length })
}

fn runtime_name(token: &Token) -> Option<String> {
    match token.kind {
        TokenKind::Text => {
            Some(regex!(r#"^["']((?:OMP|ACC)_[A-Z_]+)["'=]"#).captures(&token.text)?[1].into())
        }
        TokenKind::Word if token.key.starts_with("omp_") || token.key.starts_with("acc_") => {
            Some(token.key.to_string())
        }
        _ => None,
    }
}
