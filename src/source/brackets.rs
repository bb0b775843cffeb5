//! Finds each bracket's partner. One that has none is an ordinary sign.

use super::{Dialect, Token, TokenKind};
use std::collections::HashSet;

/// No list of template arguments is taken to be longer.
const LONGEST_ARGUMENTS: usize = 200;

/// For each token that is a bracket, the position of the one that matches it.
pub type Partners = Vec<Option<usize>>;

pub fn partners(tokens: &[Token]) -> Partners {
    let mut partners = vec![None; tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    // A line of the preprocessor has brackets of its own.
    let mut outside_line = Vec::new();

    for (position, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::File => open.clear(),
            TokenKind::Hash | TokenKind::Sentinel => outside_line = std::mem::take(&mut open),
            TokenKind::Break => open = std::mem::take(&mut outside_line),
            TokenKind::Sign if matches!(&*token.key, "(" | "[" | "{") => open.push(position),
            TokenKind::Sign => {
                let closes = |opener: &mut usize| closer_of(&tokens[*opener].key) == &*token.key;
                if let Some(opener) = open.pop_if(closes) {
                    partners[opener] = Some(position);
                    partners[position] = Some(opener);
                }
            }
            _ => {}
        }
    }

    add_angles(tokens, &mut partners);
    partners
}

fn closer_of(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// `<` is a bracket only after a name that is known or likely to be a template's.
fn add_angles(tokens: &[Token], partners: &mut Partners) {
    let mut templates: HashSet<&str> = HashSet::from(["template"]);

    for position in 2..tokens.len() {
        let name = &tokens[position - 1];
        if &*tokens[position].key != "<" || name.dialect != Dialect::C || !name.is_word() {
            continue;
        }

        let is_qualified = &*tokens[position - 2].key == "::";
        if (templates.contains(&*name.key) || name.key.ends_with("_cast") || is_qualified)
            && let Some(closer) = closing_angle(tokens, partners, position)
        {
            partners[position] = Some(closer);
            partners[closer] = Some(position);
            if &*name.key == "template" {
                templates.extend(template_name(&tokens[closer..]));
            }
        }
    }
}

fn closing_angle(tokens: &[Token], partners: &Partners, opener: usize) -> Option<usize> {
    let mut depth = 0;
    let mut position = opener;

    while position < opener + LONGEST_ARGUMENTS {
        let token = tokens.get(position)?;
        match &*token.key {
            "<" => depth += 1,
            ">" if depth == 1 => return Some(position),
            ">" => depth -= 1,
            "(" | "[" => position = partners[position]?,
            "::" | "," | "*" | "&" | "..." | "=" | "+" | "-" | "/" => {}
            _ if token.is_word_or_number() => {}
            _ => return None,
        }
        position += 1;
    }
    None
}

/// `rest` follows `template <…`.
fn template_name(rest: &[Token]) -> Option<&str> {
    let ends_head = |token: &Token| matches!(&*token.key, "(" | "{" | ";" | "=" | ":");
    let end = rest.iter().position(ends_head)?;
    let name = &rest[end.checked_sub(1)?];
    name.is_word().then_some(&*name.key)
}
