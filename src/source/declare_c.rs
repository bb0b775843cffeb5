//! The names that C and C++ declare.

use super::{
    NodeId, NodeKind, Span, SymbolKind, Tree,
    names::{Declaration, NameReader, Parameters},
};
use crate::text::Words;

const STATEMENT_WORDS: Words = Words("return delete goto throw new case else friend");

const TYPE_WORDS: Words = Words(
    "void char short int long float double unsigned signed bool const \
    operator",
);

pub fn read(reader: &mut NameReader, id: NodeId) {
    let tree = reader.tree;
    let node = &tree.nodes[id];

    let mut template = None;
    if tree.key(node.span.start) == "template" {
        template = tree.group(node.span.start + 1);
    }
    let head = template.as_ref().map_or(node.span.start, |group| group.end)..node.span.end;

    let name = match node.kind {
        NodeKind::Scope => read_namespace(reader, id),
        NodeKind::Record => read_record(reader, id, head),
        NodeKind::Procedure => read_procedure(reader, id, head),
        NodeKind::Simple => read_simple(reader, id, head),
        NodeKind::Loop if tree.key(head.start) == "for" => {
            let inside = head.start + 2..tree.after(head.start + 1) - 1;
            if let Some(name) = declared_name(tree, inside) {
                let declaration = Declaration::new(name, node.span.clone());
                reader.declare(SymbolKind::Variable, declaration, Some(id));
            }
            None
        }
        _ => None,
    };

    if let Some(group) = template {
        read_parameters(reader, id, group.start, name);
        reader.add_list(tree.items_in(group.start), Some(node.span.start..group.end));
    }
}

/// Declares a name that stands for the whole node.
fn declare_node(reader: &mut NameReader, id: NodeId, kind: SymbolKind, name: usize) {
    let node = &reader.tree.nodes[id];
    let declaration = Declaration::new(name, node.span.clone());
    reader.declare(kind, declaration, node.parent);
    reader.names.declaring.insert(id);
}

fn read_namespace(reader: &mut NameReader, id: NodeId) -> Option<usize> {
    let name = reader.tree.nodes[id].span.start + 1;
    if reader.tree.is_word(name) {
        declare_node(reader, id, SymbolKind::Module, name);
    }
    None
}

fn read_record(reader: &mut NameReader, id: NodeId, head: Span) -> Option<usize> {
    let tree = reader.tree;
    let tag = tree.find(head.clone(), &["struct", "class", "union"])? + 1;
    let after_body = tree.after(tree.find(head.clone(), &["{"])?);

    if tree.is_word(after_body) && after_body < head.end {
        let kind = match tree.key(head.start) {
            "typedef" => SymbolKind::Type,
            _ => SymbolKind::Variable,
        };
        declare_node(reader, id, kind, after_body);
    }

    if !tree.is_word(tag) {
        return None;
    }
    declare_node(reader, id, SymbolKind::Type, tag);
    Some(tag)
}

fn read_procedure(reader: &mut NameReader, id: NodeId, head: Span) -> Option<usize> {
    let tree = reader.tree;
    let opener = tree
        .find(head.clone(), &["("])
        .filter(|&opener| tree.group(opener).is_some())?;

    // A constructor has no type before its name.
    let name = declared_name(tree, head).filter(|&name| name + 1 == opener);
    if let Some(name) = name {
        declare_node(reader, id, SymbolKind::Procedure, name);
    }
    read_parameters(reader, id, opener, name);
    name
}

fn read_parameters(reader: &mut NameReader, id: NodeId, opener: usize, owner: Option<usize>) {
    let tree = reader.tree;
    for item in tree.items_in(opener) {
        if let Some(name) = declared_name(tree, item.clone()) {
            let kind = match tree.key(item.start) {
                "class" | "typename" if tree.key(opener) == "<" => SymbolKind::Type,
                _ => SymbolKind::Variable,
            };
            let declaration = Declaration::parameter(name, item);
            reader.declare(kind, declaration, Some(id));
        }
    }

    reader
        .names
        .parameters
        .extend(owner.map(|name| Parameters { name, opener }));
}

fn read_simple(reader: &mut NameReader, id: NodeId, head: Span) -> Option<usize> {
    let tree = reader.tree;
    let node = &tree.nodes[id];
    for opener in node
        .span
        .clone()
        .filter(|&opener| tree.key(opener) == "(" && tree.key(opener - 1) == "]")
    {
        if tree.owner(opener) == id && tree.key(tree.after(opener)) == "{" {
            read_parameters(reader, id, opener, None);
        }
    }

    let name = declared_name(tree, head.clone())?;
    let is_local = !matches!(
        tree.parent_kind(node),
        Some(NodeKind::File | NodeKind::Scope | NodeKind::Region | NodeKind::Record)
    );
    let kind = match tree.key(head.start) {
        "using" if tree.key(name + 1) != "=" => return None,
        "typedef" | "using" | "enum" => SymbolKind::Type,
        _ if tree.key(name + 1) == "(" && !is_local => SymbolKind::Procedure,
        _ => SymbolKind::Variable,
    };
    if kind != SymbolKind::Variable {
        declare_node(reader, id, kind, name);
        return Some(name);
    }

    let mut start = name;
    while matches!(tree.key(start - 1), "*" | "&") {
        start -= 1;
    }

    let declarators = tree.items(start..head.end - usize::from(tree.key(head.end - 1) == ";"));
    for span in declarators.clone() {
        if let Some(name) = span.clone().find(|&position| tree.is_word(position)) {
            let declaration = Declaration::new(name, span);
            reader.declare(kind, declaration, node.parent);
        }
    }
    reader.add_list(declarators, Some(node.span.clone()));
    reader.names.declaring.insert(id);
    Some(name)
}

/// The first name that a span declares: the last of several words with nothing but `*` between.
fn declared_name(tree: &Tree, span: Span) -> Option<usize> {
    if STATEMENT_WORDS.contains(tree.key(span.start)) || !tree.is_word(span.start) {
        return None;
    }

    let mut last_word = span.start;
    for position in tree.outside_brackets(span.clone()) {
        match tree.key(position) {
            _ if tree.is_word(position) => last_word = position,
            "*" | "&" | "&&" | "::" | "..." => {}
            "<" if tree.group(position).is_some() => {}
            "=" | "(" | "[" | "{" | "," | ";" | ":" => break,
            _ => return None,
        }
    }

    let is_qualified = matches!(tree.key(last_word - 1), "::" | "operator");
    (last_word > span.start && !is_qualified && !TYPE_WORDS.contains(tree.key(last_word)))
        .then_some(last_word)
}
