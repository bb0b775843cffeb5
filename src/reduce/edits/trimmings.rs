//! Edits that remove the words that a program can mostly do without.

use super::{Edit, FailingStage, Parsed, Uses};
use crate::{
    source::{Dialect, Node, NodeKind, Span, TokenKind, Tree},
    text::Words,
};
use regex::regex;

const C_QUALIFIERS: Words = Words(
    "const static inline constexpr volatile restrict __restrict__ \
    noexcept explicit virtual override mutable",
);

/// Those that are nearly always harmless.
pub fn decorations(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut spans = Vec::new();

    for (position, token) in tree.tokens.iter().enumerate() {
        let is_in_directive = tree.tokens[tree.node_at(position).span.start].kind
            == TokenKind::Sentinel
            && tree.node_at(position).kind != NodeKind::Program;
        let follows = |key| tree.key(position.saturating_sub(1)) == key;
        let next = tree.key(position + 1);

        let length = match &*token.key {
            _ if is_in_directive => 0,
            "void" if follows("(") && next == ")" => 1,
            // What a lambda captures by default.
            "=" | "&" if follows("[") && next == "]" => 1,
            "public" if token.dialect == Dialect::C && next != ":" => 1,
            key if token.dialect == Dialect::C => usize::from(C_QUALIFIERS.contains(key)),
            "pure" | "elemental" | "recursive" => 1,
            "::" if tree
                .find(tree.node_at(position).span.clone(), &["="])
                .is_none()
                && !has_attributes(tree, position) =>
            {
                1
            }
            "," if matches!(
                next,
                "intent" | "public" | "private" | "save" | "contiguous" | "intrinsic"
            ) =>
            {
                attribute_at(tree, position).len()
            }
            "," if next == "only" => tree.line_from(position).len() - 1,
            "(" if next == ")" && matches!(tree.key(position - 2), "subroutine" | "call") => 2,
            "contains" if tree.key(position + 2) == "end" => 2,
            _ => usize::from(token.is_kind_suffix()),
        };
        spans.push(position..position + length);
    }

    for node in tree
        .nodes
        .iter()
        .filter(|node| tree.is_fortran(node.span.start))
    {
        spans.extend(unit_names(tree, node));
    }
    let cuts = spans
        .into_iter()
        .filter(|span| !span.is_empty())
        .map(|span| Edit::cut(span).with_uses(Uses::Keep));
    cuts.chain(whole_numbers(tree)).collect()
}

/// `2.0f` becomes `2`.
fn whole_numbers(tree: &Tree) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (position, token) in tree.tokens.iter().enumerate() {
        if token.kind == TokenKind::Number
            && let Some(found) = regex!(r"^(\d+)\.0*(?:f|d0)?$").captures(&token.key)
        {
            let edit = Edit::respell(tree, position..position + 1, TokenKind::Number, &found[1]);
            edits.push(edit.with_uses(Uses::Keep));
        }
    }
    edits
}

fn has_attributes(tree: &Tree, colons: usize) -> bool {
    tree.find(tree.node_at(colons).span.start..colons, &[","])
        .is_some()
}

/// Such as `, intent(in)`.
fn attribute_at(tree: &Tree, comma: usize) -> Span {
    comma..tree.group(comma + 2).map_or(comma + 2, |group| group.end)
}

/// What follows a unit's `end`, and a main program's first line.
fn unit_names(tree: &Tree, node: &Node) -> Option<Span> {
    let is_unit = matches!(
        node.kind,
        NodeKind::Program | NodeKind::Procedure | NodeKind::Scope | NodeKind::Record
    );
    let end = node
        .span
        .clone()
        .rfind(|&position| tree.key(position) == "end")
        .filter(|&end| is_unit && tree.node_at(end).span == node.span)?;

    let keeps_keyword = matches!(tree.key(end + 1), "type" | "interface" | "enum");
    let names = end + 1 + usize::from(keeps_keyword)..node.span.end - 1;
    if names.is_empty() && tree.key(node.span.start) == "program" {
        return Some(tree.line_from(node.span.start));
    }
    Some(names)
}

