//! Edits that do the preprocessor's work: they choose a branch, expand a macro or inline a header.

use super::{Edit, Parsed, Splice, Uses};
use crate::{
    source::{self, Gap, NodeKind, Span, Symbol, SymbolKind, Token, TokenKind, Tree},
    text,
};
use std::{cmp::Reverse, collections::HashMap};

pub fn is_conditional(opening: &str) -> bool {
    matches!(
        opening,
        "#if" | "#ifdef" | "#ifndef" | "#elif" | "#else" | "#endif"
    )
}

/// For each `#if`, an edit for each way in which it could go.
pub fn branches(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut open: Vec<Vec<Span>> = Vec::new();
    let mut edits = Vec::new();

    for position in (0..tree.tokens.len()).filter(|&position| is_conditional(tree.key(position))) {
        if tree.key(position).starts_with("#if") {
            open.push(Vec::new());
        }
        if let Some(lines) = open.last_mut() {
            lines.push(tree.line_from(position));
        }

        if let Some(lines) = open.pop_if(|_| tree.key(position) == "#endif") {
            let whole = lines[0].start..lines[lines.len() - 1].end;
            edits.push(Edit::cut(whole.clone()).with_uses(Uses::Keep));
            for [opening, closing] in lines.array_windows() {
                let around = [whole.start..opening.end, closing.start..whole.end];
                edits.push(Edit::cut_all(around).with_uses(Uses::Keep));
            }
        }
    }

    edits.sort_by_key(|edit| Reverse(edit.size()));
    edits
}

/// The header's own text takes the place of each line that includes it.
pub fn inclusions(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for header in tree.nodes_of(NodeKind::File) {
        let name = text::base_name(&tree.tokens[header.span.start].text);
        let content = header.span.start + 1..header.span.end;
        let is_pragma_once = |line: &Span| tree.text(line.clone()) == "#pragma once";
        let once = header
            .children
            .iter()
            .map(|&child| &tree.nodes[child].span)
            .find(|line| is_pragma_once(line));

        let mut edit = Edit::cut(header.span.clone()).with_uses(Uses::Keep);
        edit.may_grow = true;
        let mut served_files = Vec::new();
        for line in including_lines(tree, name) {
            let file =
                (0..line.start).rfind(|&position| tree.tokens[position].kind == TokenKind::File);
            let dialect = tree.tokens[line.start].dialect;
            let is_repeat = served_files.contains(&file)
                && (once.is_some() || tree.key(content.start) == "#ifndef");
            served_files.push(file);

            let kept = content
                .clone()
                .filter(|position| !is_repeat && once.is_none_or(|once| !once.contains(position)));
            let with = kept
                .map(|position| Token {
                    dialect,
                    ..tree.tokens[position].copy()
                })
                .collect();
            edit.changes.push(Splice { span: line, with });
        }

        if edit.changes.len() > 1 {
            edits.push(edit);
        }
    }
    edits
}

pub fn including_lines(tree: &Tree, file_name: &str) -> Vec<Span> {
    let includes = |position: &usize| {
        let names_it = |token: &Token| {
            token.kind == TokenKind::Text
                && text::base_name(token.text.trim_matches(['"', '\'', '<', '>'])) == file_name
        };
        matches!(tree.key(*position), "#include" | "include")
            && tree.tokens.get(position + 1).is_some_and(names_it)
    };
    (0..tree.tokens.len())
        .filter(includes)
        .map(|position| tree.line_from(position))
        .collect()
}

/// Each macro is expanded wherever it is used.
pub fn expansions(reading: &Parsed) -> Vec<Edit> {
    let is_plain_macro =
        |symbol: &&Symbol| symbol.kind == SymbolKind::Macro && symbol.declarations.len() == 1;
    let macros = reading.names.symbols.iter().filter(is_plain_macro);
    macros
        .filter_map(|symbol| expansion(&reading.tree, symbol))
        .chain(pragma_lines(&reading.tree))
        .collect()
}

/// `_Pragma("omp …")` becomes a directive, whose clauses the other passes can remove.
fn pragma_lines(tree: &Tree) -> Vec<Edit> {
    let mut edits = Vec::new();
    for statement in tree.nodes_of(NodeKind::Simple) {
        let [operator, _, string, _] = &tree.tokens[statement.span.clone()] else {
            continue;
        };
        if &*operator.key != "_Pragma" {
            continue;
        }

        let line = format!("#pragma {}\n", string.text.trim_matches('"'));
        let tokens = source::lex("", line.as_bytes(), operator.dialect);
        let with = tokens[1..].iter().map(Token::copy).collect();
        let mut edit = Edit::replace(statement.span.clone(), with).with_uses(Uses::Keep);
        edit.may_grow = true;
        edits.push(edit);
    }
    edits
}

fn expansion(tree: &Tree, symbol: &Symbol) -> Option<Edit> {
    let definition = &symbol.declarations[0];
    let opener = definition.name + 1;
    let parameters = tree
        .group(opener)
        .filter(|group| tree.tokens[group.start].gap == Gap::None);
    let body = parameters.as_ref().map_or(opener, |group| group.end)..definition.span.end - 1;

    let mut edit = Edit::cut(definition.span.clone()).with_uses(Uses::Keep);
    edit.may_grow = true;
    for &position in symbol
        .uses
        .iter()
        .filter(|position| !definition.span.contains(position))
    {
        let mut span = position..position + 1;
        let mut arguments = HashMap::new();
        if parameters.is_some() {
            span.end = tree.group(position + 1)?.end;
            arguments = arguments_by_name(tree, opener, position + 1);
        }

        let mut with = expanded(tree, body.clone(), &arguments);
        if tree.is_fortran(position) && tree.node_at(position).kind != NodeKind::Preprocessor {
            for token in with.iter_mut().filter(|token| &*token.key == ";") {
                *token = Token::line_break(token.dialect);
            }
        }
        edit.changes.push(Splice { span, with });
    }
    Some(edit)
}

fn arguments_by_name<'t>(
    tree: &Tree<'t>,
    parameters: usize,
    call: usize,
) -> HashMap<&'t str, Span> {
    let given = tree.items_in(call);
    let end = tree.after(call) - 1;

    let mut arguments = HashMap::new();
    for (number, parameter) in tree.items_in(parameters).into_iter().enumerate() {
        let argument = given.get(number).cloned().unwrap_or(end..end);
        match tree.key(parameter.start) {
            "..." => arguments.insert("__VA_ARGS__", argument.start..end),
            name => arguments.insert(name, argument),
        };
    }
    arguments
}

fn expanded(tree: &Tree, body: Span, arguments: &HashMap<&str, Span>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    for token in &tree.tokens[body] {
        let Some(argument) = arguments.get(&*token.key) else {
            tokens.push(token.copy());
            continue;
        };

        if let Some(hash) = tokens.pop_if(|last| &*last.key == "#") {
            tokens.push(hash.with_text(
                TokenKind::Text,
                &format!("{:?}", tree.text(argument.clone())),
            ));
            continue;
        }

        // `, ##__VA_ARGS__` loses its comma if there are none.
        let is_pasted = tokens.pop_if(|last| &*last.key == "##").is_some();
        if is_pasted && argument.is_empty() {
            tokens.pop_if(|last| &*last.key == ",");
        }

        let first = tokens.len();
        tokens.extend(tree.tokens[argument.clone()].iter().map(Token::copy));
        if let Some(first) = tokens.get_mut(first) {
            first.gap = if is_pasted { Gap::None } else { token.gap };
        }
    }
    tokens
}
