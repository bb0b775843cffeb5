//! What a source file uses of OpenMP and OpenACC: its directives, and the runtime's names.

use super::{
    Dialect, Directive, Token, TokenKind,
    compiled::{BuildMacros, CompiledTokens, Doubt, compiled_tokens},
    token::joined_text,
};
use crate::model::Model;
use regex::regex;

/// In tokens. The search for a bracket that never closes stops here.
const LONGEST_DIRECTIVE: usize = 2000;

/// The directives of a file, and the names of the runtime that it has.
#[derive(Debug, Default)]
pub struct Outline {
    pub directives: Vec<Directive>,
    /// Such as `omp_get_team_num` in code, and `OMP_NUM_TEAMS` in a string.
    pub names: Vec<RuntimeName>,
    /// With other `-D` flags, the file may have other directives.
    pub depends_on_flags: bool,
}

/// A routine, a constant or a variable of the environment, where a file names it.
#[derive(Debug, PartialEq)]
pub struct RuntimeName {
    /// In lower case, unless it is a variable of the environment.
    pub text: String,
    pub line: usize,
}

impl Outline {
    /// All that some build of the file may compile. Comments, and what is under `#if 0`, count for nothing.
    pub fn read(bytes: &[u8], dialect: Dialect) -> Self {
        Self::of(
            compiled_tokens(bytes, dialect, &BuildMacros::default(), Doubt::Keep),
            bytes,
        )
    }

    /// Only what this build is known to compile.
    pub fn of_build(bytes: &[u8], dialect: Dialect, build: &BuildMacros) -> Self {
        Self::of(compiled_tokens(bytes, dialect, build, Doubt::Drop), bytes)
    }

    fn of(compiled: CompiledTokens, bytes: &[u8]) -> Self {
        let tokens = compiled.tokens;
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', bytes).collect();
        let line_of =
            |token: &Token| newlines.partition_point(|&newline| newline < token.bytes.start) + 1;

        let mut outline = Self {
            depends_on_flags: compiled.depend_on_flags,
            ..Self::default()
        };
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
        // A macro may put the quotes around its argument itself.
        let is_quoted = key_at(2).starts_with('"');
        if !is_quoted && Model::from_word(key_at(2)).is_none() {
            return None;
        }

        let length = if is_quoted {
            3
        } else {
            closing_bracket(tokens)?
        };
        let line = joined_text(tokens.get(2..length)?);
        let (model, text) = line.trim_matches('"').trim_start().split_once(' ')?;
        let directive = Directive::parse(Model::from_word(model)?, text);
        return Some(FoundDirective { directive, length });
    }

    if key_at(0) != "omp" || key_at(1) != "::" || !matches!(key_at(2), "directive" | "decl") {
        return None;
    }
    let length = closing_bracket(tokens)?;
    let directive = Directive::parse(Model::Openmp, &joined_text(tokens.get(4..length)?));
    Some(FoundDirective { directive, length })
}

/// The position of the bracket that closes the first to open.
fn closing_bracket(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().take(LONGEST_DIRECTIVE).position(|token| {
        depth += i32::from(&*token.key == "(") - i32::from(&*token.key == ")");
        depth == 0 && &*token.key == ")"
    })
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