/// The parts of a type, which may well be what the failure is about.
pub fn type_parts(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for (id, node) in tree.nodes.iter().enumerate() {
        let is_declaration =
            reading.names.declaring.contains(&id) || node.kind == NodeKind::Procedure;
        if !is_declaration {
            continue;
        }

        let head = tree.head_of(node);
        if tree.is_fortran(head.start) {
            let line = tree.line_from(head.start);
            edits.extend(fortran_type_parts(tree, line, reading.failing_stage));
        } else {
            edits.extend(c_type_parts(tree, head));
        }
    }
    edits
}

fn fortran_type_parts(tree: &Tree, line: Span, failing_stage: FailingStage) -> Vec<Edit> {
    let mut edits = Vec::new();
    let second = line.start + 1;

    match tree.key(line.start) {
        "double" => edits.push(Edit::respell(
            tree,
            line.start..second + 1,
            TokenKind::Word,
            "real",
        )),
        "integer" | "real" | "complex" | "logical" | "character" => {
            edits.extend(tree.group(second).map(Edit::cut));
            if tree.key(second) == "*" {
                edits.push(Edit::cut(second..second + 2));
            } else if tree.key(second + 1) == "kind" {
                edits.push(Edit::cut(second + 1..second + 3));
            }

            // Where the original has implicit types, so may the result.
            if failing_stage == FailingStage::Build
                && tree.node_at(line.start).kind == NodeKind::Simple
            {
                edits.push(Edit::cut(line.clone()).with_uses(Uses::Keep));
            }
        }
        _ => {}
    }

    if let Some(colons) = tree.find(line.clone(), &["::"]) {
        let commas = tree
            .outside_brackets(line.start..colons)
            .filter(|&position| tree.key(position) == ",");
        edits.extend(commas.map(|comma| Edit::cut(attribute_at(tree, comma))));
    }
    edits
}

fn c_type_parts(tree: &Tree, head: Span) -> Vec<Edit> {
    let mut edits = Vec::new();
    let end = tree.find(head.clone(), &["=", "{"]).unwrap_or(head.end);

    for position in head.start..end {
        let token = &tree.tokens[position];
        match &*token.key {
            "*" | "&" | "unsigned" | "signed" | "extern" => {
                edits.push(Edit::cut(position..position + 1))
            }
            "long" | "short" if matches!(tree.key(position + 1), "long" | "int" | "double") => {
                edits.push(Edit::cut(position..position + 1))
            }
            // A constructor's initialisers, or a class's bases.
            ":" => {
                edits.push(Edit::cut(position..end));
                for [item, next] in tree.items(position + 1..end).array_windows() {
                    edits.extend([item.start..next.start, item.end..next.end].map(Edit::cut));
                }
            }
            "class"
                if tree.node_at(position).kind == NodeKind::Record
                    && tree.key(position - 1) != "<" =>
            {
                let access = tree
                    .node_at(position)
                    .span
                    .clone()
                    .find(|&own| tree.key(own) == "public" && tree.key(own + 1) == ":");
                let mut edit = Edit::cut_all(access.map(|own| own..own + 2));
                let keyword =
                    Edit::respell(tree, position..position + 1, TokenKind::Word, "struct");
                edit.changes.extend(keyword.changes);
                edits.push(edit);
            }
            _ => {}
        }
    }

    // A type of a library, such as `std::vector<double>`.
    if tree.key(head.start + 1) == "::"
        && let Some(name) = tree
            .outside_brackets(head.start + 3..end)
            .find(|&own| tree.is_word(own) && tree.key(own - 1) != "::")
    {
        edits.push(Edit::respell(
            tree,
            head.start..name,
            TokenKind::Word,
            "int",
        ));
    }
    edits
}
